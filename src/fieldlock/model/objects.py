"""Kubernetes objects: their kind, name and metadata, and where a user wrote them."""

from typing import Literal, NamedTuple, Protocol, Self, TypeAlias

from msgspec import Struct

from fieldlock.model.errors import Location
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject, maps_at, value_at

ApplierName: TypeAlias = Literal["flux", "flux-operator", "argocd", "helm", "kubectl"]


class GroupKind(NamedTuple):
    """A kind in any version. The core group is the empty string."""

    group: str
    kind: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind


class GroupVersionKind(Struct, frozen=True, gc=False):
    group: str = ""
    version: str = ""
    kind: str = ""

    @classmethod
    def of(cls, obj: JsonObject) -> Self:
        return cls(group_kind_of(obj).group, version_of(obj), _text_in(obj, "kind"))

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> GroupKind:
        return GroupKind(self.group, self.kind)


CRD = GroupKind("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = GroupKind("", "Namespace")
CLAIM = GroupKind("", "PersistentVolumeClaim")
STORAGE_CLASS = GroupKind("storage.k8s.io", "StorageClass")
SECRET = GroupKind("", "Secret")
SECRET_FIELDS = ("data", "stringData")
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class ObjectId(NamedTuple):
    """What pairs two objects. The namespace is empty when there is none."""

    group: str
    kind: str
    namespace: str
    name: str

    @property
    def group_kind(self) -> GroupKind:
        return GroupKind(self.group, self.kind)

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def text_at(obj: JsonObject, path: FieldPath) -> str:
    """The string at `path`, or the empty string."""
    value = value_at(obj, path)
    return value if isinstance(value, str) else ""


def _text_in(members: object, key: str) -> str:
    """`text_at` for one step, for what is asked of every object of a large plan."""
    value = members.get(key) if isinstance(members, dict) else None
    return value if isinstance(value, str) else ""


def group_kind_of(obj: JsonObject) -> GroupKind:
    return GroupKind(_text_in(obj, "apiVersion").rpartition("/")[0], _text_in(obj, "kind"))


def version_of(obj: JsonObject) -> str:
    return _text_in(obj, "apiVersion").rpartition("/")[2]


def name_of(obj: JsonObject) -> str:
    return text_at(obj, ("metadata", "name"))


def namespace_of(obj: JsonObject) -> str:
    return text_at(obj, ("metadata", "namespace"))


def id_of(obj: JsonObject) -> ObjectId:
    group, metadata = _text_in(obj, "apiVersion").rpartition("/")[0], value_at(obj, ("metadata",))
    return ObjectId(group, _text_in(obj, "kind"), _text_in(metadata, "namespace"), _text_in(metadata, "name"))


def label_of(obj: JsonObject, key: str) -> str | None:
    value = value_at(obj, ("metadata", "labels", key))
    return value if isinstance(value, str) else None


def annotation_of(obj: JsonObject, key: str) -> str | None:
    value = value_at(obj, ("metadata", "annotations", key))
    return value if isinstance(value, str) else None


def managed_fields_of(obj: JsonObject) -> list[JsonObject]:
    return maps_at(obj, ("metadata", "managedFields"))


def is_crd(obj: JsonObject) -> bool:
    return obj.get("kind") == CRD.kind and group_kind_of(obj) == CRD


def kind_defined_by(crd: JsonObject) -> GroupKind:
    return GroupKind(text_at(crd, ("spec", "group")), text_at(crd, ("spec", "names", "kind")))


def is_stored(obj: JsonObject) -> bool:
    """Whether this came out of a cluster, so that what it lacks is really missing."""
    return bool(text_at(obj, ("metadata", "uid")))


def is_terminating(obj: JsonObject) -> bool:
    return bool(text_at(obj, ("metadata", "deletionTimestamp")))


class Origin(Protocol):
    """Where an object was written."""

    def locate(self, path: FieldPath) -> Location:
        """The line of `path`, or of its nearest ancestor that was written."""
        ...


class FixedOrigin(Struct, frozen=True):
    """One place for a whole object, such as the release that a chart's output came from."""

    location: Location

    def locate(self, path: FieldPath) -> Location:
        return self.location


class ReleaseSettings(Struct, frozen=True, kw_only=True):
    """The settings that a Helm release has, beyond those of every sync."""

    name: str
    """Empty if it is not known, as `namespace` may be."""
    namespace: str
    installs_server_side: bool | None = None
    """Upgrades keep to the method of the install, unless they are told otherwise."""
    adopts_on_install: bool = True
    """Whether it takes over an object that exists and is not part of the release."""
    adopts_on_upgrade: bool = True
    uninstalls_on_failure: bool = False
    """Whether it answers a failed upgrade by uninstalling the release."""


UNKNOWN_USER = "(unknown)"


class SyncSettings(Struct, frozen=True, kw_only=True):
    """The settings of the Kustomization, Application or release that applies an object."""

    applier: ApplierName
    through: str
    """What applies it, as in `Kustomization flux-system/apps`."""
    user: str | None = None
    """Who it applies as, if it says so: a service account that it impersonates, or UNKNOWN_USER in another cluster."""
    force: bool = False
    """Whether the applier's force option is on for every object."""
    replace: bool = False
    """Whether every object is sent whole, as by `kubectl replace`."""
    prune: bool = True
    """Whether an object that leaves the source is deleted."""
    server_side: bool | None = None
    """None leaves it to the applier's default."""
    presumed: bool = False
    """The input only suggests it, as a bare chart does, so an applier that the user names wins."""
    ignored: tuple[JsonObject, ...] = ()
    """Flux's `spec.ignore`: the fields that keep their value in the cluster."""
    suspended: bool = False
    source: ObjectId | None = None
    waits_for: tuple[ObjectId, ...] = ()
    """The syncs that apply each commit before this one does, if they have the same `source`."""
    options: tuple[str, ...] = ()
    """An Application's sync options, as they are written."""
    may_prune_all: bool = True
    """Whether it goes ahead when no object would be left."""
    diffs_server_side: bool = False
    """Whether it compares objects by a server-side dry run, whichever way it applies them."""
    is_application_set: bool = False
    """Its controller writes the Applications itself, and reads none of their sync options."""
    release: ReleaseSettings | None = None
    crds: str | None = None
    """For an object of a chart's `crds` folder, what an upgrade does with it: Skip, Create or CreateReplace."""


class Departure(Struct, frozen=True, kw_only=True):
    """What becomes of an object of OLD once the sync that applied it no longer does."""

    applier: ApplierName | None
    reason: str
    """Why it is deleted, or why it is not: a phrase that can follow "as"."""
    deletes: bool = False
    deleted_with: ObjectId | None = None
    """The outermost generator whose deletion takes it along. None if it is pruned."""
    remedy: str | None = None
    """What an earlier change could do to stop the deletion, as in "set prune: false on Kustomization apps"."""


class Manifest(Struct, frozen=True):
    """An object as a user supplied it."""

    value: JsonObject
    origin: Origin
    unknown: frozenset[FieldPath] = frozenset()
    """Places whose real value cannot be known: encrypted, random or not substituted."""
    sync: SyncSettings | None = None
    secrets: frozenset[str] = frozenset()
    """Values of Secrets that its chart was given, and that its keys may hold."""
    delivered_by: tuple[ObjectId, ...] = ()
    """The objects that lead to it, outermost first, such as a Kustomization and then a HelmRelease."""
    next_version: JsonObject | None = None
    """For an object of a new chart: what the chart gives once its versions are raised."""
    departure: Departure | None = None
