"""Which kinds a server has, and at which URLs."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from fieldlock.cluster.errors import ApiError, KindNotServed
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject


class APIResource(NamedTuple):
    """One served version of a kind."""

    api_version: str
    kind: str
    plural: str
    namespaced: bool
    subresources: frozenset[str] = frozenset()

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
        scope = ("namespaces", namespace) if self.namespaced and namespace else ()
        steps = (*scope, self.plural, name, subresource)
        return "/".join([_root(self.api_version), *(_segment(step) for step in steps if step)])


class Discovery:
    """The kinds that one server has.

    Reads one group at a time, when first asked, and again whenever a kind is missing from it.

    Threads may race to fill the same entry, which costs a request and nothing else.
    """

    def __init__(self, get: Callable[[str, float | None], JsonObject]) -> None:
        self._get = get
        self._kinds: dict[str, dict[str, APIResource]] = {}
        self._preferred: dict[GroupKind, APIResource] = {}

    def resource(self, api_version: str, kind: str, timeout: float | None = None) -> APIResource:
        """Raises KindNotServed."""
        found = self._kinds.get(api_version, {}).get(kind) or self.kinds(api_version, timeout).get(kind)
        if found is None:
            raise KindNotServed(f"the server does not serve {kind} in {api_version}")
        return found

    def preferred(self, kind: GroupKind, timeout: float | None = None) -> APIResource:
        """The kind in the version that the server likes best. Raises KindNotServed."""
        if found := self._preferred.get(kind):
            return found
        group = self._read(f"/apis/{_segment(kind.group)}", timeout) if kind.group else None
        for api_version in ["v1"] if group is None else _versions_of(group):
            if found := self.kinds(api_version, timeout).get(kind.kind):
                self._preferred[kind] = found
                return found
        raise KindNotServed(f"the server does not serve {kind}")

    def api_versions(self) -> list[str]:
        """All that the server lists."""
        groups = self._read("/apis", None).get("groups") or ()
        return ["v1", *(version for group in groups for version in _versions_of(group))]

    def refresh(self) -> None:
        """Forgets everything, as is needed once a CRD has gone or changed its names."""
        self._kinds, self._preferred = {}, {}

    def kinds(self, api_version: str, timeout: float | None = None) -> dict[str, APIResource]:
        """Those that the server has in this version now."""
        well_formed = api_version.count("/") <= 1 and all(api_version.split("/"))
        entries = (self._read(_root(api_version), timeout).get("resources") or ()) if well_formed else ()
        names = [entry["name"].partition("/") for entry in entries]
        kinds = {
            entry["kind"]: APIResource(
                api_version,
                entry["kind"],
                entry["name"],
                entry["namespaced"],
                frozenset(child for parent, _, child in names if child and parent == entry["name"]),
            )
            for entry in entries
            if "/" not in entry["name"]
        }
        self._kinds[api_version] = kinds
        return kinds

    def _read(self, path: str, timeout: float | None) -> JsonObject:
        try:
            return self._get(path, timeout)
        except ApiError as error:
            if error.code == 404:
                return {}
            raise


def _versions_of(group: JsonObject) -> list[str]:
    versions = [group.get("preferredVersion"), *group.get("versions", ())]
    return list(dict.fromkeys(version["groupVersion"] for version in versions if version))


def _root(api_version: str) -> str:
    return ("/apis/" if "/" in api_version else "/api/") + "/".join(map(_segment, api_version.split("/")))


def _segment(text: str) -> str:
    """Text from a manifest must not be able to steer a request to another URL."""
    if text in (".", "..") or "/" in text or "%" in text:
        raise ApiError(400, "BadRequest", f"{text!r} cannot be a name: it may not be '.' or '..', or hold '/' or '%'")
    return quote(text, safe=":", errors="replace")
