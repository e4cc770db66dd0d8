"""A lock that is written for one API version holds for a write through another: in the webhook, the export and plan."""

import json

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.install.sandbox import webhook_in
from fieldlock.model.values import with_value
from fieldlock.policy.policy_set import PolicySet
from oracle.planner import Planner
from tests.admission.crds import crd, with_v2
from tests.export.judges import GROUP, answer_to, installed, policy, thing

REGION = {"path": "spec.region", "onChange": "replace"}
LOCK_ON_V1 = {"match": {"versions": ["v1"]}, "fields": [{"path": "spec.engine"}]}
POLICIES = {
    "Beside": [LOCK_ON_V1, {"fields": [{"path": "spec.size"}, REGION]}],
    "Each": [LOCK_ON_V1, {"match": {"versions": ["v2"]}, "fields": [{"path": "spec.size"}, REGION]}],
    "Entry": [
        {**LOCK_ON_V1, "fields": [{"path": "spec.engine"}, REGION]},
        {"fields": [{"path": "spec.size"}, {"path": "spec.region", "versions": ["v2"]}]},
    ],
    # The rules of the other kinds match their whole group, since no CRD is given.
    "Alone": [{**LOCK_ON_V1, "fields": [{"path": "spec.engine"}, {"path": "spec.size"}, REGION]}],
}
POLICY_SET = PolicySet(
    policy(f"{kind.lower()}-{number}", **{**spec, "match": {"kind": kind, **spec.get("match", {})}})
    for kind, specs in POLICIES.items()
    for number, spec in enumerate(specs)
)
SPEC = {"engine": "a", "size": "a", "region": "a", "notes": "a"}


def definition(kind):
    return with_v2(crd(GROUP, kind, {}, "v1"))


def edit(kind, field, old_version, new_version):
    name = {"name": "demo"}
    return thing(SPEC, kind, old_version, **name), thing({**SPEC, field: "b"}, kind, new_version, **name)


@pytest.fixture(scope="module")
def stored(control_plane):
    for kind in POLICIES:
        install_crd(control_plane.client, definition(kind))
        control_plane.client.apply(thing(SPEC, kind, name="demo"))


@pytest.fixture(scope="module", params=["webhook", "export"])
def code_of(request, control_plane, stored):
    def code_of(kind, field, version):
        new = edit(kind, field, "v1", version)[1]
        return answer_to(control_plane.client.apply, new, force=True, dry_run=True).code

    with (webhook_in if request.param == "webhook" else installed)(control_plane, POLICY_SET):
        yield code_of


@pytest.mark.parametrize("kind", POLICIES)
def test_each_lock_holds_through_each_version(code_of, kind):
    for version in ("v1", "v2"):
        assert [code_of(kind, field, version) for field in ("engine", "size", "notes")] == [403, 403, 200]


def test_re_creation_is_asked_for_only_where_all_rules_were_seen(code_of):
    assert [code_of("Alone", "region", version) for version in ("v1", "v2")] == [422, 422]
    assert code_of("Beside", "region", "v1") == 422
    assert [code_of("Entry", "region", version) for version in ("v1", "v2")] == [403, 403]
    assert [code_of("Each", "region", version) for version in ("v1", "v2")] == [403, 403]


@pytest.mark.parametrize("kind", POLICIES)
@pytest.mark.parametrize("versions", [("v1", "v2"), ("v2", "v2"), ("v2", "v1")])
def test_plan_judges_it_if_the_crd_converts_nothing(kind, versions):
    planner = Planner(POLICY_SET, crds=[definition(kind)])

    for field in ("engine", "size"):
        assert [finding.path for finding in planner.plan_pair(*edit(kind, field, *versions)).errors] == [
            ("spec", field)
        ]
    harmless = planner.plan_pair(*edit(kind, "notes", *versions))
    assert (harmless.action, harmless.checked, harmless.findings) == ("update", True, ())


@pytest.mark.parametrize("kind", POLICIES)
@pytest.mark.parametrize("has_crd", [False, True])
def test_otherwise_plan_says_that_it_cannot(kind, has_crd):
    crds = [with_value(definition(kind), ("spec", "conversion"), {"strategy": "Webhook"})] if has_crd else []

    verdict = Planner(POLICY_SET, crds=crds).plan_pair(*edit(kind, "engine", "v1", "v2"))

    assert not verdict.checked
    assert "the rules for v1 are not checked" in json.dumps([finding.message for finding in verdict.warnings])
