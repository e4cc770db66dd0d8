"""`derive` in a policy."""

import re

import pytest

from fieldlock.embedded.embedding import derive, embedding_for
from fieldlock.model.errors import InputError
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import HIDDEN
from tests.objects import make
from tests.policy.support import policies, widget

WIDGET = GroupKind("example.com", "Widget")
SIZED = "related: {size: {group: example.com, kind: Size, name: object.spec.size}}\n"
SMALL = make("example.com/v1", "Size", "small", count=2)


def config(name="one", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def deriving(entry, head=""):
    return f"{head}derive: [{{target: {{kind: ConfigMap}}, {entry}}}]"


def derived(body, owner, *related):
    return derive(owner, embedding_for(policies(body), WIDGET, "v1"), ObjectSet(related))


@pytest.mark.parametrize(
    ("how", "value", "source"),
    [
        ("expression: object.spec.size", "small", "Widget/demo spec.size"),
        ("expression: 'related.size.spec.count * 2'", 4, "Size/small spec.count"),
        ("expression: resource.metadata.name", "one", "its own metadata.name"),
        ("value: [1]", [1], "Policy/widget"),
    ],
)
def test_the_value_and_its_source(how, value, source):
    result = derived(deriving(f"path: data.x, {how}", SIZED), widget(size="small", resources=[config()]), SMALL)
    assert (result.resources, result.derived[0].source) == ([config(x=value)], source)


@pytest.mark.parametrize(
    "expression", ["object.spec.no.such", "'object.spec.?none'", "related.size.spec.none", "'null'"]
)
def test_an_absent_source_leaves_the_user_free(expression):
    owner = widget(size="small", resources=[config(x="mine")])
    assert derived(deriving(f"path: data.x, expression: {expression}", SIZED), owner, SMALL).resources == [
        config(x="mine")
    ]


def test_a_related_object_that_is_missing_stops_all_even_if_it_is_read_as_optional():
    body = deriving("path: data.x, expression: 'related.?size.?spec.?count'", SIZED)
    result = derived(body, widget(size="large", resources=[config()]), SMALL)
    assert [(fault.category, fault.message) for fault in result.faults] == [
        ("missing", "Size large is not in the input")
    ]


def test_an_expression_that_fails_is_an_error_at_its_place():
    (fault,) = derived(
        deriving("path: data.x, expression: 'object.spec.none + 1'"), widget(resources=[config()])
    ).faults
    assert (fault.index, fault.path) == (0, ("data", "x"))
    assert "could not be evaluated" in fault.message


def test_the_list_the_name_and_the_items_can_be_chosen():
    body = """
        embedded: {path: spec.parts.all}
        derive:
          - {target: {kind: ConfigMap, name: two}, path: "data.list[*].size", when: item.big, value: 9}
    """
    items = [{"big": True}, {"big": False}]
    result = derived(body, widget(parts={"all": [config(list=items), config("two", list=items)]}))
    assert result.resources == [config(list=items), config("two", list=[{"big": True, "size": 9}, {"big": False}])]


def test_the_policys_own_condition_holds_for_derive_too():
    body = deriving("path: data.x, value: a", "when: object.spec.managed\n")
    assert derived(body, widget(managed=False, resources=[config()])).resources == [config()]
    assert derived(body, widget(managed=True, resources=[config()])).resources == [config(x="a")]


def test_a_name_can_be_derived():
    body = deriving("path: metadata.name, expression: object.metadata.name")
    assert derived(body, widget(resources=[{**config(), "metadata": {}}])).resources == [config("demo")]


@pytest.mark.parametrize(
    "body",
    [
        deriving("path: data.x, expression: object.spec.pin, sensitive: true"),
        deriving("path: data.x, expression: object.spec.pin", "sensitive: [spec.pin]\n"),
        deriving("path: data.x, value: other", "sensitive: ['spec.resources[*].data']\n"),
        deriving("path: data.x, expression: related.s.data.pin", "related: {s: {kind: Secret, name: \"'s'\"}}\n"),
    ],
)
def test_a_conflict_hides_sensitive_values(body):
    secret = {**make("v1", "Secret", "s"), "data": {"pin": "theirs"}}
    (conflict,) = derived(body, widget(pin="theirs", resources=[config(x="mine")]), secret).conflicts
    assert (conflict.written, conflict.required) == (HIDDEN, HIDDEN)


@pytest.mark.parametrize("resources", ["text", [7], [{"kind": "ConfigMap"}], [{**config(), "metadata": "x"}]])
def test_a_list_that_does_not_hold_objects_is_an_error(resources):
    result = derived(deriving("path: data.x, value: a"), widget(resources=resources))
    assert result.faults
    assert result.resources == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (deriving("path: data.x"), "give either 'value' or 'expression'"),
        (deriving("path: data.x, expression: related.size"), "related.size is not declared"),
        (deriving("path: data.x, expression: oldObject"), "does not compile"),
        (deriving("path: metadata.namespace, value: a"), "this cannot be derived"),
        (deriving("path: data.x, value: a, rule: requires"), "did you mean 'require'?"),
        (deriving("path: data.x, value: a, onChange: replace"), "a conflict always rejects"),
        ("derive: [{target: {group: apps/v1, kind: Deployment}, path: spec.x, value: 1}]", "did you mean 'apps'?"),
        ("embedded: {path: 'spec.resources[*]'}", "must name one place"),
        ("embedded: {kinds: [{kind: ConfigMap, readyWhen: '1 +'}]}", "does not compile"),
    ],
)
def test_a_wrong_entry_is_refused_with_its_line(body, cause):
    with pytest.raises(InputError, match=rf"policy.yaml:6: .*{re.escape(cause)}"):
        policies(body)
