"""Which changes an allow entry covers, and the entries that a blocked plan suggests."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from fnmatch import fnmatchcase
from functools import cache
from typing import Final, NamedTuple

from fieldlock.appliers.applier import Result
from fieldlock.inputs.options import AllowEntry
from fieldlock.model.findings import Action
from fieldlock.model.objects import GroupKind, ObjectId
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import JsonObject
from fieldlock.plan.pairing import Pair
from fieldlock.plan.result import PlannedChange
from fieldlock.plan.taken_along import what_it_holds

PLACEHOLDER_REASON: Final = "say why this is intended"
_SUGGESTED_LIFE: Final = timedelta(days=7)
_OBJECT: Final = re.compile(r"([^ /.]+)(?:\.([^ /]+))?[ /](?:([^/]+)/)?([^/]+)")
# Braces that a `$` leads are a variable that was not substituted, which the plan prints as part of a name.
_OTHER_PATTERN_SYNTAX: Final = re.compile(r"(?<!\$)\{|[|\\]|(?<!\[)\^|\$$|\.\+")


class Candidate(NamedTuple):
    """A change as allow entries see it."""

    shown: PlannedChange
    unredacted: PlannedChange
    """An entry may give a path in either form."""
    owners: tuple[ObjectId, ...]
    """The deleted objects that take it along, outermost first."""


class AllowList:
    """The config file's `allow` entries, as they stand on one day."""

    def __init__(self, entries: Sequence[AllowEntry], today: date) -> None:
        self._entries, self._today = entries, today

    def lookup(self, candidate: Candidate) -> tuple[AllowEntry | None, tuple[str, ...]]:
        """The first entry that covers the change; or else why each entry that comes close does not."""
        key, misses = candidate.shown.id, []
        for entry in self._entries:
            if _names(entry, key):
                miss = self._miss(entry, candidate)
            elif entry.cascade and (owner := next((each for each in candidate.owners if _names(entry, each)), None)):
                stays = f"covers only what is deleted with the {owner} and not applied again"
                miss = self._miss(entry, candidate) if _is_deleted(candidate.shown) else stays
            elif _names(entry, key._replace(namespace="")):
                miss = f"lacks the namespace, as in {key}"
            else:
                continue
            if miss is None:
                return entry, ()
            misses.append(f"Its allow entry {miss}.")
        return None, tuple(dict.fromkeys(misses))

    def warnings(self, changes: Sequence[PlannedChange]) -> Iterator[str]:
        used = {change.allowed_by for change in changes}
        if unexplained := [each for each in self._entries if each in used and _has_placeholder(each)]:
            first, *others = map(_object_of, unexplained)
            more = f" and {len(others)} more" if others else ""
            yield f"The reason is still the placeholder in the allow entry for {first}{more}. Say why it is intended."
        for entry in self._entries:
            if entry in used or entry.expires < self._today:
                continue
            lead = f"The allow entry for {_object_of(entry)}"
            if _pattern_of(entry) is None:
                yield f"{lead} names no object. Write Kind namespace/name, or Kind name if there is no namespace."
            elif _OTHER_PATTERN_SYNTAX.search(entry.object.strip()):
                yield f"{lead} has a pattern that is not understood. Only *, ? and [a-z] are."

    def suggestions(self, blocked: Sequence[Candidate]) -> list[JsonObject]:
        """An entry for each change. Changes share one if only their target differs, or if they go with one owner."""
        heads = [(each.shown.target, (*each.owners, each.shown.id)[0]) for each in blocked]
        sizes = Counter(head for head, each in zip(heads, blocked, strict=True) if _is_deleted(each.shown))
        scopes = [
            {"object": _spelling(head[1]), "action": Action.DELETE.value, "cascade": True}
            if sizes[head] > 1 and _is_deleted(each.shown)
            else _scope_of(each.shown)
            for head, each in zip(heads, blocked, strict=True)
        ]
        # Objects outside any target get an entry of their own, since a list of targets cannot name them.
        keys = [(repr(scope), target is None) for scope, (target, _) in zip(scopes, heads, strict=True)]
        targets: dict[object, dict[str, None]] = defaultdict(dict)
        for key, (target, _) in zip(keys, heads, strict=True):
            targets[key] |= {glob.escape(target): None} if target else {}
        return [self._suggestion(scope, list(targets[key])) for scope, key in zip(scopes, keys, strict=True)]

    def _suggestion(self, scope: JsonObject, targets: list[str]) -> JsonObject:
        entry = {
            "object": scope["object"],
            "target": targets[0] if len(targets) == 1 else targets,
            **scope,
            "reason": PLACEHOLDER_REASON,
            "expires": (self._today + _SUGGESTED_LIFE).isoformat(),
        }
        return {key: value for key, value in entry.items() if value}

    def _miss(self, entry: AllowEntry, candidate: Candidate) -> str | None:
        """Why the entry does not apply, or None if it does."""
        change = candidate.shown
        verdict, destroys = change.applied_verdict, change.outcome and change.outcome.destroys
        if entry.target is not None:
            targets = (entry.target,) if isinstance(entry.target, str) else entry.target
            if change.target is None or not any(_path_matches(change.target, each) for each in targets):
                return f"is only for the target {' or '.join(targets)}"
        if entry.expires < self._today:
            return f"expired on {entry.expires}"
        if entry.action not in (None, verdict.action.value):
            return f"is for the action {entry.action}, and this is {verdict.action.value}"
        if destroys and entry.loses not in (None, destroys):
            return f"does not cover the loss of {destroys}"
        if entry.paths is None:
            return None
        # A deletion has no error for `paths` to rule out, and a pattern would let every object that it matches go.
        if verdict.action is Action.DELETE and not (entry.action or entry.cascade or _spells_out(entry, change.id)):
            return "has a pattern and paths, so it covers a deletion only with `action: delete`"
        allowed = set(entry.paths)
        uncovered = dict.fromkeys(
            format_path(shown.path)
            for shown, full in zip(verdict.refusals, candidate.unredacted.applied_verdict.refusals, strict=True)
            if not (_is_below(shown.path, allowed) or _is_below(full.path, allowed))
        )
        return f"does not cover {', '.join(uncovered)}" if uncovered else None


class Owners:
    """The deleted objects of a plan that take others along: generators, Namespaces and CRDs."""

    def __init__(self, planned: Sequence[tuple[Pair, PlannedChange]]) -> None:
        gone = {change.id for _, change in planned if _is_deleted(change)}
        self._is_deleted_in: dict[ObjectId, dict[str | None, bool]] = defaultdict(dict)
        self._holders: dict[tuple[str | None, str | GroupKind], ObjectId] = {}
        for pair, change in planned if gone else ():
            if change.id in gone:
                self._is_deleted_in[change.id][change.target] = _is_deleted(change)
            if _is_deleted(change) and (held := what_it_holds(pair)):
                self._holders[change.target, held] = change.id

    def of(self, pair: Pair, target: str | None) -> tuple[ObjectId, ...]:
        departure, chain = pair.departure, pair.old.delivered_by if pair.old else ()
        first = departure.deleted_with if departure and departure.deletes else None
        # A release that is installed anew takes its objects along too, but is not itself deleted.
        torn_down = chain[chain.index(first) :] if first and first in chain else ()
        generators = (each for each in torn_down if self._is_gone(each, target))
        holders = (self._holders.get((target, held)) for held in (pair.id.namespace, pair.id.group_kind))
        return (*generators, *filter(None, holders))

    def _is_gone(self, generator: ObjectId, target: str | None) -> bool:
        """One that deploys to another cluster is in another target than its objects."""
        by_target = self._is_deleted_in.get(generator)
        return by_target.get(target, all(by_target.values())) if by_target else False


def _is_deleted(change: PlannedChange) -> bool:
    return change.outcome is not None and change.outcome.result is Result.DELETED


def _scope_of(change: PlannedChange) -> JsonObject:
    """The keys that narrow an entry down to this change."""
    verdict = change.applied_verdict
    # A deletion or a replacement always loses the same. Otherwise it depends on force and on what is dropped.
    loss_varies = verdict.loses and verdict.action not in (Action.DELETE, Action.REPLACE)
    return {
        "object": _spelling(change.id),
        "action": verdict.action.value,
        "paths": list(dict.fromkeys(format_path(finding.path) for finding in verdict.refusals)),
        "loses": loss_varies and ((change.outcome and change.outcome.destroys) or "nothing"),
    }


def _spelling(key: ObjectId) -> str:
    """The name of a Role may hold a `*`, which must not become a pattern."""
    return glob.escape(
        f"{key.group_kind} {key.namespace}/{key.name}" if key.namespace else f"{key.group_kind} {key.name}"
    )


def _has_placeholder(entry: AllowEntry) -> bool:
    return entry.reason.strip().rstrip(".").casefold() == PLACEHOLDER_REASON


def _object_of(entry: AllowEntry) -> str:
    """This also replaces the no-break space of an entry that was copied from a web page."""
    return " ".join(entry.object.split())


@cache
def _pattern_of(entry: AllowEntry) -> ObjectId | None:
    """Its group is empty if any will do."""
    if not (found := _OBJECT.fullmatch(_object_of(entry))):
        return None
    kind, group, namespace, name = found.groups("")
    return ObjectId(group, kind, namespace, name)


def _names(entry: AllowEntry, key: ObjectId) -> bool:
    """Each part is matched by itself, so that a `*` in one never reaches into another."""
    pattern = _pattern_of(entry)
    if pattern is None or bool(pattern.namespace) != bool(key.namespace):
        return _spells_out(entry, key)  # A name that is not valid can be spelt out all the same.
    return all(map(_matches, key, pattern._replace(group=pattern.group or "*")))


def _spells_out(entry: AllowEntry, key: ObjectId) -> bool:
    name = f"{key.namespace}/{key.name}" if key.namespace else key.name
    return any(_object_of(entry) == f"{kind}{gap}{name}" for kind in (key.group_kind, key.kind) for gap in " /")


def _matches(text: str, pattern: str) -> bool:
    return text == pattern or fnmatchcase(text, pattern)


def _path_matches(path: str, pattern: str) -> bool:
    return path.count("/") == pattern.count("/") and all(map(_matches, path.split("/"), pattern.split("/")))


def _is_below(path: FieldPath, allowed: set[str]) -> bool:
    return format_path(path) in allowed or any(format_path(path[:end]) in allowed for end in range(1, len(path)))
