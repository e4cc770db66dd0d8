"""A Kubernetes client on plain JSON."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple, TypedDict, Unpack
from urllib.parse import urlencode

import msgspec
import urllib3

from fieldlock.cluster.discovery import Discovery
from fieldlock.cluster.errors import ApiError, Unreachable, WatchExpired, error_from
from fieldlock.cluster.kubeconfig import Access, find_access
from fieldlock.cluster.transport import Transport, failure_of, warnings_of
from fieldlock.kube.releases import minor_of
from fieldlock.model.objects import name_of, namespace_of, text_at
from fieldlock.model.values import Json, JsonObject

DEFAULT_MANAGER = "fieldlock"
_JSON = "application/json"
_WATCH_GRACE_SECONDS = 30


class WriteOptions(TypedDict, total=False):
    dry_run: bool
    manager: str
    subresource: str
    field_validation: str
    """What unknown fields lead to: `Ignore`, `Warn` (the server's default) or `Strict`."""
    timeout: float | None
    warnings: list[str]
    """A list to which the server's warnings are added, even if it refuses."""


class Listing(NamedTuple):
    items: list[JsonObject]
    resource_version: str


class WatchEvent(NamedTuple):
    type: str
    """ADDED, MODIFIED, DELETED, or BOOKMARK, whose object has only a resource version."""
    object: JsonObject


class Watch(AbstractContextManager["Watch"]):
    """One watch request. Iterate until the server ends it, then watch again from `resource_version`.

    Iterating raises WatchExpired when that version is too old, and Unreachable when the connection is lost.
    """

    def __init__(self, transport: Transport, response: urllib3.BaseHTTPResponse, resource_version: str) -> None:
        self.resource_version = resource_version
        self._transport = transport
        self._response = response
        self._stopped = False

    def __iter__(self) -> Iterator[WatchEvent]:
        try:
            for line in self._lines():
                event = msgspec.json.decode(line)
                if event["type"] == "ERROR":
                    raise error_from(event["object"])
                version = text_at(event["object"], ("metadata", "resourceVersion"))
                self.resource_version = version or self.resource_version
                yield WatchEvent(event["type"], event["object"])
        except (urllib3.exceptions.HTTPError, OSError) as error:
            if not self._stopped:
                raise self._transport.unreachable(error) from error
        except msgspec.DecodeError as error:
            raise Unreachable(f"{self._transport.server} sent a watch event that is not JSON") from error
        finally:
            self._response.close()

    def stop(self) -> None:
        """Ends the iteration, from any thread."""
        self._stopped = True
        with suppress(OSError, ValueError, RuntimeError):
            self._response.shutdown()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._response.close()

    def _lines(self) -> Iterator[bytes]:
        """Iterating the response would hold events back behind a proxy that does not send chunks."""
        pending = b""
        while not self._stopped and (chunk := self._response.read1(1 << 16)):
            *lines, pending = (pending + chunk).split(b"\n")
            yield from filter(None, lines)


def connect(kubeconfig: str | os.PathLike[str] | None = None, context: str | None = None) -> "Client":
    """A client for the cluster that kubectl would use. Nothing is sent yet. Raises NoCluster or InputError."""
    return Client(find_access(kubeconfig, context))


def address_of(obj: JsonObject) -> tuple[str, str, str, str]:
    """The API version, kind, name and namespace, as the client's methods take them."""
    return text_at(obj, ("apiVersion",)), text_at(obj, ("kind",)), name_of(obj), namespace_of(obj)


class Client(AbstractContextManager["Client"]):
    """Reads and writes the objects of one cluster.

    Safe to share between threads. Calls raise ApiError, Unreachable or KindNotServed, all ClusterErrors.

    A namespace that is left out is the context's own; in `list` and `watch` it is every namespace.
    """

    def __init__(self, access: Access, timeout: float = 60) -> None:
        self._transport = Transport(access)
        self._timeout = timeout
        self.server = self._transport.server
        self.namespace = access.namespace
        self.discovery = Discovery(lambda path, timeout: self.request("GET", path, timeout=timeout))

    def request(
        self,
        method: str,
        path: str,
        body: Json = None,
        *,
        query: Mapping[str, str | None] | None = None,
        content_type: str = _JSON,
        accept: str = _JSON,
        timeout: float | None = None,
        warnings: list[str] | None = None,
    ) -> Json:
        """Any request. The answer is decoded if it is JSON, and is text otherwise."""
        headers = {"Accept": accept, "Accept-Encoding": "gzip", "Content-Type": content_type}
        data = None if body is None else msgspec.json.encode(body)
        response = self._transport.send(method, _target(path, query), headers, data, timeout or self._timeout, False)
        if warnings is not None:
            warnings.extend(warnings_of(response))
        if response.status >= 300:
            raise failure_of(response)
        if "json" not in response.headers.get("Content-Type", "") and not path.startswith("/api"):
            return response.data.decode(errors="replace")
        try:
            return msgspec.json.decode(response.data)
        except ValueError:
            raise Unreachable(f"{self.server} did not answer with JSON; is it a Kubernetes API server?") from None

    def server_version(self) -> str:
        """The minor release, as in `1.34`."""
        version = text_at(self.request("GET", "/version"), ("gitVersion",))
        if not version:
            raise Unreachable(f"{self.server} did not give its version; is it a Kubernetes API server?")
        return f"1.{minor_of(version)}"

    def get(
        self,
        api_version: str,
        kind: str,
        name: str,
        namespace: str | None = None,
        *,
        subresource: str | None = None,
        timeout: float | None = None,
    ) -> JsonObject:
        path = self._path(api_version, kind, name, namespace, subresource, timeout)
        found: JsonObject = self.request("GET", path, timeout=timeout)
        return found

    def find(
        self, api_version: str, kind: str, name: str, namespace: str | None = None, *, timeout: float | None = None
    ) -> JsonObject | None:
        """As `get`, but None when there is no such object."""
        try:
            return self.get(api_version, kind, name, namespace, timeout=timeout)
        except ApiError as error:
            if error.code == 404:
                return None
            raise

    def create(self, obj: JsonObject, **options: Unpack[WriteOptions]) -> JsonObject:
        if options.get("subresource"):
            return self._write("POST", self._path_of(obj, options), obj, options)
        api_version, kind, _, namespace = address_of(obj)
        path = self.discovery.resource(api_version, kind, options.get("timeout")).path(namespace or self.namespace)
        return self._write("POST", path, obj, options)

    def update(self, obj: JsonObject, **options: Unpack[WriteOptions]) -> JsonObject:
        return self._write("PUT", self._path_of(obj, options), obj, options)

    def apply(self, obj: JsonObject, *, force: bool = False, **options: Unpack[WriteOptions]) -> JsonObject:
        """Server-side apply."""
        path = self._path_of(obj, options)
        return self._write("PATCH", path, obj, options, "application/apply-patch+yaml", force=force)

    def patch(
        self,
        api_version: str,
        kind: str,
        name: str,
        namespace: str | None,
        patch: Json,
        **options: Unpack[WriteOptions],
    ) -> JsonObject:
        """A merge patch, or a JSON patch if `patch` is a list."""
        path = self._path(api_version, kind, name, namespace, options.get("subresource"), options.get("timeout"))
        patch_type = "json" if isinstance(patch, list) else "merge"
        return self._write("PATCH", path, patch, options, f"application/{patch_type}-patch+json")

    def delete(
        self,
        api_version: str,
        kind: str,
        name: str,
        namespace: str | None = None,
        *,
        uid: str | None = None,
        resource_version: str | None = None,
        propagation: str | None = None,
        grace_seconds: int | None = None,
        dry_run: bool = False,
        missing_ok: bool = False,
        timeout: float | None = None,
    ) -> None:
        """`uid` and `resource_version` are preconditions: if one does not hold, the answer is a 409."""
        body = {
            "preconditions": {"uid": uid, "resourceVersion": resource_version},
            "propagationPolicy": propagation,
            "gracePeriodSeconds": grace_seconds,
            "dryRun": ["All"] if dry_run else None,
        }
        path = self._path(api_version, kind, name, namespace, None, timeout)
        try:
            self.request("DELETE", path, body, timeout=timeout)
        except ApiError as error:
            if not (missing_ok and error.code == 404):
                raise

    def watch(
        self,
        api_version: str,
        kind: str,
        namespace: str | None = None,
        *,
        resource_version: str = "",
        labels: str | None = None,
        seconds: int = 300,
    ) -> Watch:
        """The changes after `resource_version`, with bookmarks, for `seconds`."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": resource_version,
            "labelSelector": labels,
            "timeoutSeconds": str(seconds),
        }
        target = _target(self.discovery.resource(api_version, kind).path(namespace), query)
        response = self._transport.send("GET", target, {"Accept": _JSON}, None, seconds + _WATCH_GRACE_SECONDS, True)
        if response.status >= 300:
            raise failure_of(response)
        return Watch(self._transport, response, resource_version)

    def list(
        self,
        api_version: str,
        kind: str,
        namespace: str | None = None,
        *,
        labels: str | None = None,
        fields: str | None = None,
        page_size: int = 500,
        timeout: float | None = None,
    ) -> Listing:
        """Every match, with apiVersion and kind. `labels` and `fields` are selectors; `timeout` is for each page."""
        path = self.discovery.resource(api_version, kind, timeout).path(namespace)
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": str(page_size)}
        items: list[JsonObject] = []
        while True:
            try:
                page = self.request("GET", path, query=query, timeout=timeout)
            except WatchExpired:
                if not query.get("continue"):
                    raise
                # etcd was compacted between two pages, and could be again. As client-go does, ask for all at once.
                query, items = {**query, "limit": None, "continue": None}, []
                continue
            items += [{"apiVersion": api_version, "kind": kind, **item} for item in page.get("items") or ()]
            query["continue"] = text_at(page, ("metadata", "continue"))
            if not query["continue"]:
                return Listing(items, text_at(page, ("metadata", "resourceVersion")))

    def close(self) -> None:
        self._transport.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _path_of(self, obj: JsonObject, options: WriteOptions) -> str:
        return self._path(*address_of(obj), options.get("subresource"), options.get("timeout"))

    def _path(
        self,
        api_version: str,
        kind: str,
        name: str,
        namespace: str | None,
        subresource: str | None,
        timeout: float | None,
    ) -> str:
        resource = self.discovery.resource(api_version, kind, timeout)
        if not name:
            # Without a name the URL would be that of the whole collection.
            raise ApiError(400, "BadRequest", f"a {kind} needs a name")
        return resource.path(namespace or self.namespace, name, subresource)

    def _write(
        self, method: str, path: str, body: Json, options: WriteOptions, content_type: str = _JSON, force: bool = False
    ) -> JsonObject:
        query = {
            "fieldManager": options.get("manager", DEFAULT_MANAGER),
            "fieldValidation": options.get("field_validation"),
            "dryRun": "All" if options.get("dry_run") else None,
            "force": "true" if force else None,
        }
        timeout, warnings = options.get("timeout"), options.get("warnings")
        written: JsonObject = self.request(
            method, path, body, query=query, content_type=content_type, timeout=timeout, warnings=warnings
        )
        return written


def _target(path: str, query: Mapping[str, str | None] | None) -> str:
    given = {key: value for key, value in (query or {}).items() if value}
    return f"{path}?{urlencode(given)}" if given else path
