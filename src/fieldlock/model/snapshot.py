"""What `fieldlock snapshot` records of a cluster. The file is a contract: add to it, and rename or remove nothing."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct

from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, overlaps
from fieldlock.model.values import ABSENT, JsonObject, value_at

_NOT_RECORDED = (
    *((key,) for key in ("parameters", "mountOptions", "allowedTopologies")),
    *(("metadata", key) for key in ("labels", "annotations")),
)


class RecordedStorageClass(JsonObject):
    """A StorageClass from a snapshot, which has only some of its fields."""

    def unknown_at(self, path: FieldPath) -> list[FieldPath]:
        """The fields above, at or below `path` that the real class may have, and this one lacks."""
        if path and str(path[-1]).endswith("/is-default-class"):
            return []
        near = (field for field in _NOT_RECORDED if overlaps(field, path))
        return [field for field in near if value_at(self, max(field, path, key=len)) is ABSENT]


class WebhookRule(Struct, frozen=True):
    """One rule of an admission webhook. Its selectors and match conditions are not recorded."""

    webhook: str
    operations: tuple[str, ...]
    groups: tuple[str, ...]
    resources: tuple[str, ...]

    def covers(self, operation: str, group: str, resource: str) -> bool:
        wanted = ((operation, self.operations), (group, self.groups), (resource, self.resources))
        return all(not {value, "*", "*/*"}.isdisjoint(listed) for value, listed in wanted)


class ArgoCDCluster(Struct, frozen=True):
    """A cluster that Argo CD deploys to. None stands for a value that was not recorded."""

    name: str
    labels: dict[str, str] = {}
    server: str | None = None
    project: str | None = None
    annotations: dict[str, str | None] | None = None


class Snapshot(Struct, frozen=True, kw_only=True, rename="camel"):
    """What a plan needs to know of one cluster.

    A list is None if the account that took the snapshot may not read it.
    """

    format_version: Literal[1]
    taken: date
    """The day on which the cluster was first seen in this state."""
    kubernetes_version: Annotated[str, Meta(pattern=r"^1\.[0-9]{1,4}$")]
    apis: dict[str, dict[str, str]]
    """For each served API version, the resource name of each kind."""
    storage_classes: list[JsonObject] | None = None
    webhooks: list[WebhookRule] | None = None
    argocd_clusters: list[ArgoCDCluster] | None = None
    crds: list[JsonObject] | None = None

    def resource_of(self, kind: GroupKind) -> str | None:
        """None if no version of the kind is served."""
        versions = (kinds for version, kinds in self.apis.items() if version.rpartition("/")[0] == kind.group)
        return next((kinds[kind.kind] for kinds in versions if kind.kind in kinds), None)

    @property
    def api_versions(self) -> tuple[str, ...]:
        """As a chart asks for them: `policy/v1`, and `policy/v1/PodDisruptionBudget`."""
        return (*self.apis, *(f"{version}/{kind}" for version, kinds in self.apis.items() for kind in kinds))
