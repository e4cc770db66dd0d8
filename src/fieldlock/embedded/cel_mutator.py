"""A policy's `derive` entries, as mutators."""

import re
from collections.abc import Callable, Iterable, Sequence

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.embedded.mutation import SECRET, Mutation, Resource, Unusable, missing
from fieldlock.model.lookup import NAME, Lookup, Query
from fieldlock.model.objects import GroupKind, group_kind_of, name_of
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix, format_path, overlaps, parse_pattern
from fieldlock.model.rules import Change, Context
from fieldlock.model.values import Json, JsonObject
from fieldlock.policy.expressions import DERIVE_VARIABLES, Expression, as_truth
from fieldlock.policy.format import Derive
from fieldlock.policy.places import Place, places
from fieldlock.policy.policy import Policy

_PLAIN_PATH = re.compile(r"(?:object|resource|item|params|related)(?:\.[A-Za-z_][A-Za-z0-9_]*)+")


class CelMutator:
    """The mutator of one `derive` entry."""

    def __init__(self, policy: Policy, entry: Derive) -> None:
        self._entry, self._policy = entry, policy
        self._environment = policy.environment
        self._pattern = parse_pattern(entry.path)
        compiled = self._environment.expression
        self._when = None if entry.when is None else compiled(entry.when, DERIVE_VARIABLES)
        self._expression = None if entry.expression is None else compiled(_lenient(entry.expression), DERIVE_VARIABLES)

    def __call__(self, mutation: Mutation) -> None:
        target = self._entry.target
        change = change_for(mutation)
        for resource in mutation.all(target.group, target.kind):
            if target.name is None or target.name == resource.name:
                self._derive(resource, change)

    def reads_sensitive(self, of_owner: Iterable[Pattern], of_kind: Callable[[GroupKind], Sequence[Pattern]]) -> bool:
        """Whether the value could hold a sensitive one of the owner or of a related object."""
        if self._expression is None:
            return False
        if any(overlaps(pattern, path) for pattern in of_owner for path in self._expression.reads("object")):
            return True
        for name in self._environment.related_read_by(self._expression):
            related = self._policy.spec.related[name]
            kind = GroupKind(related.group, related.kind)
            paths = [path[1:] for path in self._expression.reads("related") if path[:1] in ((), (name,))]
            if kind == SECRET or any(overlaps(pattern, path) for pattern in of_kind(kind) for path in paths):
                return True
        return False

    def source(self, change: Change | None = None) -> str:
        """What the expression reads. With a change at hand, the objects are named."""
        sources = []
        if expression := self._expression:
            owner = self._policy.spec.match.kind if self._policy.spec.match else "the owner"
            if change:
                owner = f"{group_kind_of(change.subject).kind}/{name_of(change.subject)}"
            sources += [_of(owner, path) for path in expression.reads("object")]
            for name in self._environment.related_read_by(expression):
                paths = [path[1:] for path in expression.reads("related") if path[:1] in ((), (name,))]
                sources += [_of(self._related_title(name, change), path) for path in paths]
            sources += [_of("its own", path) for path in expression.reads("resource") if path]
            sources += [_of(f"Policy/{self._policy.name}", ("params", *path)) for path in expression.reads("params")]
        return ", ".join(sources) or f"Policy/{self._policy.name}"

    def _related_title(self, name: str, change: Change | None) -> str:
        related = self._policy.spec.related[name]
        if related.name is None:
            return f"the {related.kind} objects"
        return f"{related.kind}/{self._environment.text(related.name, change)}" if change else related.kind

    def _derive(self, resource: Resource, change: Change) -> None:
        verb = resource.require if self._entry.rule == "require" else resource.default
        for place in self._places(resource):
            try:
                if self._when is None or as_truth(self._evaluate(self._when, resource, place, change)):
                    value = self._entry.value
                    if self._expression:
                        value = self._evaluate(self._expression, resource, place, change)
                    verb(place.path, value, source=self.source(change))
            except CelEvaluationError as error:
                raise Unusable(resource.index, place.path, f"the value could not be evaluated: {error}") from None

    def _places(self, resource: Resource) -> list[Place]:
        prefix = fixed_prefix(self._pattern)
        if len(prefix) == len(self._pattern):
            return [Place(prefix, None, None)]
        return list(places(self._pattern[len(prefix) :], resource.get(prefix), prefix))

    def _evaluate(self, expression: Expression, resource: Resource, place: Place, change: Change) -> Json:
        # Reading a resource that holds anything sensitive makes the result so, so it is read only if it is needed.
        whole = resource.get(()) if expression.reads("resource") else None
        return self._environment.evaluate(expression, change, resource=whole, item=place.item)


def change_for(mutation: Mutation) -> Change:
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
            raise missing(f"{query.kind.kind} {name}", self._lookup)
        return found


def _lenient(source: str) -> str:
    """A plain path that leads nowhere is an absent source, where CEL would make it an error."""
    if not _PLAIN_PATH.fullmatch(source.strip()):
        return source
    return source.strip().replace(".", ".?")


def _of(subject: str, path: FieldPath) -> str:
    return f"{subject} {format_path(path)}".rstrip()
