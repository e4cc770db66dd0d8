import pytest

from fieldlock.engine.registration import coverage_of, reads_of
from fieldlock.model.errors import InputError
from fieldlock.packs.load import with_packs
from tests.webhook.reviews import policies, policy


def cover(kind, group, **spec):
    found = coverage_of(policies(policy(kind, group, **spec)))
    return next((coverage for coverage in found if coverage.kind == (group, kind)), None)


def check(expression, **more):
    return {"checks": [{"path": "spec", "expression": expression, **more}]}


def lock(path, **more):
    return {"fields": [{"path": path, **more}]}


@pytest.mark.parametrize(
    ("spec", "operations"),
    [
        (lock("spec.a"), ("UPDATE",)),
        (lock("spec.a", enum=[1]), ("CREATE", "UPDATE")),
        (check("object.spec.a > 0"), ("CREATE", "UPDATE")),
        (check("object.spec.a > oldObject.spec.a"), ("UPDATE",)),
        (check("object.spec.a > 0", operations=["delete"]), ("DELETE",)),
        (lock("spec.a", enabled=False), None),
    ],
)
def test_operations(spec, operations):
    assert getattr(cover("Database", "example.com", **spec), "operations", None) == operations


@pytest.mark.parametrize(
    ("kind", "group", "spec", "subresources"),
    [
        ("Deployment", "apps", lock("spec.selector"), ()),
        ("Deployment", "apps", lock("spec.replicas"), ("scale",)),
        ("Deployment", "apps", lock("spec"), ("scale",)),
        ("Deployment", "apps", check("object.spec.replicas < 9"), ("scale",)),
        ("Deployment", "apps", check("object.spec.replicas < 9", operations=["create"]), ()),
        ("Deployment", "apps", check("object.spec.paused || oldObject.status.replicas > 0"), ()),
        ("Service", "", lock('metadata.labels["a"]'), ("status",)),
        ("Pod", "", lock("spec.containers[name].resources"), ("resize",)),
        ("Database", "example.com", lock("status.id"), ("status",)),
        ("Database", "example.com", lock("spec.size"), ("scale",)),
    ],
)
def test_subresources(kind, group, spec, subresources):
    assert cover(kind, group, **spec).subresources == subresources


def test_a_custom_kinds_plural_is_never_guessed_and_the_packs_know_theirs():
    assert cover("Database", "example.com", **lock("spec.a")).resource is None
    assert all(each.resource for each in (*coverage_of(with_packs()), *reads_of(with_packs())))


@pytest.mark.parametrize(
    ("kind", "group", "advice"), [("Deployment", "", "its group is 'apps'"), ("Secrets", "", "did you mean 'Secret'")]
)
def test_a_kind_that_no_cluster_has_is_refused(kind, group, advice):
    with pytest.raises(InputError, match=f"policy.yaml:1: .*{advice}"):
        cover(kind, group, **lock("spec.a"))


@pytest.mark.parametrize("key", ["expression", "each"])
def test_a_field_that_names_a_related_object_is_watched(key):
    related = {"plan": {"group": "", "kind": "ConfigMap", "name": "object.status.plan"}}
    covered = cover("Database", "example.com", related=related, checks=[{"path": "spec.x", key: "has(related.plan)"}])
    assert "status" in covered.subresources
