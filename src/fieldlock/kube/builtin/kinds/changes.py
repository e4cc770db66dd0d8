"""How an update may differ from the stored object: functions that the locks of any kind can name."""

from collections.abc import Iterable, Iterator

from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.model.paths import FieldPath, covers
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at


def once_set(update: Update, path: FieldPath) -> Iterable[Difference]:
    return () if value_at(update.old, path) is ABSENT else update.changes(path)


def of_strict_map(update: Update, path: FieldPath) -> Iterator[Violation | Difference]:
    """For the few maps that the server compares strictly. It stores an empty one as none, so sending one differs."""
    old, new = update.at(path)
    if new == {} and old in (ABSENT, {}):
        yield Violation(path, ABSENT, new, "the server takes an empty map for a change; leave the key out")
        return
    yield from update.changes(path)
    for place in update.null_bytes:
        if covers(path, place) and update.at(place) == ("", ""):
            yield Violation(place, "", None, "the server takes a null for a change; write an empty string")


def added_items(update: Update, path: FieldPath) -> list[Difference]:
    old, new = update.at(path, [])
    return [Difference((*path, index), ABSENT, item) for index, item in enumerate(new) if item not in old]


def of_existing_entries(update: Update, path: FieldPath) -> Iterator[Difference]:
    for key in value_at(update.old, path, {}):
        yield from once_set(update, (*path, key))


def of_set(update: Update, path: FieldPath) -> list[Difference]:
    old, new = update.at(path, ())
    return [] if set(old) == set(new) else [update.whole_change(path)]


def removals(update: Update, path: FieldPath) -> Iterator[Difference]:
    return (change for change in update.changes(path) if change.new is ABSENT)


def keep_spec(stored: JsonObject, updated: JsonObject) -> JsonObject:
    """The `carryOver` of a kind for which the server ignores any change to the spec."""
    return {**updated, "spec": stored.get("spec", {})}
