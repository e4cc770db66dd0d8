"""Nodes and PriorityClasses."""

from collections.abc import Iterator

from fieldlock.kube.builtin.kinds.addresses import one_of_each_family, parse_network
from fieldlock.kube.field_errors import FieldError
from fieldlock.model.objects import name_of
from fieldlock.model.values import JsonObject

_HIGHEST_PRIORITY = 1_000_000_000
_SYSTEM_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


def fill_node(spec: JsonObject) -> None:
    """The single range and the list mirror each other, and the single one wins."""
    spec.pop("configSource", None)
    if "podCIDR" in spec and spec.get("podCIDRs", [None])[0] != spec["podCIDR"]:
        spec["podCIDRs"] = [spec["podCIDR"]]
    if spec.get("podCIDRs", [""])[0]:
        spec["podCIDR"] = spec["podCIDRs"][0]


def check_priority(priority_class: JsonObject) -> Iterator[FieldError]:
    name, value = name_of(priority_class), priority_class.get("value", 0)
    if name.startswith("system-"):
        if _SYSTEM_PRIORITIES.get(name) != value:
            yield FieldError(("metadata", "name"), "cannot start with system-")
    elif value > _HIGHEST_PRIORITY:
        yield FieldError(("value",), f"must be at most {_HIGHEST_PRIORITY}")


def check_cidr_families(spec: JsonObject) -> Iterator[FieldError]:
    return one_of_each_family(spec, "podCIDRs", parse_network)
