"""The ways in which talking to a cluster fails."""

from typing import NamedTuple

from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import text_at
from fieldlock.model.values import JsonObject, value_at


class ClusterError(FieldlockError):
    """Any failure to get something done in a cluster."""


class NoCluster(ClusterError):
    """Nothing names a cluster: there is no kubeconfig, and this is not a pod."""


class Unreachable(ClusterError):
    """No answer came, or none in time."""


class KindNotServed(ClusterError):
    """The server has no such kind, or not in that version."""


class Cause(NamedTuple):
    """One entry of a refusal's `details.causes`. `field` is in the server's spelling: `metadata.labels[a.b/c]`."""

    reason: str
    field: str
    message: str


class ApiError(ClusterError):
    """The server answered with a failure. Its text may quote values of the object that was sent."""

    def __init__(self, code: int, reason: str, message: str, causes: tuple[Cause, ...] = ()) -> None:
        super().__init__(code, reason, message, causes)
        self.code = code
        self.reason = reason
        self.message = message
        self.causes = causes

    def __str__(self) -> str:
        return f"{self.message} ({self.code} {self.reason})" if self.reason else f"{self.message} ({self.code})"


class WatchExpired(ApiError):
    """410: the resource version is too old, so list again and watch from there."""


def error_from(status: JsonObject, code: int = 500) -> ApiError:
    """The error that a Status object describes."""
    entries, code = value_at(status, ("details", "causes"), ()), status.get("code") or code
    causes = tuple(Cause(*(text_at(entry, (key,)) for key in Cause._fields)) for entry in entries)
    error = WatchExpired if code == 410 else ApiError
    return error(code, text_at(status, ("reason",)), text_at(status, ("message",)), causes)
