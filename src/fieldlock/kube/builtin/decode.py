"""Reads an object as the server does: types checked, empty values dropped, defaults filled in, and then validated."""

import binascii
from datetime import UTC, datetime
from typing import Any

from fieldlock.kube.builtin.checks import values_at
from fieldlock.kube.builtin.schema import FieldSchema, StructType
from fieldlock.kube.field_errors import UNKNOWN_FIELD, FieldError, below, type_error
from fieldlock.kube.formats import matching
from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.errors import nearest_name
from fieldlock.model.ordered import canonical
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, with_value

_BITS = {"int32": 31, "int64": 63, "intOrString": 31}
_ZERO: dict[str, Json] = {"string": "", "bytes": "", "boolean": False, "int32": 0, "int64": 0, "quantity": "0"}
_TIMES = {
    form: matching(rf"\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d{fraction}(Z|[+-]\d\d:\d\d)", f"a time such as {example}")
    for form, fraction, example in (
        ("time", r"(\.\d+)?", "2026-01-31T08:00:00Z"),
        ("microTime", r"\.\d{6}", "2026-01-31T08:00:00.000000Z"),
    )
}
_WANTED = {
    "string": "a string",
    "bytes": "base64 text",
    "boolean": "true or false",
    "int32": "an integer of at most 32 bits",
    "int64": "an integer of at most 64 bits",
    "intOrString": "an integer or a string",
    "quantity": "a quantity such as 500m or 2Gi",
    **{form: time.wanted for form, time in _TIMES.items()},
    "list": "a list",
    "map": "a map",
    "struct": "a map",
}


class Decoded:
    """An object as the server decodes it, with the unknown, mistyped and gated fields that were taken out."""

    def __init__(self, root: FieldSchema, obj: JsonObject, *, validate: bool = False) -> None:
        self._validate = validate
        self._set_aside: list[tuple[FieldPath, Json]] = []
        self.unappliable: list[FieldError] = []
        """Unknown fields, and list items that apply cannot tell apart."""
        self.mistyped: list[FieldError] = []
        self.gated: list[FieldPath] = []
        self.null_bytes: list[FieldPath] = []
        """These read as empty, but the server's strictest comparisons tell the two apart."""
        self.errors: list[FieldError] = []
        """What validation refuses. It is not to be trusted beside a mistyped value, which it took to be absent."""
        self.value = self._struct(root.struct, obj, ())

    def restored(self, value: JsonObject) -> JsonObject:
        """`value` with what was taken out put back, so that a later pass finds it again."""
        for path, original in reversed(self._set_aside):
            value = with_value(value, path, original)
        return value

    def _struct(self, struct: StructType, value: JsonObject, path: FieldPath) -> JsonObject:
        result = {}
        fields = struct.fields
        for key, member in value.items():
            node = fields.get(key)
            if node is None:
                self._set_aside.append(((*path, key), member))
                self.unappliable.append(_unknown_field((*path, key), key, struct))
                continue
            if type(member) is not node.python_type:
                if member is None:
                    continue
                member = self._value(node, member, (*path, key))
            if member is not ABSENT and (member or node.pointer):
                result[key] = member
        for key in struct.embedded:
            if type(value.get(key)) is not dict and (member := self._struct(fields[key].struct, {}, (*path, key))):
                result[key] = member
        return self._finished(struct, result, path)

    def _finished(self, struct: StructType, result: JsonObject, path: FieldPath) -> JsonObject:
        for fill in struct.fills:
            fill(result)
        for key, default in struct.defaults:
            if key not in result:
                result[key] = default
        for key in struct.gated:
            if key in result:
                self._set_aside.append(((*path, key), result.pop(key)))
                self.gated.append((*path, key))
        for pattern, kept in struct.dropped:
            for place, member in values_at(result, pattern):
                if member not in kept:
                    result = with_value(result, place, ABSENT)
                    self._set_aside.append(((*path, *place), member))
                    self.gated.append((*path, *place))
        if self._validate:
            self._check(struct, result, path)
        return result

    def _check(self, struct: StructType, value: JsonObject, path: FieldPath) -> None:
        for key in struct.required:
            if key not in value:
                self.errors.append(FieldError((*path, key), "is required"))
        formats = struct.formats
        for key in value if formats else ():
            if key in formats:
                form, member = formats[key], value[key]
                if struct.fields[key].form == "list":
                    wrong = (index for index, item in enumerate(member) if not form.accepts(item))
                    self.errors.extend(form.error((*path, key, index)) for index in wrong)
                elif not form.accepts(member):
                    self.errors.append(form.error((*path, key)))
        for check in struct.checks:
            if errors := check(value):
                self.errors += below(path, errors)

    def _value(self, node: FieldSchema, value: Json, path: FieldPath) -> Json:
        form = node.form
        if form == "struct":
            if type(value) is dict:
                return self._struct(node.struct, value, path)
        elif node.element is not None:
            if form == "list" and type(value) is list:
                return self._list(node, node.element, value, path)
            if form == "map" and type(value) is dict:
                return self._map(node.element, value, path)
        elif (scalar := _scalar(node, value)) is not None:
            return scalar
        self._set_aside.append((path, value))
        self.mistyped.append(type_error(path, _WANTED[form], value))
        return ABSENT

    def _list(self, node: FieldSchema, element: FieldSchema, items: list[Any], path: FieldPath) -> list[Any]:
        result, mistyped_before = [], len(self.mistyped)
        for index, item in enumerate(items):
            if type(item) is not element.python_type:
                check_cpu_limit()
                if item is None and not node.atomic:
                    self._set_aside.append(((*path, index), None))
                    self.mistyped.append(FieldError((*path, index), "cannot be null"))
                item = ABSENT if item is None else self._value(element, item, (*path, index))
                if item is ABSENT:
                    item = self._zero(element, (*path, index))
            result.append(item)
        if self._validate and not node.atomic and len(self.mistyped) == mistyped_before:
            self._check_keys(node, result, path)
        return result

    def _map(self, element: FieldSchema, members: JsonObject, path: FieldPath) -> JsonObject:
        result = {}
        for key, member in members.items():
            if type(member) is not element.python_type:
                place = (*path, key)
                if member is None and element.form == "bytes":
                    self._set_aside.append((place, None))
                    self.null_bytes.append(place)
                member = self._zero(element, place) if member is None else self._value(element, member, place)
            if member is not ABSENT:
                result[key] = member
        return result

    def _zero(self, node: FieldSchema, path: FieldPath) -> Json:
        if node.form == "struct":
            return self._struct(node.struct, {}, path)
        return _ZERO.get(node.form, [] if node.form == "list" else {})

    def _check_keys(self, node: FieldSchema, items: list[Any], path: FieldPath) -> None:
        """Apply has to be able to tell the items apart."""
        keys = node.list_keys
        identities = [tuple(map(item.get, keys)) for item in items] if keys else items
        if (None,) in identities and node.key_default(keys[0]) is None:
            self.unappliable.append(FieldError((*path, identities.index((None,)), keys[0]), "is required"))
        if len(set(identities)) < len(identities):
            seen = set()
            for index, identity in enumerate(identities):
                if identity in seen:
                    message = (
                        f"repeats the {' and '.join(keys) or 'value'} of another item, which server-side apply refuses"
                    )
                    self.unappliable.append(FieldError((*path, index, *keys[:1]), message))
                seen.add(identity)


def _scalar(node: FieldSchema, value: Json) -> Json:
    """The value as the server keeps it, or None if it has the wrong type."""
    form, python_type = node.form, type(value)
    if form in _BITS:
        if python_type is float and value.is_integer():
            value, python_type = int(value), int
        if python_type is int:
            return value if -(1 << _BITS[form]) <= value < 1 << _BITS[form] else None
        return value if python_type is str and form == "intOrString" else None
    if form == "quantity":
        # Only the elements of a map are resource amounts, which the server rounds up.
        text = canonical(value, whole_millis=node.in_collection) if python_type in (str, int, float) else None
        return ABSENT if text == "0" and not node.pointer else text
    if form == "bytes" and python_type is str:
        return _base64(value)
    if form in _TIMES and python_type is str:
        return _in_utc(value, form) if _TIMES[form].accepts(value) else None
    return value if form == "any" else None


def _in_utc(text: str, form: str) -> str | None:
    try:
        moment = datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="seconds" if form == "time" else "microseconds") + "Z"


def _base64(text: str) -> str | None:
    try:
        content = binascii.a2b_base64(text.replace("\n", "").replace("\r", ""), strict_mode=True)
    except ValueError:
        return None
    return binascii.b2a_base64(content, newline=False).decode()


def _unknown_field(path: FieldPath, key: str, struct: StructType) -> FieldError:
    likely = nearest_name(str(key)[:100], struct.fields)
    hint = (
        f"did you mean {likely}? Otherwise check its indentation" if likely else "remove it, or check its indentation"
    )
    return FieldError(path, f"{UNKNOWN_FIELD}, and server-side apply refuses unknown fields", hint)
