import pytest

from fieldlock.model.findings import Action
from oracle.planner import Planner
from tests.objects import arn, binding
from tests.policy.support import warning_paths

plan = Planner().plan_pair
STORED = {"metadata": {"uid": "1"}}
VPC = "vpc-01234567"
BY_NAME = {"targetGroupARN": None, "targetGroupName": "web"}


@pytest.mark.parametrize(
    ("old", "new", "action", "warned_of"),
    [
        ({"targetType": None}, {}, Action.UPDATE, "targetType"),
        ({}, {"vpcID": VPC}, Action.UPDATE, "vpcID"),
        ({}, {"ipAddressType": "ipv4"}, Action.UPDATE, "ipAddressType"),
        (BY_NAME, {}, Action.UPDATE, "targetGroupARN"),
        ({}, BY_NAME, Action.UPDATE, "targetGroupARN"),
        (BY_NAME, BY_NAME | {"targetGroupName": "other"}, Action.UPDATE, "targetGroupName"),
        ({"targetType": None}, {"targetType": None, "nodeSelector": {}}, Action.UPDATE, "nodeSelector"),
        ({"ipAddressType": "ipv4"}, {}, Action.REPLACE, None),
        ({"vpcID": VPC}, {}, Action.REPLACE, None),
        ({"vpcID": VPC}, {"vpcID": "vpc-76543210"}, Action.INVALID, None),
        ({"vpcID": VPC}, {"vpcID": "vpc-76543210", "targetGroupARN": arn("other")}, Action.REPLACE, None),
        (BY_NAME | {"vpcID": VPC}, BY_NAME | {"vpcID": "vpc-76543210"}, Action.INVALID, None),
        (STORED | {"ipAddressType": "ipv4"}, {"ipAddressType": "ipv6"}, Action.INVALID, None),
        ({}, {"targetType": "instance"}, Action.REPLACE, "targetType"),
        ({}, {"targetType": "instance", "targetGroupARN": arn("other")}, Action.REPLACE, None),
        ({}, {"vpcID": ""}, Action.REPLACE, None),
        ({"vpcID": ""}, {"vpcID": VPC}, Action.UPDATE, "vpcID"),
        (STORED, {"vpcID": ""}, Action.UPDATE, None),
        ({"targetGroupProtocol": "TCP"}, {"targetGroupProtocol": "UDP"}, Action.UPDATE, None),
        (STORED, {"ipAddressType": "ipv4"}, Action.UPDATE, None),
        (STORED, {"ipAddressType": "ipv6"}, Action.REPLACE, None),
        (STORED, {"vpcID": VPC}, Action.UPDATE, "vpcID"),
        (STORED | {"vpcID": VPC}, {"targetType": None}, Action.UNCHANGED, None),
        (STORED | {"targetType": None}, {"targetType": None, "networking": {}}, Action.REJECT, None),
        ({}, {"targetGroupARN": None}, Action.INVALID, None),
        ({}, {"nodeSelector": {}}, Action.INVALID, None),
        ({}, {"targetType": ["instance"]}, Action.INVALID, "targetType"),
        (STORED, {"ipAddressType": ["ipv6"]}, Action.INVALID, None),
        ({}, {"targetType": "instance", "iamRoleArnToAssume": "role"}, Action.INVALID, "targetType"),
        ({}, {"targetType": "instance", "targetGroupProtocol": "QUIC"}, Action.INVALID, "targetType"),
        ({"targetType": "instance"}, {"targetType": "instance", "targetGroupProtocol": "QUIC"}, Action.UPDATE, None),
        ({"vpcID": VPC}, {"vpcID": "vpc-0123456"}, Action.INVALID, None),
        ({"vpcID": "odd"}, {"vpcID": "odd", "networking": {}}, Action.UPDATE, None),
        ({}, {"targetGroupARN": arn("other"), "serviceRef": None}, Action.INVALID, "serviceRef"),
    ],
)
def test_updates(old, new, action, warned_of):
    verdict = plan(binding(**old), binding(**new))
    assert (verdict.action, warning_paths(verdict)) == (action, [f"spec.{warned_of}"] if warned_of else [])


def test_a_new_binding_with_an_empty_vpc_is_warned_of():
    verdict = plan(None, binding(vpcID=""))
    assert (verdict.action, warning_paths(verdict)) == (Action.CREATE, ["spec.vpcID"])


def test_no_rule_reads_the_fields_that_v1alpha1_lacks():
    new = {**binding(nodeSelector={}), "apiVersion": "elbv2.k8s.aws/v1alpha1"}
    assert plan(binding(vpcID=VPC, ipAddressType="ipv6"), new).action is Action.UPDATE


@pytest.mark.parametrize(
    ("ours", "theirs", "action"),
    [(True, True, Action.CREATE), (True, False, Action.INVALID), (False, True, Action.INVALID)],
)
def test_a_target_group_is_shared_only_if_every_binding_agrees(ours, theirs, action):
    peer = binding(namespace="elsewhere", multiClusterTargetGroup=theirs)
    assert plan(None, binding(multiClusterTargetGroup=ours), [peer]).action is action


def test_a_null_is_absent_to_the_checks():
    new = binding()
    new["spec"] |= {"nodeSelector": None, "vpcID": None}
    assert plan(None, new).action is Action.CREATE
    assert plan(binding(), new).action is Action.UNCHANGED
    assert plan(binding(vpcID=VPC, **STORED), new).action is Action.REPLACE


def test_a_binding_stored_without_its_arn_cannot_be_updated():
    stored, edited = binding(**BY_NAME, **STORED), binding(**BY_NAME, networking={})
    assert plan(stored, edited).action is Action.REPLACE
    assert plan(stored, binding(**BY_NAME)).action is Action.UNCHANGED
    assert plan(binding(**BY_NAME), edited).action is Action.UPDATE
