"""Merges and sets values as Helm's library does, for the tools that work out a release's values themselves."""

import re
from collections.abc import Iterator
from typing import Final

from fieldlock.documents.read import read_documents
from fieldlock.model.errors import InputError
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject

_KEY: Final = r"(?:\\.|[^=,.\[\\])+"
_STEP: Final = re.compile(rf"(?s)\[(\d{{1,4}})\]|({_KEY})")
_PATH: Final = re.compile(rf"(?s)(?:(?:^|\.){_KEY}(?:\[\d{{1,4}}\])*)+")
_ASSIGNMENT: Final = re.compile(
    r"(?s)(?P<path>(?:\\.|[^=,\\])+)="
    r"(?:\{(?P<items>(?:\\.|[^}\\])*)\},?|(?!\{)(?P<text>(?:\\.|[^,\\])*)\\?(?:,|\Z))"
)
_ITEM: Final = re.compile(r"(?s)((?:\\.|[^,\\])*),")
_WORDS: Final = {"true": True, "false": False, "null": None, "0": 0}


def read_values(content: bytes, name: str, *, ends_last_line: bool = False) -> JsonObject:
    documents = read_documents(content, name, ends_last_line=ends_last_line)
    values = documents[0].value if documents else None
    if not isinstance(values, dict | None):
        raise InputError(f"{name} is not a map of values")
    return values or {}


def merged_values(weaker: JsonObject, stronger: JsonObject) -> JsonObject:
    """A null stays. A map that only one of the two has is shared with the result."""
    both = (key for key in stronger if isinstance(weaker.get(key), dict) and isinstance(stronger[key], dict))
    return {**weaker, **stronger, **{key: merged_values(weaker[key], stronger[key]) for key in both}}


def assignments_in(text: str, *, is_typed: bool) -> Iterator[tuple[FieldPath, Json]]:
    """What `--set` reads in a text such as `a.b[0]=1,c={x,y}`, or without `is_typed` what `--set-string` does."""

    def value_of(written: str) -> Json:
        plain = _unescaped(written)
        if is_typed and re.fullmatch(r"(?:[-+][0-9]|[1-9])[0-9]{0,18}", plain) and abs(int(plain)) < 2**63:
            return int(plain)
        return _WORDS.get(plain.lower(), plain) if is_typed else plain

    position = 0
    while position < len(text):
        found = _ASSIGNMENT.match(text, position)
        if found is None or not _PATH.fullmatch(found["path"]):
            raise InputError("it is read as by `helm --set`, where a comma or a brace needs a backslash before it")
        position, items = found.end(), found["items"]
        value = value_of(found["text"]) if items is None else [*map(value_of, _ITEM.findall(f"{items},"))]
        yield tuple(int(index) if index else _unescaped(key) for index, key in _STEP.findall(found["path"])), value


def assign(values: JsonObject, path: FieldPath, value: Json) -> None:
    """Changes `values` and the maps in it in place, as Helm does."""
    holder: Json = values
    for step, following in zip(path, (*path[1:], None), strict=True):
        if isinstance(step, int):
            holder.extend([None] * (step + 1 - len(holder)))
        wanted = list if isinstance(following, int) else dict
        if following is None:
            holder[step] = value
        elif not isinstance(holder[step] if isinstance(step, int) else holder.setdefault(step, wanted()), wanted):
            if isinstance(step, str) or (wanted is list and holder[step] is not None):
                raise InputError(f"the value on its way is not a {'list' if wanted is list else 'map'}")
            holder[step] = wanted()
        holder = holder[step]


def escaped(text: str) -> str:
    """So that `--set` takes every character as it is."""
    return re.sub(r"[\\,.=\[\]{}]", r"\\\g<0>", text)


def as_assignment(path: FieldPath, number: int) -> str:
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{escaped(step)}" for step in path)
    return f"{steps[1:]}={number}"


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text)
