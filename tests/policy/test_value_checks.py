import pytest

from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action
from tests.policy.support import error_paths, policies, verdict, warning_paths, widget

SIZES = 'checks: [{path: "spec.disks[*].size", each: self >= parent.?least.orValue(4), message: is too small}]'


def test_each_value_is_judged_in_its_place():
    judged = verdict(SIZES, None, widget(disks=[{"size": 1}, {}, {"size": 4}, {"size": 4, "least": 5}]))
    assert judged.action is Action.INVALID
    assert error_paths(judged) == ["spec.disks[0].size", "spec.disks[3].size"]
    assert [finding.new for finding in judged.findings] == [1, 4]


def test_an_absent_value_passes():
    assert verdict(SIZES, None, widget()).action is Action.CREATE


def test_an_update_is_judged_unless_the_operations_leave_it_out():
    old, new = widget(disks=[{"size": 4}]), widget(disks=[{"size": 1}])
    assert error_paths(verdict(SIZES, old, new)) == ["spec.disks[0].size"]
    assert verdict(SIZES.replace("message", "operations: [create], message"), old, new).action is Action.UPDATE


def test_a_fault_that_an_old_manifest_has_too_only_warns():
    old, new = widget(disks=[{"size": 1}]), widget(disks=[{"size": 1}], tier="a")
    assert warning_paths(verdict(SIZES, old, new)) == ["spec.disks[0].size"]
    assert error_paths(verdict(SIZES, old, new, at_admission=True)) == ["spec.disks[0].size"]
    by_a_sibling = widget(disks=[{"size": 4}]), widget(disks=[{"size": 4, "least": 5}])
    assert error_paths(verdict(SIZES, *by_a_sibling)) == ["spec.disks[0].size"]


def test_a_value_that_cannot_be_judged_refuses():
    judged = verdict(SIZES, None, widget(disks=[{"size": "big"}]))
    assert judged.action is Action.REJECT
    assert "could not be evaluated" in judged.findings[0].message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("message: x", "either 'expression' or 'each'"),
        ("each: 'true', expression: 'true'", "either 'expression' or 'each'"),
        ("each: 'true', onChange: replace", "not with 'each'"),
        ("expression: self > 1", "does not compile"),
    ],
)
def test_a_wrong_check_is_refused_when_it_is_loaded(keys, cause):
    with pytest.raises(InputError, match=cause):
        policies(f"checks: [{{path: spec.size, {keys}}}]")
