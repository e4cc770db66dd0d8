"""Finds the paths in a policy that the kind's CRD does not have. A misspelt path locks nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.model.errors import Location, nearest_name
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, Items, Pattern, format_path, parse_pattern
from fieldlock.policy.derive_entries import PythonMutator
from fieldlock.policy.expressions import DEFAULT_VARIABLES, DERIVE_VARIABLES, RULE_VARIABLES, Expression
from fieldlock.policy.format import Default, Derive
from fieldlock.policy.policy import Policy
from fieldlock.policy.templates import in_template

_VARIABLES: dict[type, tuple[str, ...]] = {Default: DEFAULT_VARIABLES, Derive: DERIVE_VARIABLES}
# A CRD leaves metadata to the server, so its schema does not list these.
_METADATA_FIELDS = (
    *("name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp"),
    *("deletionTimestamp", "deletionGracePeriodSeconds", "labels", "annotations", "ownerReferences", "finalizers"),
    "managedFields",
)


class MissingPath(NamedTuple):
    location: Location
    message: str


class _Use(NamedTuple):
    at: FieldPath
    """Where in the policy."""
    kind: GroupKind
    pattern: Pattern
    versions: tuple[str, ...] = ()


def missing_paths(policy: Policy, crds: CustomKinds) -> Iterator[MissingPath]:
    """A path is missing if no served version that its entry applies to has it. Kinds without a CRD are passed over."""
    for at, kind, pattern, versions in dict.fromkeys(_uses(policy)):
        schemas = filter(None, (crds.schema_of(kind, version) for version in versions or crds.versions_of(kind)))
        faults = [_fault(pattern, schema) for schema in schemas]
        if faults and all(faults):
            yield MissingPath(policy.origin.locate(at), f"{kind.kind} has no {format_path(pattern)}{faults[-1]}")


def _uses(policy: Policy) -> Iterator[_Use]:
    matched = policy.spec.match.versions if policy.spec.match else ()
    for kind in policy.kinds:
        for at, pattern, versions in _own_paths(policy, kind):
            yield _Use(at, kind, in_template(pattern) if policy.is_template(kind) else pattern, versions or matched)
    for at, step in (*policy.written_entries(), *((("spec",), mutator) for mutator in policy.mutators)):
        if isinstance(step, Derive | PythonMutator) and step.target and step.path:
            yield _Use((*at, "path"), GroupKind(step.target.group, step.target.kind), parse_pattern(step.path))


def _own_paths(policy: Policy, kind: GroupKind) -> Iterator[tuple[FieldPath, Pattern, tuple[str, ...]]]:
    spec = policy.spec
    for index, path in enumerate(spec.sensitive):
        yield ("spec", "sensitive", index), parse_pattern(path), ()
    if spec.embedded and spec.embedded.path:
        yield ("spec", "embedded", "path"), parse_pattern(spec.embedded.path), ()
    yield from ((("spec", "when"), path, ()) for path in _read_by(spec.when, RULE_VARIABLES))
    for at, entry in policy.written_entries():
        if entry.kinds and kind.kind not in entry.kinds:
            continue
        if not isinstance(entry, Derive):
            yield (*at, "path"), parse_pattern(entry.path), entry.versions
        for key in ("when", "expression"):
            paths = _read_by(getattr(entry, key, None), _VARIABLES.get(type(entry), RULE_VARIABLES))
            yield from (((*at, key), path, entry.versions) for path in paths)


def _read_by(source: str | None, variables: tuple[str, ...]) -> tuple[FieldPath, ...]:
    if source is None:
        return ()
    expression = Expression(source, variables)
    return expression.reads("object") + expression.reads("oldObject")


def _fault(pattern: Pattern, root: Schema) -> str | None:
    """The end of the message, or None if the path can exist."""
    if pattern[:1] == ("metadata",) and len(pattern) > 1:
        return None if pattern[1] in _METADATA_FIELDS else _advice(pattern[1], list(_METADATA_FIELDS))
    taken, schema = root.reach(pattern)
    if taken < len(pattern):
        if schema.item() is not None:
            return f"; {format_path(pattern[:taken])} is a list, so pair its items with [KEY] or [*]"
        return _advice(pattern[taken], list(schema.properties))
    for position, step in enumerate(pattern):
        if isinstance(step, Items):
            for key in step.keys:
                if fault := _fault((*pattern[:position], Items(), key), root):
                    return fault
    return None


def _advice(step: object, valid: list[str]) -> str:
    if not isinstance(step, str):
        return "; that is not a list"
    nearest = nearest_name(step, valid)
    return f"; did you mean {nearest!r} for {step!r}?" if nearest else f"; there is no {step!r}"
