"""Judging one object, or planning two sets."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from fieldlock.api.policies import PACKS_ALONE, Policies
from fieldlock.api.results import Verdict, public_verdict
from fieldlock.api.values import plain_object
from fieldlock.inputs.files import read_manifests
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.run import run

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
    options = PlanOptions(policies._set, kubernetes_version=kubernetes_version, new_may_be_stored=True)
    changes = run(Inputs([Target(old=before + others, new=after + others)]), options).changes
    if len(changes) != 1 + len(others):
        raise InputError("give one object, old or new or both, with the same group, kind, namespace and name")
    # A plan lists the objects of NEW in order, and then those that are deleted.
    return public_verdict(changes[0 if after else -1])


def plan_changes(
    old: Side, new: Side, policies: Policies = PACKS_ALONE, *, kubernetes_version: str = DEFAULT_KUBERNETES_VERSION
) -> list[Verdict]:
    """A verdict for every object of either side. Each side is a file, a folder of plain manifests, or objects."""
    inputs = Inputs([Target(old=manifests_in(old), new=manifests_in(new))])
    plan = run(inputs, PlanOptions(policies._set, kubernetes_version=kubernetes_version))
    return list(map(public_verdict, plan.changes))


def manifests_in(side: Side) -> list[Manifest]:
    if isinstance(side, str | os.PathLike):
        return read_manifests(os.fspath(side))
    if isinstance(side, Mapping):
        raise InputError("give a list of objects, not one object")
    return [Manifest(plain_object(obj), _IN_MEMORY) for obj in side]
