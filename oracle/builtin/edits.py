"""One edit to one place of an object. The schema supplies the places, including those that the object leaves out."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from fieldlock.engine.simulate import SET_BY_SERVER
from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.model.ordered import parse_quantity
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import ABSENT, Json, JsonObject, same, value_at, with_value
from oracle.builtin.values import Values

WEIGHTS = {"change": 22, "set": 26, "unset": 14, "respell": 16, "reorder": 4, "rename": 4, "break": 14}
_IDENTITY = {("apiVersion",), ("kind",), ("status",), ("metadata", "name"), ("metadata", "namespace")}
_EMPTY = {"string": "", "boolean": False, "int32": 0, "int64": 0, "list": [], "map": {}, "struct": {}}


class Place(NamedTuple):
    path: FieldPath
    node: FieldSchema
    value: Json
    enum: tuple[str, ...] = ()
    """That of the list, for one of its items."""

    @property
    def field(self) -> str:
        return next(step for step in reversed(self.path) if isinstance(step, str))


class Edit(NamedTuple):
    result: JsonObject
    summary: str


def places_in(node: FieldSchema, value: Json, path: FieldPath = ()) -> Iterator[Place]:
    if node.form == "list" and isinstance(value, list):
        below = [Place((*path, index), node.element, item, node.facts.enum) for index, item in enumerate(value)]
    elif node.form == "map" and isinstance(value, dict):
        below = [Place((*path, key), node.element, member) for key, member in value.items()]
    elif node.form == "struct" and isinstance(value, dict):
        below = [Place((*path, key), field, value.get(key, ABSENT)) for key, field in node.struct.fields.items()]
    else:
        return
    for place in below:
        if place.path not in _IDENTITY and not (path[-1:] == ("metadata",) and place.path[-1] in SET_BY_SERVER):
            yield place
            yield from places_in(place.node, place.value, place.path)


class Editor:
    def __init__(self, random: Random, values: Values) -> None:
        self._random = random
        self._values = values

    def edit(self, obj: JsonObject, root: FieldSchema, stored: JsonObject, weights: dict[str, int] = WEIGHTS) -> Edit:
        """`stored` is the server's copy, which shows the defaults that a manifest could spell out."""
        places = list(places_in(root, obj))
        while True:
            [operation] = self._random.choices(list(weights), list(weights.values()))
            for place in self._random.sample(places, len(places)):
                if operation == "rename":
                    result = self._renamed(obj, place, places)
                else:
                    value = getattr(self, f"_{operation}")(place, stored)
                    result = obj if value is NotImplemented else with_value(obj, place.path, value)
                if not same(result, obj):
                    return Edit(result, f"{operation} {format_path(place.path)}")

    def _change(self, place: Place, stored: JsonObject) -> Json:
        if place.value is ABSENT or place.node.form in ("struct", "list", "map"):
            return NotImplemented
        return self._values.plausible(place.node, place.field, place.enum)

    def _set(self, place: Place, stored: JsonObject) -> Json:
        if place.value is ABSENT:
            return self._values.plausible(place.node, place.field)
        if place.node.element is None or not isinstance(place.value, list | dict):
            return NotImplemented
        more = self._values.plausible(place.node.element, place.field, place.node.facts.enum)
        return (
            [*place.value, more]
            if isinstance(place.value, list)
            else {**place.value, self._values.key(place.node): more}
        )

    def _unset(self, place: Place, stored: JsonObject) -> Json:
        return NotImplemented if place.path == ("metadata",) else ABSENT

    def _respell(self, place: Place, stored: JsonObject) -> Json:
        """Another way to write what may be the same thing."""
        if place.path == ("metadata",):
            return NotImplemented
        if place.node.form == "quantity" and (size := parse_quantity(place.value)) is not None:
            return int(size) if size.denominator == 1 else float(size)
        default = value_at(stored, place.path)
        if place.value is ABSENT and default is not ABSENT:
            return default
        # Absent fields are many, and would crowd out the rest.
        if self._random.random() < 0.8:
            return NotImplemented
        return self._random.choice((None, _EMPTY.get(place.node.form)))

    def _reorder(self, place: Place, stored: JsonObject) -> Json:
        return place.value[::-1] if isinstance(place.value, list) else NotImplemented

    def _renamed(self, obj: JsonObject, place: Place, places: list[Place]) -> JsonObject:
        """A name or label changed everywhere at once, which keeps selectors and references right."""
        alike = [other for other in places if isinstance(place.value, str) and other.value == place.value]
        for other in alike if len(alike) > 1 else ():
            obj = with_value(obj, other.path, f"{place.value}-next")
        return obj

    def _break(self, place: Place, stored: JsonObject) -> Json:
        if place.value is ABSENT or place.path == ("metadata",):
            return NotImplemented
        if self._random.random() < 0.7:
            if isinstance(place.value, list):
                return place.value + place.value[:1]
            if isinstance(place.value, dict):
                return {**place.value, "not a key" if place.node.form == "map" else "misspelt": "1"}
        return self._values.broken(place.node)
