"""The catalogue's cloud families: ACK, Config Connector, Azure Service Operator and Crossplane.

Each has a table in `tables/`, which `importers/cloud` generates, and a file here with what is written by hand. This
module is read at every start, so it only says what an API group shows.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fieldlock.model.objects import GroupKind, group_kind_of
from fieldlock.model.values import ABSENT, JsonObject, value_at
from fieldlock.policy.policy import Policy

if TYPE_CHECKING:
    from fieldlock.packs.cloud.policies import FamilyPolicies


class CloudFamily(NamedTuple):
    """The kinds whose API group has one of these endings."""

    name: str
    group_endings: tuple[str, ...]

    def kinds(self) -> Sequence[GroupKind]:
        return self._read().kinds() if self.group_endings else ()

    def policies_for(self, kind: GroupKind, for_export: bool = False) -> Sequence[Policy]:
        return self._read().policies_for(kind, for_export) if kind.group.endswith(self.group_endings) else ()

    def plural_of(self, kind: GroupKind) -> str | None:
        return self._read().plural_of(kind) if kind.group.endswith(self.group_endings) else None

    def _read(self) -> "FamilyPolicies":
        from fieldlock.packs.cloud.policies import read_family  # Most plans have no cloud kind.

        return read_family(self.name)


FAMILIES = (
    CloudFamily("ack", (".services.k8s.aws",)),
    CloudFamily("azure-service-operator", (".azure.com",)),
    CloudFamily("config-connector", (".cnrm.cloud.google.com",)),
    CloudFamily("crossplane", ()),  # Claims, composite resources and other providers' kinds; see shapes.py.
    CloudFamily("crossplane-aws", (".aws.upbound.io", ".aws.m.upbound.io")),
    CloudFamily("crossplane-azure", ("azure.upbound.io", "azure.m.upbound.io")),  # ResourceGroup has no service.
    CloudFamily("crossplane-gcp", (".gcp.upbound.io", ".gcp.m.upbound.io")),
)

# Crossplane's namespaced kinds have `.m.` before the domain. Other providers may not keep to that, and are left out.
_CLUSTER_SCOPED_ENDINGS = (
    *(f"{cloud}.{domain}" for cloud in ("aws", "azure", "gcp") for domain in ("upbound.io", "crossplane.io")),
    *("helm.crossplane.io", "kubernetes.crossplane.io", "sql.crossplane.io", "tf.upbound.io"),
)


def is_cluster_scoped_managed_resource(obj: JsonObject) -> bool:
    """kustomize and Flux write a namespace on these, which means nothing: another one is no other object."""
    is_provided = group_kind_of(obj).group.endswith(_CLUSTER_SCOPED_ENDINGS)
    return is_provided and value_at(obj, ("spec", "forProvider")) is not ABSENT
