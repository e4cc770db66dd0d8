"""What to register for admission: the requests that the policies must see, and the other kinds that they read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fieldlock.engine.resources import Resources
from fieldlock.engine.versions import version_sets
from fieldlock.kube.builtin.catalog import builtin_kinds, is_builtin
from fieldlock.model.errors import InputError, suggest
from fieldlock.model.objects import GroupKind, kind_defined_by
from fieldlock.model.paths import FieldPath, overlaps, parse_pattern
from fieldlock.model.rules import Operation
from fieldlock.model.values import JsonObject
from fieldlock.packs.cloud import FAMILIES
from fieldlock.packs.load import pack_folders
from fieldlock.packs.schemas.source import catalogue_groups
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.policy import Policy
from fieldlock.policy.policy_set import PolicySet

CONFIGURATION_NAME = "fieldlock"
"""The name of both the mutating and the validating webhook configuration."""


class Coverage(NamedTuple):
    """The requests that the rules of one kind need, in one of `versions`."""

    kind: GroupKind
    resource: str | None
    """None if the plural is not known. Then match all of the group's resources, and narrow by kind."""
    versions: tuple[str, ...]
    """Empty for any. The API server converts a request that came through another version to one of these."""
    operations: tuple[str, ...]
    subresources: tuple[str, ...]
    """Those whose updates can change what a rule is about. `scale` sends a Scale, the rest the whole object."""


class Read(NamedTuple):
    """A kind that rules look up."""

    kind: GroupKind
    resource: str | None
    verbs: tuple[str, ...]


def coverage_of(policies: PolicySet, crds: Sequence[JsonObject] = ()) -> list[Coverage]:
    """An entry for each kind that has a rule at admission, and for each set of versions that its rules name.

    Raises InputError for a kind that no cluster can have.
    """
    policies, resources = policies.for_admission(crds), Resources(crds)
    return [coverage for kind in policies.kinds for coverage in _cover(kind, policies.compiled_for(kind), resources)]


def by_versions(coverages: Iterable[Coverage]) -> dict[tuple[str, ...], list[Coverage]]:
    """Each of these needs a webhook of its own: the API server converts nothing if any rule names the version."""
    groups: dict[tuple[str, ...], list[Coverage]] = {}
    for coverage in coverages:
        groups.setdefault(coverage.versions, []).append(coverage)
    return dict(sorted(groups.items()))


def reads_of(policies: PolicySet, crds: Sequence[JsonObject] = ()) -> list[Read]:
    """The kinds that the rules at admission look up. Raises InputError for a kind that no cluster can have."""
    from fieldlock.embedded.embedding import embeddings_in  # `plan` imports this module, and seldom needs that one.

    policies, resources = policies.for_admission(crds), Resources(crds)
    for policy in policies.policies:
        for name, related in policy.spec.related.items():
            _refuse_impossible(GroupKind(related.group, related.kind), policy, ("spec", "related", name, "kind"))
    reads = [read for kind in policies.kinds for compiled in policies.compiled_for(kind) for read in compiled.related]
    reads += ((kind, ("get", "list")) for embedding in embeddings_in(policies) for kind in embedding.reads)
    verbs: dict[GroupKind, set[str]] = {}
    for kind, wanted in reads:
        verbs.setdefault(kind, set()).update(wanted)
    return [Read(kind, resources.of(kind).name, tuple(sorted(verbs[kind]))) for kind in sorted(verbs)]


def known_groups(policies: PolicySet, crds: Iterable[JsonObject] = ()) -> set[str]:
    """The API groups of the catalogue, the packs, the policies and `crds`, for `--guard-groups known`."""
    kinds = (
        *policies.kinds,
        *map(kind_defined_by, crds),
        *(kind for folder in pack_folders() for kind in folder.kinds),
        *(kind for family in FAMILIES for kind in family.kinds()),
    )
    return {*catalogue_groups(), *(kind.group for kind in kinds)}


def resource_rules(coverages: Iterable[Coverage], subresources: Iterable[str] | None = None) -> list[JsonObject]:
    """As a webhook's `rules` or an admission policy's `resourceRules`, with all subresources or only those given."""
    wanted = None if subresources is None else set(subresources)
    rules: dict[str, JsonObject] = {}
    for coverage in coverages:
        resource = coverage.resource or "*"
        below = [f"{resource}/{name}" for name in coverage.subresources if wanted is None or name in wanted]
        group = {"apiGroups": [coverage.kind.group], "apiVersions": list(coverage.versions or ("*",))}
        for names, operations in (([resource], list(coverage.operations)), (below, ["UPDATE"])):
            rule = {**group, "resources": names, "operations": operations}
            if names:
                rules.setdefault(repr(rule), rule)
    return list(rules.values())


def match_conditions(coverages: Iterable[Coverage]) -> list[JsonObject]:
    """Narrows what `resource_rules` had to leave open. A Scale does not name its parent's kind, so it passes."""
    every = list(coverages)
    groups = {coverage.kind.group for coverage in every if coverage.resource is None}
    if not groups:
        return []
    in_groups, open_groups = [coverage for coverage in every if coverage.kind.group in groups], sorted(groups)
    kinds = [f"{coverage.kind.group}/{coverage.kind.kind}" for coverage in in_groups]
    if any("scale" in coverage.subresources for coverage in in_groups):
        kinds.append("autoscaling/Scale")
    is_listed = f"(request.kind.group + '/' + request.kind.kind) in {kinds!r}"
    expression = f"!(request.resource.group in {open_groups!r}) || {is_listed}"
    return [{"name": "kind-has-rules", "expression": expression}]


def _cover(kind: GroupKind, policies: list[CompiledPolicy], resources: Resources) -> list[Coverage]:
    for compiled in policies:
        _refuse_impossible(kind, compiled.policy, ("spec", "match", "kind"))
    at_admission = [compiled for compiled in policies if compiled.operations]
    needed = {operation for compiled in at_admission for operation in compiled.operations}
    watched = [path for compiled in at_admission for path in compiled.watched]
    resource = resources.of(kind)
    subresources = {
        name for name, paths in resource.writes.items() if any(overlaps(p, path) for p in watched for path in paths)
    }
    # Unlike a custom resource's, a built-in kind's status update may carry new labels and annotations.
    roots = {parse_pattern(field.path)[0] for compiled in policies for field in compiled.fields}
    if is_builtin(kind) and "metadata" in roots:
        subresources.add("status")
    operations = tuple(operation.upper() for operation in Operation if operation in needed)
    return [
        Coverage(kind, resource.name, versions, operations, tuple(sorted(subresources)))
        for versions in version_sets(policies)
    ]


def _refuse_impossible(kind: GroupKind, policy: Policy, at: FieldPath) -> None:
    """A CRD's group has a dot, so any other group holds built-in kinds alone."""
    if "." not in kind.group and not is_builtin(kind):
        known = builtin_kinds()
        elsewhere = next((other for other in known if other.kind == kind.kind), None)
        siblings = [other.kind for other in known if other.group == kind.group]
        advice = f"its group is {elsewhere.group!r}" if elsewhere else suggest(kind.kind, siblings)
        cause = f"no cluster has a kind {kind.kind} in the group {kind.group!r}; {advice}"
        raise InputError(cause, policy.origin.locate(at))
