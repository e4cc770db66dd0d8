"""What a plan starts from: the objects of each cluster, and what could not be built."""

from collections.abc import Mapping

from msgspec import Struct

from fieldlock.model.errors import Location
from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Lookup, ObjectSet
from fieldlock.model.objects import ApplierName, Manifest, ObjectId, id_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.snapshot import RecordedStorageClass, Snapshot
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject

BROKEN_REFERENCE = "gitops/reference"
UNDELIVERED_NOTE = (
    "This does not block, since no Kustomization or Application of this repository delivers these files. "
    "To make it block, name them as a path or in a target of the config file, or pass --strict."
)
DELIVERY_DOUBT_NOTE = (
    "No Kustomization or Application of this repository is known to deliver these files, "
    "but that cannot be ruled out, since {}."
)
MAY_NOT_EXIST_NOTE = (
    "This does not block, since such a cluster may be new or may not exist. "
    "To make it block, add the clusters' Secrets or a snapshot, or pass --strict."
)


class Target(Struct, frozen=True, kw_only=True):
    """One cluster or overlay. Objects pair only within it."""

    old: list[Manifest]
    new: list[Manifest]
    name: str | None = None
    applier: ApplierName | None = None
    kubernetes_version: str | None = None
    tool_versions: ToolVersions = ToolVersions()
    is_undelivered: bool = False
    """The repository delivers its manifests with generators of its own, and none of them delivers these."""
    delivery_doubt: str | None = None
    """Why they may deliver these, though none is known to."""
    may_not_exist: bool = False
    """A set describes this cluster, and nothing shows that one has the objects of OLD."""
    crds: tuple[JsonObject, ...] = ()
    """CRDs that the cluster has, whether or not either side does."""
    snapshot: Snapshot | None = None
    cluster: Lookup | None = None
    """If it is at hand, related objects come from there and not from `old`."""
    in_other_targets: tuple["Target", ...] = ()
    """The parts of other targets that are taken to be in the same cluster. They are related objects, and no more."""
    warnings: Mapping[ObjectId, tuple[Finding, ...]] = {}
    """For objects of NEW: what only a look at the whole repository shows."""

    @property
    def known_objects(self) -> Lookup | None:
        """What the cluster is known to hold, besides the objects of the two sides."""
        if self.cluster or not self.snapshot:
            return self.cluster
        return ObjectSet(map(RecordedStorageClass, self.snapshot.storage_classes or ()))


class Gap(Struct, frozen=True, kw_only=True):
    """Something that changed and was not checked, because it could not be built, expanded or decrypted."""

    category: str
    """A singular noun for the headline, such as `release`."""
    subject: str
    reason: str
    target: str | None = None
    location: Location | None = None
    broken: bool = False
    """The new side itself does not build, which fails the run even without `--strict`."""
    is_undelivered: bool = False
    """As for a target. Even a broken one then fails the run only with `--strict`."""
    old_side_failed: bool = False
    """Only the old side does not build, which never fails the run: nothing else could get the fix merged."""
    was_as_broken: bool = False
    """Neither side builds, for the same reason. The change is not at fault, so it is not `broken`."""

    @property
    def does_not_build(self) -> bool:
        return self.broken or self.was_as_broken


class Inputs(Struct, frozen=True):
    targets: list[Target]
    gaps: list[Gap] = []
    notices: list[str] = []
    """Sentences about the whole plan, which never fail it."""


def object_gap(manifest: Manifest, reason: str, target: str | None, path: FieldPath = ()) -> Gap:
    location = manifest.origin.locate(path)
    return Gap(category="object", subject=str(id_of(manifest.value)), reason=reason, target=target, location=location)
