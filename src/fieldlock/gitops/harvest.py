"""Turns a finished walk into targets, and into gaps for what changed and could not be built."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildOutput
from fieldlock.gitops.changed_line import at_changed_line
from fieldlock.gitops.clues import Clues
from fieldlock.gitops.merge import Share, merged, rival_gap
from fieldlock.gitops.side import Node, Result, UnitName
from fieldlock.gitops.walk import Walk
from fieldlock.inputs.tools import MissingToolError
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import Manifest, annotation_of, id_of, name_of
from fieldlock.model.targets import Gap, Target


class Harvest:
    def __init__(self, walk: Walk, kubernetes_version: str) -> None:
        self.gaps: list[Gap] = []
        self._walk = walk
        self._version = kubernetes_version
        self._shares: dict[str, list[Share]] = defaultdict(list)
        self._affected = {""} if walk.is_wanted else set()
        self._arrived_unseen: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for name in walk.names:
            if not walk.is_cut_off(name):
                self._take(name)

    def targets(self) -> Iterator[tuple[str, Target]]:
        """Each with the cluster that its deliverers name, which is empty for their own."""
        for cluster, shares in self._shares.items():
            if cluster in self._affected:
                old, new, rivals = merged(shares, self._version, roots_may_overlap=not self._walk.is_wanted)
                if unseen := self._arrived_unseen[cluster]:
                    lasting = {id_of(each.value) for each in new}
                    old = [
                        o for o in old if id_of(o.value) in lasting or (o.value["kind"], name_of(o.value)) not in unseen
                    ]
                name = self._target_name(cluster)
                self.gaps += (rival_gap(each, name) for each in rivals)
                yield cluster, Target(old=old, new=new, name=name)

    def _target_name(self, cluster: str) -> str | None:
        if not cluster:
            return self._walk.name
        return f"{self._walk.name} ({cluster})" if self._walk.name else cluster

    def _take(self, name: UnitName) -> None:
        walk = self._walk
        old, new = walk.old.result(name), walk.new.result(name)
        before, after = walk.old.nodes.get(name), walk.new.nodes.get(name)
        if (before and old is None) or (after and new is None):
            return
        if not (walk.has_changed(name) and walk.is_in_scope(name)):
            if after and isinstance(new, BuildOutput):
                self._add(after, [*new.context, *new.manifests], after, [*new.context, *new.manifests])
            elif walk.is_wanted and isinstance(new, FieldlockError) and after and not after.parents:
                raise new
            has_failed = isinstance(old, FieldlockError) or isinstance(new, FieldlockError)
            if has_failed and walk.matters_unplanned(name):
                self._fails(name, old, new)
            return
        if self._fails(name, old, new):
            if after:
                # What moved into a unit that cannot be built is not deleted from the one that it left.
                earlier = Clues(before.unit.ingredients if before else ())
                self._arrived_unseen[after.cluster] |= Clues(after.unit.ingredients).written - earlier.written
            return
        old_objects = old.manifests if isinstance(old, BuildOutput) else []
        new_objects = new.manifests if isinstance(new, BuildOutput) else []
        if before and after and after.unit.is_chart:
            new_objects = at_changed_line(new_objects, before.unit.causes, after.unit.causes)
        if after is None:
            old_objects = [_left_or_pruned(each, self._is_torn_down(name)) for each in old_objects]
        elif before and isinstance(old, BuildOutput) and isinstance(new, BuildOutput) and _is_installed_anew(old, new):
            old_objects = self._uninstall(before, old_objects)
        context = new.context if isinstance(new, BuildOutput) else []
        self._add(before, old_objects, after, new_objects)
        self._add(after, context, after, context)
        self._affected.update(node.cluster for node in walk.nodes(name))
        self._note_doubts(name, new or old)

    def _uninstall(self, node: Node, objects: list[Manifest]) -> list[Manifest]:
        """Plans the deletions as a target of their own, since the same names come back. Gives what stays."""
        step = ", ".join(filter(None, (node.cluster, f"uninstall of {node.unit.subject}")))
        self._shares[step].append(Share([each for each in objects if not _outlives_release(each)], [], True))
        self._affected.add(step)
        return [*filter(_outlives_release, objects)]

    def _add(self, before: Node | None, old: list[Manifest], after: Node | None, new: list[Manifest]) -> None:
        for cluster in {node.cluster for node in (before, after) if node}:
            here = [
                objects if node and node.cluster == cluster else [] for node, objects in ((before, old), (after, new))
            ]
            self._shares[cluster].append(Share(here[0], here[1], any(node.parents for node in (before, after) if node)))

    def _fails(self, name: UnitName, old: Result | None, new: Result | None) -> bool:
        """Notes a failure, and says whether it leaves nothing to plan. After a broken OLD, NEW is planned as new."""
        error = new if isinstance(new, FieldlockError) else old
        if not isinstance(error, FieldlockError):
            return False
        node = self._walk.nodes(name)[0]
        is_root = not node.parents
        if isinstance(error, MissingToolError) and (is_root or not node.unit.is_chart):
            raise error
        cause, location = (error.cause, error.location) if isinstance(error, InputError) else (str(error), None)
        if error is new and is_root and self._walk.is_wanted and isinstance(error, InputError):
            raise InputError(cause, location or _location(node.unit))
        if not isinstance(error, InputError):
            self._gap(name, cause)
        elif error is not new:
            self._gap(
                name, f"the old side does not build, so there is nothing to compare with: {error}", old_side_failed=True
            )
            return False
        else:
            was_as_broken = isinstance(old, InputError) and old.cause == cause
            may_need_values = is_root and node.unit.category == "chart" and not isinstance(old, BuildOutput)
            self._gap(name, cause, location, broken=not was_as_broken and not may_need_values)
        return True

    def _note_doubts(self, name: UnitName, result: Result | None) -> None:
        if isinstance(result, BuildOutput) and result.caveat:
            self._gap(name, result.caveat)
        elif len({node.unit.secrets for node in self._walk.nodes(name)}) > 1:
            self._gap(name, "a value that it takes from a Secret changed, and such values are not compared")
        elif len({node.unit.branches for node in self._walk.nodes(name)}) > 1:
            self._gap(name, "it now follows another branch, whose files are not read")

    def _gap(
        self,
        name: UnitName,
        reason: str,
        location: Location | None = None,
        *,
        broken: bool = False,
        old_side_failed: bool = False,
    ) -> None:
        node = self._walk.nodes(name)[0]
        unit, target = node.unit, self._target_name(node.cluster)
        place = location or self._changed_line(name) or _location(unit)
        self.gaps.append(
            Gap(
                category=unit.category,
                subject=unit.subject,
                reason=reason,
                target=target,
                location=place,
                broken=broken,
                old_side_failed=old_side_failed,
            )
        )

    def _changed_line(self, name: UnitName) -> Location | None:
        before, causes = self._walk.old.nodes.get(name), self._walk.nodes(name)[0].unit.causes
        if not (before and causes):
            return None
        return at_changed_line([causes[0]], before.unit.causes, causes)[0].origin.locate(())

    def _is_torn_down(self, name: UnitName) -> bool:
        """Whether a unit that is gone takes its objects with it, which needs it to be pruned itself."""
        node = self._walk.old.nodes[name]
        if not node.parents:
            return True
        parent, sync = node.parents[-1], node.unit.causes[0].sync
        is_pruned = (sync is None or sync.prune) if parent in self._walk.new.nodes else self._is_torn_down(parent)
        return node.unit.cascades and is_pruned


def _is_installed_anew(old: BuildOutput, new: BuildOutput) -> bool:
    return any(old.installed_as.get(key, text) != text for key, text in new.installed_as.items())


def _outlives_release(manifest: Manifest) -> bool:
    return (
        annotation_of(manifest.value, "helm.sh/resource-policy") == "keep"
        or annotation_of(manifest.value, "helm.sh/hook") is not None
        or (manifest.sync is not None and not manifest.sync.prune)
    )


def _location(unit: Build) -> Location | None:
    return unit.causes[0].origin.locate(()) if unit.causes else unit.location


def _left_or_pruned(manifest: Manifest, is_torn_down: bool) -> Manifest:
    sync = manifest.sync
    if sync is None:
        return manifest
    prune = is_torn_down and (sync.prune or sync.applier != "helm")
    return replace(manifest, sync=replace(sync, prune=prune))
