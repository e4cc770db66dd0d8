"""Reads a snapshot from a cluster, with GET requests only. It keeps nothing that changes while the cluster does not."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterable
from datetime import date
from typing import Final

from fieldlock.cluster.client import Client
from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND
from fieldlock.cluster.errors import ApiError
from fieldlock.model.objects import label_of, name_of, text_at
from fieldlock.model.snapshot import ArgoCDCluster, Snapshot, WebhookRule
from fieldlock.model.values import JsonObject, maps_at, value_at

_ARGOCD_CLUSTERS: Final = "argocd.argoproj.io/secret-type=cluster"
_PROSE: Final = frozenset({"description", "title", "example", "externalDocs"})
_SUBSCHEMAS: Final = frozenset({"items", "additionalProperties", "not"})
_SUBSCHEMA_LISTS: Final = frozenset({"allOf", "anyOf", "oneOf"})
# A class's parameters are left out, since some provisioners take a password there.
_OF_A_CLASS: Final = ("apiVersion", "kind", "provisioner", "allowVolumeExpansion", "reclaimPolicy", "volumeBindingMode")


def take_snapshot(client: Client, today: date, argocd_namespace: str | None, warn: Callable[[str], None]) -> Snapshot:
    """What may not be listed is left out with a warning. Secrets are read only in `argocd_namespace`."""

    def listed(
        api_version: str, kind: str, namespace: str | None = None, labels: str | None = None
    ) -> list[JsonObject] | None:
        try:
            return sorted(client.list(api_version, kind, namespace, labels=labels).items, key=name_of)
        except ApiError as error:
            if error.code != 403:
                raise
            warn(f"this account may not list {kind} objects, so the snapshot lacks them")
            return None

    apis = {
        version: kinds for version in client.discovery.api_versions() if (kinds := _kinds_of(client, version, warn))
    }
    classes = listed("storage.k8s.io/v1", "StorageClass")
    validating = listed("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
    mutating = listed("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")
    clusters = listed("v1", "Secret", argocd_namespace, _ARGOCD_CLUSTERS) if argocd_namespace else None
    crds = listed(CRD_API_VERSION, CRD_KIND)
    return Snapshot(
        format_version=1,
        taken=today,
        kubernetes_version=client.server_version(),
        apis=dict(sorted(apis.items())),
        storage_classes=None if classes is None else [*map(_storage_class, classes)],
        webhooks=None if validating is None or mutating is None else _webhook_rules([*validating, *mutating]),
        argocd_clusters=None if clusters is None else [*map(_argocd_cluster, clusters)],
        crds=None if crds is None else [*map(_crd, crds)],
    )


def _kinds_of(client: Client, api_version: str, warn: Callable[[str], None]) -> dict[str, str]:
    try:
        return {kind: each.plural for kind, each in sorted(client.discovery.kinds(api_version).items())}
    except ApiError as error:
        warn(f"{api_version} answered with the status {error.code}, so the snapshot lacks its kinds")
        return {}


def _storage_class(stored: JsonObject) -> JsonObject:
    annotations = value_at(stored, ("metadata", "annotations"), {})
    marks = {key: value for key, value in annotations.items() if key.endswith("/is-default-class")}
    metadata = {"name": name_of(stored), **({"annotations": marks} if marks else {})}
    return {**{key: stored[key] for key in _OF_A_CLASS if key in stored}, "metadata": metadata}


def _webhook_rules(configurations: Iterable[JsonObject]) -> list[WebhookRule]:
    rules = (
        WebhookRule(webhook["name"], *(tuple(sorted(rule[key])) for key in ("operations", "apiGroups", "resources")))
        for configuration in configurations
        if label_of(configuration, "app.kubernetes.io/name") != "fieldlock"
        for webhook in maps_at(configuration, ("webhooks",))
        for rule in maps_at(webhook, ("rules",))
    )
    return list(dict.fromkeys(rules))


def _argocd_cluster(secret: JsonObject) -> ArgoCDCluster:
    """An annotation may hold a credential, or a copy of the whole Secret, so only its key is kept."""
    name, server, project = (
        b64decode(text_at(secret, ("data", key))).decode(errors="replace") for key in ("name", "server", "project")
    )
    annotations = dict.fromkeys(value_at(secret, ("metadata", "annotations"), {}))
    labels = value_at(secret, ("metadata", "labels"))
    return ArgoCDCluster(name, labels, None if re.search("[@?]", server) else server, project, annotations)


def _crd(stored: JsonObject) -> JsonObject:
    spec = stored["spec"]
    versions = [
        {
            **{key: version[key] for key in ("name", "served", "storage", "subresources") if key in version},
            "schema": {"openAPIV3Schema": _without_prose(value_at(version, ("schema", "openAPIV3Schema"), {}))},
        }
        for version in spec["versions"]
    ]
    # A conversion webhook's certificate is renewed, and only its strategy matters to a plan.
    conversion = {"strategy": text_at(spec, ("conversion", "strategy"))}
    # The server takes a CRD in a group of Kubernetes' own only with this annotation, and `--sandbox` installs it.
    approval = {
        "api-approved.kubernetes.io": text_at(stored, ("metadata", "annotations", "api-approved.kubernetes.io"))
    }
    return {
        "apiVersion": CRD_API_VERSION,
        "kind": CRD_KIND,
        "metadata": {"name": name_of(stored), **({"annotations": approval} if any(approval.values()) else {})},
        "spec": {**spec, "versions": versions, "conversion": conversion},
    }


def _without_prose(schema: JsonObject) -> JsonObject:
    kept: JsonObject = {}
    for key, value in schema.items():
        if key == "properties":
            kept[key] = {name: _without_prose(member) for name, member in value.items()}
        elif key in _SUBSCHEMA_LISTS:
            kept[key] = [*map(_without_prose, value)]
        elif key not in _PROSE:
            kept[key] = _without_prose(value) if key in _SUBSCHEMAS and isinstance(value, dict) else value
    return kept
