"""Finds what the topologies of one target need from other roots, which may be unchanged and so not built."""

from collections.abc import Iterable
from typing import NamedTuple

from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.graph import BuildGraph
from fieldlock.model.objects import id_of
from fieldlock.model.values import same
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.cluster_class.needed import needed_for_topologies
from fieldlock.packs.cluster_class.parts import CLUSTER_CLASS, class_id, has_topology


class SharedClasses(NamedTuple):
    """Names of ClusterClasses."""

    lacking: set[str]
    """Those that a Cluster uses and its target lacks. Each root that has one is built, to see if only one does."""
    changed: set[str]
    """Those that changed, or whose templates did."""

    def are_met_in(self, contents: BuildContents) -> bool:
        """Whether a build may hold a class that is lacking, or Clusters of a changed class but not the class."""
        if contents.mentions(CLUSTER_CLASS.kind) and any(map(contents.mentions, self.lacking)):
            return True
        has_users = contents.mentions("topology") and any(map(contents.mentions, self.changed))
        return has_users and not contents.may_define({CLUSTER_CLASS: "\n".join(self.changed)})


def shared_classes(targets: Iterable[tuple[BuildGraph, BuildGraph]]) -> SharedClasses:
    """`targets` has the two sides of each."""
    classes = SharedClasses(set(), set())
    for sides in targets:
        old, new = (
            {id_of(each.value): each.value for _, each in side.objects() if CLUSTER.group in each.value["apiVersion"]}
            for side in sides
        )
        changed = [key for key in {**old, **new} if not same(old.get(key), new.get(key))]
        _, reached = needed_for_topologies(changed, [*old.values(), *new.values()])
        used = {class_id(obj).name for key, obj in new.items() if key.group_kind == CLUSTER and has_topology(obj)}
        own = {key.name for key in {**old, **new} if key.group_kind == CLUSTER_CLASS}
        classes.lacking.update(used - own)
        classes.changed.update(reached)
    return classes
