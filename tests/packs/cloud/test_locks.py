"""The rules that hold for every family: what is an error, what a warning, and what nothing."""

import pytest

from fieldlock.model.values import HIDDEN
from tests.packs.cloud.samples import PLANNER, ack, aso, cloud, connector, found, managed, namespace, with_spec
from tests.plan.samples import item

ERROR, WARNING = "error", "warning"
MERGE = {"cnrm.cloud.google.com/state-into-spec": "merge"}


def named(name, **more):
    return {"name": name, **more}


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ({"cidrBlock": "a"}, {"cidrBlock": "b"}, {"cidrBlock": ERROR}),
        ({}, {"cidrBlock": "b"}, {"cidrBlock": WARNING}),
        ({"cidrBlock": "a"}, {}, {"cidrBlock": WARNING}),
        ({}, {"ipv6Native": False}, {}),
        ({}, {"ipv6Native": True}, {"ipv6Native": ERROR}),
        ({"ipv6Native": False}, {}, {}),
        ({"ipv6Native": True}, {}, {"ipv6Native": WARNING}),
        ({"outpostArn": ""}, {}, {}),
        ({"vpcIdRef": named("a")}, {"vpcIdRef": named("b")}, {"vpcIdRef": ERROR}),
        ({"vpcIdRef": named("a")}, {"vpcIdRef": named("a", policy={"resolve": "Always"})}, {}),
        ({"vpcIdRef": named("a")}, {"vpcId": "vpc-1"}, {"vpcId": WARNING}),
        ({"vpcId": "vpc-1"}, {"vpcIdRef": named("a")}, {"vpcId": WARNING}),
        (
            {"vpcIdSelector": {"matchLabels": {"a": "1"}}},
            {"vpcIdSelector": {"matchLabels": {"a": "2"}}},
            {"vpcIdSelector": WARNING},
        ),
    ],
)
def test_an_edit_of_a_crossplane_subnet(old, new, findings):
    assert found(managed(**old), managed(**new)) == findings


@pytest.mark.parametrize(("named_namespace", "findings"), [("shop", {}), ("bank", {"vpcIdRef": ERROR})])
def test_a_reference_of_a_namespaced_crossplane_kind_defaults_to_its_own_namespace(named_namespace, findings):
    old = managed(group="ec2.aws.m", vpcIdRef=named("a"))
    new = managed(group="ec2.aws.m", vpcIdRef=named("a", namespace=named_namespace))
    assert found(old, new) == findings


def test_a_default_counts_only_in_a_block_that_the_old_manifest_has():
    def pool(**arguments):
        return managed("NodePool", "container.gcp", **arguments)

    spot = pool(nodeConfig={"spot": True})
    assert found(pool(nodeConfig={"machineType": "e2"}), spot) == {"nodeConfig.spot": ERROR}
    assert found(pool(), spot) == {"nodeConfig.spot": WARNING}
    assert found(pool(nodeConfig=[{"spot": True}]), spot) == {}


@pytest.mark.parametrize(
    ("new", "findings"),
    [
        (["b", "a"], {}),
        (["c", "a"], {"selector[0].namespace": ERROR}),
        (["a", "b", "c"], {"selector.namespace": WARNING}),
    ],
)
def test_the_items_of_a_list_may_move(new, findings):
    def profile(names):
        return managed("FargateProfile", "eks.aws", selector=[{"namespace": name} for name in names])

    assert found(profile(["a", "b"]), profile(new)) == findings


@pytest.mark.parametrize(("location", "findings"), [("West Europe", {}), ("northeurope", {"location": ERROR})])
def test_an_azure_location_has_two_spellings(location, findings):
    old, new = (managed("ResourceGroup", "azure.m", location=each) for each in ("westeurope", location))

    assert found(old, new) == findings


def test_a_link_to_the_same_name_elsewhere_is_a_warning():
    old, new = (managed("Subnetwork", "compute.gcp", network=f"projects/{name}/global/networks/main") for name in "ab")

    assert found(old, new) == {"network": WARNING}


@pytest.mark.parametrize(("size", "findings"), [(200, {}), (50, {"size": ERROR}), ("big", {"size": WARNING})])
def test_a_conditional_lock(size, findings):
    assert found(managed("Disk", "compute.gcp", size=100), managed("Disk", "compute.gcp", size=size)) == findings


def test_a_stored_object_shows_what_the_resource_has():
    def stored(**arguments):
        obj = managed(**arguments) | {"status": {"atProvider": {"cidrBlock": "real"}}}
        return obj | {"metadata": obj["metadata"] | {"uid": "1"}}

    assert found(stored(cidrBlock="stuck"), managed(cidrBlock="real")) == {}
    assert found(stored(), managed(cidrBlock="other")) == {"cidrBlock": ERROR}


def test_a_field_that_is_only_in_init_provider_is_free():
    old, new = (with_spec(managed(), initProvider={"cidrBlock": value}) for value in "ab")

    assert found(old, new) == {}
    assert found(old, managed(cidrBlock="a")) == {}


def test_only_admission_refuses_an_edit_that_is_never_sent():
    read_only, skip = {"services.k8s.aws/read-only": "true"}, {"serviceoperator.azure.com/reconcile-policy": "skip"}
    observed = [with_spec(managed(cidrBlock=value), managementPolicies=["Observe"]) for value in "ab"]

    assert found(*observed) == {}
    assert found(*(ack(read_only, dbName=each, availabilityZone=each) for each in "ab")) == {"availabilityZone": ERROR}
    assert found(*(aso(skip, location=each, azureName=each) for each in "ab")) == {"azureName": ERROR}
    assert found(aso(location="a"), aso(location="b"), [namespace(skip)]) == {}


def test_config_connector_compares_as_written_unless_it_fills_the_spec_in():
    def subscription(**topic):
        return connector(kind="PubSubSubscription", service="pubsub", topicRef=topic)

    assert found(connector(), connector(location="US")) == {"location": ERROR}
    assert found(connector(location="US"), connector()) == {"location": ERROR}
    assert found(connector(MERGE), connector(MERGE, location="US")) == {"location": WARNING}
    assert found(connector(), connector(projectRef={"external": "shop"})) == {"projectRef": WARNING}
    assert set(found(subscription(name="a"), subscription(external="a")).values()) == {ERROR}


def test_a_key_in_a_config_connector_spec_is_not_shown():
    old, new = (connector(None, "ComputeDisk", "compute", diskEncryptionKey={"rawKey": {"value": key}}) for key in "ab")

    assert [(each.old, each.new) for each in PLANNER.plan_pair(old, new).findings] == [(HIDDEN, HIDDEN)]


def test_a_crd_in_the_input_replaces_only_the_rules_of_the_crd():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "rds.services.k8s.aws",
        "scope": "Namespaced",
        "names": {"kind": "DBInstance", "plural": "dbinstances"},
        "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
    }
    crd = cloud("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec)
    crd["metadata"] = {"name": "dbinstances.rds.services.k8s.aws"}

    assert found(*(ack(dbName=each, availabilityZone=each) for each in "ab"), [crd]) == {"dbName": ERROR}


def test_the_aso_pack_keeps_its_own_kinds():
    old, new = (cloud("resources.azure.com/v1api20200601", "ResourceGroup", {"location": each}) for each in "ab")

    assert item(old, new).checked_by[0].startswith("pack aso")
    assert len(item(old, new).checked_by) == len(PLANNER.plan_pair(old, new).findings) == 1


def project(name):
    return connector({"cnrm.cloud.google.com/project-id": name})


@pytest.mark.parametrize(
    ("old", "new", "forced_flux", "forced_kubectl", "words"),
    [
        (ack(availabilityZone="a"), ack(availabilityZone="b"), "recreated", "recreated", "deletes the AWS resource"),
        (connector(location="EU"), connector(location="US"), "recreated", "refused", "deletes the Google Cloud"),
        (connector(MERGE), connector(dict.fromkeys(MERGE, "absent")), "recreated", "refused", "deletes"),
        (project("a"), project("b"), "refused", "refused", "stalls"),
        (aso(azureName="a"), aso(azureName="b"), "refused", "refused", "stalls"),
        (aso(location="a"), aso(location="b"), "ignored", "ignored", "Azure refuses"),
        (managed(cidrBlock="a"), managed(cidrBlock="b"), "ignored", "ignored", "never replaces"),
        (ack(dbName="a"), ack(dbName="b"), "ignored", "ignored", "never sends"),
        (ack(dbInstanceIdentifier="a"), ack(dbInstanceIdentifier="b"), "ignored", "ignored", "left behind"),
    ],
)
def test_what_an_edit_leads_to(old, new, forced_flux, forced_kubectl, words):
    flux, kubectl = (item(old, new, applier, force=True) for applier in ("flux", "kubectl"))

    assert (flux.verdict.action, flux.outcome.result, kubectl.outcome.result) == ("reject", forced_flux, forced_kubectl)
    assert words in flux.outcome.message
    assert "fieldlock's webhook" not in flux.outcome.message
    assert flux.verdict.findings[0].upstream in flux.checked_by[0]


@pytest.mark.parametrize(
    "spec", [None, 7, [], {"forProvider": "text"}, {"forProvider": [None, [{"vpcIdRef": [1, {}]}]]}]
)
def test_a_malformed_spec_breaks_no_rule(spec):
    good = managed(cidrBlock="a", vpcIdRef=named("a"))

    for pair in ((good, good | {"spec": spec}), (good | {"spec": spec}, good)):
        assert not any(each.undecided for each in PLANNER.plan_pair(*pair).findings)


@pytest.mark.parametrize(
    ("group", "kind", "field"),
    [
        ("resources", "ResourceGroup", "location"),
        ("containerservice", "ManagedCluster", "dnsPrefix"),
        ("containerservice", "ManagedClustersAgentPool", "vmSize"),
    ],
)
def test_only_the_webhook_holds_a_skipped_kind_of_the_aso_pack(group, kind, field):
    def edit(key, policy):
        annotations = {"serviceoperator.azure.com/reconcile-policy": policy}
        return [cloud(f"{group}.azure.com/v1api20240901", kind, {key: each}, annotations) for each in "ab"]

    assert (found(*edit(field, "manage")), found(*edit(field, "skip"))) == ({field: ERROR}, {})
    assert item(*edit("azureName", "skip"), "flux").outcome.result == "refused"


@pytest.mark.parametrize(("resizes", "findings"), [(False, {"settings[0].diskSize": ERROR}), (True, {}), (None, {})])
def test_a_cloud_sql_disk_cannot_shrink_unless_it_resizes_itself(resizes, findings):
    settings = {} if resizes is None else {"diskAutoresize": resizes}
    old, new = (managed("DatabaseInstance", "sql.gcp", settings=[settings | {"diskSize": size}]) for size in (20, 10))

    assert (found(old, new), found(new, old)) == (findings, {})


def test_a_dynamodb_table_gets_no_first_local_index():
    table = managed("Table", "dynamodb.aws", hashKey="id")
    indexed = with_spec(table, forProvider={"localSecondaryIndex": [{"name": "a", "rangeKey": "b"}]})

    assert found(table, indexed)["localSecondaryIndex"] == ERROR
    assert PLANNER.plan_pair(table, with_spec(table, forProvider={"streamEnabled": True})).checked
