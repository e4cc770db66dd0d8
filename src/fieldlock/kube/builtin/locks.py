"""The vocabulary for saying what cannot change in an existing object."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from fieldlock.kube.builtin.compare import changes
from fieldlock.kube.builtin.schema import Node
from fieldlock.model.findings import Action
from fieldlock.model.paths import FieldPath, covers, parse_path, parse_pattern
from fieldlock.model.rules import Context
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, same, value_at

RECREATE = "delete the object and create it again, or give the new one another name"

_path_of = functools.cache(parse_path)


class Update(NamedTuple):
    """The stored object and its successor, both decoded."""

    old: JsonObject
    new: JsonObject
    context: Context
    root: Node
    null_bytes: Sequence[FieldPath] = ()
    """Where the successor has a null for binary data."""

    def at(self, path: FieldPath, default: Json = ABSENT) -> tuple[Json, Json]:
        return value_at(self.old, path, default), value_at(self.new, path, default)

    def changes(self, path: FieldPath) -> Iterator[Difference]:
        old, new = self.at(path)
        return changes(self.root.at(path), old, new, path)


class Breach(NamedTuple):
    path: FieldPath
    old: Json
    new: Json
    note: str = ""
    """What was assumed, or is in doubt."""
    certain: bool = True
    """False if the answer rests on something that the input does not show. It is then a warning."""


class Lock(NamedTuple):
    """One update rule. `path`, `rule`, `when`, `allows`, `action` and `remedy` describe it in full to a reader."""

    path: str
    remedy: str = RECREATE
    rule: str = "cannot change"
    when: str = ""
    """The condition in words, to follow `rule`."""
    allows: tuple[str, ...] = ()
    """Places below `path` that this lock leaves alone."""
    action: Action = Action.REPLACE
    applies: Callable[[Update], object] | None = None
    """The condition in code."""
    find: Callable[[Update, FieldPath], Iterable[Breach | Difference]] = Update.changes
    """For a rule that lets some changes through."""
    always_asked: bool = False
    """Whether it can be broken while the value at `path` stays the same."""

    @property
    def statement(self) -> str:
        return f"{self.rule} {self.when}".strip()

    def is_at_stake(self, old: JsonObject, new: JsonObject) -> bool:
        path = _path_of(self.path)
        return self.always_asked or not same(value_at(old, path), value_at(new, path))

    def breaches(self, update: Update) -> Iterator[Breach]:
        if self.applies is None or self.applies(update):
            for found in self.find(update, _path_of(self.path)):
                if not any(covers(parse_pattern(allowed), found.path) for allowed in self.allows):
                    yield Breach(*found)


def fixed(*paths: str, remedy: str = RECREATE) -> tuple[Lock, ...]:
    return tuple(Lock(path, remedy) for path in paths)


def set_once(path: str, remedy: str = RECREATE) -> Lock:
    return Lock(path, remedy, when="once it is set", find=changes_once_set)


def changes_once_set(update: Update, path: FieldPath) -> Iterable[Difference]:
    return () if value_at(update.old, path) is ABSENT else update.changes(path)


def whole_change(update: Update, path: FieldPath) -> Difference:
    return Difference(path, *update.at(path))


def strict_map(lock: Lock) -> Lock:
    """For the few maps that the server compares strictly. It stores an empty one as none, so sending one differs."""
    return lock._replace(find=_changes_or_empty_map, always_asked=True)


def _changes_or_empty_map(update: Update, path: FieldPath) -> Iterator[Breach | Difference]:
    old, new = update.at(path)
    if new == {} and old in (ABSENT, {}):
        yield Breach(path, ABSENT, new, "the server takes an empty map for a change; leave the key out")
        return
    yield from update.changes(path)
    for place in update.null_bytes:
        if covers(path, place) and update.at(place) == ("", ""):
            yield Breach(place, "", None, "the server takes a null for a change; write an empty string")
