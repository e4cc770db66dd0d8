"""What planning gives."""

from msgspec import Struct

from fieldlock.model.findings import Verdict
from fieldlock.model.objects import ApplierName, Manifest, ObjectId
from fieldlock.model.targets import Gap
from fieldlock.plan.trial import Trial


class PlannedChange(Struct, frozen=True, kw_only=True, gc=False):
    """One object of either side, with its verdict."""

    id: ObjectId
    verdict: Verdict
    old: Manifest | None
    new: Manifest | None
    target: str | None = None
    affected: bool = True
    """False if the manifest is the same on both sides, and whatever is wrong with it was wrong before."""
    applier: ApplierName | None = None
    """The target's, if it has one."""
    trial: Trial | None = None
    """None if there was nothing to judge."""

    @property
    def manifest(self) -> Manifest:
        """The new manifest, or for a deletion the old one."""
        manifest = self.new or self.old
        assert manifest is not None
        return manifest


class Plan(Struct, frozen=True):
    changes: list[PlannedChange]
    gaps: list[Gap] = []
