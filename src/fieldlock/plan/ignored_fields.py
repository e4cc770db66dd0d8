"""Takes the fields of the config file's `diff.ignore` out of an object."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from fieldlock.inputs.diff_options import IgnoredField
from fieldlock.model.objects import ObjectId
from fieldlock.model.paths import Items, Pattern, parse_pattern
from fieldlock.model.values import ABSENT, Json, value_at


def without_ignored(obj: Json, key: ObjectId, ignored: Iterable[IgnoredField]) -> Json:
    for field in ignored:
        if field.kind in (None, key.kind, str(key.group_kind)):
            obj = _without(obj, _pattern(field.path))
    return {} if obj is ABSENT else obj


@cache
def _pattern(path: str) -> Pattern:
    return parse_pattern(path, by_key=True)


def _without(value: Json, pattern: Pattern) -> Json:
    """A map or list that had nothing else goes too, so that a first annotation does not show as an empty map."""
    if not pattern:
        return ABSENT
    if not (value and isinstance(value, dict | list)):
        return value
    members = value.items() if isinstance(value, dict) else enumerate(value)
    left = ((at, _without(each, pattern[1:]) if _matches(pattern[0], at, each) else each) for at, each in members)
    kept = {at: each for at, each in left if each is not ABSENT}
    return (kept if isinstance(value, dict) else [*kept.values()]) or ABSENT


def _matches(step: str | int | Items, at: str | int, member: Json) -> bool:
    if isinstance(step, Items):
        wanted = zip(step.keys, step.values, strict=False)
        return all(str(value_at(member, tuple(key.split(".")))) == value for key, value in wanted)
    return step == at or (isinstance(step, str) and isinstance(at, str) and "*" in step and fnmatchcase(at, step))
