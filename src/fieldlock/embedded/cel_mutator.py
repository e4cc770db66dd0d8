"""A policy's `derive` entries and conditions, as mutators."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.embedded.list_items import indexes_of
from fieldlock.embedded.mutation import Mutation, Mutator, MutatorError, Resource, Unusable
from fieldlock.model.lookup import NAME, Lookup, Query, not_found
from fieldlock.model.objects import SECRET, GroupKind, name_of
from fieldlock.model.paths import FieldPath, Items, Pattern, fixed_prefix, format_path, overlaps, parse_derived_path
from fieldlock.model.rules import Change, Context
from fieldlock.model.values import Json, JsonObject, value_at
from fieldlock.policy.expressions import DERIVE_VARIABLES, Environment, Expression, NoRelatedObject, as_truth, optional
from fieldlock.policy.format import Derive
from fieldlock.policy.places import places
from fieldlock.policy.policy import Policy


class CelMutator:
    """The mutator of one `derive` entry."""

    def __init__(self, policy: Policy, entry: Derive) -> None:
        self._entry, self._policy = entry, policy
        self._environment = Environment(policy.spec)
        self._pattern = parse_derived_path(entry.path)
        self._when = None if entry.when is None else Expression(entry.when, DERIVE_VARIABLES)
        source = entry.expression
        self._expression = None if source is None else Expression(optional(source), DERIVE_VARIABLES)

    def __call__(self, mutation: Mutation) -> None:
        target = self._entry.target
        change = _change_for(mutation)
        for resource in mutation.all(target.group, target.kind):
            if target.name is None or target.name == resource.name:
                self._derive(resource, change)

    def reads_sensitive(self, of_owner: Iterable[Pattern], of_kind: Callable[[GroupKind], Sequence[Pattern]]) -> bool:
        """Whether the value could hold a sensitive one of the owner or of a related object."""
        if self._expression is None:
            return False
        if any(overlaps(pattern, path) for pattern in of_owner for path in self._expression.reads("object")):
            return True
        for name, paths in self._environment.related_read_by(self._expression).items():
            related = self._policy.spec.related[name]
            kind = GroupKind(related.group, related.kind)
            if kind == SECRET or any(overlaps(pattern, path) for pattern in of_kind(kind) for path in paths):
                return True
        return False

    def source(self, change: Change | None = None) -> str:
        """What the expression reads. With a change at hand, the objects are named."""
        sources = []
        if expression := self._expression:
            owner = self._policy.kinds[0].kind + (f"/{name_of(change.subject)}" if change else "")
            sources += [_of(owner, path) for path in expression.reads("object")]
            for name, paths in self._environment.related_read_by(expression).items():
                sources += [_of(self._related_title(name, change), path) for path in paths]
            sources += [_of("its own", path) for path in expression.reads("resource") if path]
            sources += [_of(f"Policy/{self._policy.name}", ("params", *path)) for path in expression.reads("params")]
        return ", ".join(sources) or f"Policy/{self._policy.name}"

    def _related_title(self, name: str, change: Change | None) -> str:
        related = self._policy.spec.related[name]
        if related.name is None:
            return f"the {related.kind} objects"
        named = change and self._environment.reference(related.name, change)
        return f"{related.kind}/{named}" if named else related.kind

    def _derive(self, resource: Resource, change: Change) -> None:
        verb = resource.require if self._entry.rule == "require" else resource.default
        for path, item in self._places(resource):
            try:
                if self._applies(resource, path, item, change):
                    verb(path, self._value(resource, item, change), source=self.source(change))
            except CelEvaluationError as error:
                cause = f"the value could not be evaluated: {error}"
                raise Unusable(resource.index, fixed_prefix(path), cause) from None

    def _value(self, resource: Resource, item: Json, change: Change) -> Json:
        if self._expression is None:
            return self._entry.value
        try:
            return self._evaluate(self._expression, resource, item, change)
        except NoRelatedObject:
            return None  # The reference is unset, since an object that is named and missing has raised another error.

    def _applies(self, resource: Resource, path: Pattern, item: Json, change: Change) -> bool:
        when = self._when
        # What a condition reads outside the resource may have changed since the field was created.
        may_have_held = when is not None and bool(when.reads("object", "related", "params"))
        if self._entry.create_only and may_have_held and resource.keep(path):
            return False
        if when and not as_truth(self._evaluate(when, resource, item, change)):
            return False
        return may_have_held or not (self._entry.create_only and resource.keep(path))

    def _places(self, resource: Resource) -> list[tuple[Pattern, Json]]:
        fans_out = any(isinstance(step, Items) and not step.values for step in self._pattern)
        reads_item = any(each.reads("item") for each in (self._when, self._expression) if each)
        prefix = fixed_prefix(self._pattern)
        if prefix == self._pattern or not (fans_out or reads_item):
            return [(self._pattern, None)]
        return list(_places_in(resource.get(prefix), self._pattern[len(prefix) :], prefix))

    def _evaluate(self, expression: Expression, resource: Resource, item: Json, change: Change) -> Json:
        # Reading a resource that holds anything sensitive makes the result so, so it is read only if it is needed.
        whole = resource.get(()) if expression.reads("resource") else None
        return self._environment.evaluate(expression, change, resource=whole, item=item)


def _places_in(value: Json, pattern: Pattern, above: Pattern, item: Json = None) -> Iterator[tuple[Pattern, Json]]:
    """The pattern with each `[*]` filled in, and the innermost item. An item that is chosen by key may be missing."""
    if not pattern:
        yield above, item
        return
    step, rest = pattern[0], pattern[1:]
    if not isinstance(step, Items):
        yield from _places_in(value_at(value, (step,)), rest, (*above, step), item)
    elif not step.values:
        for member in places((step,), value):
            yield from _places_in(member.item, rest, (*above, *member.path), member.item)
    elif isinstance(value, list) and (found := indexes_of(step, value)):
        yield from _places_in(value[found[0]], rest, (*above, step), value[found[0]])
    else:
        yield (*above, *pattern), None


def only_when(conditions: list[Expression], environment: Environment, mutator: Mutator, mutation: Mutation) -> None:
    try:
        applies = all(environment.holds(condition, _change_for(mutation)) for condition in conditions)
    except CelEvaluationError as error:
        raise MutatorError(f"the condition could not be evaluated: {error}") from None
    if applies:
        mutator(mutation)


def _change_for(mutation: Mutation) -> Change:
    """The owner, in the form that a policy's expressions are evaluated on."""
    return Change(None, mutation.owner, Context(related=_RequiringLookup(mutation.related)))


class _RequiringLookup:
    """An object that is asked for by name must be there. Deriving without it would strip fields from live objects."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self.complete = lookup.complete

    def find(self, query: Query) -> Sequence[JsonObject]:
        found = self._lookup.find(query)
        if not found and (name := dict(query.where).get(NAME)) is not None:
            raise not_found(self._lookup, query.kind, query.namespace, name)
        return found


def _of(subject: str, path: FieldPath) -> str:
    return f"{subject} {format_path(path)}".rstrip()
