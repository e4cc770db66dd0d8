"""`--strict` and objects of a kind that nothing knows."""

from datetime import date

import pytest

from fieldlock.inputs.options import AllowEntry
from fieldlock.model.objects import SyncSettings
from fieldlock.report.github import plan_as_annotations
from fieldlock.report.markdown import plan_as_markdown
from tests.plan.samples import config_map, database, marked, reviewed, target

CHANGES = {"create": (None, database()), "update": (database(), database(size=2)), "delete": (database(), None)}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("fail_on", ["replace", "never"])
def test_it_fails_on_an_unchecked_change(change, fail_on):
    strict = reviewed(target(*CHANGES[change]), strict=True, fail_on=fail_on)

    assert (strict.fails, strict.changes[0].blocks) == (True, True)
    assert not reviewed(target(*CHANGES[change]), fail_on=fail_on).fails


def test_it_passes_an_unknown_kind_that_the_change_leaves_alone():
    beside = target([database(), config_map(a="1")], [database(), config_map(a="2")])
    not_pruned = target(database(), None, SyncSettings(applier="flux", through="Kustomization apps", prune=False))
    not_sent = target(database(), marked(database(size=2), {"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}))

    assert [reviewed(each, strict=True).fails for each in (beside, not_pruned, not_sent)] == [False] * 3


def test_an_allow_entry_lets_it_pass():
    entry = AllowEntry(object="Database shop/web", reason="read by hand", expires=date(2030, 1, 1))

    assert not reviewed(target(*CHANGES["update"]), strict=True, allow=[entry]).fails


def test_the_pull_request_reports_say_why_it_blocks():
    strict = reviewed(target(*CHANGES["update"]), strict=True)

    assert "--strict fails" in plan_as_markdown(strict).partition("#### Blocking")[2]
    assert plan_as_annotations(strict).startswith("::error ")
