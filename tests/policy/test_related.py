"""Which object a policy's `related` finds in a plan and in a rendering."""

import pytest

import fieldlock
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import GroupKind
from fieldlock.model.rules import Change, Context
from fieldlock.model.snapshot import RecordedStorageClass
from fieldlock.policy.expressions import Environment, Expression, NoRelatedObject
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


@pytest.mark.parametrize("related", [[named("example.com/v1", "Tier", "other")], [TIER, TIER_CRD]])
def test_an_object_that_may_be_in_another_namespace_is_not(related):
    (message,) = messages(policy(by_name(TIER)), widget(tier="small"), *related)
    assert message.startswith("not checked: Tier small is not in the input for the namespace fleet")


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        ("object.spec.tier", {}),
        ("object.spec.tier", {"tier": ""}),
        ("object.spec.tierRef.name", {}),
        ("object.spec.tiers[0].name", {"tiers": []}),
        ("object.metadata.labels['example.com/tier']", {}),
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
    assert message.endswith("the object names no Tier; if that is allowed, test for has(related.it)")


def test_in_a_cluster_it_says_that_the_named_object_does_not_exist():
    cluster = ObjectSet(())
    cluster.complete = True
    environment = Environment(policy(by_name(TIER))._set.policies_for(GroupKind("example.com", "Widget"))[0].spec)
    with pytest.raises(NoRelatedObject, match="Tier small does not exist"):
        environment.evaluate(
            Expression("related.it.spec"), Change(None, widget(tier="small"), Context(related=cluster))
        )


def test_a_reference_may_be_a_key_with_dots():
    related = by_name(TIER, "object.spec.labels['example.com/tier']")
    obj = widget(labels={"example.com/tier": "small"})
    assert messages(policy(related), obj, make("example.com/v1", "Tier", "small")) == []


@pytest.mark.parametrize(
    ("expression", "is_absent"),
    [("'tier-' + related.it.metadata.name", True), ("has(related.it) ? 'a' : 'b' + object.spec.it", False)],
)
def test_what_is_worked_out_from_an_unset_reference_is_an_absent_source(expression, is_absent):
    entry = {"target": {"kind": "ConfigMap"}, "path": "data.tier", "expression": expression}
    result = fieldlock.derive(widget(resources=[CONFIG]), policy(by_name(TIER), "true", derive=[entry]))
    assert (result.resources, bool(result.errors)) == (([CONFIG], False) if is_absent else ([], True))


@pytest.mark.parametrize(
    ("obj", "path", "value"),
    [
        (named("storage.k8s.io/v1", "StorageClass"), "reclaimPolicy", "Delete"),
        (named("v1", "Namespace"), "metadata.labels['kubernetes.io/metadata.name']", "small"),
        (named("v1", "Secret", "fleet", stringData={"pin": "1"}), "data.pin", "MQ=="),
        (TIER, "metadata.name", "small"),
    ],
)
def test_a_manifest_is_read_as_the_server_would_store_it(obj, path, value):
    entry = {"target": {"kind": "ConfigMap"}, "path": "data.it", "expression": f"related.it.{path}"}
    policies = policy(by_name(obj), "true", derive=[entry])
    result = fieldlock.derive(widget(tier="small", resources=[CONFIG]), policies, related=[obj])
    assert result.resources == [CONFIG | {"data": {"it": value}}]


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
