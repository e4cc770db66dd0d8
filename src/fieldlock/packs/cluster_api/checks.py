"""Warnings that a ClusterClass is not expanded, so that what it generates is not checked."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, differences, value_at

_NOT_EXPANDED = "the ClusterClass was not expanded, so the objects that it generates are not checked"
_TOPOLOGY: FieldPath = ("spec", "topology")
# These change all the time, and reach no field that is locked.
_ROUTINE = ("version", "replicas")


def class_changed(change: Change) -> Iterator[Finding]:
    return _not_expanded(change, ("spec",), ("spec",), ())


def topology_changed(change: Change) -> Iterator[Finding]:
    if value_at(change.new, _TOPOLOGY) is not ABSENT:
        yield from _not_expanded(change, _TOPOLOGY, _TOPOLOGY, _ROUTINE)
        yield from _not_expanded(change, ("spec", "clusterNetwork"), ("spec",), ())


def _not_expanded(change: Change, path: FieldPath, parent: FieldPath, routine: tuple[str, ...]) -> Iterator[Finding]:
    """One warning for each member of `parent` that changed. Values are left out, as a variable may be a password."""
    leaves = (leaf.path for leaf in differences(value_at(change.old, path), value_at(change.new, path), path))
    notable = (leaf for leaf in leaves if leaf[-1] not in routine or "variables" in leaf)
    members = dict.fromkeys(leaf[: len(parent) + 1] for leaf in notable)
    for member in members:
        yield Finding(path=member, rule="", message=_NOT_EXPANDED)
