"""Fills in a policy's `defaults`, with quick ways past an object that has them already."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from operator import attrgetter

from fieldlock.cel.errors import CelEvaluationError, CelLimitError
from fieldlock.model.findings import Finding
from fieldlock.model.paths import FieldPath, fixed_prefix, overlaps, parse_pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, Json, JsonObject, value_at, with_value
from fieldlock.policy.default_tree import DefaultTree
from fieldlock.policy.expressions import DEFAULT_VARIABLES, Expression, as_truth
from fieldlock.policy.format import Default
from fieldlock.policy.places import Place, places
from fieldlock.policy.policy import Policy

_WAS_EVER_STOPPED = attrgetter("was_ever_stopped")


class PolicyDefault:
    """A defaulter, and also the rule that refuses a new object whose default cannot be worked out."""

    def __init__(self, policy: Policy, entry: Default) -> None:
        self.id = policy.rule_id(entry)
        self.entry = entry
        self.pattern = parse_pattern(entry.path)
        self._prefix = fixed_prefix(self.pattern)
        self._fans_out = len(self._prefix) < len(self.pattern)
        self._needs_parent = self._fans_out or not entry.create_parents
        self.depends_on = self.pattern[: len(self._prefix) + 1] if entry.create_parents else self.pattern[:-1]
        """Only a write above, at or below this can give it a new place to fill: the items or the parent it needs."""
        self._keeps_values = entry.over != "anything"
        self._removes = entry.over == "anything" and entry.value is None
        self._when_was_false_for: list[Json] | None = None
        self.was_ever_stopped = False
        """Whether it has ever met the cost limit."""
        self._spec = policy.spec
        self._when = None if entry.when is None else Expression(entry.when, DEFAULT_VARIABLES)
        self._expression = None if entry.expression is None else Expression(entry.expression, DEFAULT_VARIABLES)
        self.can_fail = bool(self._when or self._expression)

    def __call__(self, obj: JsonObject) -> JsonObject:
        for place in self._places_to_fill(obj):
            try:
                value = self._value_for(obj, place)
            except CelEvaluationError as error:
                if isinstance(error, CelLimitError):
                    self.was_ever_stopped = True
                continue  # `check` reports it. Raising here would stop a change that fixes a stored object.
            if value is not ABSENT:
                obj = with_value(obj, place.path, ABSENT if self._removes else value)
        return obj

    def check(self, change: Change) -> Iterable[Finding]:
        old, new = change.old, change.new
        # Looking at the old side too is costly, so it is done only once this default has met the cost limit.
        if new is None or (not self.was_ever_stopped and self.changes_nothing(new)):
            return ()
        found = list(self._failures(new, CelEvaluationError))
        # A default that was given up on the old side alone would look to a lock like a field that is being set.
        return found if found or not self.was_ever_stopped else list(self._failures(old, CelLimitError))

    def _failures(self, obj: JsonObject | None, reported: type[CelEvaluationError]) -> Iterator[Finding]:
        if obj is None or self.changes_nothing(obj):
            return
        for place in self._places_to_fill(obj):
            try:
                self._value_for(obj, place)
            except CelEvaluationError as error:
                if not isinstance(error, reported):
                    continue
                yield Finding(
                    path=place.path,
                    rule=self.id,
                    message=f"the default could not be evaluated: {error}",
                    waivable=self._spec.waivable,
                    undecided=True,
                    enforced_by="fieldlock",
                    provisional=True,
                )

    def changes_nothing(self, obj: JsonObject) -> bool:
        """A quick way to see that there is nothing to do, as is usual in an object that a server has defaulted."""
        value: Json = obj
        for step in self._prefix:
            if type(value) is not dict:
                return value is None and self._needs_parent
            value = value.get(step)
        if self._fans_out:
            return value is None
        if self._keeps_values and value is not None and value != "":
            return True
        return self._when_was_false_for is not None and self._read_by_when(obj) == self._when_was_false_for

    def _read_by_when(self, obj: JsonObject) -> list[Json]:
        return [value_at(obj, path) for path in self._paths_in_when]

    @cached_property
    def _paths_in_when(self) -> tuple[FieldPath, ...]:
        return self._when.reads("object") if self._when else ()

    def _places_to_fill(self, obj: JsonObject) -> list[Place]:
        value = value_at(obj, self._prefix)
        if not self._fans_out:
            is_wanted = self._replaces(value) and (value is not ABSENT or self._has_room(obj, self._prefix))
            return [Place(self._prefix, value, None)] if is_wanted else []
        candidates = () if value is ABSENT else places(self.pattern, obj)
        return [place for place in candidates if self._replaces(place.value) and self._has_room(obj, place.path)]

    def _replaces(self, value: Json) -> bool:
        return value is ABSENT or self.entry.over == "anything" or (self.entry.over == "empty" and value == "")

    def _has_room(self, obj: JsonObject, path: FieldPath) -> bool:
        parent: Json = obj
        for step in path[:-1]:
            parent = parent.get(step) if type(parent) is dict else value_at(parent, (step,), None)
            if parent is None:
                return self.entry.create_parents
            if not isinstance(parent, (dict, list)):
                return False
        return isinstance(parent, list if isinstance(path[-1], int) else dict)

    def _value_for(self, obj: JsonObject, place: Place) -> Json:
        values = {"object": obj, "item": place.item, "params": self._spec.params}
        if self._when and not as_truth(self._when.program.evaluate(values)):
            # The other side of the change is next, and mostly has the same strings here.
            read = self._read_by_when(obj)
            if all(type(value) is str for value in read):
                self._when_was_false_for = read
            return ABSENT
        return self._expression.program.evaluate(values) if self._expression else self.entry.value


class PolicyDefaults:
    """All of one policy's defaults, in order: one defaulter and one rule."""

    def __init__(self, defaults: Sequence[PolicyDefault]) -> None:
        self._defaults = defaults
        self._fallible = [default for default in defaults if default.can_fail]
        self._tree, self._tree_of_fallible = _tree_of(defaults), _tree_of(self._fallible)
        self._affected_by = cache(self._find_affected)
        self._just_found_complete: JsonObject | None = None
        """An object that needed nothing evaluated, as is usual at admission. `check` is asked about it next."""

    def __call__(self, obj: JsonObject) -> JsonObject:
        pending, is_complete = self._tree.candidates(obj), True
        while pending:
            default = self._defaults[number := pending.pop(0)]
            if not default.changes_nothing(obj):
                given, obj, is_complete = obj, default(obj), False
                if obj is not given and (later := self._affected_by(number)):
                    pending = sorted({*pending, *later})
        self._just_found_complete = obj if is_complete else None
        return obj

    def _find_affected(self, number: int) -> list[int]:
        """The later defaults to which this one can give a place, by what it writes or by the parents that it makes."""
        written, later = self._defaults[number].pattern, range(number + 1, len(self._defaults))
        return [each for each in later if overlaps(written, self._defaults[each].depends_on)]

    def check(self, change: Change) -> Iterable[Finding]:
        complete, self._just_found_complete = self._just_found_complete, None
        if change.new is None:
            return ()
        defaults = self._fallible
        if not any(map(_WAS_EVER_STOPPED, defaults)):
            if change.new is complete:
                return ()
            defaults = [defaults[number] for number in self._tree_of_fallible.candidates(change.new)]
        return [finding for default in defaults for finding in default.check(change)]


def _tree_of(defaults: Sequence[PolicyDefault]) -> DefaultTree:
    tree = DefaultTree()
    for number, default in enumerate(defaults):
        tree.add(number, default.entry, default.pattern)
    return tree
