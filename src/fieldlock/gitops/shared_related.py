"""Finds what the policies of one target need from other roots, which may be unchanged and so not built."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.graph import BuildGraph
from fieldlock.model.objects import CRD, GroupKind, group_kind_of, id_of
from fieldlock.model.values import same, texts_in


class SharedRelated(NamedTuple):
    """What is sought for a policy's kind and one of its related kinds."""

    kind: GroupKind
    related: GroupKind
    lacking: set[str]
    """The texts in the policy's objects that name no related object of their own target, and may name another's."""
    changed: set[str]
    """The names of the related objects that changed in a target with none of the policy's objects."""

    def are_met_in(self, contents: BuildContents) -> bool:
        """Whether a build may hold a lacking object or its CRD, or an object that names a changed one."""
        if contents.may_define({self.kind: None}):
            return any(map(contents.mentions, self.changed))
        if not ((self.lacking or self.changed) and contents.mentions(self.related.kind)):
            return False
        crds = contents.names.get(CRD.kind, ())
        has_crd = any(name.partition(".")[2] == self.related.group for name in crds)
        return has_crd or not self.lacking.isdisjoint(contents.names.get(self.related.kind, ()))


def shared_related(
    targets: Iterable[tuple[BuildGraph, BuildGraph]], pairs: Collection[tuple[GroupKind, GroupKind]]
) -> Iterator[SharedRelated]:
    """`targets` has the two sides of each, and `pairs` each policy's kind with a kind that it looks up."""
    sought = [SharedRelated(kind, related, set(), set()) for kind, related in pairs]
    for sides in targets if sought else ():
        old, new = ({id_of(each.value): each.value for _, each in side.objects()} for side in sides)
        for each in sought:
            own = [key for key in {**old, **new} if key.group_kind == each.related]
            if users := [obj for obj in new.values() if group_kind_of(obj) == each.kind]:
                texts = {text for obj in users for _, text in texts_in(obj)}
                each.lacking.update(texts - {key.name for key in own})
            else:
                each.changed.update(key.name for key in own if not same(old.get(key), new.get(key)))
    return (each for each in sought if each.lacking or each.changed)
