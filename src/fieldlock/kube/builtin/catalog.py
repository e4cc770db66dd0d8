"""Which kinds are built in, and the facts of their types. scripts/generate_facts.py writes data/."""

import functools
from pathlib import Path

from msgspec import Raw, Struct, json

from fieldlock.documents.shipped import read_data
from fieldlock.kube.builtin.rule_files import UpdateRule, locks_in
from fieldlock.kube.releases import (
    DEFAULT_KUBERNETES_VERSION,
    NEWEST_SERVER_MINOR,
    SUPPORTED_MINORS,
    minor_of,
    nearest_supported,
)
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, parse_path
from fieldlock.model.values import Json


class FieldFacts(Struct, omit_defaults=True):
    type: str
    """A scalar such as `int32` or `quantity`, `any`, a type's name, `[]T` for a list, or `{}T` for a map."""
    pointer: bool = False
    """Whether the zero value (0, "", false, an empty struct) differs from leaving the field out."""
    default: Json = None
    required: bool = False
    enum: tuple[str, ...] = ()
    atomic: bool = False
    keys: tuple[str, ...] = ()
    key_default: Json = None
    """What apply takes this field to be when it pairs list items that lack it."""


class KindFacts(Struct):
    type: str
    namespaced: bool


class Facts(Struct):
    kinds: dict[str, KindFacts]
    """By apiVersion and kind, as in `apps/v1 Deployment`."""
    types: dict[str, Raw]
    """Left as text until needed: one kind uses few of them."""

    def fields_of(self, type_name: str) -> dict[str, FieldFacts]:
        return json.decode(self.types[type_name], type=dict[str, FieldFacts])


def file_of(minor: int) -> Path:
    return Path(__file__).with_name("data") / f"1.{minor}.json"


@functools.cache
def _read(minor: int) -> Facts:
    return json.decode(file_of(minor).read_bytes(), type=Facts)


@functools.cache
def facts_for(minor: int) -> Facts:
    """The facts of that release, or of the nearest supported one."""
    minor = nearest_supported(minor)
    if minor <= NEWEST_SERVER_MINOR:
        return _read(minor)
    # The file has only what differs from the release before, with a null for a field that is gone.
    earlier, changes = facts_for(minor - 1), _read(minor)
    types = dict(earlier.types)
    for name, changed in changes.types.items():
        fields = json.decode(types.get(name, b"{}")) | json.decode(changed)
        types[name] = Raw(json.encode({key: field for key, field in fields.items() if field}))
    return Facts(earlier.kinds | changes.kinds, types)


def _group_kind(name: str) -> GroupKind:
    return GroupKind(name.rpartition("/")[0], name.split()[1])


@functools.cache
def _namespaced() -> dict[GroupKind, bool]:
    return {
        _group_kind(name): kind.namespaced for minor in SUPPORTED_MINORS for name, kind in _read(minor).kinds.items()
    }


def builtin_kinds() -> list[GroupKind]:
    return sorted(_namespaced())


def kinds_served_by(kubernetes_version: str) -> list[GroupKind]:
    return sorted(set(map(_group_kind, facts_for(minor_of(kubernetes_version)).kinds)))


def is_builtin(kind: GroupKind) -> bool:
    return kind in _namespaced()


def is_namespaced(kind: GroupKind) -> bool:
    """For a built-in kind."""
    return _namespaced()[kind]


def locks_of(kind: GroupKind, kubernetes_version: str = DEFAULT_KUBERNETES_VERSION) -> tuple[UpdateRule, ...] | None:
    """The update rules of a kind, to show to a user; None if it is not built in."""
    return locks_in(kind, minor_of(kubernetes_version)) if is_builtin(kind) else None


@functools.cache
def _serving() -> Json:
    return read_data(Path(__file__).with_name("serving.yaml"))


def needs_a_resource_version(kind: GroupKind) -> bool:
    """Whether the server refuses an update that has none, as it does for every custom kind."""
    return kind.kind in _serving()["needResourceVersion"] or not is_builtin(kind)


def subresources_of(kind: GroupKind) -> dict[str, tuple[FieldPath, ...]]:
    """Those besides `status`, each with the places that can be changed through it."""
    return {
        name: tuple(map(parse_path, paths)) for name, paths in _serving()["subresources"].get(str(kind), {}).items()
    }
