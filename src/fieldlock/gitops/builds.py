"""A unit is one thing that is built: a kustomization, a chart, a release or a group of plain files."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from fieldlock.gitops.repository import Repository
from fieldlock.inputs.tools import Toolbox, UnavailableError
from fieldlock.inputs.tree import Tree
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import GroupKind, Manifest, SyncSettings, id_of, namespace_of
from fieldlock.model.values import Json, value_at, with_value

_Spec = TypeVar("_Spec")
_SOURCE_KEYS = ("url", "ref", "chart", "version", "artifacts")
_FREE_FORM_KEYS = ("values", "valuesObject", "valuesInline")


class BuildOutput(Struct, frozen=True):
    manifests: list[Manifest]
    context: list[Manifest] = []
    """Objects that help to judge the others, though this unit does not update them."""
    caveat: str | None = None
    """Why the objects may not be what is really applied."""
    installed_as: Mapping[str, str] = {}
    """What identifies a release. If one of these changes, the old release is uninstalled first."""


class BuildInputs(NamedTuple):
    """The files of a unit. They show what it could yield without building it."""

    tree: Tree
    folder: str
    files: frozenset[str]
    resources: tuple[str, ...] = ()
    """The files that hold objects or their templates."""
    generated: tuple[tuple[str, str], ...] = ()
    """The kind and name of each object that a generator makes."""
    edits: bytes = b""
    """What the object that delivers it adds to the files."""
    variables: Mapping[str, str | None] = {}


class Build(Struct, frozen=True, kw_only=True):
    category: str
    """A singular noun for the headline of gaps."""
    subject: str
    """Its name, which pairs it with the unit of the other side."""
    key: Hashable
    """Equal keys build equal objects."""
    build: Callable[[int], BuildOutput]
    """Takes the number of the attempt. Only charts can give another result on a second one."""
    location: Location | None = None
    ingredients: tuple[BuildInputs, ...] = ()
    causes: tuple[Manifest, ...] = ()
    """The objects that steer it, where a user would look for the change."""
    cluster: str = ""
    """Where it applies its objects, if not in the cluster that it is in."""
    is_chart: bool = False
    secrets: Hashable = None
    """The values from Secrets that go into it, which are kept out of its objects."""
    branches: frozenset[str] = frozenset()
    """The branches that it follows, other than the default one. They are taken to be the one being planned."""
    cascades: bool = True
    """Whether its objects are deleted along with it."""


class Scope(Protocol):
    """What an object that delivers others can see, on one side of one cluster."""

    @property
    def repository(self) -> Repository: ...

    @property
    def tools(self) -> Toolbox: ...

    @property
    def kubernetes_version(self) -> str: ...

    def find(self, kind: GroupKind, namespace: str, name: str) -> Manifest | None: ...

    def find_all(self, kind: GroupKind) -> list[Manifest]: ...


class Spec(Struct, frozen=True, kw_only=True, rename="camel"):
    """Part of a controller's object. Only the fields that bear on what is applied are named."""


def read_spec(manifest: Manifest, shape: type[_Spec]) -> _Spec:
    try:
        return convert_spec(value_at(manifest.value, ("spec",), {}), shape, "spec")
    except InputError as error:
        cause = f"{id_of(manifest.value)} cannot be read: {error.cause}"
        if manifest.unknown:
            raise UnavailableError(cause) from None
        raise InputError(cause, manifest.origin.locate(("spec",))) from None


def convert_spec(value: Json, shape: type[_Spec], name: str, location: Location | None = None) -> _Spec:
    try:
        return msgspec.convert(_without_nulls(value), shape)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$", f"`{name}"), location) from None


def _without_nulls(value: Json) -> Json:
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: member if key in _FREE_FORM_KEYS else _without_nulls(member)
        for key, member in value.items()
        if member is not None
    }


def fingerprint(*values: Json) -> bytes:
    return msgspec.json.encode(values, order="sorted")


def failing(error: FieldlockError) -> Callable[[int], BuildOutput]:
    """A build for a unit that is already known not to work. It counts only if the unit changed."""

    def build(attempt: int) -> BuildOutput:
        raise error

    return build


def unusable(category: str, error: FieldlockError, causes: Sequence[Manifest], spec: Json, cluster: str = "") -> Build:
    """The unit of an object that cannot be followed. It has changed if its spec or what it refers to has."""
    referred = [{key: value_at(cause.value, ("spec", key), None) for key in _SOURCE_KEYS} for cause in causes[1:]]
    key = fingerprint(spec or causes[0].value.get("spec"), referred)
    subject = str(id_of(causes[0].value))
    return Build(
        category=category, subject=subject, key=key, build=failing(error), causes=tuple(causes), cluster=cluster
    )


def delivered(manifests: Iterable[Manifest], sync: SyncSettings, namespace: str = "") -> list[Manifest]:
    return [replace(in_namespace(manifest, namespace), sync=sync) for manifest in manifests]


def in_namespace(manifest: Manifest, namespace: str) -> Manifest:
    """The planner takes the namespace off again if the kind has none."""
    if not namespace or namespace_of(manifest.value):
        return manifest
    return replace(manifest, value=with_value(manifest.value, ("metadata", "namespace"), namespace))


class CommonMetadata(Spec, frozen=True):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}

    def put_on(self, manifest: Manifest) -> Manifest:
        value = manifest.value
        members: Mapping[str, dict[str, str]] = {"labels": self.labels, "annotations": self.annotations}
        for field, pairs in members.items():
            for key, text in pairs.items():
                value = with_value(value, ("metadata", field, key), text)
        return replace(manifest, value=value)
