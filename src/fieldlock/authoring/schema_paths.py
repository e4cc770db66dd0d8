"""Finds the paths in a policy that their kind does not have. A misspelt path locks nothing."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

from fieldlock.embedded.list_items import key_paths
from fieldlock.kube.builtin.catalog import facts_for, is_builtin
from fieldlock.kube.builtin.schema import FieldSchema, KindSchema
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.kube.releases import SUPPORTED_MINORS
from fieldlock.model.errors import Location, nearest_name
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, Items, Pattern, format_path, parse_derived_path, parse_pattern
from fieldlock.policy.expressions import RELATED_VARIABLES, Expression, paths_read
from fieldlock.policy.format import Check, Derive
from fieldlock.policy.policy import AnyEntry, Policy, PythonMutator, in_versions, variables_of
from fieldlock.policy.validate import METADATA_FIELDS
from fieldlock.policy.value_checks import VALUE_VARIABLES

_Written: TypeAlias = tuple[FieldPath, GroupKind, Pattern, tuple[str, ...]]
"""Where the policy has a path, the kind that it is in, the path, and the versions (none for all)."""


def kinds_named_by(policy: Policy) -> set[GroupKind]:
    """Its own kinds, and the embedded and related ones that it has a path in."""
    return {*policy.kinds, *(kind for _, kind, _, _ in _paths(policy))}


def missing_paths(policy: Policy, crds: CustomKinds) -> Iterator[tuple[Location, str]]:
    for at, kind, pattern, versions in dict.fromkeys(_paths(policy)):
        if why := why_missing(kind, pattern, crds, versions):
            yield policy.origin.locate(at), why


def why_missing(kind: GroupKind, pattern: Pattern, crds: CustomKinds, versions: tuple[str, ...] = ()) -> str | None:
    """A path is missing if none of the versions (by default, all that are served) has it. Unknown kinds pass."""
    schemas: Iterable[Schema | FieldSchema | None]
    if is_builtin(kind):
        schemas = (root for version, root in _builtin_schemas(kind) if in_versions(version, versions))
    else:
        schemas = (crds.schema_of(kind, version) for version in versions or crds.versions_of(kind))
    reasons = [_why_not_in(pattern, schema) for schema in schemas if schema]
    return f"{kind.kind} has no {format_path(pattern)}{reasons[-1]}" if reasons and all(reasons) else None


@cache
def _builtin_schemas(kind: GroupKind) -> list[tuple[str, FieldSchema]]:
    """Each version in every supported release, since a policy does not say which release it is for."""
    return [
        (api_version.rpartition("/")[2], KindSchema(minor, {}, facts.type).root)
        for minor in SUPPORTED_MINORS
        for name, facts in facts_for(minor).kinds.items()
        if name.endswith(f" {kind.kind}") and (api_version := name.split()[0]).rpartition("/")[0] == kind.group
    ]


def _paths(policy: Policy) -> Iterator[_Written]:
    for kind in policy.kinds:
        for at, pattern, versions in _own_paths(policy, kind):
            yield at, kind, policy.place_in(kind, pattern), versions or policy.versions
    yield from _embedded_paths(policy)
    yield from _related_paths(policy)


def _embedded_paths(policy: Policy) -> Iterator[_Written]:
    for at, step in (*policy.written_entries(), *((("spec",), mutator) for mutator in policy.mutators)):
        if not (isinstance(step, Derive | PythonMutator) and step.target and step.path):
            continue
        kind, pattern = GroupKind(step.target.group, step.target.kind), parse_derived_path(step.path)
        yield (*at, "path"), kind, pattern, ()
        item = pattern[: max((end for end, each in enumerate(pattern, 1) if isinstance(each, Items)), default=0)]
        for key, expression in _expressions(step) if isinstance(step, Derive) else ():
            reads = (*expression.names("resource"), *((*item, *path) for path in expression.names("item") if item))
            yield from (((*at, key), kind, path, ()) for path in reads)
    for index, listed in enumerate(policy.spec.embedded.kinds if policy.spec.embedded else ()):
        for path in paths_read(listed.ready_when, variables=("object",)):
            yield ("spec", "embedded", "kinds", index, "readyWhen"), GroupKind(listed.group, listed.kind), path, ()


def _related_paths(policy: Policy) -> Iterator[_Written]:
    kinds = {name: GroupKind(related.group, related.kind) for name, related in policy.spec.related.items()}
    for name, related in policy.spec.related.items():
        for path in related.where:
            yield ("spec", "related", name, "where", path), kinds[name], parse_pattern(path), ()
    for at, entry in policy.written_entries() if kinds else ():
        for key, expression in _expressions(entry):
            below = (path for path in expression.names("related") if len(path) > 1 and path[0] in kinds)
            yield from (((*at, key), kinds[str(path[0])], path[1:], ()) for path in below)


def _expressions(entry: AnyEntry) -> Iterator[tuple[str, Expression]]:
    for key in ("when", "expression"):
        if source := getattr(entry, key, None):
            yield key, Expression(source, variables_of(entry))


def _own_paths(policy: Policy, kind: GroupKind) -> Iterator[tuple[FieldPath, Pattern, tuple[str, ...]]]:
    spec = policy.spec
    for index, path in enumerate(spec.sensitive):
        yield ("spec", "sensitive", index), parse_pattern(path), ()
    if spec.embedded and spec.embedded.path:
        yield ("spec", "embedded", "path"), parse_pattern(spec.embedded.path), ()
    yield from ((("spec", "when"), path, ()) for path in paths_read(spec.when))
    # A misspelt reference would count as unset.
    for name, related in spec.related.items():
        reads = paths_read(related.name, related.namespace, *related.where.values(), variables=RELATED_VARIABLES)
        yield from ((("spec", "related", name), path, ()) for path in reads)
    for at, entry in policy.written_entries():
        if entry.kinds and kind.kind not in entry.kinds:
            continue
        if not isinstance(entry, Derive):
            yield (*at, "path"), parse_pattern(entry.path), entry.versions
        for key, expression in _expressions(entry):
            yield from (((*at, key), read, entry.versions) for read in expression.names("object", "oldObject"))
        if isinstance(entry, Check) and entry.each:
            pattern, each = parse_pattern(entry.path), Expression(entry.each, VALUE_VARIABLES)
            for variable, root in (("self", pattern), ("parent", pattern[:-1]), ("object", ()), ("oldObject", ())):
                yield from (((*at, "each"), (*root, *read), entry.versions) for read in each.reads(variable))


def _why_not_in(pattern: Pattern, root: Schema | FieldSchema) -> str | None:
    """The end of the message, or None if the path can exist."""
    # A CRD leaves metadata to the server, so its schema does not list those fields.
    if pattern[:1] == ("metadata",) and len(pattern) > 1:
        return None if pattern[1] in METADATA_FIELDS else _advice(pattern[1], list(METADATA_FIELDS))
    taken, schema = root.reach(pattern) if isinstance(root, Schema) else _reach(root, pattern)
    if taken < len(pattern):
        if schema.item() is not None:
            return f"; {format_path(pattern[:taken])} is a list, so pair its items with [KEY] or [*]"
        return _advice(pattern[taken], _field_names(schema))
    for position, step in enumerate(pattern):
        if isinstance(step, Items):
            for key in key_paths(step):
                if reason := _why_not_in((*pattern[:position], Items(), *key), root):
                    return reason
    return None


def _reach(schema: FieldSchema, pattern: Pattern) -> tuple[int, FieldSchema]:
    """As `Schema.reach`, for a built-in kind."""
    for taken, step in enumerate(pattern):
        if schema.form == "any":
            break
        below = schema.member(step) if isinstance(step, str) else schema.element if step == Items() else schema.item()
        if below is None:
            return taken, schema
        schema = below
    return len(pattern), schema


def _field_names(schema: Schema | FieldSchema) -> list[str]:
    if isinstance(schema, Schema):
        return list(schema.properties)
    return list(schema.struct.fields) if schema.form == "struct" else []


def _advice(step: object, valid: list[str]) -> str:
    if not isinstance(step, str):
        return "; that is not a list"
    nearest = nearest_name(step, valid)
    return f"; did you mean {nearest!r} for {step!r}?" if nearest else f"; there is no {step!r}"
