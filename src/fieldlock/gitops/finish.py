"""The last steps of reading, which plain files and built targets share."""

from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.gitops.hidden_changes import with_hidden_changes
from fieldlock.inputs.line_ends import with_line_ends_as_applied
from fieldlock.inputs.options import SourceOptions, TargetOptions
from fieldlock.model.targets import Gap, Inputs, Target


def with_settings(
    target: Target, options: SourceOptions, named: TargetOptions | None = None, cluster: str = ""
) -> Target:
    """The target with what the user said of it, or else of all targets."""
    named = named or TargetOptions(name="", paths=())
    # A snapshot is of the cluster that holds the generators, and not of others that they deploy to.
    snapshot = None if cluster else named.snapshot or options.snapshot
    return replace(
        target,
        snapshot=snapshot,
        crds=(*((snapshot and snapshot.crds) or ()), *target.crds),
        applier=named.applier or options.applier,
        kubernetes_version=named.kubernetes_version,
        tool_versions=named.tool_versions.over(options.tool_versions).over(target.tool_versions),
    )


def inputs_of(targets: Sequence[Target], gaps: Sequence[Gap]) -> Inputs:
    """What a plan starts from, with a gap for each change that an unknown value hides."""
    return with_hidden_changes([with_line_ends_as_applied(each) for each in targets], gaps)
