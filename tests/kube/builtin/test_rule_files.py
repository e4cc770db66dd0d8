"""The files in kinds/ are read only as far as a plan needs them, so a slip in one has to be caught here."""

import re
from pathlib import Path

import msgspec
import pytest

from fieldlock.documents.shipped import read_data
from fieldlock.kube import releases
from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.builtin.rule_files import FOLDER, BuiltinKind, for_release, rules_of
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.releases import NEWEST_MINOR, SUPPORTED_MINORS
from fieldlock.model.objects import GroupKind
from tests.kube.builtin.samples import plan
from tests.kube.builtin.typos import check_rule_files

TEXTS = {path.stem: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.yaml")}


def fields_by_type_name():
    fields = {}
    for facts in map(facts_for, SUPPORTED_MINORS):
        for name in facts.types:
            fields.setdefault(name.rpartition(".")[2], set()).update(facts.fields_of(name))
    return fields


def test_the_rule_files_have_no_typo():
    check_rule_files(TEXTS)


@pytest.mark.parametrize(
    ("file", "right", "wrong", "named"),
    [
        ("jobs", "locks:", "lock:", "lock"),
        ("jobs", "path: spec.selector", "path: spec.selectr", "spec.selectr"),
        ("jobs", "job_updates.template_changes", "job_updates.template_change", "template_change"),
        ("jobs", "succeededCount: {min: 0}", "succeededCount: {max: 0}", "one way"),
        ("jobs", "(maxFailedIndexes, completions)", "(maxFailedIndexes, completion)", "completion is no field"),
        ("jobs", "  PodFailurePolicy:", "  JobSpec:", "twice"),
        ("jobs", "  SuccessPolicy:", "  DeviceClaim:", "DeviceClaim"),
        ("pods", "in: template.spec", "in: template.spek", "template.spek"),
        ("networking", "networking.check_one_class", "networking.check_one_clas", "check_one_clas"),
        ("services", "{type: [LoadBalancer]}", "{type: [Loadbalancer]}", "Loadbalancer"),
        ("services", "onlyWith: {type: LoadBalancer}", "onlyWith: {type: Loadbalancer}", "Loadbalancer"),
        ("pod_spec", "{hostUsers: [false]}", '{hostUsers: ["false"]}', "hostUsers is never"),
        ("pod_spec", "volumes, placement]", "volumes]", "placement.yaml"),
        ("workloads", "since 1.33", "since 1.43", "1.43"),
        ("workloads", "maxSurge: 25%", "maxSurg: 25%", "maxSurg"),
        ("containers", "required: [seconds]", "required: [secnds]", "secnds"),
        ("config", "name: DNS_LABEL", "name: DNS_LABLE", "DNS_LABLE"),
        ("index", "[Job.batch,", "[Jobs.batch,", "Jobs.batch"),
    ],
)
def test_a_typo_is_found_and_named(file, right, wrong, named):
    with pytest.raises((AssertionError, AttributeError, msgspec.ValidationError), match=re.escape(named)):
        check_rule_files({**TEXTS, file: TEXTS[file].replace(right, wrong, 1)})


def test_a_kind_that_no_file_has_is_judged_by_its_facts():
    kind = GroupKind("", "ServiceAccount")
    assert rules_of(kind, NEWEST_MINOR) == (BuiltinKind(), {})
    assert BuiltinKinds().rules_for(kind, "v1").namespaced
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}, "secrets": "none"}
    assert [finding.message for finding in plan(None, account).errors] == ["must be a list"]


def test_the_gated_fields_exist():
    fields = fields_by_type_name()
    for name, gated in read_data(Path(releases.__file__).with_suffix(".yaml"))["gated"].items():
        assert set(gated) <= fields[name], name


def test_the_default_release_is_a_supported_one():
    assert releases.DEFAULT_KUBERNETES_VERSION in [f"1.{minor}" for minor in SUPPORTED_MINORS]


@pytest.mark.parametrize(("minor", "kept"), [(32, {"a": [1], "b": 1}), (33, {"a": [1, 2, 3], "b": 2})])
def test_entries_and_items_follow_the_release(minor, kept):
    written = {"a": [1, {"since 1.33": [2, 3]}], "before 1.33": {"b": 1}, "since 1.33": {"b": 2}}
    assert for_release(written, minor) == kept
