"""The checks of a Cluster's topology that need its class, or that read both API versions."""

from collections.abc import Iterator
from typing import Final

from msgspec.structs import replace

from fieldlock.model.errors import suggest
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.lookup import NothingToAsk
from fieldlock.model.objects import annotation_of
from fieldlock.model.ordered import parse_version
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, same, value_at
from fieldlock.packs.cluster_class import shared_checks
from fieldlock.packs.cluster_class.parts import (
    NOUNS,
    TOPOLOGY,
    VARIABLES,
    VERSION,
    WORKER_ROLES,
    ClusterClass,
    Part,
    class_id,
    class_of,
    class_path,
    has_topology,
    items_at,
    parts_of,
    topology_version,
)
from fieldlock.packs.cluster_class.shared_checks import refusal, repeated

_NO_CLASS_CHECK: Final = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check"
_NO_VERSION_CHECK: Final = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check"


def _class_after(change: Change) -> ClusterClass | None:
    """None if it is not at hand, which `class_exists` reports."""
    try:
        return class_of(change.new, change.context.related)
    except NothingToAsk:
        return None


def topology_stays(change: Change) -> Iterator[Finding]:
    """A lock would print the topology, whose variables may hold a password."""
    had, has = has_topology(change.old), has_topology(change.new)
    if had and not has:
        yield refusal(TOPOLOGY, "cannot be removed from a Cluster", hint="Keep the topology, or create a new cluster.")
    elif has and not had and annotation_of(change.subject, _NO_CLASS_CHECK) is None:
        hint = f"Cluster API allows it with the annotation {_NO_CLASS_CHECK}."
        yield refusal(TOPOLOGY, "cannot be added to a Cluster that exists", hint=hint)


def class_exists(change: Change) -> Iterator[Finding]:
    cluster = change.subject
    if not has_topology(cluster) or _class_after(change):
        return
    key, path = class_id(cluster), class_path(cluster)
    if not key.name:
        yield refusal(path, "must name a ClusterClass")
    elif change.context.related.complete:
        severity = Severity.ERROR if change.old else Severity.WARNING
        yield refusal(path, f"{key} does not exist", severity=severity)
    elif not same(value_at(change.old, TOPOLOGY), value_at(cluster, TOPOLOGY)):
        message = f"not checked against {key}, which is not in the input"
        yield refusal(path, message, severity=Severity.WARNING)


def settings(change: Change) -> Iterator[Finding]:
    cluster = change.subject
    for role in WORKER_ROLES:
        yield from repeated(items_at(cluster, (*TOPOLOGY, "workers", role)))
    yield from repeated(items_at(cluster, VARIABLES))
    for part in parts_of(cluster):
        yield from repeated(items_at(cluster, (*part.path, "variables", "overrides")))
        yield from shared_checks.setting_findings(part)
        yield from _autoscaled_replicas(part, part, "the machine deployment")


def _autoscaled_replicas(part: Part, annotated: Part, words: str) -> Iterator[Finding]:
    if shared_checks.sets_replicas_of_deployment(part) and shared_checks.is_autoscaled(annotated):
        message = f"cannot be set while {words} has the autoscaler's annotations"
        yield refusal((*part.path, "replicas"), message, new=part.written["replicas"])


def fits_class(change: Change) -> Iterator[Finding]:
    if (cluster_class := _class_after(change)) is None:
        return
    findings = list(_misfits(change.subject, cluster_class))
    earlier = class_of(change.old, change.context.related_before) if findings else None
    if change.old and earlier and earlier.id == cluster_class.id and not any(_misfits(change.old, earlier)):
        # A class cannot drop what a stored Cluster uses, so there it is the class that is refused.
        of_class = [(finding.message, finding.new) for finding in _misfits(change.old, cluster_class)]
        findings = [finding for finding in findings if (finding.message, finding.new) not in of_class]
    yield from findings


def _misfits(cluster: JsonObject, cluster_class: ClusterClass) -> Iterator[Finding]:
    class_name, version = cluster_class.id.name, topology_version(cluster)
    if cluster_class.versions and version not in cluster_class.versions:
        yield refusal(VERSION, f"is not among the kubernetesVersions of ClusterClass {class_name}", new=version)
    for part in parts_of(cluster):
        yield from shared_checks.health_check_without_machines(part, cluster_class)
        if (made_from := cluster_class.by_key.get(part.class_key)) is None:
            name, known = part.class_key[1], (each.name for each in cluster_class.parts if each.role == part.role)
            message = f"ClusterClass {class_name} has no such {NOUNS[part.role]} class; {suggest(name, known)}"
            yield refusal((*part.path, "class"), message, new=name)
            continue
        yield from _autoscaled_replicas(part, made_from, "its class")
        if part.enables_health_check and not (part.defines_health_check or made_from.defines_health_check):
            message = f"is enabled, but neither the Cluster nor ClusterClass {class_name} says what to check"
            yield refusal((*part.path, part.health_check_key), message)


def variables(change: Change) -> Iterator[Finding]:
    if (cluster_class := _class_after(change)) is None:
        return
    # It loads the validation of schemas, which a Cluster without a topology has no use for.
    from fieldlock.packs.cluster_class.variables import created_variables, updated_variables, variable_findings

    old, new = change.old, change.subject
    if old is None:
        yield from variable_findings({}, created_variables(new, cluster_class), cluster_class)
    else:
        stored = created_variables(old, class_of(old, change.context.related_before))
        yield from variable_findings(stored, updated_variables(old, stored, new, cluster_class), cluster_class)


def version_step(change: Change) -> Iterator[Finding]:
    old, new = change.old or {}, change.subject
    was, now = topology_version(old), topology_version(new)
    if was == now or annotation_of(new, _NO_VERSION_CHECK) is not None:
        return
    before, after = parse_version(was), parse_version(now)
    if before is None or after is None:
        return
    if after.finalize_version() < before.finalize_version():
        yield refusal(VERSION, "cannot be lowered", old=was, new=now, hint="Keep the version that the cluster has.")
    elif (after.major, after.minor) > (before.major, before.minor + 1):
        message, hint = "cannot go up more than one minor version at a time", "Upgrade in steps, one change for each."
        cluster_class = _class_after(change)
        if cluster_class is None:
            message += ", unless its class has kubernetesVersions or an upgrade plan extension"
            doubt = {"severity": Severity.WARNING, "refused_if": "if its class has no upgrade plan"}
            yield refusal(VERSION, message, old=was, new=now, hint=hint, **doubt)
        elif not cluster_class.upgrades_in_steps:
            yield refusal(VERSION, message, old=was, new=now, hint=hint)


def class_move(change: Change) -> Iterator[Finding]:
    old, new, context = change.old or {}, change.subject, change.context
    if not has_topology(old) or class_id(old) == class_id(new) or (after := _class_after(change)) is None:
        return
    # A class cannot be deleted while the Cluster uses it, so one that the change deletes is still there.
    before = class_of(old, context.related) or class_of(old, context.related_before)
    if before is None and not context.related.complete:
        raise NothingToAsk(f"{class_id(old)}, which the Cluster leaves, is not in the input")
    if before is None:
        yield refusal(class_path(new), f"cannot be changed, as {class_id(old)} is gone and cannot be compared")
        return
    for finding in shared_checks.incompatibilities(before, after):
        message = f"cannot move from ClusterClass {before.id.name} to {after.id.name}: {finding.message}"
        yield replace(finding, path=class_path(new), message=message)
