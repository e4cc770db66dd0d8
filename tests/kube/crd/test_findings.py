"""Where a finding is put and what it says, and what is only a warning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldlock.engine.judge import judge_manifests
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import GroupKind
from fieldlock.model.rules import Context
from fieldlock.model.values import with_value
from tests.kube.crd.widgets import NUMBER, TEXT, crd_of, frozen, listed, places, plan, record, ruled, version_of, widget

KIND = GroupKind("example.com", "Widget")
WEBHOOK = {"strategy": "Webhook"}


def change(schema, old, new):
    return plan(crd_of(schema), None if old is None else widget(old), widget(new))


def test_a_frozen_object_is_reported_at_the_leaf_in_the_item_with_the_same_key():
    disks = listed(record(name=TEXT, size=NUMBER), "map", "name")
    old = {"disks": [{"name": "a", "size": 1}, {"name": "b", "size": 2}]}
    new = {"disks": [{"name": "b", "size": 3}, {"name": "a", "size": 1}]}
    (finding,) = change(frozen(record(disks=disks)), old, new).findings
    assert (finding.path, finding.old, finding.new) == (("spec", "disks", 0, "size"), 2, 3)


def test_only_the_edits_that_break_the_rule_are_blamed():
    rule = "!oldSelf.locked || self.x__dash__y == oldSelf.x__dash__y"
    schema = record(rule, locked={"type": "boolean"}, other=TEXT, **{"x-y": TEXT})
    verdict = change(schema, {"locked": True, "x-y": "a", "other": "a"}, {"locked": False, "x-y": "b", "other": "b"})
    assert places(verdict.findings) == ["spec.x-y"]


def test_edits_that_break_a_rule_only_together_are_all_blamed():
    schema = record("self.a == oldSelf.a || self.b == oldSelf.b", a=TEXT, b=TEXT)
    assert places(change(schema, {"a": "1", "b": "1"}, {"a": "2", "b": "2"}).findings) == ["spec.a", "spec.b"]


def test_field_path_and_reason():
    rule = {"rule": "has(self.a) || has(self.m)", "fieldPath": ".m['a.b']", "reason": "FieldValueRequired"}
    (finding,) = change(record(rule, a=TEXT, m={"type": "object", "additionalProperties": TEXT}), None, {}).findings
    assert finding.path == ("spec", "m", "a.b")
    assert finding.message == "is required; failed rule: has(self.a) || has(self.m)"


@pytest.mark.parametrize(
    ("expression", "message"),
    [("'was ' + oldSelf", "was a"), ("string(int(self))", "is fixed"), ("' '", "is fixed"), ("'a\\nb'", "is fixed")],
)
def test_a_message_expression_gives_way_to_the_message_unless_it_gives_one_line(expression, message):
    rule = {"rule": "self == oldSelf", "message": "is fixed", "messageExpression": expression}
    assert [f.message for f in change(record(a=ruled(TEXT, rule)), {"a": "a"}, {"a": "b"}).findings] == [message]


def test_every_fault_is_reported_once_and_a_rule_that_trips_over_one_adds_nothing():
    schema = record("self.n > 0", n=NUMBER, size={**TEXT, "enum": ["small", "large"]}, zone=frozen(TEXT))
    verdict = change(schema, {"n": 1, "zone": "a"}, {"n": "1", "size": "smal", "zone": "b", "zoen": "b"})
    assert places(verdict.findings) == ["spec.n", "spec.size", "spec.zoen", "spec.zone"]
    assert {finding.hint for finding in verdict.findings} >= {"did you mean 'small'?", "did you mean 'zone'?"}


@pytest.mark.parametrize("rule", ["self.newFunction()", "self ==", "(" * 40 + "true" + ")" * 40])
def test_a_rule_that_cannot_be_evaluated_is_a_named_warning(rule):
    verdict = change(record(a=ruled(TEXT, rule)), {"a": "a"}, {"a": "b"})
    (finding,) = verdict.warnings
    assert (verdict.action, finding.rule, finding.path) == ("update", "crd/unevaluated", ("spec", "a"))
    assert rule in finding.message


@pytest.mark.parametrize("schema", [{**TEXT, "pattern": "(?=a)"}, {**TEXT, "maxLength": "many"}, "text"])
def test_a_schema_that_cannot_be_read_is_a_named_warning(schema):
    verdict = change(record(a=schema), {"a": "a"}, {"a": "b"})
    assert [(finding.rule, finding.is_error) for finding in verdict.findings] == [("crd/unevaluated", False)]


def test_an_emptied_map_says_how_to_get_there():
    (finding,) = change(record(a=record(b=TEXT), c=TEXT), {"a": {"b": "1"}, "c": "1"}, {"a": {}, "c": "1"}).findings
    assert (finding.path, finding.action, finding.old) == (("spec", "a"), "replace", {"b": "1"})
    assert "set it to {} in the next" in finding.hint


def test_a_forgiven_value_is_a_warning_and_makes_a_refused_update_invalid():
    crd = crd_of(record(a={**TEXT, "maxLength": 1}, b=frozen(TEXT), c=TEXT))
    old = {"a": "long", "b": "1", "c": "1"}
    allowed = plan(crd, widget(old), widget({**old, "c": "2"}))
    assert (allowed.action, places(allowed.warnings)) == ("update", ["spec.a"])
    assert plan(crd, widget(old), widget({**old, "b": "2"})).action == "invalid"


def test_an_unknown_field_that_the_old_object_got_away_with_is_a_warning():
    verdict = change(
        frozen(record(a=TEXT, n=NUMBER)), {"a": "1", "typo": 1, "n": None}, {"a": "1", "typo": 2, "n": None}
    )
    assert (verdict.action, places(verdict.findings)) == ("update", ["spec.typo"])


def test_a_field_that_the_new_crd_drops_is_an_error():
    before, after = crd_of(record(a=TEXT, b=TEXT)), crd_of(record(a=TEXT))
    rules = CustomKinds([after], "1.34").rules_for(KIND, "v1")
    obj = widget({"a": "1", "b": "1"})
    verdict = judge_manifests(obj, obj, rules, Context(related_before=ObjectSet([before])))
    assert (verdict.action, places(verdict.errors)) == ("invalid", ["spec.b"])


@pytest.mark.parametrize("version", ["v0", "v2"])
def test_a_version_that_is_not_served(version):
    crd = crd_of(record(a=TEXT), version_of(record(a=TEXT), "v0", served=False))
    verdict = plan(crd, widget({}), widget({}, version))
    assert (verdict.action, verdict.findings[0].rule, verdict.findings[0].hint) == ("invalid", "crd/version", "use v1")
    assert plan(crd, widget({}, version), widget({"a": "1"})).action == "update"
    assert plan(crd, widget({}, version), None).action == "delete"


def test_a_move_through_a_conversion_webhook_cannot_be_known():
    crd = crd_of(record(a=frozen(TEXT)), version_of(record(a=frozen(TEXT)), "v2"), conversion=WEBHOOK)
    moved = plan(crd, widget({"a": "1"}), widget({"a": "2"}, "v2"))
    assert (moved.action, places(moved.warnings)) == ("update", ["apiVersion", "spec.a"])
    assert plan(crd, widget({"a": "1"}, "v2"), widget({"a": "2"}, "v2")).action == "replace"


def test_status_as_a_subresource_is_kept_for_rules_and_not_applied():
    version = version_of(record(a=TEXT), status=record(phase={**TEXT, "enum": ["Ready"]}), subresources={"status": {}})
    root = ("schema", "openAPIV3Schema", "x-kubernetes-validations")
    crd = crd_of(None, with_value(version, root, [{"rule": "!has(self.status) || self.spec == oldSelf.spec"}]))
    assert plan(crd, widget({"a": "1"}), widget({"a": "2"}, status={"phase": "Other"})).action == "update"
    assert plan(crd, widget({"a": "1"}, status={"phase": "Ready"}), widget({"a": "2"})).action == "replace"
    assert plan(crd, widget({"a": "1"}), widget({"a": "1"}, status={"typo": 1})).action == "invalid"


def test_the_scale_subresource_refuses_negative_replicas():
    scale = {"scale": {"specReplicasPath": ".spec.n", "statusReplicasPath": ".status.n"}}
    crd = crd_of(None, version_of(record(n=NUMBER), subresources=scale))
    assert places(plan(crd, widget({"n": 1}), widget({"n": -1})).errors) == ["spec.n"]


def test_a_rule_on_the_name_sees_a_generated_one():
    root = ("spec", "versions", 0, "schema", "openAPIV3Schema", "x-kubernetes-validations")
    crd = with_value(crd_of(record()), root, [{"rule": "self.metadata.name.startsWith('db-')"}])
    rules = CustomKinds([crd], "1.34").rules_for(KIND, "v1")
    objects = [widget({}, metadata={"generateName": prefix}) for prefix in ("db-", "web-")]
    assert [judge_manifests(None, obj, rules, Context()).action for obj in objects] == ["create", "invalid"]


def test_a_format_counts_from_the_release_that_enforces_it():
    crd, new = crd_of(record(a={**TEXT, "format": "k8s-short-name"})), widget({"a": "A"})
    rules = [CustomKinds([crd], version).rules_for(KIND, "v1") for version in ("1.34", "1.35")]
    assert [judge_manifests(None, new, one, Context()).action for one in rules] == ["create", "invalid"]


WORDS = st.sampled_from(
    [
        *("a", "type", "object", "array", "string", "properties", "items", "default", "enum", "required", "oneOf"),
        *("additionalProperties", "metadata", "x-kubernetes-validations", "rule", "self.a == oldSelf", "map", "set"),
        *("x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-embedded-resource", "multipleOf"),
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@given(JUNK, JUNK, JUNK)
def test_any_schema_and_any_values_get_a_verdict(schema, old, new):
    verdict = change(record(a=schema, b=frozen(TEXT)), {"a": old, "b": "1"}, {"a": new, "b": "2"})
    assert verdict.action.refused
    assert "spec.b" in places(verdict.errors)


@pytest.mark.parametrize(("version", "action"), [("1.35", "create"), ("1.36", "invalid")])
def test_a_number_must_fit_its_format_from_1_36(version, action):
    crd = crd_of(record(size=NUMBER | {"format": "int32"}))
    assert plan(crd, None, widget({"size": 2**31}), kubernetes_version=version).action == action
