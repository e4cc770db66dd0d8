"""What a change does through the objects that a Cluster's topology generates."""

from msgspec import Struct

from fieldlock.model.findings import Finding
from fieldlock.model.paths import FieldPath
from fieldlock.model.targets import Gap
from fieldlock.model.values import JsonObject


class GeneratedFinding(Finding, frozen=True, kw_only=True):
    """About an object that a topology generates. It is reported on the Cluster, which is stored all the same."""

    plan_only: bool = True
    generated_path: FieldPath = ()
    """The place in the generated object."""


class TopologyEffect(Struct, frozen=True, kw_only=True):
    """What one change does to one Cluster through its topology.

    It holds sensitive values in `objects`, and does not outlive the making of a plan.
    """

    cause: str | None = None
    """Which input changed, as in "ClusterClass fleet/aks changed"."""
    changes: bool = False
    """Whether the change makes any difference to what is generated, or to whether it can be."""
    findings: tuple[GeneratedFinding, ...] = ()
    failure: GeneratedFinding | None = None
    """Why NEW does not expand."""
    loses: str | None = None
    checked: bool = True
    """False if an object changes whose kind nothing knows."""
    notes: tuple[str, ...] = ()
    """Sentences on which machines roll, and what else changes."""
    gaps: tuple[Gap, ...] = ()
    objects: tuple[JsonObject, ...] = ()
    """The generated objects of both sides."""


NO_TOPOLOGY_EFFECT = TopologyEffect()
