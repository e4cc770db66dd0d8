"""What the server adds to a Job, and what it refuses in one."""

import re
from collections.abc import Iterator

from fieldlock.appliers.registry import RECREATING_ANNOTATIONS
from fieldlock.kube.builtin.checks import each, values_at
from fieldlock.kube.builtin.kinds.labels import selects
from fieldlock.kube.builtin.kinds.pod_spec import CONTAINERS
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_LABEL
from fieldlock.model.objects import annotation_of, name_of, text_at
from fieldlock.model.paths import parse_pattern
from fieldlock.model.values import JsonObject, value_at, with_value

_LABELS = ("spec", "template", "metadata", "labels")
_UID_LABEL = "batch.kubernetes.io/controller-uid"
_UNKNOWN_UID = "set-by-the-server"
_FAILING_CONTAINERS = parse_pattern("podFailurePolicy.rules[*].onExitCodes.containerName")
_SUCCESS_RULES = parse_pattern("successPolicy.rules[*]")


def _generated_labels(job: JsonObject) -> dict[str, str]:
    name, uid = name_of(job) or _UNKNOWN_UID, text_at(job, ("metadata", "uid")) or _UNKNOWN_UID
    return {"job-name": name, "batch.kubernetes.io/job-name": name, "controller-uid": uid, _UID_LABEL: uid}


def with_selector(job: JsonObject) -> JsonObject:
    if job["spec"]["manualSelector"]:
        return job
    labels, selector = _generated_labels(job), ("spec", "selector", "matchLabels")
    for path, generated in ((_LABELS, labels), (selector, {_UID_LABEL: labels[_UID_LABEL]})):
        job = with_value(job, path, {**generated, **value_at(job, path, {})})
    return job


def check_selector(job: JsonObject) -> Iterator[FieldError]:
    spec, labels = job["spec"], value_at(job, _LABELS, {})
    if "selector" not in spec:
        yield FieldError(("spec", "selector"), "is required when manualSelector is true")
    elif not selects(spec["selector"], labels):
        hint = "removing the last label also removes those that the server added, so keep one"
        yield FieldError(_LABELS, "must match the selector", None if labels else hint)
    elif not spec["manualSelector"]:
        generated = _generated_labels(job)
        if not selects(spec["selector"], generated):
            yield FieldError(("spec", "selector"), "is set by the server", "remove it, or set manualSelector to true")
        for key, value in generated.items():
            # Jobs from before Kubernetes 1.27 lack the labels that have a prefix.
            if labels.get(key, value if "/" in key else None) != value:
                yield FieldError((*_LABELS, key), "is set by the server", "remove the label")


def check_pod_names(job: JsonObject) -> Iterator[FieldError]:
    spec = job["spec"]
    indexed = spec["completionMode"] == "Indexed" and spec.get("completions", 0) > 0
    if indexed and name_of(job) and not DNS_LABEL.accepts(f"{name_of(job)}-{spec['completions'] - 1}"):
        yield FieldError(("metadata", "name"), "must make a host name when the last index is added to it")


def check_container_names(spec: JsonObject) -> Iterator[FieldError]:
    names = [container.get("name") for _, container in each(spec["template"]["spec"], *CONTAINERS)]
    for path, name in values_at(spec, _FAILING_CONTAINERS):
        if name not in names:
            yield FieldError(path, "names none of the containers")


def check_success_policy(spec: JsonObject) -> Iterator[FieldError]:
    for path, rule in values_at(spec, _SUCCESS_RULES):
        count = _count_indexes(rule.get("succeededIndexes"), spec.get("completions", 0))
        if count is None:
            yield FieldError((*path, "succeededIndexes"), "must be rising indexes below completions")
        elif not rule or rule.get("succeededCount", 0) > count:
            yield FieldError(path, "needs succeededIndexes, or a succeededCount that can be reached")


def _count_indexes(text: str | None, completions: int) -> int | None:
    """How many indexes a list such as `1,3-5` has; None if it is wrong."""
    if text is None:
        return completions
    count, last = 0, -1
    for part in text.split(",") if text else ():
        match = re.fullmatch("([0-9]{1,10})(?:-([0-9]{1,10}))?", part)
        if match is None or int(match[1]) <= last or (match[2] and int(match[2]) <= int(match[1])):
            return None
        last = int(match[2] or match[1])
        count += last - int(match[1]) + 1
    return count if last < completions else None


def is_short_lived(job: JsonObject) -> bool:
    """A hook, or a Job that is cleaned up, is made anew for each release."""
    return "ttlSecondsAfterFinished" in job["spec"] or any(annotation_of(job, key) for key in RECREATING_ANNOTATIONS)


def exit_codes_rise(requirement: JsonObject) -> bool:
    return bool(requirement["values"] == sorted(set(requirement["values"])))
