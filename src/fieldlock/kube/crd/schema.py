"""A structural schema. Each node is read when it is first reached, since most of a large CRD never is."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from fieldlock.model.paths import FieldPath, Items, Pattern
from fieldlock.model.values import Json, JsonObject, identity_of

_FIELD_STEP = re.compile(r"\.([^.\[\]]+)|\['((?:[^'\\]|\\.)*)'\]")
_REASONS = {"FieldValueRequired": "is required", "FieldValueForbidden": "is forbidden"}
_REASONS |= {"FieldValueDuplicate": "is a duplicate"}


class Validation(Struct, frozen=True, rename="camel"):
    """One entry of `x-kubernetes-validations`."""

    rule: str = ""
    message: str = ""
    message_expression: str = ""
    reason: str = ""
    field_path: str = ""
    optional_old_self: bool = False

    @property
    def one_line(self) -> str:
        return " ".join(self.rule.split())

    @property
    def place(self) -> FieldPath:
        """Where `fieldPath` points, below the value that the rule is on."""
        steps = _FIELD_STEP.findall(self.field_path)
        return tuple(plain or re.sub(r"\\(.)", r"\1", quoted) for plain, quoted in steps)

    @property
    def fixed_message(self) -> str:
        """The message without `messageExpression`, so it quotes nothing of the object."""
        failed, reason = f"failed rule: {self.one_line}", _REASONS.get(self.reason)
        return self.message.strip() or (f"{reason}; {failed}" if reason else failed)


class Keywords(Struct, frozen=True, rename="camel"):
    """The keywords of one node, with its children still as they were written."""

    type: str = ""
    format: str = ""
    description: str = ""
    default: Any = None
    nullable: bool = False
    enum: list[Any] = []
    pattern: str = ""
    min_length: int | None = None
    max_length: int | None = None
    minimum: int | float | None = None
    maximum: int | float | None = None
    exclusive_minimum: bool = False
    exclusive_maximum: bool = False
    multiple_of: int | float | None = None
    min_items: int | None = None
    max_items: int | None = None
    min_properties: int | None = None
    max_properties: int | None = None
    required: list[str] = []
    properties: JsonObject = {}
    additional_properties: JsonObject | bool | None = None
    items: JsonObject | None = None
    all_of: list[Any] = []
    any_of: list[Any] = []
    one_of: list[Any] = []
    negated: JsonObject | None = field(default=None, name="not")
    int_or_string: bool = field(default=False, name="x-kubernetes-int-or-string")
    embedded_resource: bool = field(default=False, name="x-kubernetes-embedded-resource")
    preserve_unknown_fields: bool = field(default=False, name="x-kubernetes-preserve-unknown-fields")
    list_type: str = field(default="atomic", name="x-kubernetes-list-type")
    list_map_keys: tuple[str, ...] = field(default=(), name="x-kubernetes-list-map-keys")
    map_type: str = field(default="granular", name="x-kubernetes-map-type")
    validations: tuple[Validation, ...] = field(default=(), name="x-kubernetes-validations")


_PYTHON_TYPES: dict[str, type] = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}
_NO_KEYWORDS = Keywords()
_SIMPLE_KEYWORDS = ("type", "enum", "required", "properties", "additional_properties", "items")
_NEVER_AT_FAULT = ("description", "default", "nullable", "preserve_unknown_fields", "map_type")
_WITHOUT_SIMPLE = {name: getattr(_NO_KEYWORDS, name) for name in (*_SIMPLE_KEYWORDS, *_NEVER_AT_FAULT)}

_ANYTHING: JsonObject = {"x-kubernetes-preserve-unknown-fields": True}
_TEXT: JsonObject = {"type": "string"}
# Types are left to the metadata rule; these give what rules can see and how apply merges.
_METADATA_FIELDS: JsonObject = {
    "name": {**_TEXT, "nullable": True},
    "generateName": {**_TEXT, "nullable": True},
    "finalizers": {**_ANYTHING, "x-kubernetes-list-type": "set"},
    "ownerReferences": {
        **_ANYTHING,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["uid"],
        "items": {**_ANYTHING, "x-kubernetes-map-type": "atomic"},
    },
}


class Schema:
    """One node. It is also the `Shape` by which apply merges the value there."""

    def __init__(self, written: Json, *, is_root: bool = False, implied: bool = False) -> None:
        self.implied = implied
        """The CRD does not declare it: every resource has it."""
        self.unreadable: str | None = None
        """Why this is no schema, if it is none. It then lets anything through."""
        try:
            self.keywords = msgspec.convert(_without_null_keywords(written), Keywords, strict=False)
        except msgspec.ValidationError as error:
            self.keywords, self.unreadable = Keywords(preserve_unknown_fields=True), str(error)
        self.is_resource = is_root or self.keywords.embedded_resource
        self.properties: JsonObject = self.keywords.properties
        if self.is_resource:
            metadata = _metadata_schema(self.properties.get("metadata"))
            self.properties = {"apiVersion": _TEXT, "kind": _TEXT, **self.properties, "metadata": metadata}
        self._members: dict[str, Schema] = {}
        self.keeps_unknown = self.keywords.preserve_unknown_fields or self.keywords.additional_properties is True
        is_simple = replace(self.keywords, **_WITHOUT_SIMPLE) == _NO_KEYWORDS
        self.simple_type = _PYTHON_TYPES.get(self.keywords.type) if is_simple else None
        """The node's type, if it asks for no more than that, an enum, and members that are declared or required."""
        self.free_type = self.simple_type if self.simple_type in (str, bool) and not self.keywords.enum else None
        """`str` or `bool`, if the node takes every value of that type."""
        self.free_types: dict[str, type | None] = {}
        """The `free_type` of each property that has been read so far."""

    def member(self, key: str) -> "Schema | None":
        """The schema of a property, or of any value of a map."""
        if (member := self._members.get(key)) is None:
            if key not in self.properties:
                return self.values
            member = self._members[key] = Schema(self.properties[key], implied=key not in self.keywords.properties)
            self.free_types[key] = member.free_type
        return member

    def item(self) -> "Schema | None":
        return self._items

    @cached_property
    def _items(self) -> "Schema | None":
        return None if self.keywords.items is None else Schema(self.keywords.items)

    @cached_property
    def values(self) -> "Schema | None":
        """The schema of every value, if this is a map."""
        values = self.keywords.additional_properties
        return Schema(values) if isinstance(values, dict) else None

    @cached_property
    def defaults(self) -> JsonObject:
        """The default of each property that has one."""
        written = ((key, member.get("default")) for key, member in self.properties.items() if isinstance(member, dict))
        return {key: default for key, default in written if default is not None}

    @cached_property
    def branches(self) -> "dict[str, list[Schema]]":
        """The schemas of `allOf`, `anyOf`, `oneOf` and `not`, for each of them that this node has."""
        keywords = self.keywords
        negated = [] if keywords.negated is None else [keywords.negated]
        written = {"allOf": keywords.all_of, "anyOf": keywords.any_of, "oneOf": keywords.one_of, "not": negated}
        return {name: [Schema(branch) for branch in branches] for name, branches in written.items() if branches}

    @property
    def atomic(self) -> bool:
        keywords = self.keywords
        if keywords.type == "array":
            return keywords.list_type == "atomic"
        # Nothing of a map without fields is ever stored, so there is nothing to merge with.
        has_members = self.properties or keywords.additional_properties or self.keeps_unknown
        return keywords.map_type == "atomic" or not has_members

    @property
    def refuses_null(self) -> bool:
        """A field without a type, such as a release's `values`, takes a null."""
        return bool(self.keywords.type or self.keywords.int_or_string) and not self.keywords.nullable

    @property
    def list_keys(self) -> tuple[str, ...]:
        return self.keywords.list_map_keys if self.keywords.list_type == "map" else ()

    def key_default(self, key: str) -> object:
        return self._items.defaults.get(key) if self._items else None

    def key_of(self, item: Json) -> object | None:
        """What pairs an item of this list with an old one, if anything does."""
        if not self.list_keys or not isinstance(item, dict):
            return None
        values = [item.get(key) for key in self.list_keys]
        return identity_of(values) if all(isinstance(value, str | int | float) for value in values) else None

    def items_by_key(self, items: Json) -> dict[object, Json]:
        """Of two items with one key, the first."""
        keyed = {self.key_of(item): item for item in reversed(items)} if isinstance(items, list) else {}
        keyed.pop(None, None)
        return keyed

    def walk(self, place: Pattern = ()) -> "Iterator[tuple[Pattern, Schema]]":
        """This node and each one that the CRD declares below it, parents first."""
        yield place, self
        below: list[tuple[str | Items, Schema | None]] = [(key, self.member(key)) for key in self.keywords.properties]
        for step, schema in (*below, (Items(), self.values), (Items(self.list_keys), self._items)):
            if schema is not None and not schema.implied:
                yield from schema.walk((*place, step))

    def reach(self, pattern: Pattern) -> "tuple[int, Schema]":
        """How many steps of `pattern` can exist, and the last node on the way.

        All of them can if the pattern leads into a part that keeps unknown fields.
        """
        schema = self
        for taken, step in enumerate(pattern):
            if isinstance(step, str):
                below = schema.member(step)
            else:
                below = schema.item() or (schema.values if step == Items() else None)
            if below is None:
                return (len(pattern) if schema.keeps_unknown else taken), schema
            schema = below
        return len(pattern), schema


def _without_null_keywords(written: Json) -> Json:
    if not isinstance(written, dict):
        return {} if written is None else written
    kept = {key: value for key, value in written.items() if value is not None}
    if isinstance(rules := kept.get("x-kubernetes-validations"), list):
        kept["x-kubernetes-validations"] = [_without_null_keywords(rule) for rule in rules]
    return kept


def _metadata_schema(declared: Json) -> JsonObject:
    declared = declared if isinstance(declared, dict) else {}
    fields = declared.get("properties")
    properties = {**_METADATA_FIELDS, **(fields if isinstance(fields, dict) else {})}
    return {**declared, **_ANYTHING, "type": "object", "nullable": True, "properties": properties}
