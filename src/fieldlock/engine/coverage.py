"""Which requests the policies need to see, and which other objects they read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fieldlock.engine.resources import Resources
from fieldlock.kube.builtin.catalog import builtin_kinds, is_builtin
from fieldlock.model.errors import InputError, suggest
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix, overlaps, parse_pattern
from fieldlock.model.values import JsonObject
from fieldlock.policy.expressions import RELATED_VARIABLES, Expression
from fieldlock.policy.format import Check
from fieldlock.policy.policy import Policy
from fieldlock.policy.policy_set import PolicySet
from fieldlock.policy.templates import in_template

_OPERATIONS = ("CREATE", "UPDATE", "DELETE")


class Coverage(NamedTuple):
    """The requests that the rules of one kind need."""

    kind: GroupKind
    resource: str | None
    """None if the plural is not known. Then match all of the group's resources, and narrow by kind."""
    versions: tuple[str, ...]
    """Empty for all."""
    operations: tuple[str, ...]
    subresources: tuple[str, ...]
    """Those whose updates can change what a rule is about. `scale` sends a Scale, the rest the whole object."""


class Read(NamedTuple):
    """A kind that rules look up."""

    kind: GroupKind
    resource: str | None
    verbs: tuple[str, ...]


def coverage_of(policies: PolicySet, crds: Iterable[JsonObject] = ()) -> list[Coverage]:
    """One entry for each kind that has a rule in force. Raises InputError for a kind that no cluster can have."""
    resources = Resources(crds)
    found = (_cover(kind, policies.policies_for(kind), resources) for kind in policies.kinds)
    return [coverage for coverage in found if coverage.operations]


def reads_of(policies: PolicySet, crds: Iterable[JsonObject] = ()) -> list[Read]:
    resources = Resources(crds)
    verbs: dict[GroupKind, set[str]] = {}
    for policy in policies.policies:
        for name, related in policy.spec.related.items():
            kind = GroupKind(related.group, related.kind)
            _refuse_impossible(kind, policy, ("spec", "related", name, "kind"))
            wanted = ("list",) if related.name is None else ("get", "list") if related.all_namespaces else ("get",)
            verbs.setdefault(kind, set()).update(wanted)
        for kind in (kind for check in policy.python_checks if check.enabled for kind in check.reads):
            verbs.setdefault(kind, set()).update(("get", "list"))
    for embedding in policies.embeddings:
        for kind in embedding.reads:
            verbs.setdefault(kind, set()).update(("get", "list"))
    return [Read(kind, resources.of(kind).name, tuple(sorted(verbs[kind]))) for kind in sorted(verbs)]


def resource_rules(coverages: Iterable[Coverage], subresources: Iterable[str] | None = None) -> list[JsonObject]:
    """As a webhook's `rules` or an admission policy's `resourceRules`, with all subresources or only those given."""
    wanted = None if subresources is None else set(subresources)
    rules: list[JsonObject] = []
    for coverage in coverages:
        resource = coverage.resource or "*"
        below = [f"{resource}/{name}" for name in coverage.subresources if wanted is None or name in wanted]
        group = {"apiGroups": [coverage.kind.group], "apiVersions": list(coverage.versions or ("*",))}
        for names, operations in (([resource], list(coverage.operations)), (below, ["UPDATE"])):
            rule = {**group, "resources": names, "operations": operations}
            if names and rule not in rules:
                rules.append(rule)
    return rules


def match_conditions(coverages: Iterable[Coverage]) -> list[JsonObject]:
    """Narrows what `resource_rules` had to leave open. A Scale does not name its parent's kind, so it passes."""
    every = list(coverages)
    open_groups = sorted({coverage.kind.group for coverage in every if coverage.resource is None})
    if not open_groups:
        return []
    kinds = [f"{coverage.kind.group}/{coverage.kind.kind}" for coverage in every if coverage.kind.group in open_groups]
    if any(coverage.kind.group in open_groups and "scale" in coverage.subresources for coverage in every):
        kinds.append("autoscaling/Scale")
    expression = (
        f"!(request.resource.group in {open_groups!r}) || (request.kind.group + '/' + request.kind.kind) in {kinds!r}"
    )
    return [{"name": "kind-has-rules", "expression": expression}]


def _cover(kind: GroupKind, policies: list[Policy], resources: Resources) -> Coverage:
    operations: set[str] = set()
    watched: list[Pattern] = []
    versions: set[str] = set()
    for policy in policies:
        _refuse_impossible(kind, policy, ("spec", "match", "kind"))
        if needed := set(_operations(policy, kind)):
            operations |= needed
            places = _watched(policy, kind)
            watched += map(in_template, places) if policy.is_template(kind) else places
            versions.update((policy.spec.match and policy.spec.match.versions) or ("*",))
    resource = resources.of(kind)
    subresources = {
        name for name, paths in resource.writes.items() if any(overlaps(p, path) for p in watched for path in paths)
    }
    # Unlike a custom resource's, a built-in kind's status update may carry new labels and annotations.
    if is_builtin(kind) and any(_locks_metadata(policy, kind) for policy in policies):
        subresources.add("status")
    return Coverage(
        kind,
        resource.name,
        () if "*" in versions else tuple(sorted(versions)),
        tuple(operation for operation in _OPERATIONS if operation in operations),
        tuple(sorted(subresources)),
    )


def _operations(policy: Policy, kind: GroupKind) -> Iterator[str]:
    spec = policy.spec
    yield from ("CREATE", "UPDATE") if policy.embeds(kind) else ()
    for field in policy.in_force(spec.fields, kind):
        yield from ("UPDATE",) if field.rule != "mutable" else ()
        yield from ("CREATE", "UPDATE") if field.enum is not None else ()
    for default in policy.in_force(spec.defaults, kind):
        yield from ("CREATE", "UPDATE") if default.when or default.expression else ()
    for check in policy.in_force(spec.checks, kind):
        yield from _check_operations(policy, check)
    for function in policy.in_force(policy.python_checks, kind):
        yield from map(str.upper, function.operations) if function.at_admission else ()


def _check_operations(policy: Policy, check: Check) -> tuple[str, ...]:
    if check.operations:
        return tuple(map(str.upper, check.operations))
    reads_old = any(expression.reads("oldObject") for expression in _expressions(policy, check))
    return ("UPDATE",) if reads_old else ("CREATE", "UPDATE")


def _watched(policy: Policy, kind: GroupKind) -> list[Pattern]:
    """The places whose change can break a rule."""
    places = [parse_pattern(field.path) for field in policy.in_force(policy.spec.fields, kind)]
    places += (parse_pattern(function.path) for function in policy.in_force(policy.python_checks, kind))
    for check in policy.in_force(policy.spec.checks, kind):
        if "UPDATE" in _check_operations(policy, check):
            for expression in _expressions(policy, check):
                places += expression.reads("object")
                places += _read_to_find_related(policy) if expression.reads("related") else ()
    return places


def _expressions(policy: Policy, check: Check) -> list[Expression]:
    return [Expression(source) for source in (check.expression, check.when, policy.spec.when) if source is not None]


def _read_to_find_related(policy: Policy) -> Iterator[FieldPath]:
    for related in policy.spec.related.values():
        for source in filter(None, (related.name, related.namespace, *related.where.values())):
            yield from Expression(source, RELATED_VARIABLES).reads("object")


def _locks_metadata(policy: Policy, kind: GroupKind) -> bool:
    paths = (fixed_prefix(parse_pattern(field.path)) for field in policy.in_force(policy.spec.fields, kind))
    return any(path[:1] == ("metadata",) for path in paths)


def _refuse_impossible(kind: GroupKind, policy: Policy, at: FieldPath) -> None:
    """A CRD's group has a dot, so any other group holds built-in kinds alone."""
    if "." not in kind.group and not is_builtin(kind):
        known = builtin_kinds()
        elsewhere = next((other for other in known if other.kind == kind.kind), None)
        siblings = [other.kind for other in known if other.group == kind.group]
        advice = f"its group is {elsewhere.group!r}" if elsewhere else suggest(kind.kind, siblings)
        raise InputError(
            f"no cluster has a kind {kind.kind} in the group {kind.group!r}; {advice}", policy.origin.locate(at)
        )
