"""The pack for Cluster API's own kinds: what deleting them destroys, and that a ClusterClass is not expanded."""

from collections.abc import Iterator

from fieldlock.model.errors import Location
from fieldlock.model.findings import Finding
from fieldlock.model.objects import FixedOrigin, GroupKind
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, differences, value_at
from fieldlock.packs.cluster_api import CLUSTER, CLUSTER_CLASS, MACHINE_POOL
from fieldlock.policy.format import Match, Spec
from fieldlock.policy.policy import Policy
from fieldlock.policy.python_rules import PythonCheck

_NOT_EXPANDED = "the ClusterClass was not expanded, so the objects that it generates are not checked"
_TOPOLOGY: FieldPath = ("spec", "topology")
# These change all the time, and reach no field that is locked.
_ROUTINE = ("version", "replicas")


def _class_changed(change: Change) -> Iterator[Finding]:
    return _not_expanded(change, ("spec",), ("spec",), ())


def _topology_changed(change: Change) -> Iterator[Finding]:
    if value_at(change.new, _TOPOLOGY) is not ABSENT:
        yield from _not_expanded(change, _TOPOLOGY, _TOPOLOGY, _ROUTINE)
        yield from _not_expanded(change, ("spec", "clusterNetwork"), ("spec",), ())


def _not_expanded(change: Change, path: FieldPath, parent: FieldPath, routine: tuple[str, ...]) -> Iterator[Finding]:
    """One warning for each member of `parent` that changed. Values are left out, as a variable may be a password."""
    leaves = (leaf.path for leaf in differences(value_at(change.old, path), value_at(change.new, path), path))
    members = dict.fromkeys(
        leaf[: len(parent) + 1] for leaf in leaves if leaf[-1] not in routine or "variables" in leaf
    )
    for member in members:
        yield Finding(path=member, rule="", message=_NOT_EXPANDED)


def _policy(name: str, kind: GroupKind, loses: str | None, *checks: PythonCheck) -> Policy:
    spec = Spec(match=Match(group=kind.group, kind=kind.kind), deletion_loses=loses, defaults_complete=True)
    return Policy(
        name=name, spec=spec, origin=FixedOrigin(Location(__file__)), pack="cluster-api", python_checks=checks
    )


def load() -> list[Policy]:
    topology, cluster_class = (
        PythonCheck(
            name="not-expanded",
            path=path,
            function=function,
            operations=("update",),
            severity="warning",
            message=_NOT_EXPANDED,
            at_admission=False,
        )
        for path, function in (("spec.topology", _topology_changed), ("spec", _class_changed))
    )
    return [
        _policy("cluster-api-cluster", CLUSTER, "the cluster, its machines and everything that runs on them", topology),
        _policy("cluster-api-machine-pool", MACHINE_POOL, "the pool's machines"),
        _policy("cluster-api-cluster-class", CLUSTER_CLASS, None, cluster_class),
    ]
