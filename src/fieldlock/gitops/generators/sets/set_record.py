"""What one side's expansion of an ApplicationSet leaves for comparing it with the other's."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fieldlock.gitops.builds import Build
from fieldlock.gitops.generators.sets.argocd_spec import ApplicationSetSpec
from fieldlock.gitops.generators.sets.described_clusters import AssumedCluster, Comparisons
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.model.objects import Manifest


class SetRecord(NamedTuple):
    applications: Mapping[str, Manifest]
    spec: ApplicationSetSpec
    policy: str
    caveats: Sequence[str]
    """One for each generator that could not be run."""
    selectors: Mapping[str, LabelSelector]
    """Those for which there is an unknown cluster, by the text of the selector that names the cluster."""
    comparisons: Mapping[str, Comparisons]
    """For each of those clusters."""
    build_for: Callable[[AssumedCluster], Build]
    conditions: frozenset[str]
    """The templates with a condition on a cluster of which only one branch is followed."""
    undecided: bytes
    """The selectors and overrides whose effect rests on an unknown value."""
    omits_overrides: bool
    idle_spec: bytes | None
    """Its spec, if it makes nothing and clusters may be registered elsewhere."""
    reads_only_itself: bool
    registered: set[str]
    """The names and servers of the known clusters, if it asked for them."""
