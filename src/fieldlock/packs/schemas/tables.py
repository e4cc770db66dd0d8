"""The format of the files under `data`: one for each API group, which is read when the group is first met."""

from functools import cache
from pathlib import Path
from typing import Any, Final, Literal

from msgspec import Struct, json

from fieldlock.model.objects import GroupKind
from fieldlock.model.values import Json, JsonObject

DATA: Final = Path(__file__).with_name("data")

# Keywords of our own. The first three say what was different in an earlier release.
FORMER: Final = "former"
"""The fields, or the values of an enum, that the newest release no longer has."""
NEWLY_REQUIRED: Final = "newlyRequired"
RETYPED: Final = "retyped"
"""The type or the list keys were others, or a webhook converts the value."""
NULL_STAYS: Final = "nullStays"
"""The kind's mutating webhook does not put an empty map in place of a null here."""

PLAIN_TYPES: Final[dict[str, JsonObject]] = {
    **{name: {"type": name} for name in ("string", "integer", "number", "boolean", "object")},
    "int-or-string": {"x-kubernetes-int-or-string": True},
    "anything": {"x-kubernetes-preserve-unknown-fields": True},
}
"""The schemas that every file can name."""


class _Table(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    pass


class SchemaLock(_Table, frozen=True, kw_only=True):
    """A transition rule, restated. It applies where both sides have the map that holds the field."""

    path: str
    rule: Literal["fixedIfBoth", "noRemove", "samePresence", "noDecrease"] = "fixedIfBoth"
    only_from: Any = None
    """The lock holds only once the field has this value."""
    except_from: Any = None
    except_to: Any = None
    while_set: str | None = None
    """The lock holds only if the old object has this field beside the locked one."""


class VersionTable(_Table, frozen=True, kw_only=True):
    """One API version of a kind."""

    last_seen_in: str = ""
    """The release that it was read from, if the newest does not serve it."""
    has_status: bool = False
    locks: tuple[SchemaLock, ...] = ()
    schema: Json
    """OpenAPI, where a text in place of a schema names one of `shared` or of PLAIN_TYPES."""


class KindTable(_Table, frozen=True, kw_only=True):
    """One kind, and the release of the project that it was read from."""

    project: str
    release: str
    namespaced: bool = True
    mutating_webhook: bool = False
    pack_has_defaults: bool = False
    """A pack fills in what the mutating webhook does, apart from the zero values of Go."""
    frozen: bool = False
    """No later release will allow another value."""
    respells_values: bool = False
    """The project's enums often take a value in two letter cases, so another release may allow more."""
    only_warns_because: str = ""
    versions: dict[str, VersionTable]

    def upstream(self, version: str) -> str:
        """As in `cert-manager 1.21.1`."""
        known = self.versions.get(version)
        return f"{self.project} {(known and known.last_seen_in) or self.release}"


class GroupTable(_Table, frozen=True, kw_only=True):
    kinds: dict[str, KindTable]
    shared: JsonObject = {}
    """The schemas that occur more than once."""

    def expanded(self, schema: Json, done: dict[str, JsonObject]) -> JsonObject:
        """The schema with each name replaced by what it stands for. `done` keeps those for the next call."""
        if isinstance(schema, str):
            if schema not in done:
                done[schema] = PLAIN_TYPES.get(schema) or self.expanded(self.shared[schema], done)
            return done[schema]
        node: JsonObject = dict(schema)
        if "properties" in node:
            node["properties"] = {key: self.expanded(member, done) for key, member in node["properties"].items()}
        for keyword in ("items", "additionalProperties"):
            if keyword in node:
                node[keyword] = self.expanded(node[keyword], done)
        return node


@cache
def table_of(group: str) -> GroupTable:
    return json.decode((DATA / f"{group}.json").read_bytes(), type=GroupTable)


def all_kinds() -> dict[GroupKind, KindTable]:
    """This reads every file."""
    groups = sorted(file.stem for file in DATA.glob("*.json"))
    return {GroupKind(group, kind): table for group in groups for kind, table in table_of(group).kinds.items()}
