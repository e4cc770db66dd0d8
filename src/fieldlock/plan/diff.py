"""The fields that an update changes, without the values of sensitive fields."""

from collections.abc import Iterator
from functools import reduce

from msgspec import Struct

from fieldlock.embedded.derivation import DerivedValue
from fieldlock.embedded.embedding import Embedding, embedding_of, entry_id, sensitive_places
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import as_manifest
from fieldlock.model.objects import SECRET_FIELDS
from fieldlock.model.paths import FieldPath, Items, Pattern, overlaps
from fieldlock.model.rules import Change, Shape
from fieldlock.model.values import ABSENT, HIDDEN, Difference, Json, identity_of, same, value_at
from fieldlock.plan.inline_secrets import credential_places
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.redact import places_to_hide
from fieldlock.plan.result import ChangedField

_MOST_SHOWN_WHOLE = 3


class _Secret(Struct, frozen=True):
    """Compares as its value does, and is never looked into."""

    value: object


def sealed_sides(judged: JudgedPair) -> list[Json]:
    """The stored and the updated object. Both have their defaults, so a change of spelling alone is no difference."""
    stored, updated, _ = judged.simulated(judged.strategy.method)
    return [sealed(as_manifest(side or {}), judged.judge.rulebook) for side in (stored, updated)]


def changed_fields(judged: JudgedPair, old: Json, new: Json) -> tuple[ChangedField, ...]:
    """Between the sealed sides, and in what they derive."""
    rulebook = judged.judge.rulebook
    found = [
        ChangedField(*each) for each in differences_by_key(old, new, (), judged.rules.shape if judged.rules else None)
    ]
    if embedding := embedding_of(judged.rules):
        stored, updated, _ = judged.simulated(judged.strategy.method)
        written = {field.path for field in found if field.new is not ABSENT}
        changes = _derived_changes(embedding, Change(stored, updated, judged.judge.context), rulebook)
        derived = [field for field in changes if field.path not in written]
        # A field that is no longer written, and is derived instead, is shown once.
        found = [field for field in found if all(field[:2] != other[:2] for other in derived)] + derived
    return tuple(field._replace(old=unsealed(field.old), new=unsealed(field.new)) for field in found)


def _derived_changes(embedding: Embedding, change: Change, rulebook: Rulebook) -> Iterator[ChangedField]:
    """In the entries that both sides have. Where a rule could not finish, what it derives is not known."""
    before, after = embedding.mutate_both(change)
    unfinished = before.unfinished | after.unfinished
    old_indexes = {entry_id(draft): index for index, draft in enumerate(before.drafts)}
    for index, draft in enumerate(after.drafts):
        if (old_index := old_indexes.get(entry_id(draft))) is None:
            continue
        sides = ((after, index), (before, old_index))
        derived = [field for side, at in sides for field in side.derived if field.index == at]
        hidden = [place for side, at in sides for place in sensitive_places(embedding, side, at)]
        new, old = (reduce(_sealed_at, hidden, sealed(side.drafts[at], rulebook)) for side, at in sides)
        for path, was, now in differences_by_key(old, new, (), None):
            sources = [field for field in derived if overlaps(field.path, path)]
            if sources and unfinished.isdisjoint(field.rule for field in sources):
                source = ", ".join(dict.fromkeys(field.source for field in _on_one_side(sources, after.derived)))
                yield ChangedField((*embedding.path, index, *path), was, now, source)


def _on_one_side(sources: list[DerivedValue], new: tuple[DerivedValue, ...]) -> list[DerivedValue]:
    """Those of the new side, or if a value is no longer derived, those of the old."""
    return [field for field in sources if field in new] or sources


def unsealed(value: Json) -> Json:
    """A part of a sealed object, with a placeholder for each sensitive value."""
    return HIDDEN if isinstance(value, _Secret) else _with_placeholders(value)


def _with_placeholders(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _with_placeholders(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_placeholders(item) for item in value]
    return HIDDEN.value if isinstance(value, _Secret) else value


def sealed(obj: Json, rulebook: Rulebook) -> Json:
    """The object with its sensitive values wrapped, so that they can be compared and not printed."""
    for pattern in [*places_to_hide(obj, rulebook), *credential_places(obj)]:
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


def differences_by_key(old: Json, new: Json, path: FieldPath, shape: Shape | None) -> Iterator[Difference]:
    """Unlike `differences`, it pairs the items of a list by their key or name."""
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**new, **old}:
            below = shape.member(key) if shape else None
            yield from differences_by_key(value_at(old, (key,)), value_at(new, (key,)), (*path, key), below)
    elif isinstance(old, list) and isinstance(new, list) and (pairs := paired(old, new, shape)):
        for index, before, after in pairs:
            yield from differences_by_key(before, after, (*path, index), shape.item() if shape else None)
    else:
        yield Difference(path, old, new)


def paired(old: list[Json], new: list[Json], shape: Shape | None) -> list[tuple[int, Json, Json]]:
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
