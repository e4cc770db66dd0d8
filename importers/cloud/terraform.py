"""Turns what a Terraform schema says of a field into the keys of a lock."""

from typing import Any

from importers.cloud.tables import Lock

_CASE, _LOCATION, _LINK = ["ignoreCase"], ["ignoreCase", "ignoreSpaces"], ["selfLink"]
# What each known suppress or state function takes for equal. Those with no comparison concern only an empty value.
_COMPARISONS = {
    "ignoreCase": _CASE,
    "suppress.CaseDifference": _CASE,
    "tpgresource.CaseDiffSuppress": _CASE,
    "iamMemberCaseDiffSuppress": _CASE,
    "location.DiffSuppressFunc": _LOCATION,
    "location.StateFunc": _LOCATION,
    "edgezones.DiffSuppressFunc": _LOCATION,
    "edgezones.StateFunc": _LOCATION,
    "tpgresource.CompareSelfLinkOrResourceName": _LINK,
    "tpgresource.CompareSelfLinkRelativePaths": _LINK,
    "tpgresource.CompareResourceNames": _LINK,
    "tpgresource.ProjectNumberDiffSuppress": _LINK,
    "CompareProjectName": _LINK,
    "StorageBucketDiffSuppress": _LINK,
    "kmsCryptoKeyRingsEquivalent": _LINK,
    "tpgresource.EmptyOrDefaultStringSuppress": [],
    "tpgresource.EmptyOrFalseSuppressBoolean": [],
    "tpgresource.EmptyOrUnsetBlockDiffSuppress": [],
}
_ZERO = {"bool": False, "int": 0, "float": 0, "number": 0}


def replacement_lock(field: dict[str, Any]) -> Lock | None:
    """None if no edit of the field makes the provider plan a replacement."""
    if not (field.get("forceNew") or field.get("conditional")):
        return None
    functions = field.get("suppress", [])
    if field.get("block"):
        # Its fields have locks of their own.
        is_plain = field.get("forceNew") and not (functions or field.get("computed") or field.get("required"))
        return {"compare": ["presence"], "default": None} if is_plain else None
    compare = {name for function in functions for name in _COMPARISONS.get(function, ())}
    lock: Lock = {
        "compare": sorted(compare | ({"set"} if field["type"] == "set" else set())),
        "unsure": bool(field.get("conditional")) or any(function not in _COMPARISONS for function in functions),
    }
    if field.get("default") is not None:
        lock["default"] = field["default"]
    elif not (field.get("computed") or field.get("required") or functions):
        lock["default"] = _ZERO.get(field["type"])
    return lock
