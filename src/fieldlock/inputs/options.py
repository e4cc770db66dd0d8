"""What the user asks of reading and building the inputs."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Literal, NamedTuple, TypeAlias

from msgspec import Meta, Struct

from fieldlock.model.objects import ApplierName, GroupKind
from fieldlock.model.snapshot import Snapshot
from fieldlock.model.tool_versions import ToolVersions

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Is given the name of a step, how much of it is done, and its size if that is known."""


def no_progress(step: str, done: int, total: int | None) -> None:
    pass


class ChartOptions(Struct, frozen=True, kw_only=True):
    """For a chart that no HelmRelease or Application installs."""

    values: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    release_name: str | None = None
    namespace: str | None = None


class ValuesFile(NamedTuple):
    """A values file that the user named. One that is inside the inputs is read from each side in turn."""

    given: str
    inside: str | None
    """Its path from the top of a side."""


class TargetOptions(Struct, frozen=True, kw_only=True):
    """A target that the user named. Its paths are relative to the repository's root."""

    name: str
    paths: tuple[str, ...]
    applier: ApplierName | None = None
    kubernetes_version: str | None = None
    tool_versions: ToolVersions = ToolVersions()
    snapshot: Snapshot | None = None
    chart: ChartOptions = ChartOptions()


class SourceOptions(Struct, frozen=True, kw_only=True):
    """How to read and build the two sides. `PlanOptions` says how to judge them."""

    kubernetes_version: str
    tool_versions: ToolVersions = ToolVersions()
    snapshot: Snapshot | None = None
    applier: ApplierName | None = None
    exclude: tuple[str, ...] = ()
    offline: bool = False
    runs_helmfile: bool = False
    """A Helmfile can run any command, so no file of the repository may set this."""
    chart: ChartOptions = ChartOptions()
    targets: tuple[TargetOptions, ...] = ()
    related_kinds: frozenset[tuple[GroupKind, GroupKind]] = frozenset()
    """Pairs of a kind and one that its policies read. A change to either needs the builds that hold the other."""
    progress: Progress = no_progress


class AllowEntry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Lets a change pass. Each optional key but `cascade` narrows it."""

    object: Annotated[str, Meta(pattern=r"\S")]
    """`Kind namespace/name` or `Kind name`. The kind may have its group, and each part may be a pattern."""
    reason: Annotated[str, Meta(pattern=r"\S")]
    expires: date
    """The last day on which it holds, in UTC."""
    target: str | Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    action: Literal["update", "delete", "replace", "reject", "invalid"] | None = None
    paths: tuple[str, ...] | None = None
    """Every error must be at or below one of these."""
    loses: str | None = None
    """All that may be destroyed, in the plan's words; or `nothing`."""
    cascade: bool = False
    """If the object is deleted, the entry also covers what is deleted with it."""
