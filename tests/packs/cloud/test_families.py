"""The tables, their overrides, and taking a family at admission."""

import subprocess
import sys

import pytest

from fieldlock.engine.judge import judge
from fieldlock.engine.registration import coverage_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import Simulation
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import parse_path
from fieldlock.model.rules import Context, User
from fieldlock.packs.cloud import FAMILIES
from fieldlock.packs.cloud.policies import read_family
from fieldlock.packs.load import with_packs
from fieldlock.policy.validate import validate
from oracle.planner import Planner
from tests.packs.cloud.samples import ack, found, managed, overriding

WITH_LOCKS = [family for family in FAMILIES if family.group_endings]
EDIT = [ack(dbName=each, availabilityZone=each) for each in "ab"]
BOTH = {"dbName": "error", "availabilityZone": "error"}


@pytest.mark.parametrize("family", WITH_LOCKS, ids=lambda family: family.name)
def test_every_kind_makes_a_policy_and_every_correction_names_a_kind(family):
    policies = {kind: policy for kind in family.kinds() for policy in family.policies_for(kind)}
    by_short_name = {f"{kind.kind}.{kind.group.partition('.')[0]}": kind for kind in policies}
    read = read_family(family.name)

    assert len(policies) == len(family.kinds())
    assert all(policy.spec.upstream and policy.spec.deletion_loses for policy in policies.values())
    validate(policies[family.kinds()[0]])
    for name, by_hand in read.file.kinds.items():
        entry = read.entry(by_short_name[name])
        locked = [parse_path(lock.path) for lock in (*read.file.every_kind, *(entry.locks if entry else ()))]
        for path in map(parse_path, (*by_hand.free, *by_hand.unsure)):
            assert any(each[: len(path)] == path for each in locked), (name, path)


def test_a_plan_with_no_cloud_kind_reads_no_table():
    program = (
        "import sys, fieldlock\n"
        "thing = {'apiVersion': 'example.com/v1', 'kind': 'Thing', 'metadata': {'name': 'a'}}\n"
        "fieldlock.judge(thing, None)\n"
        "sys.exit('fieldlock.packs.cloud.policies' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("override", "findings"),
    [
        ({"enabled": False}, {}),
        ({"upstream": "rds-controller", "enabled": False}, {}),
        ({"kind": "DBInstance", "enabled": False}, {}),
        ({"kind": "DBInstance.documentdb.services.k8s.aws", "enabled": False}, BOTH),
        ({"kind": "Later.rds.services.k8s.aws", "enabled": False}, BOTH),
        ({"kind": "DBInstance", "rule": "spec.dbName", "enabled": False}, {"availabilityZone": "error"}),
        ({"rule": "spec.dbName", "severity": "warning"}, BOTH | {"dbName": "warning"}),
    ],
)
def test_an_override_reaches_a_family_a_kind_or_a_path(override, findings):
    assert found(*EDIT, planner=Planner(overriding({"pack": "ack"} | override))) == findings


@pytest.mark.parametrize(
    ("override", "error"),
    [
        ({"pack": "crossplane-awss"}, "did you mean 'crossplane-aws'"),
        ({"pack": "ack", "kind": "DBInstanc"}, "did you mean 'DBInstance'"),
        ({"pack": "ack", "kind": "DBInstance", "rule": "spec.dbNam"}, "did you mean 'spec.dbName'"),
        ({"pack": "ack", "params": {"deletionPolic": "retain"}}, "did you mean 'deletionPolicy'"),
        ({"policy": "ack"}, "write 'pack: ack'"),
    ],
)
def test_a_wrong_name_in_an_override_is_an_error(override, error):
    with pytest.raises(InputError, match=error):
        overriding(override | {"enabled": False})


def test_admission_has_a_family_only_on_request_and_exempts_its_controller():
    old, new = managed(cidrBlock="a"), managed(cidrBlock="b")
    rules = Rulebook(with_packs().requesting(["crossplane-aws"]).for_admission()).rules_of(new)

    def action(*groups):
        return judge(Simulation(old, new, new), rules, Context(user=User("a", groups), at_admission=True)).action

    assert Rulebook(with_packs().for_admission()).rules_of(new) is None
    assert (action(), action("system:serviceaccounts:crossplane-system")) == ("reject", "update")


def test_a_requested_family_is_registered_for_updates_under_its_plurals():
    covered = {each.kind: each for each in coverage_of(with_packs().requesting(["ack"]))}
    coverage = covered[GroupKind("iam.services.k8s.aws", "Policy")]

    assert (coverage.resource, coverage.operations, coverage.subresources) == ("policies", ("UPDATE",), ())


def test_a_plan_only_pack_can_be_requested():
    packs = with_packs()
    kind = min(packs.plan_only_kinds)
    (name,) = {policy.pack for policy in packs.policies_for(kind) if policy.plan_only}

    def enforced(policies):
        return name in {policy.pack for policy in policies.for_admission().policies_for(kind)}

    assert (enforced(packs.requesting([name])), enforced(packs)) == (True, False)


@pytest.mark.parametrize(("name", "error"), [("akc", "there is no pack 'akc'"), ("crossplane", "has no locks")])
def test_a_request_for_what_cannot_be_enforced_is_an_error(name, error):
    with pytest.raises(FieldlockError, match=error):
        with_packs().requesting([name])
