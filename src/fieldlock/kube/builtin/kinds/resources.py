"""Names and amounts of compute resources, in containers, ResourceQuotas and LimitRanges."""

from collections.abc import Iterator
from itertools import combinations

from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import QUALIFIED_NAME, ValueFormat
from fieldlock.model.ordered import amount, canonical
from fieldlock.model.values import JsonObject, value_at

POSITIVE_AMOUNT = ValueFormat(lambda quantity: amount(quantity) > 0, "more than zero")
NOT_NEGATIVE_AMOUNT = ValueFormat(lambda quantity: quantity[0] != "-", "zero or more")
_HUGE_PAGES = "hugepages-"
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


def is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name


def can_overcommit(name: str) -> bool:
    return not is_extended(name) and not name.startswith(_HUGE_PAGES)


def _is_container_resource(name: str) -> bool:
    if name in ("cpu", "memory", "ephemeral-storage"):
        return True
    known = name.startswith(_HUGE_PAGES) or ("/" in name and not (is_extended(name) and name.startswith("requests.")))
    return known and QUALIFIED_NAME.accepts(name)


CONTAINER_RESOURCE = ValueFormat(
    _is_container_resource, "cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME"
)


EXTENDED_RESOURCE = ValueFormat(
    lambda name: is_extended(name) and _is_container_resource(name), "a name such as example.com/gpu"
)


def check_amounts(value: JsonObject, key: str) -> Iterator[FieldError]:
    for name, quantity in value.get(key, {}).items():
        if not CONTAINER_RESOURCE.accepts(name):
            yield FieldError((key, name), f"the key must be {CONTAINER_RESOURCE.wanted}")
        elif not NOT_NEGATIVE_AMOUNT.accepts(quantity):
            yield NOT_NEGATIVE_AMOUNT.error((key, name))
        elif is_extended(name) and amount(quantity).denominator != 1:
            yield FieldError((key, name), "must be a whole number")
        elif name.startswith(_HUGE_PAGES):
            page = amount(canonical(name.removeprefix(_HUGE_PAGES)))
            if page <= 0 or amount(quantity) % page:
                yield FieldError((key, name), "must be a whole number of pages")


def check_requirements(resources: JsonObject) -> Iterator[FieldError]:
    if not resources:
        return
    yield from check_amounts(resources, "limits")
    yield from check_amounts(resources, "requests")
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    for name, request in requests.items():
        if not can_overcommit(name) and (name not in limits or amount(request) != amount(limits[name])):
            yield FieldError(("requests", name), "needs a limit of the same amount")
        elif name in limits and amount(request) > amount(limits[name]):
            yield FieldError(("requests", name), "cannot be more than the limit")
    names = {*limits, *requests}
    if names.isdisjoint(("cpu", "memory")) and any(name.startswith(_HUGE_PAGES) for name in names):
        yield FieldError((), "needs cpu or memory beside huge pages")


def _is_standard(name: str) -> bool:
    return name in _COMPUTE | _COUNTS | _DISK or name.removeprefix("requests.").startswith(_HUGE_PAGES)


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
