"""ResourceQuotas and LimitRanges."""

from collections.abc import Iterator
from itertools import combinations

from fieldlock.kube.builtin.kinds.resources import NOT_NEGATIVE_AMOUNT, can_overcommit, is_extended
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import QUALIFIED_NAME, ValueFormat
from fieldlock.model.ordered import amount
from fieldlock.model.values import JsonObject, value_at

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
_RISING = ("min", "defaultRequest", "default", "max")


def _is_standard(name: str) -> bool:
    return (
        name in _COMPUTE or name in _COUNTS or name in _DISK or name.startswith(("hugepages-", "requests.hugepages-"))
    )


QUOTA_RESOURCE = ValueFormat(
    lambda name: QUALIFIED_NAME.accepts(name) and ("/" in name or _is_standard(name)),
    "a standard resource such as requests.cpu, or a name with a prefix such as count/",
)


def _tracked_by(scope: str) -> frozenset[str]:
    if scope == "VolumeAttributesClass":
        return frozenset(("persistentvolumeclaims", "requests.storage"))
    return frozenset(("pods",)) | (frozenset() if scope == "BestEffort" else _COMPUTE)


def check_quota(spec: JsonObject) -> Iterator[FieldError]:
    hard = spec.get("hard", {})
    for name, quantity in hard.items():
        if not NOT_NEGATIVE_AMOUNT.accepts(quantity):
            yield NOT_NEGATIVE_AMOUNT.error(("hard", name))
        elif amount(quantity).denominator != 1 and (name in _COUNTS or (is_extended(name) and name[:9] != "requests.")):
            yield FieldError(("hard", name), "must be a whole number")
    selected = [it.get("scopeName", "") for it in value_at(spec, ("scopeSelector", "matchExpressions"), ())]
    for key, scopes in (("scopes", spec.get("scopes", ())), ("scopeSelector", selected)):
        if any(pair <= set(scopes) for pair in _OPPOSITES):
            yield FieldError((key,), "holds scopes that exclude each other")
        for scope in scopes:
            untracked = [name for name in hard if _is_standard(name) and name not in _tracked_by(scope)]
            if untracked:
                yield FieldError((key,), f"has a scope that cannot limit {untracked[0]}")


def fill_limit(limit: JsonObject) -> None:
    if limit.get("type") == "Container":
        if default := {**limit.get("max", {}), **limit.get("default", {})}:
            limit["default"] = default
        if request := {**limit.get("min", {}), **default, **limit.get("defaultRequest", {})}:
            limit["defaultRequest"] = request


def check_limit(limit: JsonObject) -> Iterator[FieldError]:
    bounds_storage = any("storage" in limit.get(key, ()) for key in ("min", "max"))
    if limit.get("type") == "PersistentVolumeClaim" and not bounds_storage:
        yield FieldError((), "needs a least or a most storage")
    for low, high in combinations(_RISING, 2):
        for name in sorted(limit.get(low, {}).keys() & limit.get(high, {}).keys()):
            less, more = amount(limit[low][name]), amount(limit[high][name])
            if less > more:
                yield FieldError((low, name), f"cannot be more than {high}")
            elif less != more and (low, high) == ("defaultRequest", "default") and not can_overcommit(name):
                yield FieldError((low, name), "must equal default")
    for name, ratio in limit.get("maxLimitRequestRatio", {}).items():
        least, most = (amount(value_at(limit, (key, name), None)) for key in ("min", "max"))
        if amount(ratio) < 1 or (least and most and amount(ratio) > most / least):
            yield FieldError(("maxLimitRequestRatio", name), "must be between 1 and max divided by min")
