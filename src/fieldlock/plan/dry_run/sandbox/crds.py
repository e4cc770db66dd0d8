"""Puts a CRD into effect in the sandbox, without its conversion webhook."""

import itertools

from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND, wait_until_served
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.waiting import wait_for
from fieldlock.model.objects import name_of
from fieldlock.model.values import ABSENT, JsonObject, maps_at, value_at, with_value
from fieldlock.plan.dry_run.sandbox.store import SandboxStore

_CONVERSION = ("spec", "conversion")
_VERSIONS = ("spec", "versions")
_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io"
_LONG_AGO = "2020-01-01T00:00:00Z"
_revisions = itertools.count()


def converts_by_webhook(crd: JsonObject) -> bool:
    return bool(value_at(crd, (*_CONVERSION, "strategy")) == "Webhook")


def without_conversion(crd: JsonObject) -> JsonObject:
    return with_value(crd, _CONVERSION, ABSENT) if converts_by_webhook(crd) else crd


def put_into_effect(store: SandboxStore, crd: JsonObject, version_in_use: str) -> None:
    """Returns once custom resources are judged by this form of the CRD. Raises ClusterError.

    Objects are stored in `version_in_use`, because converting without the webhook would drop fields.
    """
    client, name = store.client, name_of(crd)
    versions = maps_at(crd, _VERSIONS)
    if converts_by_webhook(crd) and any(version.get("name") == version_in_use for version in versions):
        versions = [{**version, "storage": version.get("name") == version_in_use} for version in versions]
    # A version that has gone must stay readable, or the objects stored in it could not be updated.
    names = [version.get("name") for version in versions]
    earlier = maps_at(client.find(CRD_API_VERSION, CRD_KIND, name), _VERSIONS)
    versions += [{**version, "served": False, "storage": False} for version in earlier if version["name"] not in names]
    # Nothing says when a changed schema is in use, but the columns of a table come from the same copy of the CRD.
    column = {"name": f"fieldlock-{next(_revisions)}", "type": "string", "jsonPath": ".kind"}
    marked = [{**version, "additionalPrinterColumns": [column]} for version in versions]
    stored = store.put(with_value(without_conversion(crd), _VERSIONS, marked))
    wait_until_served(client, name)
    _backdate(store, name)
    client.discovery.refresh()
    spec = stored["spec"]
    if served := next((version["name"] for version in spec["versions"] if version["served"]), None):
        path = f"/apis/{spec['group']}/{served}/{spec['names']['plural']}"
        wait_for(lambda: column["name"] in _columns_at(store, path), f"the CRD {name} to be in use")


def _backdate(store: SandboxStore, name: str) -> None:
    """For five seconds after a CRD is established, the server holds each create back for two."""
    conditions = store.client.get(CRD_API_VERSION, CRD_KIND, name)["status"]["conditions"]
    status = {"conditions": [{**condition, "lastTransitionTime": _LONG_AGO} for condition in conditions]}
    store.client.patch(CRD_API_VERSION, CRD_KIND, name, None, {"status": status}, subresource="status")


def _columns_at(store: SandboxStore, path: str) -> list[str]:
    try:
        table = store.client.request("GET", path, query={"limit": "1"}, accept=_TABLE)
    except ApiError as error:
        if error.code != 404:
            raise
        return []
    return [column["name"] for column in table["columnDefinitions"]]
