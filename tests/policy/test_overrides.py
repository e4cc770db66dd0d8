import pytest
from msgspec.structs import replace

from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action
from fieldlock.model.rules import User
from fieldlock.packs.load import with_packs
from tests.objects import aks_pool, binding
from tests.policy.support import error_paths, policies, verdict, warning_paths

OLD, NEW = aks_pool(maxPods=30, osDiskSizeGB=64), aks_pool(maxPods=60, osDiskSizeGB=128)


def overriding(*overrides):
    return policies(f"overrides: [{', '.join(overrides)}]", match="")


@pytest.mark.parametrize("target", ["pack: aks", "policy: aks-machine-pool"])
def test_what_is_turned_off_no_longer_counts_as_checked(target):
    judged = verdict(overriding(f"{{{target}, enabled: false}}"), OLD, NEW)
    assert (judged.action, judged.checked) == (Action.UPDATE, False)


def test_one_rule_can_be_turned_off():
    assert error_paths(verdict(overriding("{pack: aks, rule: spec.maxPods, enabled: false}"), OLD, NEW)) == [
        "spec.osDiskSizeGB"
    ]


def test_one_rule_can_become_a_warning():
    judged = verdict(overriding("{pack: aks, rule: spec.maxPods, severity: warning}"), OLD, NEW)
    assert (error_paths(judged), warning_paths(judged)) == (["spec.osDiskSizeGB"], ["spec.maxPods"])


def test_a_policy_can_be_made_to_replace_or_to_reject():
    assert verdict(overriding("{policy: aks-machine-pool, onChange: replace}"), OLD, NEW).action is Action.REPLACE
    cautious = overriding("{pack: target-group-binding, onChange: reject}")
    assert verdict(cautious, binding(), binding(targetType="instance")).action is Action.REJECT


def test_a_user_can_be_made_exempt():
    exempting = overriding("{pack: aks, exempt: {users: [migrator]}}")
    assert verdict(exempting, OLD, NEW, user=User("migrator")).action is Action.UPDATE
    assert verdict(exempting, OLD, NEW, user=User("other")).action is Action.REJECT


def test_a_parameter_can_be_given():
    knowing = overriding("{policy: target-group-binding, params: {controllerVPC: vpc-01234567}}")
    stored = binding(metadata={"uid": "1"})
    assert verdict(knowing, stored, binding(vpcID="vpc-01234567")).action is Action.UPDATE
    assert verdict(knowing, stored, binding(vpcID="vpc-89abcdef")).action is Action.REPLACE


def test_the_later_override_wins():
    twice = overriding("{pack: aks, enabled: false}", "{policy: aks-machine-pool, enabled: true}")
    assert verdict(twice, OLD, NEW).action is Action.REJECT


@pytest.mark.parametrize("target", ["pack: aks", "policy: aks-machine-pool"])
def test_beside_an_override_a_name_that_a_pack_has_is_refused_before_its_kind_is_met(target):
    """Otherwise the override would reach only one of the two, and `plan` would pass a file that `serve` refuses."""
    (policy,) = policies(f"fields: [{{path: spec.a}}]\noverrides: [{{{target}, enabled: false}}]").own
    with pytest.raises(InputError, match=r"policy.yaml:3: there is already a policy named 'aks-machine-pool', in the"):
        with_packs([replace(policy, name="aks-machine-pool")])
