"""Nodes."""

from fieldlock.model.values import JsonObject


def fill_node(spec: JsonObject) -> None:
    """The single range and the list mirror each other, and the single one wins."""
    spec.pop("configSource", None)
    if "podCIDR" in spec and spec.get("podCIDRs", [None])[0] != spec["podCIDR"]:
        spec["podCIDRs"] = [spec["podCIDR"]]
    if spec.get("podCIDRs", [""])[0]:
        spec["podCIDR"] = spec["podCIDRs"][0]
