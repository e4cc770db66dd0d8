"""Finds the paths in a policy that the kind's CRD does not have. A misspelt path locks nothing."""

from collections.abc import Iterator

from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.model.errors import Location, nearest_name
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, Items, Pattern, format_path, parse_pattern
from fieldlock.policy.expressions import Expression, paths_read
from fieldlock.policy.format import Check, Derive
from fieldlock.policy.policy import Policy, PythonMutator, variables_of
from fieldlock.policy.validate import METADATA_FIELDS
from fieldlock.policy.value_checks import VALUE_VARIABLES


def missing_paths(policy: Policy, crds: CustomKinds) -> Iterator[tuple[Location, str]]:
    """A path is missing if no served version that its entry applies to has it. Kinds without a CRD are passed over."""
    for at, kind, pattern, versions in dict.fromkeys(_paths(policy)):
        schemas = filter(None, (crds.schema_of(kind, version) for version in versions or crds.versions_of(kind)))
        reasons = [_why_missing(pattern, schema) for schema in schemas]
        if reasons and all(reasons):
            yield policy.origin.locate(at), f"{kind.kind} has no {format_path(pattern)}{reasons[-1]}"


def _paths(policy: Policy) -> Iterator[tuple[FieldPath, GroupKind, Pattern, tuple[str, ...]]]:
    """For each path: where the policy has it, the kind that it is in, the path, and the versions (none for all)."""
    for kind in policy.kinds:
        for at, pattern, versions in _own_paths(policy, kind):
            yield at, kind, policy.place_in(kind, pattern), versions or policy.versions
    for at, step in (*policy.written_entries(), *((("spec",), mutator) for mutator in policy.mutators)):
        if isinstance(step, Derive | PythonMutator) and step.target and step.path:
            yield (*at, "path"), GroupKind(step.target.group, step.target.kind), parse_pattern(step.path), ()


def _own_paths(policy: Policy, kind: GroupKind) -> Iterator[tuple[FieldPath, Pattern, tuple[str, ...]]]:
    spec = policy.spec
    for index, path in enumerate(spec.sensitive):
        yield ("spec", "sensitive", index), parse_pattern(path), ()
    if spec.embedded and spec.embedded.path:
        yield ("spec", "embedded", "path"), parse_pattern(spec.embedded.path), ()
    yield from ((("spec", "when"), path, ()) for path in paths_read(spec.when))
    for at, entry in policy.written_entries():
        if entry.kinds and kind.kind not in entry.kinds:
            continue
        if not isinstance(entry, Derive):
            yield (*at, "path"), parse_pattern(entry.path), entry.versions
        for key in ("when", "expression"):
            for read in paths_read(getattr(entry, key, None) or None, variables=variables_of(entry)):
                yield (*at, key), read, entry.versions
        if isinstance(entry, Check) and entry.each:
            pattern, each = parse_pattern(entry.path), Expression(entry.each, VALUE_VARIABLES)
            for variable, root in (("self", pattern), ("parent", pattern[:-1]), ("object", ()), ("oldObject", ())):
                yield from (((*at, "each"), (*root, *read), entry.versions) for read in each.reads(variable))


def _why_missing(pattern: Pattern, root: Schema) -> str | None:
    """The end of the message, or None if the path can exist."""
    # A CRD leaves metadata to the server, so its schema does not list those fields.
    if pattern[:1] == ("metadata",) and len(pattern) > 1:
        return None if pattern[1] in METADATA_FIELDS else _advice(pattern[1], list(METADATA_FIELDS))
    taken, schema = root.reach(pattern)
    if taken < len(pattern):
        if schema.item() is not None:
            return f"; {format_path(pattern[:taken])} is a list, so pair its items with [KEY] or [*]"
        return _advice(pattern[taken], list(schema.properties))
    for position, step in enumerate(pattern):
        if isinstance(step, Items):
            for key in step.keys:
                if reason := _why_missing((*pattern[:position], Items(), key), root):
                    return reason
    return None


def _advice(step: object, valid: list[str]) -> str:
    if not isinstance(step, str):
        return "; that is not a list"
    nearest = nearest_name(step, valid)
    return f"; did you mean {nearest!r} for {step!r}?" if nearest else f"; there is no {step!r}"
