"""Certificate requests."""

from fieldlock.model.values import JsonObject


def keep_request(stored: JsonObject, updated: JsonObject) -> JsonObject:
    """The server ignores any change to a request's spec."""
    return {**updated, "spec": stored.get("spec", {})}
