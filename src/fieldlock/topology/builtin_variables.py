"""The variable `builtin`, which tells a patch about the Cluster and the part that it is run for."""

from collections.abc import Mapping
from typing import Final

from fieldlock.model.objects import LAST_APPLIED, name_of, namespace_of, text_at
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.cluster_class.parts import Part, class_id, map_at, topology_version
from fieldlock.topology.expansion import WORKER

_UID: Final = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
_LEFT_OUT: Final = (LAST_APPLIED, "cluster.x-k8s.io/conversion-data")


def cluster_builtins(cluster: JsonObject) -> JsonObject:
    _, _, namespace, name = class_id(cluster)
    network = map_at(cluster, ("spec", "clusterNetwork"))
    return _without_empty(
        name=name_of(cluster),
        namespace=namespace_of(cluster),
        uid=text_at(cluster, ("metadata", "uid")) or _UID,
        metadata=_metadata(cluster),
        topology={
            "version": topology_version(cluster),
            "class": name,
            "classNamespace": namespace,
            "classRef": {"name": name, "namespace": namespace},
        },
        network=_without_empty(
            serviceDomain=network.get("serviceDomain"),
            **{key: value_at(network, (key, "cidrBlocks"), None) for key in ("services", "pods")},
        ),
    )


def part_builtins(part: Part, objects: Mapping[str, JsonObject], version: str) -> JsonObject:
    """`objects` are the part's, by their use."""
    if part.role == "infrastructure":
        return {}
    main, names = objects.get(WORKER) or objects[part.role], {use: {"name": name_of(it)} for use, it in objects.items()}
    own: JsonObject = {}
    if WORKER in objects:
        own = {"class": part.class_key[1], "topologyName": part.name, "infrastructureRef": names["infrastructure"]}
        own["bootstrap"] = {"configRef": names["bootstrap"]}
    elif "machineInfrastructure" in objects:
        own = {"machineTemplate": {"infrastructureRef": names["machineInfrastructure"]}}
    shared = {"name": name_of(main), "version": version, "replicas": part.written.get("replicas")}
    return {part.role.removesuffix("s"): _without_empty(**shared, metadata=_metadata(main), **own)}


def _metadata(obj: JsonObject) -> JsonObject:
    annotations = {key: text for key, text in map_at(obj, ("metadata", "annotations")).items() if key not in _LEFT_OUT}
    return _without_empty(labels=map_at(obj, ("metadata", "labels")), annotations=annotations)


def _without_empty(**members: object) -> JsonObject:
    return {key: value for key, value in members.items() if value not in (None, "", [], {})}
