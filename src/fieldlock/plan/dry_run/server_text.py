"""Reads the server's messages: the places that they name, and how much of them may be shown."""

import contextlib
import json
import re

from fieldlock.cluster.errors import ApiError, Cause
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, value_at

WITHHELD = "its text is withheld, since it may quote sensitive values"

_LONGEST_MESSAGE = 600
_STEP = re.compile(r"\[([^\]]*)\]|([^.\[]+)")
_APPLY_FAULT = re.compile(r"(?:^|: |\n\s*)(\.[^\s:]\S*?): ([^\n]+)")
_DIFF = re.compile(r"\n(?:@@ |\s+&?\w+\.\w+\{).*", re.DOTALL)
_QUOTED_VALUE = re.compile(r"(?:Invalid value|Too long): (?=[{\[\"]|null)")
# These give the caller, the webhook or the namespace, and never a part of the object's content.
_WITHOUT_VALUES = re.compile(
    r'User ".*" cannot \w+ resource "[^"]*" in API group "[^"]*"|namespaces "[^"]*" not found'
    r'|admission webhook "[^"]*" (?:denied the request|does not support dry run)|failed calling webhook "[^"]*"'
    r"|field is immutable(?: when `immutable` is set)?$|^Required value|field not declared in schema$"
)


def causes_in(refusal: ApiError) -> list[Cause]:
    """The listed causes, or those that apply's decoder wrote into the message, or else the message itself."""
    if refusal.causes and refusal.code == 422:
        return list(refusal.causes)
    if "failed to create typed patch object" in refusal.message:
        faults = [Cause("", field, message) for field, message in _APPLY_FAULT.findall(refusal.message)]
        if faults:
            return faults
    return [Cause(refusal.reason, "", refusal.message)]


def path_of(field: str, obj: JsonObject) -> FieldPath:
    """The server writes `labels[a.b/c]`, `ports[0]`, and in apply's errors `containers[name="web"]`."""
    path: FieldPath = ()
    for step in _STEP.finditer("" if field == "<nil>" else field):
        (bracketed, name), value = step.groups(""), value_at(obj, path)
        # The server does not escape the dots and brackets of a key.
        rest = field[step.start() :] if name else field[step.start() + 1 : -1]
        if isinstance(value, dict) and rest in value:
            return (*path, rest)
        if name or isinstance(value, dict):
            path += (name or bracketed,)
        elif bracketed.isascii() and bracketed.isdecimal():
            path += (int(bracketed),)
        elif isinstance(value, list):
            index = _index_of(bracketed, value)
            if index is None:
                break
            path += (index,)
        else:
            path += (bracketed,)
    # A few of the server's rules leave `spec` out.
    return ("spec", *path) if path and "spec" in obj and path[0] not in (*obj, "status") else path


def shown(message: str, sensitive: bool) -> str:
    """One short line. The value that was refused is left out, since a finding carries it."""
    if sensitive:
        harmless = _WITHOUT_VALUES.search(message)
        return harmless[0] if harmless else WITHHELD
    if match := _QUOTED_VALUE.match(message):
        with contextlib.suppress(ValueError):
            rest = message[json.JSONDecoder().raw_decode(message, match.end())[1] :]
            message = rest[2:] if rest.startswith(": ") else message
    message = " ".join(_DIFF.sub("", message).split())
    half = _LONGEST_MESSAGE // 2
    if len(message) <= _LONGEST_MESSAGE:
        return message
    # It is cut between words, since part of an encoded Secret could not be recognised and hidden later.
    return f"{message[:half].rpartition(' ')[0]} ... {message[-half:].partition(' ')[2]}"


def _index_of(selector: str, items: list[Json]) -> int | None:
    keys = {key: value.strip('"') for key, _, value in (term.partition("=") for term in selector.split(","))}
    for index, item in enumerate(items):
        written = {key: value_at(item, (key,)) for key in keys}
        if all(value is ABSENT or str(value) == keys[key] for key, value in written.items()):
            return index
    return None
