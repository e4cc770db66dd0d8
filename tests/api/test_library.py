import dataclasses
import datetime
import types

import pytest

import fieldlock
from tests.objects import aks_pool, make
from tests.policy.support import widget

MATCH = {"match": {"group": "example.com", "kind": "Widget"}}
DATABASE = fieldlock.load_policies("examples/policy")


def database(**spec):
    return make("example.com/v1", "Database", **spec)


def test_the_public_names_are_these_and_stay():
    released = """ABSENT Action Adapter Change Conflict DataclassAdapter Derived DerivedField FieldlockError Finding
    InputError Mutation MutatorError Policies RawJsonAdapter Resource Rule Verdict WrongShape add_to_kopf build_policy
    derive judge load_policies mutate plan_changes rule webhook_app"""
    assert set(released.split()) <= set(fieldlock.__all__)
    assert all(getattr(fieldlock, name).__doc__ for name in fieldlock.__all__)
    with pytest.raises(AttributeError):
        _ = fieldlock.Rulebook


def test_judge_gives_what_the_json_gives():
    verdict = fieldlock.judge(database(storage="2Gi"), database(storage="1Gi"), DATABASE)
    assert (verdict.action, verdict.kind, verdict.namespace, verdict.checked) == ("reject", "Database", "fleet", True)
    (finding,) = verdict.findings
    assert (finding.path, finding.severity, finding.old, finding.new) == ("spec.storage", "error", "2Gi", "1Gi")


def test_the_packs_are_on_by_default():
    assert fieldlock.judge(aks_pool(), aks_pool(maxPods=30)).action is fieldlock.Action.REJECT
    assert fieldlock.judge(None, aks_pool()).action is fieldlock.Action.CREATE
    assert fieldlock.judge(aks_pool(), None).loses == "the AKS node pool and its nodes"


def test_any_mapping_will_do():
    old = types.MappingProxyType(database(zones=("a", "b"), since=datetime.date(2026, 1, 1)))
    assert fieldlock.judge(old, database(zones=["a", "b"], since="2026-01-01"), DATABASE).action == "unchanged"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (None, None, "give one object"),
        (database(), database(name="other"), "give one object"),
        (None, {"kind": "Database"}, "needs apiVersion, kind and metadata.name"),
        (None, database(a=object()), "not JSON data"),
    ],
)
def test_bad_arguments_are_input_errors(old, new, words):
    with pytest.raises(fieldlock.InputError, match=words):
        fieldlock.judge(old, new)


def test_plan_changes_reads_folders_and_gives_lines():
    verdicts = {verdict.kind: verdict for verdict in fieldlock.plan_changes("examples/plan/old", "examples/plan/new")}
    _, finding = verdicts["TargetGroupBinding"].findings
    with open(finding.file) as stream:
        assert stream.readlines()[finding.line - 1] == "  targetType: ip\n"


def test_a_built_policy_is_validated_like_a_file():
    with pytest.raises(fieldlock.InputError, match="did you mean 'fields'"):
        fieldlock.build_policy("widget", {**MATCH, "feilds": []})


@fieldlock.rule("spec.size", hint="Ask for a larger quota.")
def within_quota(change):
    (quota,) = change.related("example.com", "Quota", change.new["spec"]["quota"])
    return "exceeds the quota" if change.new["spec"]["size"] > quota["spec"]["most"] else None


QUOTAS = fieldlock.build_policy("widget", MATCH, rules=[within_quota])


@pytest.mark.parametrize(
    ("spec", "action", "messages"),
    [
        ({"size": 1, "quota": "small"}, "create", []),
        ({"size": 9, "quota": "small"}, "invalid", ["exceeds the quota"]),
        ({"size": 9, "quota": "other"}, "create", ["not checked: Quota other is not in the input"]),
        ({"quota": "small"}, "reject", ["the rule could not be evaluated: it raised KeyError"]),
    ],
)
def test_a_rule_in_python(spec, action, messages):
    verdict = fieldlock.judge(None, widget(**spec), QUOTAS, related=[make("example.com/v1", "Quota", "small", most=2)])
    assert (verdict.action, [finding.message for finding in verdict.findings]) == (action, messages)


def test_joined_policies_can_override_each_other():
    lenient = {"overrides": [{"policy": "widget", "rule": "within_quota", "enabled": False}]}
    assert fieldlock.judge(None, widget(), QUOTAS + fieldlock.build_policy("ours", lenient)).action == "create"


def replicas(mutation):
    deployment = mutation.first("apps", "Deployment")
    deployment.require("spec.replicas", mutation.owner["spec"].get("size"), source="the owner's spec.size")


def test_a_mutator_in_python_derives_and_conflicts():
    policies = fieldlock.build_policy("widget", MATCH, mutators=[replicas])
    owner = widget(size=3, resources=[make("apps/v1", "Deployment")])

    derived = fieldlock.derive(owner, policies)
    assert derived.resources == [make("apps/v1", "Deployment", replicas=3)]
    assert [(field.path, field.source) for field in derived.derived] == [("spec.replicas", "the owner's spec.size")]
    assert owner["spec"]["resources"] == [make("apps/v1", "Deployment")]

    clash = fieldlock.derive(widget(size=3, resources=[make("apps/v1", "Deployment", replicas=5)]), policies)
    assert (clash.resources, [(c.written, c.required) for c in clash.conflicts]) == ([], [(5, 3)])
    assert fieldlock.derive(widget(), policies).errors == ("there is no Deployment.apps among the embedded resources",)


def test_deriving_what_is_no_owner_is_an_error():
    with pytest.raises(fieldlock.InputError, match="embeds resources"):
        fieldlock.derive(widget())


@dataclasses.dataclass
class Spec:
    replicas: int | None = None


@dataclasses.dataclass
class Deployment:
    api_version: str = "apps/v1"
    kind: str = "Deployment"
    spec: Spec | None = None


def test_the_same_mutator_runs_on_dataclasses():
    derived = fieldlock.mutate([Deployment()], [replicas], owner=widget(size=3), adapter=fieldlock.DataclassAdapter())
    assert derived.resources == [Deployment(spec=Spec(3))]


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [({"on_change": "replce"}, "replace"), ({"severity": "warn"}, "warning"), ({"operations": ["UPDATE"]}, "update")],
)
def test_a_slip_in_a_rules_arguments_shows_where_it_is_written(arguments, meant):
    with pytest.raises(fieldlock.InputError, match=f"did you mean '{meant}'"):
        fieldlock.rule("spec.a", **arguments)


def test_a_rule_needs_its_decorator_and_a_path():
    with pytest.raises(fieldlock.InputError, match="must be decorated"):
        fieldlock.build_policy("widget", MATCH, rules=[lambda change: None])
    with pytest.raises(fieldlock.InputError, match="needs the path"):
        fieldlock.rule(lambda change: None)
