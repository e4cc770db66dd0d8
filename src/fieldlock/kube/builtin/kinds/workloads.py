"""The kinds that keep pods running."""

from collections.abc import Callable, Iterator

from fieldlock.kube.builtin.checks import Types, below, refuse, required, rules
from fieldlock.kube.builtin.facts import facts_for
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.common import COUNT_OR_PERCENT, COUNT_OR_SHARE, MAP, NOT_NEGATIVE, selects
from fieldlock.kube.builtin.kinds.pod_spec import pod_types, template_problems
from fieldlock.kube.builtin.locks import Lock, changes_once_set, fixed
from fieldlock.kube.formats import DNS_LABEL, Problem, among
from fieldlock.model.objects import name_of
from fieldlock.model.paths import FieldPath, Items, Pattern
from fieldlock.model.values import Json, JsonObject, value_at

_SELECTOR = "put the selector back (the template's labels may still change), or delete the {} and create it again"
_ORPHAN = (
    "delete the StatefulSet with `kubectl delete --cascade=orphan`, which leaves its pods and claims running, "
    "and apply it again"
)
_LEFTOVER_PARAMETERS = (
    "apply keeps the rollingUpdate that the server filled in: first apply the old type with rollingUpdate written out, "
    "then switch the type and remove it"
)
_RETENTION = among("Retain", "Delete")
_CLAIM_TEMPLATES = ("spec", "volumeClaimTemplates")
_POD = ("spec", "template", "spec")
_TEMPLATE_LABELS = ("template", "metadata", "labels")


def _owns_pods(spec: JsonObject) -> Iterator[Problem]:
    """For a spec with a label selector and a pod template."""
    if spec.get("selector") == {}:
        yield Problem(("selector",), "cannot be empty")
    yield from _runs_pods(spec, spec.get("selector", {}))


def _runs_pods(spec: JsonObject, selector: JsonObject) -> Iterator[Problem]:
    if not selects(selector, value_at(spec, _TEMPLATE_LABELS, {})):
        yield Problem(_TEMPLATE_LABELS, "must match the selector", "give the template every label of the selector")
    pod = value_at(spec, ("template", "spec"), {})
    if pod.get("restartPolicy", "Always") != "Always":
        yield Problem(("template", "spec", "restartPolicy"), "must be Always")
    if "activeDeadlineSeconds" in pod:
        yield Problem(("template", "spec", "activeDeadlineSeconds"), "cannot be set on pods that are kept running")
    claims = [name_of(claim) for claim in spec.get("volumeClaimTemplates", ())]
    for index, name in enumerate(claims):
        if not DNS_LABEL.accepts(name):
            yield Problem(("volumeClaimTemplates", index), f"needs a name of {DNS_LABEL.wanted}")
    yield from below(("template",), template_problems(spec.get("template", {}), claims))


def _fill_rolling_update(parameters: JsonObject) -> Callable[[JsonObject], None]:
    def fill(strategy: JsonObject) -> None:
        if strategy.get("type", "RollingUpdate") == "RollingUpdate":
            strategy.setdefault("rollingUpdate", parameters)

    return fill


def _fill_stateful_strategy(strategy: JsonObject) -> None:
    """Unlike the others, this one gets parameters only if it has no type."""
    if "type" not in strategy:
        strategy["type"] = "RollingUpdate"
        strategy.setdefault("rollingUpdate", {})


def _fill_claim_template(claim: JsonObject) -> None:
    claim.pop("apiVersion", None)
    claim.pop("kind", None)
    status = claim.pop("status", None)
    if isinstance(status, dict) and any(
        value and (key, value) != ("phase", "Pending") for key, value in status.items()
    ):
        claim["status"] = status


def _fill_controller(spec: JsonObject) -> None:
    if labels := value_at(spec, _TEMPLATE_LABELS, None):
        spec.setdefault("selector", labels)


def _is_zero(value: Json) -> bool:
    return not str(value or 0).strip("0%")


_ONLY_WHEN_ROLLING = refuse(
    "rollingUpdate", "cannot be set with this type", lambda it: it["type"] != "RollingUpdate", _LEFTOVER_PARAMETERS
)


def _daemon_rollout(strategy: JsonObject) -> Iterator[Problem]:
    if strategy["type"] != "RollingUpdate":
        return
    parameters = strategy["rollingUpdate"]
    for key, value in parameters.items():
        if not COUNT_OR_SHARE.accepts(value):
            yield COUNT_OR_SHARE.problem(("rollingUpdate", key))
    if _is_zero(parameters.get("maxSurge")) == _is_zero(parameters["maxUnavailable"]):
        yield Problem(("rollingUpdate", "maxUnavailable"), "must be 0 if maxSurge is not, and only then")


def _claims_lost(stateful_set: JsonObject) -> str | None:
    deleted = value_at(stateful_set, ("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")) == "Delete"
    return "its claims and their data" if deleted and value_at(stateful_set, _CLAIM_TEMPLATES, None) else None


def _locked_labels(workload: JsonObject) -> list[FieldPath]:
    claims = range(len(value_at(workload, _CLAIM_TEMPLATES, ())))
    return [
        ("spec", "selector", "matchLabels"),
        *((*_CLAIM_TEMPLATES, index, "metadata", "labels") for index in claims),
    ]


def _types(minor: int) -> Types:
    counts = {"replicas": NOT_NEGATIVE, "minReadySeconds": NOT_NEGATIVE}
    return {
        **pod_types(minor),
        "DeploymentSpec": rules(
            _owns_pods,
            refuse(
                "progressDeadlineSeconds",
                "must be more than minReadySeconds",
                lambda spec: spec["progressDeadlineSeconds"] <= spec.get("minReadySeconds", 0),
            ),
            revisionHistoryLimit=NOT_NEGATIVE,
            formats=counts,
        ),
        "DeploymentStrategy": rules(
            _ONLY_WHEN_ROLLING, fill=_fill_rolling_update({"maxSurge": "25%", "maxUnavailable": "25%"})
        ),
        "RollingUpdateDeployment": rules(
            refuse("maxUnavailable", "cannot be 0 when maxSurge is 0", lambda it: all(map(_is_zero, it.values()))),
            maxSurge=COUNT_OR_PERCENT,
            maxUnavailable=COUNT_OR_SHARE,
        ),
        "ReplicaSetSpec": rules(_owns_pods, formats=counts),
        "ReplicationControllerSpec": rules(
            required("selector", "template"),
            lambda spec: _runs_pods(spec, {"matchLabels": spec.get("selector", {})}),
            fill=_fill_controller,
            formats=counts,
        ),
        "DaemonSetSpec": rules(_owns_pods, revisionHistoryLimit=NOT_NEGATIVE, minReadySeconds=NOT_NEGATIVE),
        "DaemonSetUpdateStrategy": rules(_daemon_rollout, fill=_fill_rolling_update({"maxUnavailable": 1})),
        "StatefulSetSpec": rules(_owns_pods, formats=counts | ({"serviceName": DNS_LABEL} if minor >= 33 else {})),
        "StatefulSetUpdateStrategy": rules(_ONLY_WHEN_ROLLING, fill=_fill_stateful_strategy),
        "RollingUpdateStatefulSetStrategy": rules(gated=("maxUnavailable",), partition=NOT_NEGATIVE),
        "StatefulSetOrdinals": rules(start=NOT_NEGATIVE),
        "StatefulSetPersistentVolumeClaimRetentionPolicy": rules(whenDeleted=_RETENTION, whenScaled=_RETENTION),
        "PersistentVolumeClaim": rules(fill=_fill_claim_template),
        "ControllerRevision": rules(required("data"), data=MAP, revision=NOT_NEGATIVE),
    }


def _selector_lock(remedy: str) -> tuple[Lock]:
    # Only the first beta versions let a manifest leave the selector out, and what they made of it is not known.
    return (Lock("spec.selector", remedy, find=changes_once_set),)


def _stateful_set(types: Types, minor: int) -> Kind:
    locks = (
        *_selector_lock(f"put the selector back, or relabel the pods, then {_ORPHAN}"),
        Lock(
            "spec.volumeClaimTemplates",
            f"{_ORPHAN}; existing claims stay as they are, so resize or relabel those directly",
        ),
        *fixed("spec.serviceName", "spec.podManagementPolicy", remedy=_ORPHAN),
        *(fixed("spec.revisionHistoryLimit", remedy=_ORPHAN) if minor < 33 else ()),
    )
    # The controller overwrites the first two. Before 1.34 the server left the pod and the claims to it altogether.
    spared: tuple[Pattern, ...] = ((*_POD, "hostname"), (*_POD, "subdomain"), (*_CLAIM_TEMPLATES, Items(), "metadata"))
    if minor < 34:
        checked = ("restartPolicy", "activeDeadlineSeconds")
        names = (key for key in facts_for(minor).fields_of("core.v1.PodSpec") if key not in checked)
        spared = (_CLAIM_TEMPLATES, *((*_POD, key) for key in names))
    return Kind(
        types,
        locks,
        DNS_LABEL,
        validated_on_create=(_CLAIM_TEMPLATES, ("spec", "serviceName")),
        never_validated=spared,
        rechecks_name=False,
        loses=_claims_lost,
        locked_labels=_locked_labels,
    )


def kinds(minor: int) -> dict[str, Kind]:
    types = _types(minor)
    return {
        **{
            kind: Kind(types, _selector_lock(_SELECTOR.format(kind)), locked_labels=_locked_labels, rechecks_name=False)
            for kind in ("Deployment", "ReplicaSet", "DaemonSet")
        },
        "StatefulSet": _stateful_set(types, minor),
        "ReplicationController": Kind(types),
        "ControllerRevision": Kind(types, fixed("data")),
    }
