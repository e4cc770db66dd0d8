import pytest

from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.builtin.other_releases import is_misspelling, releases_with_field
from fieldlock.kube.field_errors import is_unknown_field
from fieldlock.kube.releases import SUPPORTED_MINORS, release_notice
from fieldlock.model.paths import parse_path
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.run import run
from tests.kube.builtin.release_cases import CASES, DRIVER, DROPPED, MINORS, POD, QUEUE, UNAVAILABLE, WEB
from tests.kube.builtin.samples import paths, plan, plan_edit

BY_NAME = {case.id: case.values[0] for case in CASES}


def action_of(verdict):
    action = "update" if verdict.action == "unchanged" else verdict.action
    is_dropped = action == "update" and any(it.rule == "kubernetes/feature-gate" for it in verdict.findings)
    return DROPPED if is_dropped else action


@pytest.mark.parametrize("case", CASES)
def test_each_release_gives_its_own_action(case):
    right = {minor: action for minor in MINORS if (action := case.action_in(minor))}
    assert {minor: action_of(plan(case.old, case.new, version=f"1.{minor}")) for minor in right} == right


@pytest.mark.parametrize(
    ("name", "version", "later"),
    [
        ("token-in-secrets", "1.34", "1.35"),
        ("prevent-scheduling", "1.34", "1.37"),
        ("prevent-scheduling", "1.36", "1.37"),
        ("scheduling-group", "1.34", "1.36"),
        ("hostname", "1.34", "1.35"),
        ("restart-policy", "1.34", "1.35"),
        ("max-unavailable", "1.35", "1.37"),
        ("service-name", "1.32", "1.36"),
        ("scale-to-zero", "1.34", "1.37"),
        ("restart-all", "1.35", "1.36"),
        ("allocatable", "1.34", "1.35"),
        ("resources-while-suspended", "1.34", "1.36"),
        ("mutating-policy", "1.35", "1.36"),
        ("bundle", "1.34", "1.37"),
    ],
)
def test_what_a_later_release_has_is_named_with_the_flag(name, version, later):
    [finding] = plan(BY_NAME[name].old, BY_NAME[name].new, version=version).findings
    assert finding.hint.startswith(f"Kubernetes {later} ")
    assert f"--kubernetes-version {later}" in finding.hint
    assert not is_unknown_field(finding)


@pytest.mark.parametrize(
    "name", ["scale-to-zero-by-pods", "service-name-with-a-dot", "node-id", "resources-on-suspending"]
)
def test_what_every_release_refuses_names_none(name):
    errors = plan(BY_NAME[name].old, BY_NAME[name].new).errors
    assert errors
    assert not any("--kubernetes-version" in (finding.hint or "") for finding in errors)


def test_a_field_that_is_gone_names_the_last_release_that_had_it():
    [finding] = plan(BY_NAME["workload-ref"].old, BY_NAME["workload-ref"].new, version="1.37").findings
    assert finding.hint == "Kubernetes 1.35 was the last release to have this field"


@pytest.mark.parametrize(
    ("obj", "path", "releases"),
    [
        (DRIVER, "spec.serviceAccountTokenInSecrets", [35, 36, 37]),
        (WEB, f"{POD}.workloadRef.name", [35]),
        (WEB, f"{POD}.volumes[0].emptyDir.mode", [37]),
        (WEB, "spec.replica", []),
        ({"apiVersion": "example.com/v1", "kind": "Widget"}, "spec", []),
    ],
)
def test_the_releases_that_have_a_field(obj, path, releases):
    assert releases_with_field(obj, parse_path(path)) == releases


@pytest.mark.parametrize(
    ("obj", "path", "default"), [(QUEUE, UNAVAILABLE, 1), (DRIVER, "spec.preventPodSchedulingIfMissing", False)]
)
def test_spelling_out_a_default_of_1_37_changes_nothing(obj, path, default):
    assert plan_edit(obj, {path: default}, version="1.37").action == "unchanged"


@pytest.mark.parametrize("version", ["1.35", "1.37", "1.38", "1.99"])
@pytest.mark.parametrize(
    "key", ["replica", "Replicas", "repilcas", "replikas", "min_ready_seconds", "revisionHistroyLimt"]
)
def test_a_misspelt_field_is_an_error_in_any_release(version, key):
    verdict = plan_edit(WEB, {f"spec.{key}": 1}, version=version)
    assert (verdict.action, paths(verdict.errors)) == ("invalid", [f"spec.{key}"])


@pytest.mark.parametrize(("version", "action"), [("1.30", "invalid"), ("1.37", "invalid"), ("1.38", "update")])
def test_any_other_unknown_field_is_a_warning_only_after_the_newest_release(version, action):
    verdict = plan_edit(WEB, {"spec.replicaPolicy": 1}, version=version)
    assert (verdict.action, paths(verdict.findings)) == (action, ["spec.replicaPolicy"])


def test_few_of_the_fields_that_releases_added_would_have_passed_for_misspellings():
    added = [
        (key, before.fields_of(name))
        for before, after in ((facts_for(minor - 1), facts_for(minor)) for minor in SUPPORTED_MINORS[1:])
        for name in before.types.keys() & after.types.keys()
        for key in after.fields_of(name).keys() - before.fields_of(name).keys()
    ]
    mistaken = {key for key, known in added if any(is_misspelling(key, name) for name in known)}
    assert len(added) > 30
    assert mistaken == {"bools", "ints", "strings", "versions"}


@pytest.mark.parametrize(("version", "judged_as"), [("1.29", "1.32"), ("v1.38.2", "1.37"), ("1.99", "1.37")])
def test_an_unknown_release_gets_a_notice(version, judged_as):
    assert f"judged by the rules of {judged_as}" in release_notice(version)


def test_a_supported_release_gets_no_notice():
    assert {release_notice(f"1.{minor}") for minor in SUPPORTED_MINORS} == {None}


def test_a_plan_has_one_notice_for_each_unknown_release():
    targets = [Target(old=[], new=[], kubernetes_version=version) for version in (None, "1.38", "1.38", "1.36")]
    notices = run(Inputs(targets), PlanOptions(kubernetes_version="1.99")).notices
    assert notices == [release_notice("1.99"), release_notice("1.38")]
