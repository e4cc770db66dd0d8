"""The objects that one topology generates, each with where its values came from."""

from typing import Final, NamedTuple

from msgspec import Struct

from fieldlock.model.objects import Manifest
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_class.parts import Part, Role
from fieldlock.packs.cluster_class.variables import Variables
from fieldlock.topology.patches import PatchWrite
from fieldlock.topology.settings import TopologySetting

OWNED_LABEL: Final = "topology.cluster.x-k8s.io/owned"
WORKER: Final = "worker"
"""The `use` in the key of a MachineDeployment or a MachinePool, which is made from no template."""


class GeneratedKey(NamedTuple):
    """What pairs two generated objects. Their names cannot, being drawn at random."""

    role: Role
    worker: str
    use: str
    """WORKER, or the key under which the class names the template, such as `bootstrap`."""

    @property
    def is_copy(self) -> bool:
        """Whether it is a copy of the template, which is rotated, or else an object that is updated in place."""
        return self.use == "machineInfrastructure" or (self.role == "machineDeployments" and self.use != WORKER)


class GeneratedObject(Struct, frozen=True, kw_only=True):
    value: JsonObject
    part: Part
    """The part of the topology that it belongs to."""
    template: Manifest | None = None
    writes: tuple[PatchWrite, ...] = ()
    """In order, at paths of this object."""
    settings: tuple[TopologySetting, ...] = ()
    variables: Variables = {}

    def __str__(self) -> str:
        return f"the {self.value['kind']} of {self.part}"


class Expansion(Struct, frozen=True):
    cluster: Manifest
    """With the references and the labels that the controller gives it."""
    cluster_class: Manifest
    objects: dict[GeneratedKey, GeneratedObject]
