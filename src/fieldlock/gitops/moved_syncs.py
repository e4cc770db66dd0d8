"""Corrects the gap of a sync that seemed to be deleted from its target, and has only moved to another."""

from msgspec.structs import replace

from fieldlock.gitops.departures import is_deleted
from fieldlock.model.objects import Manifest, id_of
from fieldlock.model.targets import Gap, Inputs, Target

DELETED_UNSEEN = "its objects are deleted with it, and are not known: "


def with_moved_syncs(inputs: Inputs) -> Inputs:
    """For targets whose moves have been followed, so that what moved is on the old side of where it arrived."""

    def corrected(gap: Gap) -> Gap:
        if not gap.reason.startswith(DELETED_UNSEEN):
            return gap
        copies = [
            (target, each)
            for target in inputs.targets
            for each in target.old
            if f"{gap.subject} ".startswith(f"{id_of(each.value)} ")
        ]
        has_moved = copies and all(_lives_on_elsewhere(each, target, gap) for target, each in copies)
        return replace(gap, reason=gap.reason.removeprefix(DELETED_UNSEEN)) if has_moved else gap

    return replace(inputs, gaps=[*map(corrected, inputs.gaps)])


def _lives_on_elsewhere(sync: Manifest, target: Target, gap: Gap) -> bool:
    # A sync that deploys to another cluster has its gap in a target whose name starts with that of its own.
    if target.name is None or f"{gap.target} ".startswith(f"{target.name} ") or is_deleted(sync):
        return False
    return any(id_of(each.value) == id_of(sync.value) for each in target.new)
