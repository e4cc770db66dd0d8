"""The webhook's own cluster: related objects, and the search of a namespace for protected ones."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from fieldlock.cluster.client import Client, connect
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.kubeconfig import service_account_access
from fieldlock.cluster.lookup import ClusterLookup
from fieldlock.cluster.waiting import seconds_until
from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import LookupFailed
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.webhook.deletion import SearchResult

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
