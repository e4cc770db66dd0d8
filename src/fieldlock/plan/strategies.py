"""Works out which applier has each object of a target, and asks it how it treats the object."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from fieldlock.appliers.applier import Applier, ApplierFlags, Settings, Strategy
from fieldlock.appliers.registry import APPLIERS, UNKNOWN, applier_marked_on, wrote_server_side
from fieldlock.model.objects import ApplierName, ObjectId, annotation_of
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject
from fieldlock.plan.pairing import Pair


class Strategies:
    """The sync that an object came through decides first, then what the user said, then the marks on the object."""

    def __init__(
        self,
        pairs: Sequence[Pair],
        flags: ApplierFlags,
        targets_applier: ApplierName | None,
        versions: ToolVersions | None = None,
    ) -> None:
        self._pairs = pairs
        self._flags = flags
        self._named = flags.applier or targets_applier
        self._versions = versions or ToolVersions()

    def of(self, pair: Pair) -> Strategy:
        (old, new), sync, named = pair.values(), pair.manifest.sync, self._named
        if sync and not (sync.presumed and named):
            name: ApplierName | None = sync.applier
        else:
            name = named or applier_marked_on(old) or applier_marked_on(new)
        if name is None:
            return self._presumed(old, new)
        applier = APPLIERS[name]
        if sync is None or sync.applier != name:
            sync = applier.sync_of(new, self._objects) or applier.sync_of(old, self._objects)
        # The flags may speak of another tool, such as the Flux that applies a HelmRelease.
        flags = self._flags if named in (None, name) else ApplierFlags()
        choices = (sync.server_side if sync else None, flags.server_side, wrote_server_side(old, name))
        keeps = sync and not sync.prune and not (applier.prunes_all_or_none and sync.through in self._pruning)
        settings = Settings(
            force=flags.force or (sync.force if sync else None),
            server_side=next((choice for choice in choices if choice is not None), None),
            replace=bool(sync and sync.replace),
            not_pruned=f"{sync.through} does not prune" if sync and keeps else None,
        )
        return applier.strategy(old, new, settings)

    def _presumed(self, old: JsonObject, new: JsonObject) -> Strategy:
        """Someone who writes one tool's annotation to exempt an object most likely uses that tool."""
        settings = Settings(self._flags.force or None, self._flags.server_side)
        for applier in APPLIERS.values():
            if any(
                annotation_of(side, key) is not None for side in (old, new) for key in applier.exempting_annotations
            ):
                strategy = applier.strategy(old, new, settings)
                if strategy.exempts(deleting=not new):
                    return replace(strategy, applier_presumed=True)
        return UNKNOWN.strategy(old, new, settings)

    @cached_property
    def _objects(self) -> dict[ObjectId, JsonObject]:
        return {pair.id: pair.manifest.value for pair in self._pairs}

    @cached_property
    def _pruning(self) -> set[str]:
        """Each sync that prunes after the change. An object that leaves carries only the settings from before it."""
        new = [(pair.id, pair.new) for pair in self._pairs if pair.new]
        return {each.sync.through for _, each in new if each.sync and each.sync.prune} | {
            str(key) for key, each in new if any(applier.turns_pruning_on(each.value) for applier in APPLIERS.values())
        }


def appliers_that_exempt(pair: Pair) -> list[Applier]:
    """Those that would not simply apply or prune the object, going by its annotations alone."""
    strategies = (applier.strategy(*pair.values(), Settings()) for applier in APPLIERS.values())
    return [strategy.applier for strategy in strategies if strategy.exempts(deleting=pair.new is None)]
