"""Jobs and CronJobs."""

import re
from collections.abc import Iterator

from fieldlock.kube.builtin.checks import (
    Types,
    at_most_items,
    below,
    demand,
    each,
    exactly_one,
    inside,
    only_with,
    refuse,
    required,
    rules,
)
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.common import DOMAIN_AND_PATH, NOT_NEGATIVE, selects
from fieldlock.kube.builtin.kinds.pod_spec import CONTAINERS, pod_types, template_problems
from fieldlock.kube.builtin.kinds.schedules import SCHEDULE, TIME_ZONE
from fieldlock.kube.builtin.locks import Breach, Lock, Update, fixed
from fieldlock.kube.formats import DNS_LABEL, QUALIFIED_NAME, Problem, among
from fieldlock.model.objects import annotation_of, is_stored, name_of, text_at
from fieldlock.model.paths import FieldPath, covers, parse_pattern
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at, with_value

_REMEDY = "give the Job a new name with each change, or delete it first; either way it runs again"
_LABELS = ("spec", "template", "metadata", "labels")
_UID_LABEL = "batch.kubernetes.io/controller-uid"
_UNKNOWN_UID = "set-by-the-server"
_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook", "kustomize.toolkit.fluxcd.io/force")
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
_LONGEST_CRON_JOB_NAME = 52


def _fill_job(job: JsonObject) -> None:
    """A CronJob's template gets none of these."""
    spec = job["spec"]
    defaults = {
        **({} if "parallelism" in spec else {"completions": 1}),
        "parallelism": 1,
        "backoffLimit": 2**31 - 1 if "backoffLimitPerIndex" in spec else 6,
        "completionMode": "NonIndexed",
        "suspend": False,
        "manualSelector": False,
        "podReplacementPolicy": "Failed" if "podFailurePolicy" in spec else "TerminatingOrFailed",
    }
    job["spec"] = {**defaults, **spec}


def _fill_condition(pattern: JsonObject) -> None:
    """Before 1.34 only a Job got this, and a CronJob did not, so the facts of those versions lack it."""
    pattern.setdefault("status", "True")


def _generated_labels(job: JsonObject) -> dict[str, str]:
    name, uid = name_of(job) or _UNKNOWN_UID, text_at(job, ("metadata", "uid")) or _UNKNOWN_UID
    return {"job-name": name, "batch.kubernetes.io/job-name": name, "controller-uid": uid, _UID_LABEL: uid}


def _with_selector(job: JsonObject) -> JsonObject:
    if job["spec"]["manualSelector"]:
        return job
    labels, selector = _generated_labels(job), ("spec", "selector", "matchLabels")
    for path, generated in ((_LABELS, labels), (selector, {_UID_LABEL: labels[_UID_LABEL]})):
        job = with_value(job, path, {**generated, **value_at(job, path, {})})
    return job


def _selector(job: JsonObject) -> Iterator[Problem]:
    spec, labels = job["spec"], value_at(job, _LABELS, {})
    if "selector" not in spec:
        yield Problem(("spec", "selector"), "is required when manualSelector is true")
    elif not selects(spec["selector"], labels):
        hint = "removing the last label also removes those that the server added, so keep one"
        yield Problem(_LABELS, "must match the selector", None if labels else hint)
    elif not spec["manualSelector"]:
        generated = _generated_labels(job)
        if not selects(spec["selector"], generated):
            yield Problem(("spec", "selector"), "is set by the server", "remove it, or set manualSelector to true")
        for key, value in generated.items():
            # Jobs from before Kubernetes 1.27 lack the labels that have a prefix.
            if labels.get(key, value if "/" in key else None) != value:
                yield Problem((*_LABELS, key), "is set by the server", "remove the label")


def _pod_names(job: JsonObject) -> Iterator[Problem]:
    spec = job["spec"]
    indexed = spec["completionMode"] == "Indexed" and spec.get("completions", 0) > 0
    if indexed and name_of(job) and not DNS_LABEL.accepts(f"{name_of(job)}-{spec['completions'] - 1}"):
        yield Problem(("metadata", "name"), "must make a host name when the last index is added to it")


def _job_spec(spec: JsonObject) -> Iterator[Problem]:
    pod = spec["template"]["spec"]
    allowed = among("Never") if "podFailurePolicy" in spec else among("Never", "OnFailure")
    if not allowed.accepts(pod["restartPolicy"]):
        yield allowed.problem(("template", "spec", "restartPolicy"))
    yield from below(("template",), template_problems(spec["template"]))
    names = [container.get("name") for _, container in each(pod, *CONTAINERS)]
    for path, rule in each(spec.get("podFailurePolicy", {}), "rules"):
        if rule.get("action") == "FailIndex" and "backoffLimitPerIndex" not in spec:
            yield Problem(("podFailurePolicy", *path, "action"), "needs backoffLimitPerIndex")
        if value_at(rule, ("onExitCodes", "containerName")) not in (ABSENT, *names):
            yield Problem(("podFailurePolicy", *path, "onExitCodes", "containerName"), "names none of the containers")
    for path, rule in each(spec.get("successPolicy", {}), "rules"):
        count = _count_indexes(rule.get("succeededIndexes"), spec.get("completions", 0))
        if count is None:
            yield Problem(("successPolicy", *path, "succeededIndexes"), "must be rising indexes below completions")
        elif not rule or rule.get("succeededCount", 0) > count:
            yield Problem(("successPolicy", *path), "needs succeededIndexes, or a succeededCount that can be reached")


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


def _template_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    # The older spelling of the service account only mirrors the newer.
    return (it for it in update.changes(path) if it.path[-1] != "serviceAccount" and not _is_scheduling(it))


def _scheduling_changes(update: Update, path: FieldPath) -> Iterator[Breach | Difference]:
    found = [change for change in update.changes(path) if _is_scheduling(change)]
    if not update.old["spec"]["suspend"] or value_at(update.old, ("status", "startTime")) is not ABSENT:
        yield from found
    elif found and "status" not in update.old and not is_stored(update.old):
        yield Breach(*found[0], "it is assumed never to have started", certain=False)


def _is_scheduling(change: Difference) -> bool:
    if change.path == ("spec", "template", "spec", "affinity"):
        return set(change.new if change.old is ABSENT else change.old) <= {"nodeAffinity"}
    return any(covers(pattern, change.path) for pattern in _SCHEDULING)


def _is_not_elastic(update: Update) -> bool:
    spec = update.new["spec"]
    return bool(spec["completionMode"] != "Indexed" or spec.get("completions") != spec["parallelism"])


def _locked_labels(job: JsonObject) -> list[FieldPath]:
    """A hook, or a Job that is cleaned up, is made anew for each release."""
    short_lived = "ttlSecondsAfterFinished" in job["spec"] or any(annotation_of(job, key) for key in _HOOKS)
    return [] if short_lived else [_LABELS]


def _cron_job_creation(cron_job: JsonObject) -> Iterator[Problem]:
    if len(name_of(cron_job)) > _LONGEST_CRON_JOB_NAME:
        yield Problem(("metadata", "name"), f"must be at most {_LONGEST_CRON_JOB_NAME} characters long")


_LOCKS = (
    Lock("spec.template", _REMEDY, when="in a Job", find=_template_changes),
    Lock(
        "spec.template",
        _REMEDY,
        "labels, annotations and placement can change only",
        "while the Job is suspended and has never started",
        find=_scheduling_changes,
    ),
    Lock(
        "spec.completions",
        _REMEDY,
        when="unless the Job is Indexed and parallelism gets the same value",
        applies=_is_not_elastic,
    ),
    *fixed(
        "spec.selector",
        "spec.completionMode",
        "spec.podFailurePolicy",
        "spec.successPolicy",
        "spec.backoffLimitPerIndex",
        "spec.managedBy",
        remedy=_REMEDY,
    ),
)


def _types(minor: int) -> Types:
    counts = "parallelism completions activeDeadlineSeconds backoffLimit backoffLimitPerIndex maxFailedIndexes"
    return {
        **pod_types(minor),
        "Job": rules(_selector, _pod_names, fill=_fill_job),
        "JobSpec": rules(
            _job_spec,
            demand("completions", "for an Indexed Job", lambda it: it.get("completionMode") == "Indexed"),
            demand("backoffLimitPerIndex", "with maxFailedIndexes", lambda it: "maxFailedIndexes" in it),
            only_with("backoffLimitPerIndex", "completionMode", "Indexed", needed=False),
            only_with("successPolicy", "completionMode", "Indexed", needed=False),
            refuse(
                "maxFailedIndexes",
                "cannot be more than completions",
                lambda it: it["maxFailedIndexes"] > it.get("completions", 0),
            ),
            refuse(
                "podReplacementPolicy",
                "must be Failed when there is a podFailurePolicy",
                lambda it: "podFailurePolicy" in it and it["podReplacementPolicy"] != "Failed",
            ),
            formats=dict.fromkeys(counts.split(), NOT_NEGATIVE),
            ttlSecondsAfterFinished=NOT_NEGATIVE,
            managedBy=DOMAIN_AND_PATH,
        ),
        "PodFailurePolicy": rules(at_most_items("rules", 20)),
        "PodFailurePolicyRule": rules(exactly_one("onExitCodes", "onPodConditions")),
        "PodFailurePolicyOnExitCodesRequirement": rules(
            refuse("values", "must rise, with no repeats", lambda it: it["values"] != sorted(set(it["values"]))),
            refuse("values", "cannot hold 0 with In", lambda it: it.get("operator") == "In" and 0 in it["values"]),
        ),
        "PodFailurePolicyOnPodConditionsPattern": rules(
            fill=_fill_condition, type=QUALIFIED_NAME, status=among("True", "False", "Unknown")
        ),
        "SuccessPolicy": rules(required("rules"), at_most_items("rules", 20)),
        "SuccessPolicyRule": rules(succeededCount=NOT_NEGATIVE),
        "JobTemplateSpec": rules(
            inside(("spec",), refuse("selector", "is set by the server", lambda _: True)),
            inside(("spec",), refuse("manualSelector", "cannot be true in a CronJob", lambda it: it["manualSelector"])),
        ),
        "CronJobSpec": rules(
            refuse("schedule", "cannot name a zone", lambda it: "TZ" in it["schedule"], "use spec.timeZone"),
            schedule=SCHEDULE,
            timeZone=TIME_ZONE,
            startingDeadlineSeconds=NOT_NEGATIVE,
            successfulJobsHistoryLimit=NOT_NEGATIVE,
            failedJobsHistoryLimit=NOT_NEGATIVE,
        ),
    }


def kinds(minor: int) -> dict[str, Kind]:
    types = _types(minor)
    return {
        "Job": Kind(types, _LOCKS, on_create=_with_selector, locked_labels=_locked_labels),
        "CronJob": Kind(types, create_checks=(_cron_job_creation,), rechecks_name=False),
    }
