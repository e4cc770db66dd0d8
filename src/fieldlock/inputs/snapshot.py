"""The snapshot's file: JSON with one line for each API version, CRD or other entry, so that a diff is short."""

import json

from msgspec import to_builtins

from fieldlock.inputs.files import documents_in
from fieldlock.model.errors import InputError, Location
from fieldlock.model.snapshot import Snapshot
from fieldlock.model.values import Json, value_at
from fieldlock.policy.decode import decode


def read_snapshot(file: str) -> Snapshot:
    documents = documents_in(file)
    version = value_at(documents[0].value, ("formatVersion",), None) if len(documents) == 1 else None
    if version is None:
        raise InputError("this is not a snapshot; `fieldlock snapshot` writes one", Location(file))
    if version != 1:
        cause = "this snapshot has a formatVersion that only a later fieldlock can read"
        raise InputError(cause, documents[0].locate(("formatVersion",)))
    return decode(documents[0].value, Snapshot, documents[0])


def snapshot_text(snapshot: Snapshot) -> str:
    sections = (f"{_compact(key)}: {_section(value)}" for key, value in to_builtins(snapshot).items())
    return "{\n" + ",\n".join(sections) + "\n}\n"


def _section(value: Json) -> str:
    if value and isinstance(value, dict):
        return "{\n " + ",\n ".join(f"{_compact(key)}: {_compact(member)}" for key, member in value.items()) + "\n}"
    return "[\n " + ",\n ".join(map(_compact, value)) + "\n]" if value and isinstance(value, list) else _compact(value)


def _compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)
