"""Objects that pass from one target to another because folders were rearranged, not because clusters changed."""

from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.model.objects import Manifest, ObjectId, id_of
from fieldlock.model.targets import Target


def with_moves_followed(targets: Sequence[Target]) -> list[Target]:
    """Gives a target the old side of each object that another one lost.

    That is done only if one of the two is itself new or gone, or is the unnamed target of plain files: between two
    clusters that both remain, it is a deletion in one and a creation in the other. So it is between two that
    hold the same object at the same time, which shows that they are two clusters.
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
        gained = _only_in(target.new, target.old).keys()
        is_open = not target.old or target.name is None
        sources = [
            (lost[index], targets[index].name or "")
            for index in sorted({index for identity in gained for index in losers.get(identity, ())})
            if is_open or not targets[index].new or targets[index].name is None
            if old.isdisjoint(held[index][0]) and new.isdisjoint(held[index][1])
        ]
        sources.sort(key=lambda source: (len(source[0].keys() & gained), _likeness(source[1], target.name or "")))
        best = {identity: each[identity] for each, _ in sources for identity in each.keys() & gained}
        found.append([best[identity] for identity in gained if identity in best])
        moved.update(map(id, found[-1]))
    followed = (
        replace(target, old=[*(each for each in target.old if id(each) not in moved), *arrived])
        for target, arrived in zip(targets, found, strict=True)
    )
    return [target for target in followed if target.old or target.new]


def _identities(side: list[Manifest]) -> set[ObjectId]:
    """Less Namespaces, which the parts of one cluster often repeat."""
    return {identity for each in side if (identity := id_of(each.value)).name and identity.kind != "Namespace"}


def _only_in(side: list[Manifest], other: list[Manifest]) -> dict[ObjectId, Manifest]:
    known = {id_of(each.value) for each in other}
    return {identity: each for each in side if (identity := id_of(each.value)).name and identity not in known}


def _likeness(left: str, right: str) -> tuple[int, float]:
    """`envs/prod` came from `overlays/prod`, not from `overlays/staging`."""
    from difflib import SequenceMatcher

    return len(set(left.split("/")) & set(right.split("/"))), SequenceMatcher(None, left, right).ratio()
