"""CEL in a policy: what an expression may read, and how it gets those values."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.lookup import NAME, NothingToAsk, Query
from fieldlock.model.objects import GroupKind, id_of, is_stored, namespace_of
from fieldlock.model.paths import FieldPath, parse_path
from fieldlock.model.rules import Change
from fieldlock.model.values import Json
from fieldlock.policy.format import Related

if TYPE_CHECKING:
    from fieldlock.cel.program import Program

RULE_VARIABLES = ("object", "oldObject", "params", "related", "request", "stored")
DEFAULT_VARIABLES = ("object", "item", "params")
RELATED_VARIABLES = ("object", "params")
DERIVE_VARIABLES = ("object", "resource", "item", "params", "related")


class Expression:
    """Compiled on first use, so that a plan pays only for the expressions that it runs."""

    def __init__(self, source: str, variables: tuple[str, ...] = RULE_VARIABLES) -> None:
        self.source = source
        self.variables = variables

    @cached_property
    def program(self) -> "Program":
        from fieldlock.cel.program import compile_expression

        return compile_expression(self.source, self.variables)

    def reads(self, variable: str) -> tuple[FieldPath, ...]:
        return self.program.reads.get(variable, ())


def as_truth(value: Json) -> bool:
    if not isinstance(value, bool):
        raise CelEvaluationError("the expression gives something other than true or false")
    return value


def as_text(value: Json) -> str:
    if not isinstance(value, str):
        raise CelEvaluationError("the expression gives something other than a string")
    return value


def old_is_stored(change: Change) -> bool:
    return change.old is not None and (change.context.at_admission or is_stored(change.old))


class Environment:
    """Evaluates one policy's expressions, looking up only the related objects that each one reads."""

    def __init__(self, params: Mapping[str, Json], related: Mapping[str, Related]) -> None:
        self.params = dict(params)
        self._related = {name: _Relation(spec) for name, spec in related.items()}

    def evaluate(self, expression: Expression, change: Change, **more: Json) -> Json:
        """Raises CelEvaluationError, LookupFailed or NothingToAsk."""
        values = {"object": change.subject, "oldObject": change.old, "params": self.params, **more}
        reads = expression.program.reads
        if reads.get("stored"):
            values["stored"] = old_is_stored(change)
        if reads.get("request"):
            user = change.context.user
            user_info = {"username": user.name, "groups": list(user.groups)}
            values["request"] = {"operation": change.operation.upper(), "userInfo": user_info}
        if reads.get("related"):
            found = {name: self._related[name].find(change, self) for name in self.related_read_by(expression)}
            values["related"] = {name: value for name, value in found.items() if value is not None}
        return expression.program.evaluate(values)

    def holds(self, condition: Expression, change: Change, **more: Json) -> bool:
        return as_truth(self.evaluate(condition, change, **more))

    def related_read_by(self, expression: Expression) -> list[str]:
        paths = expression.reads("related")
        return [name for name in self._related if any(not path or path[0] == name for path in paths)]


class _Relation:
    def __init__(self, spec: Related) -> None:
        self._spec = spec
        sources = {parse_path(path): source for path, source in spec.where.items()}
        if spec.name is not None:
            sources[NAME] = spec.name
        self._where = {path: Expression(source, RELATED_VARIABLES) for path, source in sources.items()}
        self._namespace = None if spec.namespace is None else Expression(spec.namespace, RELATED_VARIABLES)

    def find(self, change: Change, environment: Environment) -> Json:
        """A list of other objects; or, by name, one object or None."""
        namespace = None if self._spec.all_namespaces else namespace_of(change.subject)
        if self._namespace:
            namespace = as_text(environment.evaluate(self._namespace, change))
        where = {path: as_text(environment.evaluate(wanted, change)) for path, wanted in self._where.items()}
        lookup = change.context.related
        found = lookup.find(Query(GroupKind(self._spec.group, self._spec.kind), namespace, tuple(where.items())))
        if self._spec.name is None:
            itself = id_of(change.subject)
            return [other for other in found if id_of(other) != itself]
        if not found and not lookup.complete:
            raise NothingToAsk(f"{self._spec.kind} {where[NAME]} is not in the input")
        return found[0] if found else None
