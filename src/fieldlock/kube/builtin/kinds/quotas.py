"""ResourceQuotas and LimitRanges."""

from collections.abc import Iterator
from itertools import combinations

from fieldlock.kube.builtin.checks import Types, refuse, rules, unique
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.common import VALUES_FIT_OPERATOR, keys_of
from fieldlock.kube.builtin.kinds.resources import (
    CONTAINER_RESOURCE,
    NOT_NEGATIVE_AMOUNT,
    can_overcommit,
    is_extended,
)
from fieldlock.kube.builtin.locks import Lock, Update, whole_change
from fieldlock.kube.builtin.quantities import amount
from fieldlock.kube.formats import QUALIFIED_NAME, Format, Problem, among
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Difference, JsonObject, value_at

_COMPUTE = frozenset(f"{prefix}{name}" for prefix in ("", "requests.", "limits.") for name in ("cpu", "memory"))
_COUNTS = frozenset(
    [
        "pods",
        "resourcequotas",
        "services",
        "replicationcontrollers",
        "secrets",
        "configmaps",
        "persistentvolumeclaims",
        "services.nodeports",
        "services.loadbalancers",
    ]
)
_DISK = frozenset(("requests.storage", "ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage"))
_OPPOSITES = ({"BestEffort", "NotBestEffort"}, {"Terminating", "NotTerminating"})
_VALUED_SCOPES = ("PriorityClass", "VolumeAttributesClass")
_RISING = ("min", "defaultRequest", "default", "max")


def _is_standard(name: str) -> bool:
    return (
        name in _COMPUTE or name in _COUNTS or name in _DISK or name.startswith(("hugepages-", "requests.hugepages-"))
    )


_QUOTA_RESOURCE = Format(
    lambda name: QUALIFIED_NAME.accepts(name) and ("/" in name or _is_standard(name)),
    "a standard resource such as requests.cpu, or a name with a prefix such as count/",
)
_LIMIT_TYPE = Format(
    lambda name: (
        name in ("Pod", "Container", "PersistentVolumeClaim") or ("/" in name and QUALIFIED_NAME.accepts(name))
    ),
    "Pod, Container, PersistentVolumeClaim or a name with a domain",
)


def _tracked_by(scope: str) -> frozenset[str]:
    if scope == "VolumeAttributesClass":
        return frozenset(("persistentvolumeclaims", "requests.storage"))
    return frozenset(("pods",)) | (frozenset() if scope == "BestEffort" else _COMPUTE)


def _quota(spec: JsonObject) -> Iterator[Problem]:
    hard = spec.get("hard", {})
    for name, quantity in hard.items():
        if not NOT_NEGATIVE_AMOUNT.accepts(quantity):
            yield NOT_NEGATIVE_AMOUNT.problem(("hard", name))
        elif amount(quantity).denominator != 1 and (name in _COUNTS or (is_extended(name) and name[:9] != "requests.")):
            yield Problem(("hard", name), "must be a whole number")
    selected = [it.get("scopeName", "") for it in value_at(spec, ("scopeSelector", "matchExpressions"), ())]
    for key, scopes in (("scopes", spec.get("scopes", ())), ("scopeSelector", selected)):
        if any(pair <= set(scopes) for pair in _OPPOSITES):
            yield Problem((key,), "holds scopes that exclude each other")
        for scope in scopes:
            untracked = [name for name in hard if _is_standard(name) and name not in _tracked_by(scope)]
            if untracked:
                yield Problem((key,), f"has a scope that cannot limit {untracked[0]}")


def _fill_limit(limit: JsonObject) -> None:
    if limit.get("type") == "Container":
        if default := {**limit.get("max", {}), **limit.get("default", {})}:
            limit["default"] = default
        if request := {**limit.get("min", {}), **default, **limit.get("defaultRequest", {})}:
            limit["defaultRequest"] = request


def _limit(limit: JsonObject) -> Iterator[Problem]:
    limit_type = limit.get("type")
    for key in (*_RISING, "maxLimitRequestRatio"):
        yield from keys_of(key, CONTAINER_RESOURCE if limit_type in ("Pod", "Container") else _ANY_RESOURCE)(limit)
    if limit_type == "Pod":
        yield from (Problem((key,), "cannot be set for a Pod") for key in ("default", "defaultRequest") if key in limit)
    if limit_type == "PersistentVolumeClaim" and "storage" not in {**limit.get("min", {}), **limit.get("max", {})}:
        yield Problem((), "needs a least or a most storage")
    for low, high in combinations(_RISING, 2):
        for name in limit.get(low, {}).keys() & limit.get(high, {}).keys():
            less, more = amount(limit[low][name]), amount(limit[high][name])
            if less > more:
                yield Problem((low, name), f"cannot be more than {high}")
            elif less != more and (low, high) == ("defaultRequest", "default") and not can_overcommit(name):
                yield Problem((low, name), "must equal default")
    for name, ratio in limit.get("maxLimitRequestRatio", {}).items():
        least, most = (amount(value_at(limit, (key, name), None)) for key in ("min", "max"))
        if amount(ratio) < 1 or (least and most and amount(ratio) > most / least):
            yield Problem(("maxLimitRequestRatio", name), "must be between 1 and max divided by min")


def _set_changes(update: Update, path: FieldPath) -> list[Difference]:
    old, new = update.at(path, ())
    return [] if set(old) == set(new) else [whole_change(update, path)]


_ANY_RESOURCE = Format(lambda name: name == "storage" or _QUOTA_RESOURCE.accepts(name), "a resource such as storage")
_TYPES: Types = {
    "ResourceQuotaSpec": rules(keys_of("hard", _QUOTA_RESOURCE), _quota),
    "ScopedResourceSelectorRequirement": rules(
        *VALUES_FIT_OPERATOR,
        refuse(
            "operator",
            "must be Exists for this scope",
            lambda it: it["operator"] != "Exists" and it.get("scopeName") not in _VALUED_SCOPES,
        ),
        operator=among("In", "NotIn", "Exists", "DoesNotExist"),
    ),
    "LimitRangeSpec": rules(unique("limits", "type")),
    "LimitRangeItem": rules(_limit, fill=_fill_limit, type=_LIMIT_TYPE),
}


def kinds(minor: int) -> dict[str, Kind]:
    scopes = Lock("spec.scopes", "use spec.scopeSelector, which can change, or replace the quota", find=_set_changes)
    return {"ResourceQuota": Kind(_TYPES, (scopes,), rechecks_name=False), "LimitRange": Kind(_TYPES)}
