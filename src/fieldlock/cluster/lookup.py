"""Related objects, read from a cluster."""

import re
import time
from collections.abc import Sequence

from fieldlock.cluster.client import Client
from fieldlock.cluster.errors import ApiError, KindNotServed
from fieldlock.cluster.waiting import seconds_until
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import NAME, LookupFailed, Query
from fieldlock.model.names import is_label_value, is_qualified_name
from fieldlock.model.values import JsonObject

_LABELS = ("metadata", "labels")
_NAME = re.compile(r"(?!\.\.?\Z)[^/%]+")


class ClusterLookup:
    """Asks afresh each time, and gives up on a query after about `timeout` seconds."""

    complete = True

    def __init__(self, client: Client, timeout: float = 3) -> None:
        self._client = client
        self._timeout = timeout

    def find(self, query: Query) -> Sequence[JsonObject]:
        deadline = time.monotonic() + self._timeout
        try:
            try:
                return self._find(query, deadline)
            except ApiError as error:
                if error.code != 404:
                    raise
                # The kind, or this version of it, has gone since it was discovered.
                self._client.discovery.refresh()
                return self._find(query, deadline)
        except KindNotServed:
            return ()
        except FieldlockError as error:
            raise LookupFailed(f"cannot read {query.kind.kind} objects: {error}") from error

    def _find(self, query: Query, deadline: float) -> list[JsonObject]:
        resource = self._client.discovery.preferred(query.kind, seconds_until(deadline))
        name = dict(query.where).get(NAME)
        if any(part is not None and not _NAME.fullmatch(part) for part in (name, query.namespace or None)):
            return []
        if name is not None and (query.namespace or not resource.namespaced):
            found = self._get(resource.path(query.namespace, name), deadline)
        else:
            found = self._client.list(
                resource.api_version,
                resource.kind,
                query.namespace,
                labels=_label_selector(query),
                fields=name and "metadata.name=" + re.sub(r"([\\,=])", r"\\\1", name),
                timeout=seconds_until(deadline),
            ).items
        return [obj for obj in found if query.matches(obj)]

    def _get(self, path: str, deadline: float) -> list[JsonObject]:
        try:
            return [self._client.request("GET", path, timeout=seconds_until(deadline))]
        except ApiError as error:
            # A 404 without the object's name in it is about the URL, not about the object.
            if error.code == 404 and error.message.endswith('" not found'):
                return []
            raise


def _label_selector(query: Query) -> str:
    """Only valid labels are sent, so that no text can change the selector's meaning. `Query.matches` checks all."""
    labels = ((str(path[2]), wanted) for path, wanted in query.where if len(path) == 3 and path[:2] == _LABELS)
    return ",".join(f"{key}={value}" for key, value in labels if is_qualified_name(key) and is_label_value(value))
