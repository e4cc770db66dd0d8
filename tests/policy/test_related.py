"""Which object a policy's `related` finds in a plan and in a rendering."""

import pytest

import fieldlock
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.snapshot import RecordedStorageClass
from tests.admission.crds import crd
from tests.objects import make
from tests.policy.support import verdict, widget

TIER_CRD = crd("example.com", "Tier", {}, "v1")
CLUSTER_TIER_CRD = TIER_CRD | {"spec": TIER_CRD["spec"] | {"scope": "Cluster"}}
CONFIG = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "one"}}


def named(api_version, kind, namespace=None, **body):
    metadata = {"name": "small"} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def policy(related, expression="has(related.it)", **spec):
    check = {"path": "spec.tier", "expression": expression, "message": "is wrong"}
    match = {"group": "example.com", "kind": "Widget"}
    return fieldlock.build_policy("widget", {"match": match, "related": {"it": related}, "checks": [check], **spec})


def by_name(obj, name="object.spec.tier", **more):
    return {"group": obj["apiVersion"].rpartition("/")[0], "kind": obj["kind"], "name": name, **more}


def messages(policies, obj, *related):
    return [finding.message for finding in fieldlock.judge(None, obj, policies, related=related).findings]


def copying_its_name(related):
    entry = {"target": {"kind": "ConfigMap"}, "path": "data.tier", "expression": "related.it.metadata.name"}
    return policy(related, "true", derive=[entry])


TIER = named("example.com/v1", "Tier")


@pytest.mark.parametrize("namespace", [None, "written-by-kustomize"])
@pytest.mark.parametrize(
    ("api_version", "kind", "body"),
    [
        ("storage.k8s.io/v1", "StorageClass", {}),
        ("example.com/v1", "Tier", {}),
        ("cert-manager.io/v1", "ClusterIssuer", {}),
        ("rds.aws.upbound.io/v1beta1", "SubnetGroup", {"spec": {"forProvider": {}}}),
    ],
)
def test_a_cluster_scoped_object_is_found_by_name(api_version, kind, body, namespace):
    obj = named(api_version, kind, namespace, **body)
    assert messages(policy(by_name(obj)), widget(tier="small"), obj, CLUSTER_TIER_CRD) == []
    owner = widget(tier="small", resources=[CONFIG])
    result = fieldlock.derive(owner, copying_its_name(by_name(obj)), related=[obj, CLUSTER_TIER_CRD])
    assert result.resources == [CONFIG | {"data": {"tier": "small"}}]


@pytest.mark.parametrize("crds", [[], [TIER_CRD]])
def test_an_object_that_may_be_in_another_namespace_is_not(crds):
    (message,) = messages(policy(by_name(TIER)), widget(tier="small"), TIER, *crds)
    assert message.startswith("not checked: Tier small is not in the input for the namespace fleet")


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("object.spec.tier", {}),
        ("object.spec.tier", {"tier": ""}),
        ("object.spec.tierRef.name", {}),
        ("object.spec.?tier", {}),
        ("object.spec.?tier.orValue('')", {}),
    ],
)
def test_an_unset_reference_is_no_related_object(name, spec):
    related = by_name(TIER, name)
    assert messages(policy(related, "!has(related.it)"), widget(**spec)) == []
    assert fieldlock.derive(widget(resources=[CONFIG], **spec), copying_its_name(related)).resources == [CONFIG]


def test_a_check_that_takes_the_object_for_granted_says_what_to_do():
    (message,) = messages(policy(by_name(TIER), "related.it.spec.most > 1"), widget())
    assert message.endswith("there is no related Tier; test for it with has(related.it)")


def test_a_reference_of_another_type_is_an_error():
    (message,) = messages(policy(by_name(TIER), "!has(related.it)"), widget(tier=7))
    assert "could not be evaluated" in message


def test_an_unset_namespace_is_the_objects_own():
    related = by_name(TIER, namespace="object.spec.tierNamespace")
    assert messages(policy(related), widget(tier="small"), make("example.com/v1", "Tier", "small")) == []


def test_an_unset_value_in_where_matches_nothing():
    related = {"group": "example.com", "kind": "Tier", "where": {"spec.zone": "object.spec.zone"}}
    assert messages(policy(related, "related.it == []"), widget(), make("example.com/v1", "Tier")) == []


@pytest.mark.parametrize(
    ("name", "expression", "is_checked"),
    [
        ("'small'", "has(related.it) && related.it.provisioner == 'csi' && !has(object.metadata.labels)", True),
        (
            "'small'",
            "!related.it.metadata.?annotations[?'storageclass.kubernetes.io/is-default-class'].hasValue()",
            True,
        ),
        ("'small'", "!has(related.it.parameters)", False),
        ("'small'", "related.it.metadata.?labels.?tier.hasValue()", False),
        (None, "related.it.all(c, c.provisioner == 'csi')", True),
        (None, "related.it.all(c, has(c.mountOptions))", False),
    ],
)
def test_what_a_snapshot_leaves_out_is_not_checked(name, expression, is_checked):
    recorded = RecordedStorageClass(named("storage.k8s.io/v1", "StorageClass", provisioner="csi"))
    judged = verdict(policy(by_name(recorded, name), expression)._set, None, widget(), related=ObjectSet([recorded]))
    assert (judged.action, not judged.warnings) == ("create", is_checked)
