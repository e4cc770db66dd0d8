"""What the generators share: reading a spec or a ConfigMap, and describing a build and its objects."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.unknown import decoded
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import Manifest, SyncSettings, id_of, namespace_of
from fieldlock.model.values import Json, value_at, with_value

_Spec = TypeVar("_Spec")
_SOURCE_KEYS = ("url", "ref", "chart", "version", "artifacts", "ignore", "sparseCheckout", "layerSelector")
_FREE_FORM_KEYS = ("values", "valuesObject", "valuesInline")


class PartialSpec(Struct, frozen=True, kw_only=True, rename="camel"):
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
    """The run of a build that is already known not to work. It counts only if the build changed."""

    def run(attempt: int) -> BuildOutput:
        raise error

    return run


def unusable(category: str, error: FieldlockError, defined_by: Sequence[Manifest], spec: Json) -> Build:
    """The build of an object that cannot be followed. It has changed if its spec or what it refers to has."""
    referred = [{key: value_at(each.value, ("spec", key), None) for key in _SOURCE_KEYS} for each in defined_by[1:]]
    key, subject = fingerprint(spec or defined_by[0].value.get("spec"), referred), str(id_of(defined_by[0].value))
    return Build(category=category, subject=subject, key=key, run=failing(error), defined_by=tuple(defined_by))


def other_branches(*revisions: str) -> frozenset[str]:
    """Those that are not a usual name of the default branch."""
    return frozenset(each.removeprefix("refs/heads/") for each in revisions) - {"", "HEAD", "main", "master"}


def delivered(manifests: Iterable[Manifest], sync: SyncSettings, namespace: str = "") -> list[Manifest]:
    """Those with no namespace get this one. The planner takes it off again if the kind has none."""
    return [
        replace(each, sync=sync)
        if not namespace or namespace_of(each.value)
        else replace(each, sync=sync, value=with_value(each.value, ("metadata", "namespace"), namespace))
        for each in manifests
    ]


def data_of(holder: Manifest) -> dict[str, str | None]:
    """The entries of a ConfigMap or Secret, with None for one that is not text."""
    entries: dict[str, str | None] = {}
    for section in ("data", "stringData"):
        data = value_at(holder.value, (section,))
        for key, text in data.items() if isinstance(data, dict) else ():
            is_encoded = section == "data" and holder.value["kind"] == "Secret"
            is_cipher = isinstance(text, str) and text.startswith("ENC[")
            entries[key] = decoded(text) if is_encoded and not is_cipher else text if isinstance(text, str) else None
    return entries
