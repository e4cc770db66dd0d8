"""The fields that an update changes, without the values of sensitive fields."""

from collections.abc import Iterator

from msgspec import Struct

from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.sensitive import SECRET_FIELDS
from fieldlock.engine.simulate import as_manifest
from fieldlock.model.paths import FieldPath, Items, Pattern
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, HIDDEN, Difference, Json, identity_of, same, value_at
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.redact import sensitive_places

_MOST_SHOWN_WHOLE = 3


class _Secret(Struct, frozen=True):
    """Compares as its value does, and is never looked into."""

    value: object


def changed_fields(judged: JudgedPair) -> tuple[Difference, ...]:
    """Both sides have their defaults, so a change of spelling alone is no difference."""
    stored, updated, _ = judged.simulated(judged.strategy.method)
    old, new = (_sealed(as_manifest(side or {}), judged.judge.rulebook) for side in (stored, updated))
    found = _differences(old, new, (), judged.rules.shape if judged.rules else None)
    return tuple(Difference(path, _shown(before), _shown(after)) for path, before, after in found)


def _shown(value: Json) -> Json:
    return HIDDEN if isinstance(value, _Secret) else _unsealed(value)


def _unsealed(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _unsealed(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_unsealed(item) for item in value]
    return HIDDEN.value if isinstance(value, _Secret) else value


def _sealed(obj: Json, rulebook: Rulebook) -> Json:
    for pattern in list(sensitive_places(obj, rulebook)):
        obj = _sealed_at(obj, pattern)
    return obj


def _sealed_at(value: Json, pattern: Pattern) -> Json:
    if isinstance(value, _Secret):
        return value
    if not pattern or not isinstance(value, dict | list):
        # A value of the wrong type on the way to a sensitive place may hold the secret itself.
        return None if value is None else _Secret(identity_of(value))
    step, rest = pattern[0], pattern[1:]
    every = isinstance(step, Items)
    if isinstance(value, list):
        if isinstance(step, str):
            return _Secret(identity_of(value))
        return [_sealed_at(item, rest) if every or index == step else item for index, item in enumerate(value)]
    if step in SECRET_FIELDS and not rest and value.get("kind") == "Secret":
        rest = (Items(),)  # Its keys are not secret.
    return {key: _sealed_at(member, rest) if every or key == step else member for key, member in value.items()}


def _differences(old: Json, new: Json, path: FieldPath, shape: Shape | None) -> Iterator[Difference]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**new, **old}:
            below = shape.member(key) if shape else None
            yield from _differences(value_at(old, (key,)), value_at(new, (key,)), (*path, key), below)
    elif isinstance(old, list) and isinstance(new, list) and (pairs := _paired(old, new, shape)):
        for index, before, after in pairs:
            yield from _differences(before, after, (*path, index), shape.item() if shape else None)
    else:
        yield Difference(path, old, new)


def _paired(old: list[Json], new: list[Json], shape: Shape | None) -> list[tuple[int, Json, Json]]:
    """By name where the items have one, so that an insertion is one difference. Empty if they differ as a whole."""
    before, after = (_by_name(items, shape.list_keys if shape else ()) for items in (old, new))
    if before is None or after is None:
        by_place = len(old) == len(new) and (len(old) > _MOST_SHOWN_WHOLE or any(isinstance(i, dict) for i in old))
        return [(index, *pair) for index, pair in enumerate(zip(old, new, strict=True))] if by_place else []
    if [key for key in before if key in after] != [key for key in after if key in before]:
        return []
    removed = [(index, item, ABSENT) for index, (key, item) in enumerate(before.items()) if key not in after]
    return [*removed, *((index, before.get(key, ABSENT), item) for index, (key, item) in enumerate(after.items()))]


def _by_name(items: list[Json], keys: tuple[str, ...]) -> dict[object, Json] | None:
    paths: list[FieldPath] = [(key,) for key in keys] or [("name",), ("kind",), ("metadata", "name")]
    named = {identity_of([value_at(item, path) for path in paths]): item for item in items}
    return named if len(named) == len(items) and (ABSENT,) * len(paths) not in named else None
