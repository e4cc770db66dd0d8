"""How a Job that exists can change."""

from collections.abc import Iterator

from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath, covers, parse_pattern
from fieldlock.model.values import ABSENT, Difference, JsonObject, maps_at, value_at

_SCHEDULING = tuple(
    parse_pattern(f"spec.template.{path}")
    for path in (
        "metadata.labels",
        "metadata.annotations",
        "spec.nodeSelector",
        "spec.tolerations",
        "spec.schedulingGates",
        "spec.affinity.nodeAffinity",
    )
)
_RESOURCES = tuple(parse_pattern(f"spec.template.spec.{key}[*].resources") for key in ("containers", "initContainers"))


def template_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    # The older spelling of the service account only mirrors the newer.
    return (it for it in update.changes(path) if it.path[-1] != "serviceAccount" and not _is_scheduling(it))


def changes_beyond_resources(update: Update, path: FieldPath) -> Iterator[Difference]:
    return (change for change in template_changes(update, path) if not _is_of_resources(change))


def changes_once_started(update: Update, path: FieldPath) -> list[Violation] | list[Difference]:
    found = [change for change in update.changes(path) if _is_scheduling(change)]
    return _unless_suspended(update.old, found, not _has_started(update.old), "it is assumed never to have started")


def changes_while_running(update: Update, path: FieldPath) -> list[Violation] | list[Difference]:
    found = [change for change in update.changes(path) if _is_scheduling(change) or _is_of_resources(change)]
    conditions = [(it.get("type"), it.get("status")) for it in maps_at(update.old, ("status", "conditions"))]
    stopped = not _has_started(update.old) or ("Suspended", "True") in conditions
    idle = stopped and not value_at(update.old, ("status", "active"), 0)
    return _unless_suspended(update.old, found, idle, "it is assumed to be unfinished, with no pods left")


def _unless_suspended(
    job: JsonObject, found: list[Difference], status_allows: bool, assumption: str
) -> list[Violation] | list[Difference]:
    if not (job["spec"]["suspend"] and status_allows):
        return found
    status_is_known = "status" in job or is_stored(job)
    return [Violation(*found[0], assumption, certain=False)] if found and not status_is_known else []


def _has_started(job: JsonObject) -> bool:
    return value_at(job, ("status", "startTime"), None) is not None


def _is_of_resources(change: Difference) -> bool:
    return any(covers(pattern, change.path) for pattern in _RESOURCES)


def _is_scheduling(change: Difference) -> bool:
    if change.path == ("spec", "template", "spec", "affinity"):
        return set(change.new if change.old is ABSENT else change.old) <= {"nodeAffinity"}
    return any(covers(pattern, change.path) for pattern in _SCHEDULING)


def is_not_elastic(update: Update) -> bool:
    spec = update.new["spec"]
    return bool(spec["completionMode"] != "Indexed" or spec.get("completions") != spec["parallelism"])
