"""Judging one object, or planning two sets."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from fieldlock.api.policies import PACKS_ALONE, Policies
from fieldlock.api.results import Verdict, public_finding
from fieldlock.api.values import plain_object
from fieldlock.inputs.files import read_manifests
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.targets import Target
from fieldlock.model.versions import DEFAULT_KUBERNETES_VERSION
from fieldlock.plan.changes import PlannedChange

Object: TypeAlias = Mapping[str, Any]
Side: TypeAlias = str | os.PathLike[str] | Iterable[Object]

_IN_MEMORY = FixedOrigin(Location("<object>"))


def judge(
    old: Object | None,
    new: Object | None,
    policies: Policies = PACKS_ALONE,
    *,
    related: Iterable[Object] = (),
    kubernetes_version: str = DEFAULT_KUBERNETES_VERSION,
) -> Verdict:
    """What applying `new` over `old` comes to. None for `old` is a create, and for `new` a delete.

    `related` are other objects that the verdict may depend on, the kind's CRD among them.
    """
    others = manifests_in(related)
    before, after = (manifests_in([] if obj is None else [obj]) for obj in (old, new))
    target = Target(old=before + others, new=after + others, kubernetes_version=kubernetes_version)
    ours = {id(manifest) for manifest in before + after}
    planned = policies._planner.plan(target, preconditions=False)
    changes = [change for change in planned if id(change.manifest) in ours]
    if len(changes) != 1:
        raise InputError("give one object, old or new or both, with the same group, kind, namespace and name")
    return _verdict(changes[0])


def plan_changes(
    old: Side, new: Side, policies: Policies = PACKS_ALONE, *, kubernetes_version: str = DEFAULT_KUBERNETES_VERSION
) -> list[Verdict]:
    """A verdict for every object of either side. Each side is a file, a folder of plain manifests, or objects."""
    target = Target(old=manifests_in(old), new=manifests_in(new), kubernetes_version=kubernetes_version)
    return [_verdict(change) for change in policies._planner.plan(target)]


def manifests_in(side: Side) -> list[Manifest]:
    if isinstance(side, str | os.PathLike):
        return read_manifests(os.fspath(side))
    if isinstance(side, Mapping):
        raise InputError("give a list of objects, not one object")
    return [Manifest(plain_object(obj), _IN_MEMORY) for obj in side]


def _verdict(change: PlannedChange) -> Verdict:
    return Verdict(
        api_version=change.manifest.value["apiVersion"],
        kind=change.id.kind,
        namespace=change.id.namespace or None,
        name=change.id.name,
        action=change.verdict.action,
        checked=change.verdict.checked,
        loses=change.verdict.loses,
        findings=tuple(map(public_finding, change.verdict.findings)),
    )
