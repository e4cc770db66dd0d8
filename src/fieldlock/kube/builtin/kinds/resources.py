"""Names and amounts of compute resources."""

from collections.abc import Iterator

from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import QUALIFIED_NAME, ValueFormat
from fieldlock.model.ordered import amount, canonical
from fieldlock.model.values import JsonObject

POSITIVE_AMOUNT = ValueFormat(lambda quantity: amount(quantity) > 0, "more than zero")
NOT_NEGATIVE_AMOUNT = ValueFormat(lambda quantity: quantity[0] != "-", "zero or more")
_HUGE_PAGES = "hugepages-"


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
