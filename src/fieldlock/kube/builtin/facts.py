"""What a real API server said about its kinds and types. scripts/generate_facts.py writes the files in data/."""

import functools
import os

from msgspec import Raw, Struct, json

from fieldlock.model.values import Json

OLDEST_MINOR = 32
NEWEST_MINOR = 34
FOLDER = os.path.join(os.path.dirname(__file__), "data")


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
        return _fields_decoder().decode(self.types[type_name])


def nearest_minor(minor: int) -> int:
    return min(max(minor, OLDEST_MINOR), NEWEST_MINOR)


def file_of(minor: int) -> str:
    return os.path.join(FOLDER, f"1.{minor}.json")


@functools.cache
def facts_for(minor: int) -> Facts:
    """The facts of that version, or of the nearest one that has any."""
    with open(file_of(nearest_minor(minor)), "rb") as file:
        return json.decode(file.read(), type=Facts)


@functools.cache
def _fields_decoder() -> "json.Decoder[dict[str, FieldFacts]]":
    return json.Decoder(dict[str, FieldFacts])
