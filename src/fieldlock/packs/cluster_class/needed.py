"""What else must be built to judge a change, since a Cluster, its class and its templates may lie apart."""

from collections.abc import Collection, Iterable

from fieldlock.model.objects import GroupKind, ObjectId, group_kind_of, id_of, name_of
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.cluster_class.parts import CLUSTER_CLASS, class_id, has_topology, read_class


def needed_for_topologies(
    changed: Collection[ObjectId], built: Iterable[JsonObject]
) -> tuple[set[tuple[GroupKind, str | None]], set[str]]:
    """The kinds and names to look for (None for any name), and the classes whose Clusters the change reaches.

    Ask again once those are built, as a class names its templates. Namespaces are ignored, since a build may set them.
    """
    names = {(key.group_kind, key.name) for key in changed if key.group.endswith(CLUSTER.group)}
    if not names:
        return set(), set()
    # Any template may refer to an identity.
    reaches_all = any(kind.kind.endswith("Identity") for kind, _ in names)
    objects = [obj for obj in built if group_kind_of(obj) in (CLUSTER, CLUSTER_CLASS)]
    clusters = (obj for obj in objects if has_topology(obj) and (CLUSTER, name_of(obj)) in names)
    used = {class_id(cluster).name for cluster in clusters}
    sought: set[tuple[GroupKind, str | None]] = {(CLUSTER_CLASS, name) for name in used}
    reached = set()
    for obj in (obj for obj in objects if id_of(obj).group_kind == CLUSTER_CLASS):
        name, templates = name_of(obj), {(each.id.group_kind, each.id.name) for each in read_class(obj).templates}
        if reaches_all or (CLUSTER_CLASS, name) in names or not names.isdisjoint(templates):
            reached.add(name)
        if name in reached or name in used:
            sought |= templates
    if reaches_all:
        sought.add((CLUSTER_CLASS, None))
    return sought, reached
