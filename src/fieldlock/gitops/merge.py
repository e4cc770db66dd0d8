"""Joins what the units of one cluster apply. Several may apply the same object, such as a Namespace."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from fieldlock.model.objects import GroupKind, Manifest, ObjectId, id_of, is_crd, kind_defined_by, text_at
from fieldlock.model.targets import Gap
from fieldlock.model.values import same


class Share(NamedTuple):
    """What one unit applies in one cluster."""

    old: list[Manifest]
    new: list[Manifest]
    is_delivered: bool


def merged(
    shares: list[Share], kubernetes_version: str, *, roots_may_overlap: bool
) -> tuple[list[Manifest], list[Manifest], list[Manifest]]:
    """Both sides, and the changes that had to be left out.

    An object that several units apply is taken from one that changes it, if any does. What a root has twice
    stays twice, for the planner to say where.
    """
    if len(shares) == 1:
        return shares[0].old, shares[0].new, []
    identify = _identifier([each for share in shares for each in (*share.old, *share.new)], kubernetes_version)
    old: dict[object, Manifest] = {}
    new: dict[object, Manifest] = {}
    changed: set[object] = set()
    in_roots: set[object] = set()
    repeated = []
    rivals: list[Manifest] = []
    for number, share in enumerate(sorted(shares, key=lambda share: not share.is_delivered)):
        before = {identify(each, (number, place)): each for place, each in enumerate(share.old)}
        after: dict[object, Manifest] = {}
        for place, each in enumerate(share.new):
            key = identify(each, (number, place))
            if not share.is_delivered and (key in after or key in in_roots):
                repeated.append(each)
            else:
                after[key] = each
        in_roots.update(() if share.is_delivered or roots_may_overlap else after)
        contested = (key for key in after if key in changed and key in before)
        rivals += (after[key] for key in contested if is_rival(before[key], after[key], new[key]))
        for key in (before.keys() & after.keys()) - changed:
            changed.update(() if same(before[key].value, after[key].value) else [key])
            if key in changed or key not in old or key not in new:
                old[key], new[key] = before[key], after[key]
        old.update((key, each) for key, each in before.items() if key not in old)
        new.update((key, each) for key, each in after.items() if key not in new)
    places = {id(each): place for place, each in enumerate(each for share in shares for each in share.new)}
    return [*old.values()], sorted([*new.values(), *repeated], key=lambda each: places[id(each)]), rivals


def is_rival(old: Manifest, new: Manifest, planned: Manifest) -> bool:
    """Whether a second copy of an object changes too, and to something else than the copy that is planned."""
    return not any(same({**new.value, "metadata": None}, {**other.value, "metadata": None}) for other in (old, planned))


def rival_gap(manifest: Manifest, target: str | None = None) -> Gap:
    reason = "two copies of it changed in one target, and only one was planned; give each cluster a target of its own"
    location = manifest.origin.locate(())
    return Gap(category="object", subject=str(id_of(manifest.value)), reason=reason, target=target, location=location)


def _identifier(manifests: list[Manifest], kubernetes_version: str) -> Callable[[Manifest, object], object]:
    """Two units may put different namespaces on one object of a kind that has none."""
    namespaces: dict[ObjectId, set[str]] = defaultdict(set)
    for manifest in manifests:
        identity = id_of(manifest.value)
        namespaces[identity._replace(namespace="")].add(identity.namespace)
    custom = {
        kind_defined_by(each.value)
        for each in manifests
        if is_crd(each.value) and text_at(each.value, ("spec", "scope")) == "Cluster"
    }

    def identify(manifest: Manifest, place: object) -> object:
        identity = id_of(manifest.value)
        bare = identity._replace(namespace="")
        if not identity.name:
            return place
        is_spread = len(namespaces[bare]) > 1
        if is_spread and (identity.group_kind in custom or _is_cluster_scoped(identity.group_kind, kubernetes_version)):
            return bare
        return identity._replace(namespace=identity.namespace or "default")

    return identify


@cache
def _is_cluster_scoped(kind: GroupKind, kubernetes_version: str) -> bool:
    from fieldlock.kube.builtin.source import BuiltinKinds

    rules = BuiltinKinds(kubernetes_version).rules_for(kind, "v1")
    return rules is not None and rules.namespaced is False
