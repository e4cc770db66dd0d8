"""Restates the transition rules of a CRD as locks: by their form, or as restated.yaml says."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache

import msgspec

from fieldlock.cel.access import unescape
from fieldlock.model.paths import Pattern, format_path, parse_pattern
from fieldlock.model.values import JsonObject
from fieldlock.packs.schemas.tables import SchemaLock
from importers.schemas.facts import places_in
from importers.schemas.projects import read_list

_FIELD = r"(?P<field>(?:\.\w+)*)"
_SAME = r"(?P=field)"
_FORMS = {
    rf"self{_FIELD}==oldSelf{_SAME}": "fixedIfBoth",
    rf"oldSelf{_FIELD}==self{_SAME}": "fixedIfBoth",
    rf"self{_FIELD}>=oldSelf{_SAME}": "noDecrease",
    rf"!has\(oldSelf{_FIELD}\)\|\|has\(self{_SAME}\)": "noRemove",
    rf"has\(self{_FIELD}\)==has\(oldSelf{_SAME}\)": "samePresence",
    rf"has\(oldSelf{_FIELD}\)==has\(self{_SAME}\)": "samePresence",
    rf"\(\(!has\(oldSelf{_FIELD}\)&&!has\(self{_SAME}\)\)\|\|\(has\(oldSelf{_SAME}\)&&has\(self{_SAME}\)\)\)": (
        "samePresence"
    ),
}
"""Each is matched against a whole rule, less its white space."""


class Restatement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is made of rules of no usual form."""

    digests: list[str]
    locks: list[JsonObject] = []
    """Their paths start at the value that the rule is on. With none, the rules are dropped."""


class RuleOnChange(msgspec.Struct, frozen=True):
    """One transition rule of a CRD."""

    place: Pattern
    text: str
    digest: str
    locks: list[SchemaLock] | None
    """None if it has no usual form and restated.yaml does not list it."""


def rules_on_change(schema: JsonObject) -> Iterator[RuleOnChange]:
    """Those outside `status`."""
    for place, node in places_in(schema):
        for validation in node.get("x-kubernetes-validations", ()) if place[:1] != ("status",) else ():
            if "oldSelf" in (text := validation["rule"]):
                plain = "".join(text.split()) + ("?" if validation.get("optionalOldSelf") else "")
                digest = hashlib.sha256(plain.encode()).hexdigest()[:8]
                written = _by_form(plain) or _restated().get(digest)
                yield RuleOnChange(place, text, digest, written and [_placed(place, lock) for lock in written])


def _by_form(rule: str) -> list[JsonObject] | None:
    for form, name in _FORMS.items():
        if match := re.fullmatch(form, rule):
            return [{"path": format_path(tuple(map(unescape, match["field"].split(".")[1:]))), "rule": name}]
    return None


def _placed(place: Pattern, lock: JsonObject) -> SchemaLock:
    below = parse_pattern(lock["path"]) if lock.get("path") else ()
    return msgspec.convert({**lock, "path": format_path((*place, *below))}, SchemaLock)


@cache
def _restated() -> dict[str, list[JsonObject]]:
    entries = msgspec.convert(read_list("restated.yaml"), list[Restatement])
    return {digest: entry.locks for entry in entries for digest in entry.digests}
