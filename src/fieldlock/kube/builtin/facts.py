"""What a real API server said about its kinds and types. scripts/generate_facts.py writes the files in data/."""

import functools
from pathlib import Path

from msgspec import Raw, Struct, json

from fieldlock.kube.releases import NEWEST_MINOR, SUPPORTED_MINORS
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
def facts_for(minor: int) -> Facts:
    """The facts of that release, or of the nearest supported one."""
    nearest = min(max(minor, SUPPORTED_MINORS[0]), NEWEST_MINOR)
    return json.decode(file_of(nearest).read_bytes(), type=Facts)
