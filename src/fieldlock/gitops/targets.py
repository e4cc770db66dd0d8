"""Turns the finished builds into targets, and into gaps for what changed and could not be built."""

from collections import defaultdict
from functools import reduce
from itertools import filterfalse, starmap
from typing import Final

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput, Condition, MissingPart, MissingPathError
from fieldlock.gitops.contents import BuildContents
from fieldlock.gitops.departures import is_deleted
from fieldlock.gitops.edit_origin import EditOrigin, edits_between
from fieldlock.gitops.generators.registry import APPLYING_KINDS, paths_applied_by
from fieldlock.gitops.graph import BuildId, BuildNode, BuildResult
from fieldlock.gitops.merge import AppliedObjects, conflict_gap, merged
from fieldlock.gitops.moved_syncs import DELETED_UNSEEN
from fieldlock.gitops.select import NestingError, Selection
from fieldlock.inputs.tools import MissingToolError
from fieldlock.inputs.tree import is_within
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import Manifest, group_kind_of, id_of, name_of
from fieldlock.model.phrases import listed
from fieldlock.model.targets import Gap, Target
from fieldlock.model.tool_versions import ToolVersions

_NOTHING: Final = BuildOutput([])


def targets_from(selection: Selection, kubernetes_version: str) -> tuple[dict[str, Target], list[Gap], list[str]]:
    """The targets by their cluster, the gaps and the notices. The generators' own cluster is the empty string."""
    results, targets = _Results(selection), {}
    stated = {node.build.tool_versions: None for node in selection.new.nodes.values()}
    versions = reduce(ToolVersions.over, stated, ToolVersions())
    doubtful = {node.cluster for name in selection.names for node in selection.nodes(name) if node.is_doubtful}
    for cluster, applied in results.applied.items():
        if cluster in results.affected:
            old, new, conflicts = merged(applied, kubernetes_version, roots_may_overlap=not selection.builds_roots)
            if moved := results.moved_to_failed[cluster]:
                lasting = {id_of(each.value) for each in new}
                old = [o for o in old if id_of(o.value) in lasting or (o.value["kind"], name_of(o.value)) not in moved]
            name, may_not_exist = _target_name(selection, cluster), cluster in doubtful
            targets[cluster] = Target(old=old, new=new, name=name, tool_versions=versions, may_not_exist=may_not_exist)
            results.gaps += (conflict_gap(each, targets[cluster].name) for each in conflicts)
    return targets, results.gaps, [*starmap(_cannot_sync, results.without_files.items())]


def _cannot_sync(condition: Condition, causes: dict[str, str]) -> str:
    (subject, cause), *others = causes.items()
    more = f" Nor can {len(others)} more, for want of their own paths." if others else ""
    return f"{subject} cannot sync {condition.text}: {cause}.{more}"


def _target_name(selection: Selection, cluster: str) -> str | None:
    return f"{selection.name} ({cluster})" if selection.name and cluster else cluster or selection.name


class _Results:
    """What the builds of a selection apply in each cluster, and the gaps that they leave."""

    def __init__(self, selection: Selection) -> None:
        self.gaps: list[Gap] = []
        self.without_files: dict[Condition, dict[str, str]] = defaultdict(dict)
        """The builds that lack a path for a cluster that may not exist, each with the cause."""
        self.applied: dict[str, list[AppliedObjects]] = defaultdict(list)
        self.affected = {""} if selection.builds_roots or selection.is_needed_elsewhere else set()
        self.moved_to_failed: dict[str, set[tuple[str, str]]] = defaultdict(set)
        """What moved into a build that fails, by kind and name. It is not deleted from the one that it left."""
        self._selection = selection
        for name in selection.names:
            if not selection.is_cut_off(name):
                self._take(name)
        for name, node in selection.new.nodes.items():
            if node.build.unshown and selection.is_wanted(name):
                self._take_unshown(name, node.build)

    def _take_unshown(self, name: BuildId, build: Build) -> None:
        """If the build itself failed, that is the gap."""
        graphs = self._selection.old, self._selection.new
        if build.unshown and all(isinstance(graph.result(name), BuildOutput) for graph in graphs):
            old, new = (
                [
                    output
                    for each in graph.nodes
                    if each.subject == name.subject and isinstance(output := graph.result(each), BuildOutput)
                ]
                for graph in graphs
            )
            self.gaps += (replace(gap, target=self._selection.name) for gap in build.unshown(old, new))

    def _take(self, name: BuildId) -> None:
        selection = self._selection
        old, new = selection.old.result(name), selection.new.result(name)
        before, after = selection.old.nodes.get(name), selection.new.nodes.get(name)
        if (before and old is None) or (after and new is None):
            return
        if not (selection.has_changed(name) and selection.is_wanted(name)):
            if after and isinstance(new, BuildOutput):
                objects, earlier = [*new.context, *new.manifests], (before or after).delivered_by
                self._add(after._replace(delivered_by=earlier), objects, after, objects)
            elif selection.builds_roots and isinstance(new, FieldlockError) and after and not after.parents:
                raise new
            has_failed = isinstance(old, FieldlockError) or isinstance(new, FieldlockError)
            if isinstance(new, NestingError) or (has_failed and selection.failure_may_hide_change(name)):
                self._fails(name, old, new)
        elif not self._fails(name, old, new):
            self._take_change(name, *(each if isinstance(each, BuildOutput) else _NOTHING for each in (old, new)))
        elif after:
            self.moved_to_failed[after.cluster] |= _written_in(after) - _written_in(before)

    def _take_change(self, name: BuildId, old: BuildOutput, new: BuildOutput) -> None:
        nodes = self._selection.nodes(name)
        before, after = self._selection.old.nodes.get(name), self._selection.new.nodes.get(name)
        old_objects, new_objects = _applied(old, new), _applied(new, old)
        lacking = _differing_part(old, new)
        if before and after and lacking:
            old_objects, new_objects = _comparable(old_objects, old, new_objects, new)
            self.moved_to_failed[after.cluster] |= _written_in(after) - _written_in(before)
        departures = self._selection.departures
        if before and old.missing and departures.is_torn_down(name):
            lacking = old.missing[0]
        if before and after and after.build.merge_attempts and (edits := edits_between(before.build, after.build)):
            new_objects = [replace(each, origin=EditOrigin(each.value, edits)) for each in new_objects]
        old_objects = departures.marked(name, old_objects) if before else old_objects
        if before and departures.is_reinstalled(name):
            # The deletions are a target of their own, since the same names come back.
            step = ", ".join(filter(None, (before.cluster, f"uninstall of {before.build.subject}")))
            self._add(before._replace(cluster=step), [*filter(is_deleted, old_objects)], None, [])
            self.affected.add(step)
            old_objects = [*filterfalse(is_deleted, old_objects)]
        self._add(before, old_objects, after, new_objects)
        paired = {id_of(each.value) for each in new_objects} if new.context else ()
        context = [each for each in new.context if id_of(each.value) not in paired]
        self._add(after, context, after, context)
        self.affected.update(node.cluster for node in nodes)
        if caveat := (new if after else old).caveat:
            self._gap(name, caveat)
        elif lacking:
            self._gap(name, lacking.reason, lacking.location)
        elif len({node.build.secrets for node in nodes}) > 1:
            self._gap(name, "a value that it takes from a Secret changed, and such values are not compared")
        elif len({node.build.branches for node in nodes}) > 1:
            self._gap(name, "it now follows another branch, whose files are not read")

    def _add(self, before: BuildNode | None, old: list[Manifest], after: BuildNode | None, new: list[Manifest]) -> None:
        nodes = [node for node in (before, after) if node]
        for cluster in {node.cluster for node in nodes}:
            here = [
                node.delivered(objects) if node and node.cluster == cluster else []
                for node, objects in ((before, old), (after, new))
            ]
            self.applied[cluster].append(AppliedObjects(here[0], here[1], any(node.parents for node in nodes)))

    def _fails(self, name: BuildId, old: BuildResult | None, new: BuildResult | None) -> bool:
        """Notes a failure, and says whether it leaves nothing to plan. After a broken OLD, NEW is planned as new."""
        error = new if isinstance(new, FieldlockError) else old
        if not isinstance(error, FieldlockError):
            return False
        node = self._selection.nodes(name)[0]
        if isinstance(error, MissingToolError) and not (node.parents and node.build.merge_attempts):
            raise error
        if node.condition and isinstance(error, MissingPathError):
            return self._lacks_path(name, node.condition, error, is_new=error is new)
        if not isinstance(error, InputError):
            is_lost = name in self._selection.old.nodes and self._selection.departures.is_torn_down(name)
            self._gap(name, f"{DELETED_UNSEEN}{error}" if is_lost else str(error))
        elif error is not new:
            reason = f"the old side does not build, so there is nothing to compare with: {error}"
            self._gap(name, reason, old_side_failed=True)
            return False
        elif self._selection.builds_roots and not node.parents:
            raise InputError(error.cause, error.location or _location(node.build))
        elif node.is_doubtful:
            self._gap(name, error.cause, error.location)
        else:
            was_as_broken = isinstance(old, InputError) and old.cause == error.cause
            may_lack_values = node.build.may_lack_values and not isinstance(old, BuildOutput)
            flags = {} if may_lack_values else {"broken": not was_as_broken, "was_as_broken": was_as_broken}
            syncs = listed(self._syncs_below(name, error.location)) if error.location and not node.parents else ""
            reason = f"{error.cause} (this file is delivered by {syncs})" if syncs else error.cause
            self._gap(name, reason, error.location, **flags)
        return True

    def _syncs_below(self, root: BuildId, location: Location) -> list[str]:
        """Those of OLD whose path holds a file. With the root broken, nothing that it holds has been expanded."""
        graph, generators = self._selection.old, list[Manifest]()
        for name, node in graph.nodes.items():
            if root in node.parents and node.build.inputs:
                generators += node.build.defined_by[:1]
            elif root in node.parents and node.build.always_runs:
                made = graph.run(name, 0)  # A set, whose Applications are not nodes yet.
                generators += made.manifests if isinstance(made, BuildOutput) else ()
        shown = graph.scope.repository.tree.shown
        applying = (each for each in generators if group_kind_of(each.value) in APPLYING_KINDS)
        paths = ((each, path) for each in applying for path in paths_applied_by([each]))
        return sorted({str(id_of(each.value)) for each, path in paths if is_within(location.file, shown(path))})

    def _lacks_path(self, name: BuildId, condition: Condition, error: MissingPathError, *, is_new: bool) -> bool:
        """A set may describe the clusters of other environments too, and have no files for them. Nothing is applied."""
        if not is_new:
            return False
        if isinstance(self._selection.old.result(name), BuildOutput) and not condition.is_doubtful:
            self._gap(name, error.cause)
        else:
            self.without_files[condition][name.subject] = error.cause
        return True

    def _gap(self, name: BuildId, reason: str, location: Location | None = None, **flags: bool) -> None:
        node, before = self._selection.nodes(name)[0], self._selection.old.nodes.get(name)
        build, target = node.build, _target_name(self._selection, node.cluster)
        if not location and before and (edits := edits_between(before.build, build)):
            location = EditOrigin(build.defined_by[0].value, edits).locate(())
        gap = Gap(category=build.category, subject=build.subject, reason=reason, target=target)
        self.gaps.append(replace(gap, location=location or _location(build), **flags))


def _applied(output: BuildOutput, other_side: BuildOutput) -> list[Manifest]:
    """Its objects, and those of its context that the other side applies, as when a CRD moves within a chart."""
    there = {id_of(each.value) for each in other_side.manifests} if output.context else set()
    there -= {id_of(each.value) for each in output.manifests} if there else set()
    return [*output.manifests, *(each for each in output.context if id_of(each.value) in there)]


def _differing_part(old: BuildOutput, new: BuildOutput) -> MissingPart | None:
    """A part that is missing and may have other objects on the two sides, with why."""
    for side, other in ((new, old), (old, new)):
        for part in side.missing:
            edits = [each.edits for each in other.missing if each.key == part.key]
            if part.edits not in edits:
                # If the part itself is the same, the change is somewhere else.
                reached = f"the change may reach objects that were not built: {part.reason}"
                return part._replace(reason=reached, location=None) if edits else part
    return None


def _comparable(
    before: list[Manifest], old: BuildOutput, after: list[Manifest], new: BuildOutput
) -> tuple[list[Manifest], list[Manifest]]:
    """Both sides, less the objects that may only seem to be gone or new, as they may be in a part that is missing."""

    def kept(own: list[Manifest], output: BuildOutput, others: list[Manifest], other: BuildOutput) -> list[Manifest]:
        shared = {part.key for part in output.missing}
        differing = [part.kinds for part in other.missing if part.key not in shared]
        paired = {id_of(each.value) for each in others}
        return [
            each
            for each in own
            if id_of(each.value) in paired or all(kinds and each.value["kind"] not in kinds for kinds in differing)
        ]

    return kept(before, old, after, new), kept(after, new, before, old)


def _written_in(node: BuildNode | None) -> set[tuple[str, str]]:
    written = BuildContents(node.build.inputs if node else ()).names
    return {(kind, name) for kind, names in written.items() for name in names}


def _location(build: Build) -> Location | None:
    return build.defined_by[0].origin.locate(()) if build.defined_by else build.location
