"""CEL in a policy: what an expression may read, and how it gets those values."""

import re
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.model.lookup import NAME, NothingToAsk, Query, not_found
from fieldlock.model.objects import GroupKind, id_of, is_stored, name_of, namespace_of
from fieldlock.model.paths import FieldPath, format_path, parse_path
from fieldlock.model.rules import Change
from fieldlock.model.snapshot import RecordedStorageClass
from fieldlock.model.values import Json
from fieldlock.policy.format import PolicySpec, Related

if TYPE_CHECKING:
    from fieldlock.cel.program import Program

RULE_VARIABLES = ("object", "oldObject", "params", "related", "request", "stored")
DEFAULT_VARIABLES = ("object", "item", "params")
RELATED_VARIABLES = ("object", "params")
DELETION_VARIABLES = ("object", "params", "related")
DERIVE_VARIABLES = ("object", "resource", "item", "params", "related")

_ROOT, _FIELD = "(?:object|resource|item|params|related)", r"\.[A-Za-z_][A-Za-z0-9_]*"
_PLAIN_PATH = re.compile(rf"{_ROOT}(?:{_FIELD})+")
_INDEXED_PATH = re.compile(rf"""{_ROOT}{_FIELD}(?:{_FIELD}|\[(?:[0-9]+|'[^'\\]*'|"[^"\\]*")\])*""")


class NoRelatedObject(CelEvaluationError):
    """An expression reads a related object that is not there, without testing for it."""


class Expression:
    """A CEL expression. It is compiled on first use, so that a plan pays only for those that it runs."""

    def __init__(self, source: str, variables: tuple[str, ...] = RULE_VARIABLES) -> None:
        self.source = source
        self.variables = variables

    @cached_property
    def program(self) -> "Program":
        from fieldlock.cel.program import compile_expression  # Most plans run no CEL, and its library is large.

        return compile_expression(self.source, self.variables)

    def names(self, *variables: str) -> list[FieldPath]:
        """As `reads`, but also the paths that lie inside another, as in `has(a.b) && a.b.c`."""
        return [
            path for variable in variables if variable in self.variables for path in self.program.paths_in(variable)
        ]

    def reads(self, *variables: str) -> tuple[FieldPath, ...]:
        """The paths that it reads inside these variables."""
        return tuple(path for variable in variables for path in self.program.reads.get(variable, ()))


def expressions_of(*sources: str | None, variables: tuple[str, ...] = RULE_VARIABLES) -> list[Expression]:
    """An expression for each source that is not None."""
    return [Expression(source, variables) for source in sources if source is not None]


def paths_read(*sources: str | None, variables: tuple[str, ...] = RULE_VARIABLES) -> list[FieldPath]:
    """The paths that these expressions read in the object, old or new."""
    expressions = expressions_of(*sources, variables=variables)
    return [path for expression in expressions for path in expression.reads("object", "oldObject")]


def optional(source: str, *, with_indexes: bool = False) -> str:
    """Makes a plain path give null if it leads nowhere, which in CEL is an error. Other expressions stay."""
    is_path = (_INDEXED_PATH if with_indexes else _PLAIN_PATH).fullmatch(source.strip())
    # Every step after an optional one is optional too.
    return source.strip().replace(".", ".?", 1) if is_path else source


def as_truth(value: Json) -> bool:
    if not isinstance(value, bool):
        raise CelEvaluationError("the expression gives something other than true or false")
    return value


def as_text(value: Json) -> str:
    if not isinstance(value, str):
        raise CelEvaluationError("the expression gives something other than a string")
    return value


def old_is_stored(change: Change) -> bool:
    """Whether the old object came out of a cluster, and so has the values that other controllers filled in."""
    return change.old is not None and (change.context.at_admission or is_stored(change.old))


class Environment:
    """Evaluates one policy's expressions, looking up only the related objects that each one reads."""

    def __init__(self, spec: PolicySpec) -> None:
        self._params = spec.params
        self._related = spec.related

    def evaluate(self, expression: Expression, change: Change, /, **more: Json) -> Json:
        """Raises CelEvaluationError, LookupFailed or NothingToAsk."""
        values = {"object": change.subject, "oldObject": change.old, "params": self._params, **more}
        reads = expression.program.reads
        if "stored" in reads:
            values["stored"] = old_is_stored(change)
        if "request" in reads:
            user = change.context.user
            user_info = {"username": user.name, "groups": list(user.groups)}
            values["request"] = {"operation": change.operation.upper(), "userInfo": user_info}
        if "related" not in reads:
            return expression.program.evaluate(values)
        found = {
            name: _as_read(self._find(self._related[name], change), name, expression)
            for name in self.related_read_by(expression)
        }
        values["related"] = {name: value for name, value in found.items() if value is not None}
        try:
            return expression.program.evaluate(values)
        except CelEvaluationError as error:
            for name in (name for name, value in found.items() if value is None):
                if str(error) == f"no such key: {name}" and (name,) not in expression.names("related"):
                    cause = self._why_absent(self._related[name], change)
                    raise NoRelatedObject(f"{cause}; if that is allowed, test for has(related.{name})") from None
            raise

    def holds(self, condition: Expression, change: Change, /, **more: Json) -> bool:
        return as_truth(self.evaluate(condition, change, **more))

    def related_read_by(self, expression: Expression) -> dict[str, list[FieldPath]]:
        """The names in `related` that the expression reads, each with the paths that it reads below that name."""
        paths = expression.reads("related")
        below = {name: [path[1:] for path in paths if path[:1] in ((), (name,))] for name in self._related}
        return {name: read for name, read in below.items() if read}

    def read_by(self, expressions: tuple[Expression, ...]) -> list[FieldPath]:
        """The paths of the object that the expressions read, or that decide which related objects they see."""
        paths = [path for expression in expressions for path in expression.reads("object")]
        if not any(expression.reads("related") for expression in expressions):
            return paths
        sources = (cel for each in self._related.values() for cel in (each.name, each.namespace, *each.where.values()))
        return paths + paths_read(*sources, variables=RELATED_VARIABLES)

    def reference(self, source: str, change: Change) -> str | None:
        """The value of CEL that gives a related object's name, namespace or field; None if that is not set."""
        value = self.evaluate(Expression(optional(source, with_indexes=True), RELATED_VARIABLES), change)
        return None if value is None else as_text(value)

    def _why_absent(self, related: Related, change: Change) -> str:
        if related.name and (name := self.reference(related.name, change)):
            return f"{related.kind} {name} does not exist"
        return f"the object names no {related.kind}"

    def _find(self, related: Related, change: Change) -> Json:
        """A list of other objects; or, by name, one object or None."""
        namespace = None if related.all_namespaces else namespace_of(change.subject)
        if related.namespace is not None and (given := self.reference(related.namespace, change)) is not None:
            namespace = given
        sources = {parse_path(path): source for path, source in related.where.items()}
        sources |= {} if related.name is None else {NAME: related.name}
        where = {path: text for path, cel in sources.items() if (text := self.reference(cel, change)) is not None}
        if len(where) < len(sources) or (related.name is not None and not where[NAME]):
            return [] if related.name is None else None
        lookup, kind = change.context.related, GroupKind(related.group, related.kind)
        found = lookup.find(Query(kind, namespace, tuple(where.items())))
        if related.name is None:
            itself = id_of(change.subject)
            return [other for other in found if id_of(other) != itself]
        if not found and not lookup.complete:
            raise not_found(lookup, kind, namespace, where[NAME])
        return found[0] if found else None


def _as_read(found: Json, name: str, expression: Expression) -> Json:
    """Raises NothingToAsk if the expression may read a field of `related.NAME` that a snapshot leaves out."""
    objects = found if isinstance(found, list) else [found]
    recorded = [each for each in objects if isinstance(each, RecordedStorageClass)]
    if not recorded:
        return found
    paths = (
        [()] if found is objects else [path[1:] for path in expression.names("related") if path[1:] and path[0] == name]
    )
    for each, path in product(recorded, paths):
        for field in each.unknown_at(path):
            # Of a list's items, only the text shows which fields are read.
            if re.search(rf"\b{field[-1]}\b", expression.source):
                raise NothingToAsk(f"the snapshot does not record {format_path(field)} of StorageClass {name_of(each)}")
    return list(map(dict, objects)) if found is objects else dict(found)
