import pytest

from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.inputs.objects import manifests_of
from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.run import run
from oracle.planner import Planner
from tests.kube.crd.widgets import TEXT, crd_of, frozen, record, widget
from tests.objects import aks_pool, binding, make
from tests.policy.support import policies


def side(file, *objects):
    return manifests_of(read_documents("---\n".join(map(to_yaml, objects)).encode(), file))


def plan(old, new, **options):
    return Planner(**options).plan(Target(old=side("old.yaml", *old), new=side("new.yaml", *new)))


def unplaced(obj):
    return {**obj, "metadata": {key: value for key, value in obj["metadata"].items() if key != "namespace"}}


def test_every_object_of_either_side_is_listed():
    changes = plan([aks_pool(name="gone"), aks_pool(name="kept")], [aks_pool(name="kept"), aks_pool(name="new")])
    assert [(change.id.name, change.verdict.action) for change in changes] == [
        ("kept", Action.UNCHANGED),
        ("new", Action.CREATE),
        ("gone", Action.DELETE),
    ]
    assert changes[2].verdict.loses == "the AKS node pool and its nodes"


def test_objects_pair_across_versions_but_not_across_groups_or_namespaces():
    old = make("a.example.com/v1", "Thing")
    assert len(plan([old], [make("a.example.com/v2", "Thing")])) == 1
    assert len(plan([old], [make("b.example.com/v1", "Thing")])) == 2
    assert len(plan([old], [make("a.example.com/v1", "Thing", namespace="other")])) == 2


def test_an_object_without_a_namespace_is_in_the_default_one():
    assert len(plan([aks_pool(namespace="default")], [unplaced(aks_pool())])) == 1
    (change,) = plan([aks_pool()], [unplaced(aks_pool())], namespace="fleet")
    assert change.verdict.action is Action.UNCHANGED


def test_a_namespace_on_a_cluster_scoped_object_does_not_count():
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "a"}}
    (change,) = plan([role], [{**role, "metadata": {"name": "a", "namespace": "stray"}}])
    assert (change.verdict.action, change.id.namespace) == (Action.UNCHANGED, "")


def test_a_kind_that_nothing_knows_is_not_checked():
    (change,) = plan([make("example.com/v1", "Thing", a=1)], [make("example.com/v1", "Thing", a=2)])
    assert (change.verdict.action, change.verdict.checked) == (Action.UPDATE, False)


def test_a_finding_has_the_line_of_the_new_value():
    (change,) = plan([aks_pool(maxPods=30)], [aks_pool(maxPods=60)])
    file, line = change.verdict.errors[0].location
    assert (file, to_yaml(aks_pool(maxPods=60)).splitlines()[line - 1]) == ("new.yaml", "  maxPods: 60")


def test_the_same_object_twice_names_both_places():
    with pytest.raises(InputError, match=r"new.yaml:10: .* is given twice; the first is at new.yaml:1"):
        plan([], [aks_pool(), aks_pool()])


def test_the_change_that_removes_a_twin_can_be_planned():
    (change,) = plan([aks_pool(), aks_pool()], [aks_pool()])
    assert change.verdict.action is Action.UNCHANGED


def test_a_named_target_fails_alone():
    broken = Target(old=[], new=side("a.yaml", aks_pool(), aks_pool()), name="staging")
    planned = run(Inputs([broken, Target(old=[], new=side("b.yaml", aks_pool()), name="production")]), PlanOptions())
    assert [change.target for change in planned.changes] == ["production"]
    assert [(gap.subject, gap.broken) for gap in planned.gaps] == [("staging", True)]


def test_an_object_with_a_generated_name_is_never_updated():
    old, new = ({**aks_pool(maxPods=pods), "metadata": {"generateName": "pool"}} for pods in (30, 60))
    assert [change.verdict.action for change in plan([old], [new, new])] == [Action.CREATE, Action.CREATE]
    assert [change.verdict.action for change in plan([old], [old])] == [Action.UNCHANGED]


def test_an_untouched_object_is_affected_only_by_a_fault_that_is_new():
    first, second = binding(name="first"), binding(name="second")
    standing, newly = plan([first, second], [first, second])[0], plan([first], [first, second])[0]
    assert (standing.verdict.action, standing.affected) == (Action.INVALID, False)
    assert (newly.verdict.action, newly.affected) == (Action.INVALID, True)


def test_the_old_object_keeps_the_default_of_the_crd_that_it_was_stored_under():
    before, after = (crd_of(record(size=frozen({**TEXT, "default": size}))) for size in ("small", "large"))
    actions = [plan([before, widget({})], [after, widget(spec)])[1].verdict.action for spec in ({}, {"size": "small"})]
    assert actions == [Action.UNCHANGED, Action.UNCHANGED]
    assert plan([before, widget({})], [after, widget({"size": "large"})])[1].verdict.action is Action.REPLACE


def test_a_crds_computed_message_is_not_used_where_it_could_quote_a_sensitive_field():
    rule = {"rule": "self == oldSelf", "message": "is fixed", "messageExpression": "'was ' + oldSelf.token"}
    crd, hiding = crd_of(record(rule, token=TEXT, zone=TEXT)), policies("sensitive: [spec.token]")
    old, new = (widget({"token": "hunter2", "zone": zone}) for zone in "ab")
    assert Planner(crds=[crd]).plan_pair(old, new).findings[0].message == "was hunter2"
    assert Planner(hiding, crds=[crd]).plan_pair(old, new).findings[0].message == "is fixed"
