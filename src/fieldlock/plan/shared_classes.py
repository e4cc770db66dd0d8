"""Lets a ClusterClass and its Clusters see each other when they are in different targets, as separate roots are."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fieldlock.model.objects import Manifest, ObjectId, group_kind_of, id_of
from fieldlock.model.targets import Target
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.cluster_class.parts import CLUSTER_CLASS, class_id, has_topology, read_class


def with_shared_classes(targets: Sequence[Target]) -> list[Target]:
    """A Cluster whose target lacks its class is taken to use that of the only other target which has one."""
    holders: dict[ObjectId, dict[int, Manifest]] = {}
    for number, target in enumerate(targets):
        for each in _manifests(target):
            if group_kind_of(each.value) == CLUSTER_CLASS:
                holders.setdefault(id_of(each.value), {})[number] = each

    # For each target, what it sees of each other one.
    seen: list[dict[int, set[ObjectId]]] = [{} for _ in targets]
    for number, target in enumerate(targets):
        own = {id_of(each.value) for each in _manifests(target)}
        for cluster in _manifests(target):
            if group_kind_of(cluster.value) != CLUSTER or not has_topology(cluster.value):
                continue
            key = class_id(cluster.value)
            if key in own or len(holders.get(key, ())) != 1:
                continue
            ((holder, cluster_class),) = holders[key].items()
            # If Flux or Argo CD delivers both, the two targets are two clusters.
            if not (cluster.delivered_by and cluster_class.delivered_by):
                seen[number].setdefault(holder, set()).update(set(_with_templates(key, targets[holder])) - own)
                seen[holder].setdefault(number, set()).add(id_of(cluster.value))
    return [
        replace(target, in_other_targets=tuple(_only(targets[other], keys) for other, keys in others.items()))
        for target, others in zip(targets, seen, strict=True)
    ]


def _manifests(target: Target) -> list[Manifest]:
    return [*target.old, *target.new]


def _with_templates(key: ObjectId, holder: Target) -> Iterator[ObjectId]:
    yield key
    for each in _manifests(holder):
        if each.value["kind"] == key.kind and id_of(each.value) == key:
            yield from (template.id for template in read_class(each.value).templates)


def _only(target: Target, keys: set[ObjectId]) -> Target:
    old, new = ([each for each in side if id_of(each.value) in keys] for side in (target.old, target.new))
    return replace(target, old=old, new=new)
