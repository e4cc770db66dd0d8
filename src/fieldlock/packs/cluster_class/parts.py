"""Reads a Cluster's topology and a ClusterClass, in v1beta1 or v1beta2. A value of the wrong type counts as absent."""

from collections.abc import Iterator
from functools import cached_property
from typing import Final, Literal, NamedTuple, TypeAlias

from fieldlock.model.lookup import Lookup, Query, find_named
from fieldlock.model.objects import GroupKind, ObjectId, id_of, name_of, namespace_of, text_at, version_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, value_at
from fieldlock.packs.cluster_api import CLUSTER

CLUSTER_CLASS: Final = GroupKind("cluster.x-k8s.io", "ClusterClass")
TOPOLOGY: Final[FieldPath] = ("spec", "topology")
VERSION: Final[FieldPath] = (*TOPOLOGY, "version")
VARIABLES: Final[FieldPath] = (*TOPOLOGY, "variables")

Role: TypeAlias = Literal["infrastructure", "controlPlane", "machineDeployments", "machinePools"]
WORKER_ROLES: Final[tuple[Role, ...]] = ("machineDeployments", "machinePools")
NOUNS: Final[dict[Role, str]] = {
    "infrastructure": "the infrastructure",
    "controlPlane": "the control plane",
    "machineDeployments": "machine deployment",
    "machinePools": "machine pool",
}
_CLASS_NAMES: Final[tuple[FieldPath, ...]] = ((*TOPOLOGY, "class"), (*TOPOLOGY, "classRef", "name"))
_MOST_REMEMBERED: Final = 256


def is_v1beta1(obj: JsonObject) -> bool:
    return version_of(obj) in ("v1beta1", "v1alpha4")


def map_at(value: Json, path: FieldPath) -> JsonObject:
    found = value_at(value, path)
    return found if isinstance(found, dict) else {}


def items_at(value: Json, path: FieldPath) -> list[tuple[FieldPath, JsonObject]]:
    """The maps in the list at `path`, each with its own path."""
    items = value_at(value, path)
    numbered = enumerate(items) if isinstance(items, list) else ()
    return [((*path, index), item) for index, item in numbered if isinstance(item, dict)]


class TemplateRef(NamedTuple):
    """A class's reference to a template, and where the class has it."""

    path: FieldPath
    api_version: str
    id: ObjectId


class Part(NamedTuple):
    """The infrastructure, the control plane or one worker, as a topology or a class writes it."""

    role: Role
    name: str
    """Of a worker, or in a class of a worker class. Otherwise it is empty."""
    path: FieldPath
    written: JsonObject
    is_v1beta1: bool

    def __str__(self) -> str:
        return f"{NOUNS[self.role]} {self.name}".strip()

    @property
    def key(self) -> tuple[Role, str]:
        return self.role, self.name

    @property
    def class_key(self) -> tuple[Role, str]:
        """The key of the class's part that it is made from."""
        return self.role, text_at(self.written, ("class",)) if self.role in WORKER_ROLES else ""

    @property
    def metadata_path(self) -> FieldPath:
        return ("template", "metadata") if self.is_v1beta1 and "template" in self.written else ("metadata",)

    def metadata(self, section: Literal["labels", "annotations"]) -> JsonObject:
        return map_at(self.written, (*self.metadata_path, section))

    @property
    def health_check_key(self) -> str:
        return "machineHealthCheck" if self.is_v1beta1 else "healthCheck"

    @property
    def enables_health_check(self) -> bool:
        return value_at(self.written, (self.health_check_key, "enable" if self.is_v1beta1 else "enabled")) is True

    @property
    def defines_health_check(self) -> bool:
        settings = map_at(self.written, (self.health_check_key,)).items()
        return any(value not in (None, {}, []) for key, value in settings if key not in ("enable", "enabled"))


def _parts(obj: JsonObject, root: FieldPath, name_key: str) -> list[Part]:
    is_old = is_v1beta1(obj)
    single: tuple[Role, ...] = ("infrastructure", "controlPlane")
    parts = [Part(role, "", (*root, role), map_at(obj, (*root, role)), is_old) for role in single]
    if root == TOPOLOGY:
        parts[0] = parts[0]._replace(path=root)  # A topology has no field for its infrastructure.
    for role in WORKER_ROLES:
        workers = items_at(obj, (*root, "workers", role))
        parts += (Part(role, text_at(worker, (name_key,)), path, worker, is_old) for path, worker in workers)
    return parts


def has_topology(cluster: JsonObject | None) -> bool:
    return bool(map_at(cluster, TOPOLOGY))


def parts_of(cluster: JsonObject | None) -> list[Part]:
    """The parts of a Cluster's topology, if it has one."""
    return _parts(cluster, TOPOLOGY, "name") if cluster and has_topology(cluster) else []


def class_path(cluster: JsonObject) -> FieldPath:
    return _CLASS_NAMES[not is_v1beta1(cluster)]


def class_id(cluster: JsonObject) -> ObjectId:
    path = (*TOPOLOGY, "classNamespace") if is_v1beta1(cluster) else (*TOPOLOGY, "classRef", "namespace")
    namespace = text_at(cluster, path) or namespace_of(cluster)
    return ObjectId(*CLUSTER_CLASS, namespace, text_at(cluster, class_path(cluster)))


def topology_version(cluster: JsonObject) -> str:
    """As it is stored, with its `v`."""
    return f"v{text_at(cluster, VERSION).removeprefix('v')}"


class ClusterClass:
    """One ClusterClass. Get it from `read_class`, so that a fleet of Clusters shares one reading."""

    def __init__(self, value: JsonObject) -> None:
        self.value, self.id = value, id_of(value)
        self.parts = _parts(value, ("spec",), "class")
        self.by_key = {part.key: part for part in reversed(self.parts)}
        self.patches = items_at(value, ("spec", "patches"))
        self.variables = {text_at(each, ("name",)): (at, each) for at, each in items_at(value, ("spec", "variables"))}
        versions = value_at(value, ("spec", "kubernetesVersions"))
        self.versions: list[Json] = versions if isinstance(versions, list) else []

    @property
    def upgrades_in_steps(self) -> bool:
        """Whether a Cluster may go up several minor versions at once."""
        extension = text_at(self.value, ("spec", "upgrade", "external", "generateUpgradePlanExtension"))
        return bool(self.versions or extension)

    @cached_property
    def discovers_variables(self) -> bool:
        return any(text_at(patch, ("external", "discoverVariablesExtension")) for _, patch in self.patches)

    def templates_of(self, part: Part) -> dict[str, TemplateRef]:
        """By the key that holds each: `bootstrap`, `infrastructure`, `controlPlane` or `machineInfrastructure`."""
        holders: dict[str, FieldPath] = {part.role: ()}
        if part.role in WORKER_ROLES:
            holders = {key: ("template", key) if part.is_v1beta1 else (key,) for key in ("bootstrap", "infrastructure")}
        elif part.role == "controlPlane" and map_at(part.written, ("machineInfrastructure",)):
            holders["machineInfrastructure"] = ("machineInfrastructure",)
        key = "ref" if part.is_v1beta1 else "templateRef"
        return {use: self._reference((*part.path, *holder, key)) for use, holder in holders.items()}

    @cached_property
    def templates(self) -> list[TemplateRef]:
        return [reference for part in self.parts for reference in self.templates_of(part).values()]

    @property
    def has_control_plane_machines(self) -> bool:
        return "machineInfrastructure" in self.templates_of(self.by_key["controlPlane", ""])

    def naming_path(self, part: Part) -> FieldPath:
        if part.is_v1beta1 and part.role == "infrastructure":
            return ("spec", "infrastructureNamingStrategy", "template")
        return (*part.path, "namingStrategy" if part.is_v1beta1 else "naming", "template")

    def _reference(self, path: FieldPath) -> TemplateRef:
        api_version, kind, name = (text_at(self.value, (*path, key)) for key in ("apiVersion", "kind", "name"))
        return TemplateRef(path, api_version, ObjectId(api_version.rpartition("/")[0], kind, self.id.namespace, name))


# Each entry holds its object, so no other object can get the same id.
_classes: dict[int, ClusterClass] = {}


def read_class(value: JsonObject) -> ClusterClass:
    if len(_classes) > _MOST_REMEMBERED:
        _classes.clear()
    return _classes.get(id(value)) or _classes.setdefault(id(value), ClusterClass(value))


def class_of(cluster: JsonObject | None, lookup: Lookup) -> ClusterClass | None:
    """The class that the Cluster's topology names, if the look-up has it."""
    if cluster is None or not (key := class_id(cluster)).name:
        return None
    found = find_named(lookup, CLUSTER_CLASS, key.namespace, key.name)
    return None if found is None else read_class(found)


def clusters_of(cluster_class: JsonObject, lookup: Lookup) -> Iterator[JsonObject]:
    """The Clusters that use the class, in any namespace."""
    for path in _CLASS_NAMES:
        named = lookup.find(Query(CLUSTER, None, ((path, name_of(cluster_class)),)))
        yield from (cluster for cluster in named if class_id(cluster) == id_of(cluster_class))


def matches_name(pattern: Json, name: str) -> bool:
    """Whether an entry of a selector's `names` takes a worker class: exactly, or as `*`, `x*` or `*x`."""
    if not isinstance(pattern, str):
        return False
    if pattern.startswith("*"):
        return name.endswith(pattern[1:])
    return name.startswith(pattern[:-1]) if pattern.endswith("*") else name == pattern


def selected_names(selector: JsonObject, role: Role) -> tuple[FieldPath, list[Json]]:
    """The worker classes that a patch's selector names, and where."""
    path = ("matchResources", f"{role.removesuffix('s')}Class", "names")
    names = value_at(selector, path)
    return path, names if isinstance(names, list) else []


def selects_template(selector: JsonObject, template: TemplateRef) -> bool:
    return (selector.get("apiVersion"), selector.get("kind")) == (template.api_version, template.id.kind)


SELECTOR_FLAGS: Final[dict[Role, FieldPath]] = {
    "infrastructure": ("matchResources", "infrastructureCluster"),
    "controlPlane": ("matchResources", "controlPlane"),
}


def selects_part(selector: JsonObject, part: Part) -> bool:
    """`part` is one of a class."""
    if part.role in SELECTOR_FLAGS:
        return value_at(selector, SELECTOR_FLAGS[part.role]) is True
    return any(matches_name(pattern, part.name) for pattern in selected_names(selector, part.role)[1])
