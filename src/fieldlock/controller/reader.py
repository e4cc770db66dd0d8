"""How a reconcile reads the cluster: from the controller's cache, or straight from the API server."""

from typing import Protocol

from fieldlock.cluster.client import Client
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.lookup import ClusterLookup
from fieldlock.controller.records import OWNER_LABEL
from fieldlock.model.lookup import CachingLookup, Lookup
from fieldlock.model.objects import ObjectId
from fieldlock.model.values import JsonObject

_LOOKUP_SECONDS = 30


class Reader(Protocol):
    client: Client

    def related(self, owner: ObjectId) -> Lookup:
        """The related objects, for one reconcile."""
        ...

    def children(self, resource: APIResource, owner: ObjectId, uid: str) -> list[JsonObject]:
        """The objects of one kind that may have been applied for the owner."""
        ...

    def remember(self, written: JsonObject, is_child: bool) -> None:
        """Takes the server's answer to a write, which later reads must not be older than."""
        ...


class DirectReader:
    """A Reader that asks the API server each time."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def related(self, owner: ObjectId) -> Lookup:
        return CachingLookup(ClusterLookup(self.client, _LOOKUP_SECONDS))

    def children(self, resource: APIResource, owner: ObjectId, uid: str) -> list[JsonObject]:
        labels = f"{OWNER_LABEL}={uid}"
        return self.client.list(resource.api_version, resource.kind, owner.namespace, labels=labels).items

    def remember(self, written: JsonObject, is_child: bool) -> None:
        pass
