"""Joins the objects of builds and of targets: several builds may apply one object, and an object may move."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from fieldlock.engine.rulebook import Rulebook
from fieldlock.gitops.generators.registry import APPLYING_KINDS
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.model.objects import (
    NAMESPACE,
    Departure,
    Manifest,
    ObjectId,
    group_kind_of,
    id_of,
    is_crd,
    kind_defined_by,
    text_at,
)
from fieldlock.model.targets import Gap, Target, object_gap
from fieldlock.model.values import same, with_value
from fieldlock.packs.schemas.source import CatalogueSchemas
from fieldlock.policy.policy_set import PolicySet

_Identify: TypeAlias = Callable[[Manifest, object], object]


class AppliedObjects(NamedTuple):
    """What one build applies in one cluster."""

    old: list[Manifest]
    new: list[Manifest]
    is_delivered: bool


def merged(
    applied: list[AppliedObjects], kubernetes_version: str, *, roots_may_overlap: bool
) -> tuple[list[Manifest], list[Manifest], list[Manifest]]:
    """Both sides, and the changes that had to be left out.

    An object that several builds apply is taken from one that changes it, if any does, and it is in danger if
    any deletes it. What a root has written twice stays twice, for the planner to say where.
    """
    identify = _identifier([each for part in applied for each in (*part.old, *part.new)], kubernetes_version)
    conflicts: list[Manifest] = []
    applied = [_with_one_copy(part, identify, conflicts) for part in applied]
    if len(applied) == 1:
        return applied[0].old, applied[0].new, conflicts
    old: dict[object, Manifest] = {}
    new: dict[object, Manifest] = {}
    changed: set[object] = set()
    in_roots: set[object] = set()
    repeated = []
    deletions: dict[object, Departure | None] = {}
    for number, part in enumerate(sorted(applied, key=lambda part: not part.is_delivered)):
        before = {identify(each, (number, place)): each for place, each in enumerate(part.old)}
        after: dict[object, Manifest] = {}
        for place, each in enumerate(part.new):
            key = identify(each, (number, place))
            if not part.is_delivered and (key in after or key in in_roots):
                repeated.append(each)
            else:
                after[key] = each
        in_roots.update(() if part.is_delivered or roots_may_overlap else after)
        contested = (key for key in after if key in changed and key in before)
        conflicts += (after[key] for key in contested if is_conflict(before[key], after[key], new[key]))
        for key in (before.keys() & after.keys()) - changed:
            changed.update(() if same(before[key].value, after[key].value) else [key])
            if key in changed or key not in old or key not in new:
                old[key], new[key] = before[key], after[key]
        for key, each in before.items():
            if each.departure and each.departure.deletes and (each.departure.deleted_with or key not in after):
                deletions.setdefault(key, each.departure)
        old.update((key, each) for key, each in before.items() if key not in old)
        new.update((key, each) for key, each in after.items() if key not in new)
    old.update((key, replace(old[key], departure=departure)) for key, departure in deletions.items())
    # OLD keeps its own copies of these, which show whether the change is at fault.
    twice = {id_of(each.value) for each in repeated}
    earlier = [each for part in applied if not part.is_delivered for each in part.old if id_of(each.value) in twice]
    written = {id_of(each.value) for each in earlier}
    kept = [*(each for each in old.values() if id_of(each.value) not in written), *earlier]
    places = {id(each): place for place, each in enumerate(each for part in applied for each in part.new)}
    return kept, sorted([*new.values(), *repeated], key=lambda each: places[id(each)]), conflicts


def _with_one_copy(part: AppliedObjects, identify: _Identify, conflicts: list[Manifest]) -> AppliedObjects:
    """A build repeats a cluster-scoped object if overlays with different namespaces include it. No applier minds.

    Argo CD applies only the last copy. The others apply each in turn, so one that changed is planned.
    """
    copies: dict[object, list[Manifest]] = defaultdict(list)
    for place, each in enumerate(part.new):
        copies[identify(each, place)].append(each)
    if len(copies) == len(part.new):
        return part
    earlier: dict[object, list[Manifest]] = defaultdict(list)
    for each in part.old:
        earlier[identify(each, None)].append(each)
    left_out: set[int] = set()
    for key, group in copies.items():
        spellings = {id_of(each.value): each for each in group}.values()
        if len(group) == 1 or (len(spellings) < len(group) and not part.is_delivered):
            continue
        sent = group[-1:] if group[-1].sync and group[-1].sync.applier == "argocd" else [*spellings]
        changed = [each for each in sent if not any(_are_alike(each, old) for old in earlier[key])]
        planned = (changed or sent)[-1]
        conflicts += (each for each in changed if earlier[key] and is_conflict(planned, each, planned))
        left_out.update(id(each) for each in group if each is not planned)
    return part._replace(new=[each for each in part.new if id(each) not in left_out])


def _are_alike(left: Manifest, right: Manifest) -> bool:
    return same(*(with_value(each.value, ("metadata", "namespace"), "") for each in (left, right)))


def is_conflict(old: Manifest, new: Manifest, planned: Manifest) -> bool:
    """Whether a second copy of an object changes too, and to something else than the copy that is planned."""
    return not any(same({**new.value, "metadata": None}, {**other.value, "metadata": None}) for other in (old, planned))


def conflict_gap(manifest: Manifest, target: str | None = None) -> Gap:
    reason = "two copies of it changed in one target, and only one was planned; give each cluster a target of its own"
    return object_gap(manifest, reason, target)


def _identifier(manifests: list[Manifest], kubernetes_version: str) -> _Identify:
    """Two builds may put different namespaces on one object of a kind that has none."""
    known = Rulebook(PolicySet(), [BuiltinKinds(kubernetes_version), CatalogueSchemas(PolicySet(), kubernetes_version)])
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
        if is_spread and (identity.group_kind in custom or known.is_cluster_scoped(manifest.value)):
            return bare
        return identity._replace(namespace=identity.namespace or "default")

    return identify


def with_moves_followed(targets: Sequence[Target]) -> list[Target]:
    """Gives a target the old side of each object that another one lost.

    That is done only if one of the two is itself new or gone, or is the unnamed target of plain files: between two
    clusters that both remain, it is a deletion in one and a creation in the other. So it is between two that
    hold the same object at the same time, which shows that they are two clusters. A sync does not follow an
    object into files that nothing delivers, so that one also stays in its old target, which prunes or abandons it.
    """
    if len(targets) < 2:
        return list(targets)
    lost = [_only_in(target.old, target.new) for target in targets]
    held = [(_identities(target.old), _identities(target.new)) for target in targets]
    losers: dict[ObjectId, list[int]] = {}
    for index, identities in enumerate(lost):
        for identity in identities:
            losers.setdefault(identity, []).append(index)
    moved: set[int] = set()
    found: list[list[Manifest]] = []
    for target, (old, new) in zip(targets, held, strict=True):
        arrivals = _only_in(target.new, target.old)
        gained = arrivals.keys()
        is_open = not target.old or target.name is None
        sources = [
            (lost[index], targets[index].name or "")
            for index in sorted({index for identity in gained for index in losers.get(identity, ())})
            if is_open or not targets[index].new or targets[index].name is None
            if old.isdisjoint(held[index][0]) and new.isdisjoint(held[index][1])
        ]
        sources.sort(key=lambda source: (len(source[0].keys() & gained), _likeness(source[1], target.name or "")))
        best = {identity: each[identity] for each, _ in sources for identity in each.keys() & gained}
        is_applied = any(_is_delivered(each) or group_kind_of(each.value) in APPLYING_KINDS for each in target.new)
        found.append([])
        for identity in filter(best.__contains__, gained):
            before, after = best[identity], arrivals[identity]
            if _is_delivered(before) and not is_applied:
                found[-1].append(replace(before, departure=None, delivered_by=after.delivered_by, sync=after.sync))
            else:
                found[-1].append(_arrived(before, after))
                moved.add(id(before))
    followed = (
        replace(target, old=[*(each for each in target.old if id(each) not in moved), *arrived])
        for target, arrived in zip(targets, found, strict=True)
    )
    return [target for target in followed if target.old or target.new]


def _is_delivered(manifest: Manifest) -> bool:
    return any(each.group_kind in APPLYING_KINDS for each in manifest.delivered_by)


def _arrived(old: Manifest, new: Manifest) -> Manifest:
    """Generators that moved along with their object only seemed to be deleted, even if another now delivers them."""
    has_same_syncs = new.delivered_by[-len(old.delivered_by) :] == old.delivered_by
    return replace(old, departure=None) if has_same_syncs else old


def _identities(side: list[Manifest]) -> set[ObjectId]:
    """Less Namespaces, which the parts of one cluster often repeat."""
    return {identity for each in side if (identity := id_of(each.value)).name and identity.group_kind != NAMESPACE}


def _only_in(side: list[Manifest], other: list[Manifest]) -> dict[ObjectId, Manifest]:
    known = {id_of(each.value) for each in other}
    return {identity: each for each in side if (identity := id_of(each.value)).name and identity not in known}


def _likeness(left: str, right: str) -> tuple[int, float]:
    """`envs/prod` came from `overlays/prod`, not from `overlays/staging`."""
    return len(set(left.split("/")) & set(right.split("/"))), SequenceMatcher(None, left, right).ratio()
