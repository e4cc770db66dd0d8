import base64

import pytest

from fieldlock.model.paths import format_path
from fieldlock.model.values import ABSENT, HIDDEN
from oracle.planner import Planner
from tests.plan.samples import config_map, database, deployment, item, marked, policies, thing


def diff(old, new, **more):
    return {format_path(path): (before, after) for path, before, after, _ in item(old, new, diff=True, **more).diff}


def with_env(*names, cpu="1"):
    container = {"name": "app", "image": "app:1", "env": [{"name": name, "value": "1"} for name in names]}
    return deployment(pod={"containers": [container | {"resources": {"limits": {"cpu": cpu}}}]})


def secret(**data):
    return thing("v1", "Secret", stringData=data)


def test_an_inserted_item_is_one_difference_and_a_new_spelling_is_none():
    assert diff(with_env("B", "C"), with_env("A", "B", "C", cpu="1000m")) == {
        "spec.template.spec.containers[0].env[0]": (ABSENT, {"name": "A", "value": "1"})
    }


def test_a_reordered_list_differs_as_a_whole():
    assert list(diff(with_env("A", "B"), with_env("B", "A"))) == ["spec.template.spec.containers[0].env"]


def test_a_removed_field_shows_the_default_that_takes_its_place():
    assert diff(deployment(replicas=3), deployment()) == {"spec.replicas": (3, 1)}


def test_a_secret_shows_which_keys_change_and_no_value():
    old = thing("v1", "Secret", data={"a": "YQ==", "b": "Yg==", "c": "Yw=="})
    changed = diff(old, thing("v1", "Secret", data={"a": "YQ=="}, stringData={"b": "other"}))
    assert changed == {"data.b": (HIDDEN, HIDDEN), "data.c": (HIDDEN, ABSENT)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"users": [{"name": "a", "key": "hunter1"}]}, {"users": [{"name": "a", "key": "hunter2"}]}),
        ({}, {"users": [{"name": "a", "key": "hunter2"}]}),
        ({"users": []}, {"users": "hunter2"}),
        ({"login": {"password": "hunter1"}}, {"login": ["hunter2"]}),
        ({"items": [secret(key="hunter1")]}, {"items": [secret(key="hunter2")]}),
        ({"items": [config_map(a="1")]}, {"items": [secret(key="hunter2"), config_map(a="1")]}),
        ({"items": [secret(key="hunter1")]}, {}),
        ({}, {"items": [{"kind": "Secret", "data": {"key": "hunter2"}}]}),
        ({}, {"items": [database(login={"password": "hunter2"})]}),
        ({}, {"items": [marked(secret(a="b"), {"kapp.k14s.io/original": '{"a": "hunter2"}'})]}),
    ],
)
def test_sensitive_fields_and_embedded_secrets_are_hidden(old, new):
    planner = Planner(policies(sensitive=["spec.users[*].key", "spec.login.password"]))
    changed = diff(database(**old), database(**new), planner=planner)
    assert changed
    assert "hunter" not in repr(changed)


def test_a_secrets_value_is_hidden_where_it_was_copied():
    source = thing("v1", "Secret", data={"password": base64.b64encode(b"correct-horse").decode()})
    changed = diff([config_map(url="db://"), source], [config_map(url="db://app:correct-horse@db"), source])
    assert changed == {"data.url": ("db://", "db://app:(sensitive)@db")}


def test_a_finding_does_not_show_an_embedded_secret():
    planner = Planner(policies(fields=[{"path": "spec.items"}]))
    found = item(database(items=[]), database(items=[secret(key="hunter2")]), planner=planner)
    assert [finding.new for finding in (*found.applied_verdict.findings, *found.verdict.findings)] == [HIDDEN, HIDDEN]


def test_a_finding_does_not_show_a_copy_of_a_secrets_value():
    old, new = (
        [config_map(immutable=True, url=f"db://app:{password}@db"), thing("v1", "Secret", stringData={"p": password})]
        for password in ("correct-horse", "battery-staple")
    )
    found = item(old, new)
    shown = {value for f in (*found.applied_verdict.findings, *found.verdict.findings) for value in (f.old, f.new)}
    assert shown == {"db://app:(sensitive)@db"}


def derived_diff(old, new, path="data.size", expression="related.size.data.size", kind="ConfigMap"):
    """Each side is the owner's spec, and the data of a related object or None."""
    entry = {"target": {"kind": "ConfigMap"}, "path": path, "expression": expression, "rule": "default"}
    planner = Planner(policies(related={"size": {"kind": kind, "name": "'size'"}}, derive=[entry]))
    old, new = (
        [database(**spec), *([thing("v1", kind, "size", data=data)] if data else [])] for spec, data in (old, new)
    )
    return [(format_path(path), *rest) for path, *rest in item(old, new, diff=True, planner=planner).diff]


ONE = {"resources": [config_map(a="1")]}


def test_a_derived_value_is_shown_with_its_source():
    assert derived_diff((ONE, {"size": "1"}), (ONE, {"size": "2"})) == [
        ("spec.resources[0].data.size", "1", "2", "ConfigMap/size data.size")
    ]


def test_a_derived_value_follows_its_entry():
    two = {"resources": [thing("v1", "Service"), *ONE["resources"]]}
    changed = derived_diff((two, {"size": "1"}), (ONE, {"size": "2"}))
    assert [path for path, *_ in changed] == ["spec.resources[0]", "spec.resources[0].data.size"]


def test_a_written_value_that_gives_way_to_a_derived_one_is_shown_once():
    written = {"resources": [config_map(a="1", size="5")]}
    assert derived_diff((written, {"size": "1"}), (ONE, {"size": "1"})) == [
        ("spec.resources[0].data.size", "5", "1", "ConfigMap/size data.size")
    ]


def test_a_value_that_cannot_be_derived_is_not_shown_as_removed():
    assert derived_diff((ONE, {"size": "1"}), (ONE | {"note": "a"}, None)) == [("spec.note", ABSENT, "a", None)]


def test_a_value_that_is_derived_from_a_secret_is_hidden():
    sides = ((ONE, {"size": text}) for text in ("YQ==", "Yg=="))
    assert derived_diff(*sides, expression="related.size.data.size + '!'", kind="Secret") == [
        ("spec.resources[0].data.size", HIDDEN, HIDDEN, "Secret/size data.size")
    ]
