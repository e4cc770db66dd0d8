"""What the webhooks check alike in a Cluster's topology and in a ClusterClass."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Final

from fieldlock.kube.metadata import annotation_errors, label_errors
from fieldlock.model.findings import Finding
from fieldlock.model.objects import text_at
from fieldlock.model.ordered import parse_duration
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at
from fieldlock.packs.cluster_api import AUTOSCALER_BOUNDS
from fieldlock.packs.cluster_class.parts import ClusterClass, Part, TemplateRef

_ROLLING_UPDATES: Final[tuple[FieldPath, ...]] = (
    ("strategy", "rollingUpdate"),
    ("rollout", "strategy", "rollingUpdate"),
)
_COUNTS_OR_PERCENTAGES: Final[tuple[FieldPath, ...]] = (
    *((*path, key) for path in _ROLLING_UPDATES for key in ("maxSurge", "maxUnavailable")),
    ("strategy", "remediation", "maxInFlight"),
    ("machineHealthCheck", "maxUnhealthy"),
    ("healthCheck", "remediation", "maxInFlight"),
    ("healthCheck", "remediation", "triggerIf", "unhealthyLessThanOrEqualTo"),
)
_STARTUP_TIMEOUTS: Final[tuple[FieldPath, ...]] = (
    ("machineHealthCheck", "nodeStartupTimeout"),
    ("healthCheck", "checks", "nodeStartupTimeoutSeconds"),
)
_LEAST_STARTUP_SECONDS: Final = 30


def refusal(path: FieldPath, message: str, **details: Any) -> Finding:
    """The policy fills in the rule."""
    return Finding(path=path, rule="", message=message, **details)


def repeated(items: Iterable[tuple[FieldPath, JsonObject]], key: str = "name") -> Iterator[Finding]:
    seen = set()
    for path, item in items:
        if (name := text_at(item, (key,))) in seen:
            yield refusal((*path, key), f"an earlier item has this {key} too", new=name)
        seen.add(name)


def is_autoscaled(part: Part) -> bool:
    return any(bound in part.metadata("annotations") for bound in AUTOSCALER_BOUNDS)


def sets_replicas_of_deployment(part: Part) -> bool:
    return part.role == "machineDeployments" and part.written.get("replicas") is not None


def setting_findings(part: Part) -> Iterator[Finding]:
    """Faults in a part's metadata, rollout strategy and health check."""
    path = (*part.path, *part.metadata_path)
    labels, annotations = (
        {key: value for key, value in section.items() if isinstance(value, str)}
        for section in (part.metadata("labels"), part.metadata("annotations"))
    )
    for error in (*label_errors(labels, (*path, "labels")), *annotation_errors(annotations, (*path, "annotations"))):
        yield refusal(error.path, error.message)
    for path in _COUNTS_OR_PERCENTAGES:
        if isinstance(text := value_at(part.written, path), str) and not re.fullmatch("[-+]?[0-9]+%", text):
            yield refusal((*part.path, *path), "must be a number, or a percentage such as 25%", new=text)
    for path in _ROLLING_UPDATES:
        if all(value_at(part.written, (*path, key)) == 0 for key in ("maxSurge", "maxUnavailable")):
            yield refusal(
                (*part.path, *path), "no machine could be replaced with both maxSurge and maxUnavailable at 0"
            )
    for path in _STARTUP_TIMEOUTS:
        written = value_at(part.written, path)
        seconds = written if isinstance(written, int) else (parse_duration(written) or 0) // 10**9
        if seconds and seconds < _LEAST_STARTUP_SECONDS:
            yield refusal((*part.path, *path), f"must be 0, or {_LEAST_STARTUP_SECONDS} seconds or more", new=written)


def health_check_without_machines(part: Part, cluster_class: ClusterClass) -> Iterator[Finding]:
    if part.role == "controlPlane" and part.defines_health_check and not cluster_class.has_control_plane_machines:
        message = "the control plane has no machines to check, as the class gives it no machineInfrastructure"
        yield refusal((*part.path, part.health_check_key), message)


def incompatibilities(old: ClusterClass, new: ClusterClass) -> Iterator[Finding]:
    """At paths of the new class. Names, API versions and the kinds of bootstrap templates may change."""
    for part in new.parts:
        if part.key not in old.by_key:
            continue
        before, after = old.templates_of(old.by_key[part.key]), new.templates_of(part)
        for use in {**before, **after}:
            was, now = (_kind_of(side.get(use)) for side in (before, after))
            if use != "bootstrap" and was != now:
                path = after[use].path if use in after else (*part.path, use)
                subject = f"{use} template of {part}" if use != part.role else f"template of {part}"
                yield refusal(path, f"the {subject} must keep its group and kind", old=was, new=now)


def _kind_of(template: TemplateRef | None) -> object:
    return str(template.id.group_kind) if template else ABSENT
