"""How the webhook reads its cluster, without holding up other reviews or outlasting its own."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias, cast

from fieldlock.cluster.client import Client, connect
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.kubeconfig import service_account_access
from fieldlock.cluster.lookup import ClusterLookup
from fieldlock.cluster.waiting import seconds_until
from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import Lookup, LookupFailed, NoLookup, NothingToAsk, Query
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.webhook.deletion import NamespaceSearch, SearchResult

Wanted: TypeAlias = Query | str
"""Related objects, or the name of a namespace to search."""
Fetched: TypeAlias = Sequence[JsonObject] | SearchResult | LookupFailed | NothingToAsk


class NotFetched(BaseException):
    """The review must be judged again once this has been read. Not an Exception, so that no rule catches it."""

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self.wanted = wanted


class ReviewLookup:
    """The cluster as one review sees it. It answers only from `fetched`, so it never blocks."""

    def __init__(self, cluster: Lookup | None) -> None:
        self._cluster = _NO_CLUSTER if cluster is None else cluster
        self.complete = self._cluster.complete
        self.fetched: dict[Wanted, Fetched] = {}
        self.is_out_of_time = False

    def find(self, query: Query) -> Sequence[JsonObject]:
        return _NO_CLUSTER.find(query) if self._cluster is _NO_CLUSTER else cast(list[JsonObject], self._known(query))

    def labelled_in(self, namespace: str) -> SearchResult:
        if not isinstance(self._cluster, NamespaceSearch):
            raise NothingToAsk
        return cast(SearchResult, self._known(namespace))

    def fetch(self, wanted: Wanted) -> Fetched:
        """Asks the cluster, from any thread. A failure is returned, so that every rule meets the same one."""
        try:
            if isinstance(wanted, str):
                return cast(NamespaceSearch, self._cluster).labelled_in(wanted)
            return self._cluster.find(wanted)
        except (LookupFailed, NothingToAsk) as error:
            return error
        except Exception as error:
            # Only the type is named: the text of an unforeseen error could hold a sensitive value.
            return LookupFailed(f"reading the cluster raised {type(error).__name__}")

    def _known(self, wanted: Wanted) -> Fetched:
        if wanted not in self.fetched:
            raise LookupFailed("the API server did not answer in time") if self.is_out_of_time else NotFetched(wanted)
        if isinstance(result := self.fetched[wanted], FieldlockError):
            raise result
        return result


_NO_CLUSTER = NoLookup()
_ALL_GROUPS_AT_ONCE = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_METADATA_ONLY = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList,application/json"
# Events expire whatever their labels, and searching them reads them all from etcd.
_NOT_SEARCHED = {*UNGUARDED, GroupKind("", "Event"), GroupKind("events.k8s.io", "Event")}
_SEARCH_SECONDS = 25
_SEARCHES_AT_ONCE = 8


class AdmissionLookup(ClusterLookup):
    """A cluster's look-up that can also search a namespace for the delete guard."""

    def labelled_in(self, namespace: str) -> SearchResult:
        """One request for each kind that deleting the namespace would empty."""
        deadline = time.monotonic() + _SEARCH_SECONDS
        try:
            resources, unserved = self._deletable_resources()
            with ThreadPoolExecutor(_SEARCHES_AT_ONCE) as pool:
                found = pool.map(lambda resource: self._labelled(resource, namespace, deadline), resources)
                return SearchResult([obj for objects in found for obj in objects], unserved)
        except FieldlockError as error:
            raise LookupFailed(str(error)) from error

    def _deletable_resources(self) -> tuple[list[APIResource], list[str]]:
        resources: dict[GroupKind, APIResource] = {}
        unserved = []
        for root in ("/api", "/apis"):
            groups = self._client.request("GET", root, accept=_ALL_GROUPS_AT_ONCE, timeout=self._timeout)["items"]
            for group, version in ((g["metadata"].get("name", ""), v) for g in groups for v in g.get("versions", ())):
                api_version = f"{group}/{version['version']}".lstrip("/")
                if version.get("freshness") == "Stale":
                    unserved.append(api_version)
                    continue
                for entry in version.get("resources", ()):
                    if entry["scope"] == "Namespaced" and {"list", "delete"} <= set(entry.get("verbs") or ()):
                        kind = GroupKind(group, entry["responseKind"]["kind"])
                        resources.setdefault(kind, APIResource(api_version, kind.kind, entry["resource"], True))
        return [resource for kind, resource in resources.items() if kind not in _NOT_SEARCHED], unserved

    def _labelled(self, resource: APIResource, namespace: str, deadline: float) -> list[JsonObject]:
        try:
            listing = self._client.request(
                "GET",
                resource.path(namespace),
                query={"labelSelector": f"{PROTECT}={PROTECTED}"},
                accept=_METADATA_ONLY,
                timeout=seconds_until(deadline),
            )
        except ApiError as error:
            if error.code == 404:
                return []  # The kind has just gone.
            raise
        kind = {"apiVersion": resource.api_version, "kind": resource.kind}
        return [{**kind, "metadata": item["metadata"]} for item in listing.get("items") or ()]


def admission_lookup(kubeconfig: str | os.PathLike[str] | None) -> AdmissionLookup | None:
    """The cluster that is named, or else the pod's own. Never the one that the user's kubectl happens to point at."""
    if kubeconfig is not None:
        return AdmissionLookup(connect(kubeconfig))
    access = service_account_access()
    return AdmissionLookup(Client(access)) if access else None
