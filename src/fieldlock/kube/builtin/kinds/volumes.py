"""Where a pod's volume, or a persistent one, comes from, and what a claim asks for."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.resources import POSITIVE_AMOUNT
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, RELATIVE_PATH, ValueFormat
from fieldlock.model.values import JsonObject, value_at

SIZE = ("resources", "requests", "storage")
FILE = ValueFormat(lambda path: RELATIVE_PATH.accepts(path) and path[:2] != "..", RELATIVE_PATH.wanted)


def fill_volume(volume: JsonObject) -> None:
    if volume.keys() <= {"name"}:
        volume["emptyDir"] = {}


def check_projections(volume: JsonObject) -> Iterator[FieldError]:
    seen = set()
    for path, source in each(volume, "sources"):
        if len(source) > 1:
            yield FieldError(path, "can have only one source")
        for key, projection in source.items():
            for place, item in each(projection, "items"):
                if item.get("path") in seen:
                    yield FieldError((*path, key, *place, "path"), "repeats the path of another file in this volume")
                seen.add(item.get("path"))


def check_claim_spec(spec: JsonObject) -> Iterator[FieldError]:
    size = value_at(spec, SIZE, None)
    if size is None:
        yield FieldError(SIZE, "is required")
    elif not POSITIVE_AMOUNT.accepts(size):
        yield POSITIVE_AMOUNT.error(SIZE)
    source, reference = spec.get("dataSource"), spec.get("dataSourceRef")
    for key, value in (("dataSource", source), ("dataSourceRef", reference)):
        if value and not value.get("apiGroup") and value.get("kind") != "PersistentVolumeClaim":
            yield FieldError((key, "apiGroup"), "is required for any kind but PersistentVolumeClaim")
        elif value and value.get("apiGroup") and not DNS_SUBDOMAIN.accepts(value["apiGroup"]):
            yield DNS_SUBDOMAIN.error((key, "apiGroup"))
    if source and reference and source != {key: value for key, value in reference.items() if key != "namespace"}:
        yield FieldError(("dataSource",), "must match dataSourceRef")


def check_access_modes(spec: JsonObject) -> Iterator[FieldError]:
    modes = set(spec.get("accessModes", ()))
    if "ReadWriteOncePod" in modes and len(modes) > 1:
        yield FieldError(("accessModes",), "cannot hold ReadWriteOncePod with another mode")


def check_one_source(volume: JsonObject, *other_fields: str) -> Iterator[FieldError]:
    """Exactly one field that is not among `other_fields`."""
    sources = [key for key in volume if key not in other_fields]
    if not sources:
        yield FieldError((), "needs a volume source")
    elif len(sources) > 1:
        # Apply leaves an emptyDir that the server once filled in, because no manifest ever named it.
        hint = "if the volume used to have no source, give it a new name" if "emptyDir" in sources else None
        yield FieldError((sources[-1],), f"cannot be set together with {sources[0]}", hint)
