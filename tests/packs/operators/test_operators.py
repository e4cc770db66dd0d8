"""Runs the edits in the YAML files beside this one. They are model-labelled from each operator's source.

A document has an `object`, and lists of edits. An edit maps paths to their new values (null removes one), and its key
`old` is an edit that is made to the object beforehand.

    refused, warned   there is an error, or else only a warning, at or around the edit's first path, or at `at`
    accepted          there is no finding
    loses, keeps      deleting the edited object destroys data, or does not
"""

from functools import cache
from pathlib import Path

import pytest

from fieldlock.documents.read import read_documents
from fieldlock.engine.judge import judge_manifests
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.paths import overlaps, parse_path
from fieldlock.model.rules import Context
from fieldlock.model.values import ABSENT, with_value
from fieldlock.packs.load import pack_folders, with_packs
from fieldlock.policy.policy_set import PolicySet

(PACK,) = (folder.pack for folder in pack_folders() if folder.pack.name == "operators")
RULEBOOK = Rulebook(PolicySet([], [PACK]))


@cache
def edits(*lists):
    return [
        pytest.param(
            document.value["object"], edit, id=f"{file.stem}-{document.value['object']['kind']}-{name}{number}"
        )
        for file in sorted(Path(__file__).parent.glob("*.yaml"))
        for document in read_documents(file.read_bytes(), file.name)
        for name in lists
        for number, edit in enumerate(document.value.get(name, []))
    ]


def edited(obj, edit):
    for path, value in edit.items():
        if path not in ("old", "at"):
            obj = with_value(obj, parse_path(path), ABSENT if value is None else value)
    return obj


def judged(obj, edit, deletes=False):
    old = edited({"metadata": {"name": "one", "namespace": "shop"}} | obj, edit.get("old", {}))
    sides = (edited(old, edit), None) if deletes else (old, edited(old, edit))
    return judge_manifests(*sides, RULEBOOK.rules_of(old), Context(related=ObjectSet([]), related_before=ObjectSet([])))


def assert_about(edit, findings):
    path = parse_path(edit.get("at") or next(key for key in edit if key != "old"))
    assert any(overlaps(path, finding.path) for finding in findings), findings
    assert not any(finding.undecided for finding in findings), findings


@pytest.mark.parametrize(("obj", "edit"), edits("refused"))
def test_refused(obj, edit):
    verdict = judged(obj, edit)

    assert verdict.action in ("reject", "replace")
    assert_about(edit, verdict.errors)


@pytest.mark.parametrize(("obj", "edit"), edits("warned"))
def test_warned(obj, edit):
    verdict = judged(obj, edit)

    assert verdict.errors == ()
    assert_about(edit, verdict.warnings)


@pytest.mark.parametrize(("obj", "edit"), edits("accepted"))
def test_accepted(obj, edit):
    verdict = judged(obj, edit)

    assert (verdict.checked, verdict.findings) == (True, ())


@pytest.mark.parametrize(("obj", "edit"), edits("loses"))
def test_a_deletion_loses_data(obj, edit):
    assert judged(obj, edit, deletes=True).loses


@pytest.mark.parametrize(("obj", "edit"), edits("keeps"))
def test_a_deletion_keeps_the_data(obj, edit):
    verdict = judged(obj, edit, deletes=True)

    assert (verdict.action, verdict.checked, verdict.loses) == ("delete", True, None)


def test_every_rule_and_loss_has_its_cases():
    def kinds_in(name):
        return {(each.values[0]["apiVersion"].partition("/")[0], each.values[0]["kind"]) for each in edits(name)}

    verdicts = [judged(*each.values) for each in edits("refused", "warned")]
    verdicts += [judged(*each.values, deletes=True) for each in edits("keeps")]
    broken = {finding.rule for verdict in verdicts for finding in verdict.findings}
    for policy in PACK.policies:
        spec, (kind,) = policy.spec, policy.kinds
        rules = {policy.rule_id(entry) for entry in (*spec.fields, *spec.checks, *policy.python_checks)}
        # That one needs other objects, so test_outcomes.py has it.
        rules.discard("operators-keda-scaled-object/one-scaler")
        assert rules - broken == set()
        assert kind in kinds_in("accepted") or not rules
        assert kind in kinds_in("loses") or not spec.deletion_loses
        assert kind in kinds_in("keeps") or not spec.deletion_loses_when or spec.params


def test_only_what_holds_no_data_is_replaced():
    for policy in PACK.policies:
        actions = {policy.spec.on_change, *(field.on_change for field in policy.spec.fields)}
        assert policy.spec.upstream
        assert "replace" not in actions or not policy.spec.deletion_loses


def test_the_pack_stays_out_of_admission():
    assert not any(map(with_packs().for_admission().compiled_for, PACK.kinds))
