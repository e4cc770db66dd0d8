"""The format of the YAML files in kinds/, and how they are read. docs/updating-the-rules.md has an example.

A name such as `jobs.check_selector` means that function or format in kinds/jobs.py. A check or a condition can pass
it field names, as in `conditions.exceeds(minReplicas, maxReplicas)`.
"""

import functools
import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, TypeAlias

import msgspec
from msgspec import Struct, field

from fieldlock.documents.shipped import read_data
from fieldlock.kube.releases import minor_of
from fieldlock.model.findings import Action
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import Json, JsonObject

FOLDER: Final = Path(__file__).with_name("kinds")
_RELEASE_KEY: Final = re.compile(r"(since|before) (1\.[0-9]+)")


class _Mapping(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """A mapping in a file. A misspelt key is an error."""


class FormatOptions(_Mapping, frozen=True):
    """A format that is spelt out: a range, a pattern, or one that is made of others."""

    min: int | None = None
    max: int | None = None
    max_bytes: int | None = None
    pattern: str = ""
    """Must match the whole text, which may have at most `maxLength` characters."""
    max_length: int = 253
    contains: str = ""
    """A pattern that must be found somewhere in the text."""
    starts_with: tuple[str, ...] = ()
    any_of: "tuple[FormatSpec, ...]" = ()
    any_case: "FormatSpec | None" = None
    or_empty: "FormatSpec | None" = None
    """This format, or the empty string."""
    must_be: str = ""
    """The format in words, which complete "must be". A pattern needs this, and the others have words of their own."""


FormatSpec: TypeAlias = str | list[str] | FormatOptions
"""The name of a format, the values of an enum, or a format that is spelt out."""
ConditionSpec: TypeAlias = str | JsonObject | list[JsonObject] | None
"""The name of a function, tests of fields that must all pass, or a list of such tests of which one must.

`{a: set}` tests that the field is set, and `{a: FORMAT}` that it also has the format. `{a: [A, null]}` tests that it
has one of these values, or is a list that holds one; `null` stands for absent. A key may be a path.
"""


class CheckSpec(_Mapping, frozen=True):
    """One check of a value, or of the values at `in` below it, that runs under a condition."""

    inside: str | tuple[str, ...] = field(default=(), name="in")
    """A path such as `subjects[*]`, or several. The condition then looks at each value there."""
    when: ConditionSpec = None
    unless: ConditionSpec = None
    required: tuple[str, ...] = ()
    """Paths that may be neither absent nor empty. `message` is optional."""
    forbidden: tuple[str, ...] = ()
    """Paths that may not be set. This needs a `message`, and takes a `hint`."""
    message: str = ""
    hint: str | None = None
    exactly_one: tuple[str, ...] = ()
    at_most_one: tuple[str, ...] = ()
    key: str = field(default="", name="field")
    only_with: dict[str, str] = {}
    """As in `{field: a, onlyWith: {type: T}}`, which refuses `a` unless `type` is T."""
    exactly_with: dict[str, str] = {}
    """The same, and `a` is also required when `type` is T."""
    unique: str = ""
    """A list in which no two items may be alike in the fields `by`, or without those, alike at all."""
    by: tuple[str, ...] = ()
    max_items: dict[str, int] = {}
    formats: dict[str, FormatSpec] = {}
    keys: dict[str, FormatSpec] = {}
    """For each of these maps, the format of its keys."""
    labels: str = ""
    """A map that must hold valid labels."""
    checks: "tuple[str | CheckSpec, ...]" = ()


class DefaultSpec(_Mapping, frozen=True):
    """Values for the absent fields of a value, or of its field `in`."""

    set: JsonObject
    inside: str = field(default="", name="in")
    when: ConditionSpec = None
    unless: ConditionSpec = None


class DropSpec(_Mapping, frozen=True):
    """A field below a value that the server drops, where a gate in releases.yaml cannot say so."""

    path: str
    keeps: tuple[str, ...] = ()
    """The values that stay even so."""


class TypeRules(_Mapping, frozen=True):
    """What the server fills in and refuses in one type, such as `Container`, beyond the generated facts.

    Defaults are filled in first. Formats are checked next, and then the checks in their order. Only the first error at
    each path is reported.
    """

    defaults: tuple[str | DefaultSpec, ...] = ()
    """A function here may change its argument, but nothing inside it."""
    dropped: tuple[DropSpec, ...] = ()
    formats: dict[str, FormatSpec] = {}
    """For a field that is present, or for each of its items. One of these replaces the generated enum."""
    checks: tuple[str | CheckSpec, ...] = ()
    keeps_empty: tuple[str, ...] = ()
    """Maps and lists whose being empty, rather than absent, matters to some rule."""


class UpdateRule(_Mapping, frozen=True):
    """What cannot change at one path of an existing object. The fields down to `remedy` are shown to users."""

    path: str
    rule: str = "cannot change"
    condition: str = ""
    """When the rule holds, in words that follow `rule`."""
    allows: tuple[str, ...] = ()
    """Places below `path` that this rule leaves alone."""
    action: Action = Action.REPLACE
    remedy: str = "delete the object and create it again, or give the new one another name"
    when: str = ""
    """A function of the Update that says whether the rule holds."""
    find: str = ""
    """A function of the Update and the path that gives the refused changes, if some changes are let through."""
    even_if_unchanged: bool = False
    """Whether the rule can be broken while the value at `path` stays the same."""

    @property
    def statement(self) -> str:
        return f"{self.rule} {self.condition}".strip()


class BuiltinKind(_Mapping, frozen=True):
    """The rules of a whole object. The functions that they name leave their arguments as they are."""

    locks: tuple[UpdateRule, ...] = ()
    name: FormatSpec = "DNS_SUBDOMAIN"
    rechecks_name: bool = True
    """Whether an update holds `generateName` to the form of a name, as a create does."""
    any_finalizer: bool = False
    """Whether a finalizer may lack a domain."""
    create_checks: tuple[str | CheckSpec, ...] = ()
    """Validation that an update is spared."""
    validated_on_create: tuple[str, ...] = ()
    """Places whose validation an update is spared."""
    never_validated: tuple[str, ...] = ()
    validated_even_so: tuple[str, ...] = ()
    """Exceptions below the places that are not validated."""
    on_create: tuple[str, ...] = ()
    """Functions that add what the server adds on creation, and does not put back if an update takes it out."""
    carry_over: str = ""
    """A function of the stored and the updated object that gives the latter with what the server keeps."""
    sensitive: tuple[str, ...] = ()
    loses: str = ""
    """What deleting the object destroys, in words."""
    find_loss: str = ""
    """A function that gives those words, or None, where they depend on the object."""
    locked_labels: tuple[str, ...] = ()
    """The label maps that cannot change, which are no place for a chart's version."""
    short_lived: str = ""
    """A function that says whether an object is made anew for each release, so that its labels can hold a version."""
    judges_unchanged: bool = False


class RuleFile(_Mapping, frozen=True):
    """One file, such as jobs.yaml."""

    include: tuple[str, ...] = ()
    """The files whose types this one also has."""
    kinds: dict[str, BuiltinKind] = {}
    """By a kind's name, with its group where two groups have that name."""
    types: dict[str, TypeRules] = {}
    """By a type's short name (`Container`), or its full one (`core.v1.ResourceClaim`) where two share it."""


def rules_of(kind: GroupKind, minor: int) -> tuple[BuiltinKind, dict[str, TypeRules]]:
    """The written rules of a kind and of the types in it, for one release."""
    name = _file_with(kind)
    file = RuleFile() if name is None else rule_file(name, minor)
    return file.kinds.get(str(kind)) or file.kinds.get(kind.kind, BuiltinKind()), file.types


@functools.cache
def locks_in(kind: GroupKind, minor: int) -> tuple[UpdateRule, ...]:
    """The kind's locks in one release, for which the rules of its types need not be read."""
    name = _file_with(kind)
    kinds = _file(name).get("kinds", {}) if name else {}
    return msgspec.convert(for_release(kinds.get(str(kind)) or kinds.get(kind.kind, {}), minor), BuiltinKind).locks


def _file_with(kind: GroupKind) -> str | None:
    return next((name for name, kinds in _file("index").items() if str(kind) in kinds), None)


@functools.cache
def rule_file(name: str, minor: int) -> RuleFile:
    return msgspec.convert(with_included(name, minor), RuleFile)


@functools.cache
def python_named(name: str) -> Any:
    """The function or format that a file names. A name without a module is one of kube/formats.py.

    For `module.function(a, b)`, the function gets the field names `a` and `b` after the value.
    """
    name, _, fields = name.removesuffix(")").partition("(")
    module, _, attribute = name.rpartition(".")
    path = f"fieldlock.kube.builtin.kinds.{module}" if module else "fieldlock.kube.formats"
    named = getattr(importlib.import_module(path), attribute)
    return (lambda value: named(value, *fields.split(", "))) if fields else named


@functools.cache
def _file(name: str) -> Json:
    return read_data(FOLDER / f"{name}.yaml")


def with_included(name: str, minor: int, read: Callable[[str], Json] = _file) -> JsonObject:
    """A file for one release, with the types of the files that it includes. Its own keys for a type win."""
    file = for_release(read(name), minor)
    types: JsonObject = {}
    for source in (*(with_included(included, minor, read) for included in file.get("include", ())), file):
        types |= {key: types.get(key, {}) | rules for key, rules in source.get("types", {}).items()}
    return {**file, "types": types}


def for_release(value: Json, minor: int) -> Json:
    """The value with each `since 1.N` and `before 1.N` replaced by its entries or items, or by none."""
    if isinstance(value, dict):
        entries: JsonObject = {}
        for key, member in value.items():
            if (holds := _holds(key, minor)) is not False:
                entries |= for_release(member, minor) if holds else {key: for_release(member, minor)}
        return entries
    if isinstance(value, list):
        items: list[Json] = []
        for item in value:
            key = next(iter(item)) if isinstance(item, dict) and len(item) == 1 else ""
            if (holds := _holds(key, minor)) is not False:
                items += for_release(item[key], minor) if holds else [for_release(item, minor)]
        return items
    return value


def _holds(key: str, minor: int) -> bool | None:
    """None for a key that names no release."""
    match = _RELEASE_KEY.fullmatch(key)
    return None if match is None else (minor >= minor_of(match[2])) == (match[1] == "since")
