"""What deleting a cloud object destroys."""

import pytest

from oracle.planner import Planner
from tests.packs.cloud.samples import PLANNER, ack, aso, cloud, connector, managed, namespace, overriding, with_spec
from tests.plan.samples import item, policies, reviewed, target

RETAIN = {"services.k8s.aws/deletion-policy": "retain"}
RDS_RETAIN = {"rds.services.k8s.aws/deletion-policy": "retain"}
DETACH = {"serviceoperator.azure.com/reconcile-policy": "detach-on-delete"}
FORCE = {"kustomize.toolkit.fluxcd.io/force": "enabled"}
RESOURCE_GROUP = cloud("resources.azure.com/v1api20200601", "ResourceGroup")
RELEASE = cloud("helm.crossplane.io/v1beta1", "Release", {"forProvider": {}})
CLAIM = cloud("shop.example/v1", "Database", {"size": 20})
DEFINITION = cloud(
    "apiextensions.crossplane.io/v1",
    "CompositeResourceDefinition",
    {"group": "shop.example", "names": {"kind": "XDatabase"}, "claimNames": {"kind": "Database"}},
)
COMPOSITION = cloud(
    "apiextensions.crossplane.io/v1",
    "Composition",
    {"compositeTypeRef": {"apiVersion": "shop.example/v1", "kind": "Database"}},
)


def loses(obj, *context, planner=PLANNER):
    return planner.plan_pair(obj, None, context).loses


@pytest.mark.parametrize(
    ("obj", "context", "lost"),
    [
        (ack(), [], True),
        (ack(kind="NotYetReleased", service="new"), [], True),
        (ack(RETAIN), [], False),
        (ack({"services.k8s.aws/read-only": "True"}), [], False),
        (ack(), [namespace(RDS_RETAIN)], False),
        (ack(kind="Bucket", service="s3"), [namespace(RDS_RETAIN)], True),
        (ack({"services.k8s.aws/deletion-policy": "delete"}), [namespace(RDS_RETAIN)], True),
        (aso(), [], True),
        (aso({"serviceoperator.azure.com/reconcile-policy": "skip"}), [], False),
        (aso(), [namespace(DETACH)], False),
        (aso({"serviceoperator.azure.com/reconcile-policy": "manage"}), [namespace(DETACH)], True),
        (RESOURCE_GROUP, [], True),
        (RESOURCE_GROUP, [namespace(DETACH)], False),
        (RESOURCE_GROUP, [namespace({"serviceoperator.azure.com/reconcile-policy": "manage"})], True),
        (cloud("portal.azure.com/v20250401preview", "Dashboard"), [], True),
        (cloud("karpenter.azure.com/v1beta1", "AKSNodeClass"), [], False),
        (connector(), [], True),
        (connector({"cnrm.cloud.google.com/deletion-policy": "abandon"}), [], False),
        (connector(kind="ConfigConnectorContext", service="core"), [], False),
        (managed(), [], True),
        (with_spec(managed(), deletionPolicy="Orphan"), [], False),
        (with_spec(managed(), deletionPolicy="Orphan", managementPolicies=["*"]), [], False),
        (with_spec(managed(), deletionPolicy="Orphan", managementPolicies=["Observe", "Delete"]), [], True),
        (with_spec(managed(), managementPolicies=["Observe"]), [], False),
        (with_spec(managed(), managementPolicies=[]), [], False),
        (with_spec(managed(group="ec2.aws.m"), deletionPolicy="Orphan"), [], True),
        (with_spec(managed(), managementPolicies=7), [], True),
        (cloud("aws.upbound.io/v1beta1", "ProviderConfig"), [], False),
        (cloud("azure.upbound.io/v1beta1", "ProviderConfig"), [], False),
        (managed("ResourceGroup", "azure"), [], True),
        (managed("ClusterAuth", "eks.aws"), [], False),
        (RELEASE, [], True),
        (with_spec(RELEASE, deletionPolicy="Orphan"), [], False),
        (CLAIM, [], False),
        (CLAIM, [DEFINITION], True),
        (CLAIM | {"kind": "XDatabase"}, [DEFINITION], True),
        (with_spec(CLAIM, compositionRef={"name": "small"}), [], True),
        (with_spec(CLAIM, crossplane={"compositionSelector": {}}), [], True),
        (with_spec(CLAIM, writeConnectionSecretToRef={"name": "orders"}), [], True),
        (CLAIM, [COMPOSITION], True),
        (DEFINITION, [], True),
    ],
)
def test_a_deletion_destroys_the_resource_unless_something_keeps_it(obj, context, lost):
    assert bool(loses(obj, *context)) is lost


def test_a_namespace_annotation_must_be_on_both_sides():
    def blocks(before, after):
        return reviewed(target([ack(), namespace(before)], [namespace(after)]), applier="flux").changes[-1].blocks

    changes = [(RDS_RETAIN, RDS_RETAIN), ({}, RDS_RETAIN), (RDS_RETAIN, {})]
    assert [blocks(*change) for change in changes] == [False, True, True]


@pytest.mark.parametrize(
    ("obj", "override"),
    [
        (ack(), {"pack": "ack", "params": {"deletionPolicy": "retain"}}),
        (aso(), {"pack": "azure-service-operator", "params": {"reconcilePolicy": "detach-on-delete"}}),
        (RELEASE, {"pack": "crossplane", "enabled": False}),
        (RELEASE, {"pack": "crossplane", "kind": "Release", "enabled": False}),
    ],
)
def test_an_override_says_what_no_manifest_shows(obj, override):
    assert loses(obj, planner=Planner(overriding(override))) is None


def test_knowing_only_the_loss_does_not_check_an_update():
    for obj in (RELEASE, ack(kind="NotYetReleased")):
        assert not PLANNER.plan_pair(obj, with_spec(obj, size=2)).checked
        assert PLANNER.plan_pair(obj, None).checked


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ack(FORCE, availabilityZone="a"), ack(FORCE, availabilityZone="b")),
        (ack(FORCE), ack(FORCE, availabilityZone="b")),
        (connector(FORCE, location="EU"), connector(FORCE, location="US")),
        tuple(connector(FORCE, "IAMPolicyMember", "iam", role=role) for role in ("reader", "writer")),
    ],
)
def test_a_forced_recreation_blocks_although_the_object_asks_for_it(old, new):
    change = item(old, new, "flux")

    assert (change.outcome.result, change.blocks, bool(change.outcome.destroys)) == ("recreated", True, True)


@pytest.mark.parametrize(
    ("obj", "blocks"),
    [(managed(), False), (RELEASE, False), (managed(group="ec2.aws.m"), True), (ack(), True)],
)
def test_another_namespace_is_another_object_only_for_a_namespaced_kind(obj, blocks):
    moved = obj | {"metadata": {"name": "orders", "namespace": "books"}}

    assert any(change.blocks for change in reviewed(target([obj], [moved]), applier="flux").changes) is blocks


def test_a_claim_that_embeds_resources_still_loses_what_it_drops():
    planner = Planner(policies("shop.example", "Database", embedded={"deletionLoses": "its data"}))
    claim = with_spec(CLAIM, writeConnectionSecretToRef={"name": "orders"})
    old, new = (with_spec(claim, resources=entries) for entries in ([cloud("shop.example/v1", "Table")], []))
    assert planner.plan_pair(old, new).loses.startswith("its data (Table ")
