"""Judging one object, or planning two sets. The names and values of the answers are those of `plan -o json`."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from fieldlock.api.policies import PACKS_ALONE, Policies
from fieldlock.api.values import plain_object
from fieldlock.gitops.read import read_paths
from fieldlock.inputs.files import read_manifests
from fieldlock.inputs.options import SourceOptions
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model import findings
from fieldlock.model.errors import InputError, Location
from fieldlock.model.findings import Action
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.result import PlannedChange
from fieldlock.plan.run import run
from fieldlock.report.json import finding_as_json

Object: TypeAlias = Mapping[str, Any]
Objects: TypeAlias = str | os.PathLike[str] | Iterable[Object]
_IN_MEMORY = FixedOrigin(Location("<object>"))


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One broken rule at one place."""

    path: str
    severity: str
    """`error`, or `warning`, which never refuses the change."""
    rule: str
    message: str
    hint: str | None
    old: Any
    """None if the field is absent, and `(sensitive)` if its value must not be shown."""
    new: Any
    file: str | None
    line: int | None
    upstream: str | None = None
    """The project and version that the rule was read from."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What applying one object comes to, and why."""

    api_version: str
    kind: str
    namespace: str | None
    name: str
    action: Action
    checked: bool
    """False if no rule, schema or pack knows the kind."""
    loses: str | None
    """The data or cloud resource that deleting or replacing the object destroys."""
    findings: tuple[Finding, ...]
    target: str | None = None
    """The cluster or overlay that the object belongs to, where the input holds several."""
    blocks: bool = False
    """Whether `fieldlock plan` would exit with 1 for it."""


def public_verdict(change: PlannedChange) -> Verdict:
    return Verdict(
        api_version=change.api_version,
        kind=change.id.kind,
        namespace=change.id.namespace or None,
        name=change.id.name,
        action=change.verdict.action,
        checked=change.verdict.checked,
        loses=change.loses,
        findings=tuple(map(public_finding, change.verdict.findings)),
        target=change.target,
        blocks=change.blocks,
    )


def public_finding(finding: findings.Finding) -> Finding:
    listed = finding_as_json(finding)
    if not listed["line"]:
        listed["file"] = None  # An object that was given in memory is in no file.
    return Finding(**listed)


def judge(
    old: Object | None,
    new: Object | None,
    policies: Policies = PACKS_ALONE,
    *,
    related: Iterable[Object] = (),
    kubernetes_version: str = DEFAULT_KUBERNETES_VERSION,
) -> Verdict:
    """What applying `new` over `old` comes to. None for `old` is a create, and for `new` a delete.

    `related` are other objects that the verdict may depend on, the kind's CRD among them. Both sides may be stored
    objects: unlike `plan_changes`, it ignores a `uid` or `resourceVersion` in `new`.
    """
    others = manifests_in(related)
    before, after = (manifests_in([] if obj is None else [obj]) for obj in (old, new))
    options = PlanOptions(policies._set, kubernetes_version=kubernetes_version, new_may_be_stored=True)
    changes = run(Inputs([Target(old=before + others, new=after + others)]), options).changes
    if len(changes) != 1 + len(others):
        raise InputError("give one object, old or new or both, with the same group, kind, namespace and name")
    # A plan lists the objects of NEW in order, and then those that are deleted.
    return public_verdict(changes[0 if after else -1])


def plan_changes(
    old: Objects,
    new: Objects,
    policies: Policies = PACKS_ALONE,
    *,
    kubernetes_version: str = DEFAULT_KUBERNETES_VERSION,
    offline: bool = False,
) -> list[Verdict]:
    """What `fieldlock plan OLD NEW` says of every object. Each side is a file, a folder, or objects.

    Something that changed and could not be checked is a UserWarning. It is an InputError if the new side does not
    build, or if nothing at all could be compared.
    """
    before, after = (os.fspath(s) if isinstance(s, str | os.PathLike) else manifests_in(s) for s in (old, new))
    related = policies._set.related_kinds
    source = SourceOptions(kubernetes_version=kubernetes_version, offline=offline, related_kinds=related)
    inputs = read_paths(before, after, source)
    plan = run(inputs, PlanOptions(policies._set, kubernetes_version=kubernetes_version))
    for gap in plan.gaps:
        error = InputError(f"{gap.subject} was not checked: {gap.reason}", gap.location)
        if gap in plan.blocking_gaps or not plan.changes:
            raise error
        warnings.warn(str(error), stacklevel=2)
    return list(map(public_verdict, plan.changes))


def manifests_in(side: Objects) -> list[Manifest]:
    if isinstance(side, str | os.PathLike):
        return read_manifests(os.fspath(side))
    if isinstance(side, Mapping):
        raise InputError("give a list of objects, not one object")
    return [Manifest(plain_object(obj), _IN_MEMORY) for obj in side]
