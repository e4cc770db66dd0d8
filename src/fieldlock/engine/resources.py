"""The resource behind a kind, and the subresources that write to it. A name is known or left open, never guessed."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from fieldlock.kube.builtin.catalog import builtin_kinds, is_builtin, subresources_of
from fieldlock.model.objects import GroupKind, kind_defined_by, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import JsonObject, maps_at
from fieldlock.packs.cloud import FAMILIES
from fieldlock.packs.load import pack_folders

REPLICAS: FieldPath = ("spec", "replicas")
_STATUS: FieldPath = ("status",)

_SCALE: dict[str, tuple[FieldPath, ...]] = {"scale": (REPLICAS,)}


class ServedResource(NamedTuple):
    """How the API server serves a kind."""

    name: str | None
    """The plural, as in `deployments`; None if nothing at hand gives it."""
    writes: dict[str, tuple[FieldPath, ...]]
    """Each subresource that the kind may have, with the places that can be changed through it."""


class Resources:
    """Knows built-in kinds, those of the CRDs that it is given, and those of packs."""

    def __init__(self, crds: Iterable[JsonObject] = ()) -> None:
        self._crds = {kind_defined_by(crd): crd for crd in crds}

    def of(self, kind: GroupKind) -> ServedResource:
        if is_builtin(kind):
            return ServedResource(regular_plural(kind.kind), {"status": (_STATUS,), **subresources_of(kind)})
        if crd := self._crds.get(kind):
            scaled = tuple(dict.fromkeys(replicas_paths(crd).values()))
            name = text_at(crd, ("spec", "names", "plural")) or None
            return ServedResource(name, {"status": (_STATUS,), "scale": scaled})
        if listed := next((folder.kinds[kind] for folder in pack_folders() if kind in folder.kinds), None):
            return ServedResource(listed.plural, {"status": (_STATUS,), **(_SCALE if listed.scale else {})})
        if plural := next(filter(None, (family.plural_of(kind) for family in FAMILIES)), None):
            return ServedResource(plural, {"status": (_STATUS,)})
        # A CRD may tie its scale subresource to any field of the spec.
        return ServedResource(None, {"status": (_STATUS,), "scale": (("spec",),)})


def kind_served_as(group: str, resource: str) -> GroupKind | None:
    """Among the built-in kinds and those that packs know."""
    return _kinds_by_resource().get((group, resource))


@cache
def _kinds_by_resource() -> dict[tuple[str, str], GroupKind]:
    of_packs = {(kind.group, each.plural): kind for folder in pack_folders() for kind, each in folder.kinds.items()}
    return {(kind.group, regular_plural(kind.kind)): kind for kind in builtin_kinds()} | of_packs


def replicas_paths(crd: JsonObject) -> dict[str, FieldPath]:
    """The field that the scale subresource writes, for each version that has one."""
    written = {
        text_at(version, ("name",)): text_at(version, ("subresources", "scale", "specReplicasPath"))
        for version in maps_at(crd, ("spec", "versions"))
    }
    return {version: tuple(path.removeprefix(".").split(".")) for version, path in written.items() if path}


def regular_plural(kind: str) -> str:
    """Right for every built-in kind. For a custom kind it is only the usual choice."""
    name = kind.lower()
    if name == "endpoints":
        return name
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith(("s", "x", "ch", "sh")) else f"{name}s"
