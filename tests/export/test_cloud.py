"""A cloud family, exported on request, on a real server."""

from fieldlock.cluster.crds import install_crd
from fieldlock.model.objects import GroupKind
from fieldlock.packs.cloud import FAMILIES
from fieldlock.policy.policy_set import PolicySet
from tests.export.crds import open_crd
from tests.export.judges import ALLOWED, REJECT, agreed, installed
from tests.packs.cloud.samples import managed, with_spec

SUBNET = GroupKind("ec2.aws.upbound.io", "Subnet")


def subnet(name, **arguments):
    return managed(**arguments) | {"metadata": {"name": name, "namespace": "default"}}


def test_a_change_of_a_plain_lock_is_refused_unless_nothing_is_sent(plane):
    install_crd(plane.client, open_crd(*SUBNET, "v1beta1"))
    policies = PolicySet(policy for family in FAMILIES for policy in family.policies_for(SUBNET, for_export=True))
    observed = [with_spec(subnet("observed", cidrBlock=each), managementPolicies=["Observe"]) for each in "ab"]

    with installed(plane, policies) as judges:
        assert agreed(judges.change(subnet("moved", cidrBlock="a"), subnet("moved", cidrBlock="b"))) == REJECT
        assert agreed(judges.change(subnet("filled"), subnet("filled", cidrBlock="b"))) == ALLOWED
        assert agreed(judges.change(*observed)) == ALLOWED
