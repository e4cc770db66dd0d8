"""The empty fields that a webhook adds to a stored template, and that a patch may therefore count on."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec import convert

from fieldlock.documents.shipped import read_data
from fieldlock.model.objects import version_of
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value


@cache
def _table() -> dict[str, JsonObject]:
    return convert(read_data(Path(__file__).with_suffix(".yaml")), dict[str, JsonObject])


def with_zero_values(template: JsonObject, pointers: Sequence[str]) -> JsonObject:
    """Only those on the way to a JSON pointer are added, since the rest mean the same as no field."""
    for field, zero in _table().get(f"{template['kind']}/{version_of(template)}", {}).items():
        path = ("spec", "template", "spec", *field.split("."))
        prefix = f"/{'/'.join(path)}/"
        is_missing = value_at(template, path) is ABSENT and isinstance(value_at(template, path[:-1]), dict)
        if is_missing and any(f"{pointer}/".startswith(prefix) for pointer in pointers):
            template = with_value(template, path, zero)
    return template
