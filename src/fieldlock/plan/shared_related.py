"""Lets a policy find a related object that is in another target, as one in a separate kustomize root is."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from fieldlock.model.objects import GroupKind, Manifest, ObjectId, group_kind_of, id_of, is_crd, kind_defined_by
from fieldlock.model.targets import Target
from fieldlock.model.values import texts_in
from fieldlock.policy.policy_set import PolicySet


def with_shared_related(targets: Sequence[Target], policies: PolicySet) -> tuple[list[Target], list[str]]:
    """A target that lacks a related object uses that of the only other target which has it. A notice says so."""
    linked, notices = list(targets), []
    for kind, related in sorted(policies.related_kinds):
        if related not in policies.kinds_found_by_name:
            continue
        # A target that has the policy's kind too is another overlay or cluster.
        lenders = [target for target in targets if not _of_kind(target, kind)]
        holders = _holders(lenders, related)
        for number, target in enumerate(linked):
            for key in _named_and_lacking(target, kind, related, holders):
                holder, *others = holders[key]
                if not others and _may_share_a_cluster(target, holder, key):
                    linked[number] = _seeing(linked[number], holder, key, lenders)
                    notices.append(f"{key} is read from {holder.name or 'the other files'}, as a related object.")
    return linked, notices


def _holders(targets: Iterable[Target], kind: GroupKind) -> dict[ObjectId, list[Target]]:
    holders: dict[ObjectId, list[Target]] = {}
    for target in targets:
        for key in dict.fromkeys(id_of(each.value) for each in _of_kind(target, kind)):
            holders.setdefault(key, []).append(target)
    return holders


def _named_and_lacking(
    target: Target, kind: GroupKind, related: GroupKind, keys: Iterable[ObjectId]
) -> Iterator[ObjectId]:
    """The keys whose name an object of the policy's kind holds, unless the target or another key has it too."""
    texts = {text for each in _of_kind(target, kind) for _, text in texts_in(each.value)}
    texts -= {id_of(each.value).name for it in (target, *target.in_other_targets) for each in _of_kind(it, related)}
    named = [key for key in keys if key.name in texts]
    return (key for key in named if sum(other.name == key.name for other in named) == 1)


def _may_share_a_cluster(target: Target, holder: Target, key: ObjectId) -> bool:
    """Not if Flux or Argo CD delivers both targets, or for a StorageClass if a snapshot lists the target's own."""
    if target.snapshot and key.kind == "StorageClass":
        return False
    return not all(any(each.delivered_by for each in (*it.old, *it.new)) for it in (target, holder))


def _seeing(target: Target, holder: Target, key: ObjectId, lenders: Sequence[Target]) -> Target:
    old, new = ([each for each in side if id_of(each.value) == key] for side in (holder.old, holder.new))
    # The CRD says whether the kind has a namespace, and what its defaults are.
    crds = [each.value for lender in lenders for each in lender.new if is_crd(each.value)]
    crds = [crd for crd in crds if kind_defined_by(crd) == key.group_kind]
    return replace(
        target,
        in_other_targets=(*target.in_other_targets, replace(holder, old=old, new=new)),
        crds=(*crds, *target.crds) if len(crds) == 1 else target.crds,
    )


def _of_kind(target: Target, kind: GroupKind) -> list[Manifest]:
    return [each for each in (*target.old, *target.new) if group_kind_of(each.value) == kind]
