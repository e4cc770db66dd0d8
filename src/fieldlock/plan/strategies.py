"""Works out which applier has each object of a target, and asks it how it treats the object."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from fieldlock.appliers.applier import Applier, ApplierFlags, Settings, Strategy
from fieldlock.appliers.registry import APPLIERS, applier_marked_on, presumed_strategy, wrote_server_side
from fieldlock.model.objects import ApplierName, ObjectId, SyncSettings, is_stored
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
        if sync and not (sync.presumed and (named or self._is_applied_otherwise(old, sync))):
            name: ApplierName | None = sync.applier
        else:
            name = named or applier_marked_on(old) or applier_marked_on(new)
        if name is None:
            settings = Settings(self._flags.force or None, self._flags.server_side, versions=self._versions)
            return presumed_strategy(old, new, settings)
        applier = APPLIERS[name]
        if sync is None or sync.applier != name:
            sync = applier.sync_of(new, self._objects) or applier.sync_of(old, self._objects)
        # The flags may speak of another tool, such as the Flux that applies a HelmRelease.
        flags = self._flags if named in (None, name) else ApplierFlags()
        choices = (sync.server_side if sync else None, flags.server_side, wrote_server_side(old, name))
        settings = Settings(
            force=flags.force or (sync.force if sync else None),
            server_side=next((choice for choice in choices if choice is not None), None),
            sync=sync,
            earlier=pair.old.sync if pair.old and not (pair.new and pair.is_deleted_by_old_sync) else None,
            versions=self._versions,
        )
        return replace(applier.strategy(old, new, settings), sync=sync)

    def _is_applied_otherwise(self, old: JsonObject, presumed: SyncSettings) -> bool:
        """Whether the cluster shows another tool for this object, and the presumed one for no object at all."""
        return is_stored(old) and applier_marked_on(old) is not None and presumed.applier not in self._marked

    @cached_property
    def _marked(self) -> set[ApplierName | None]:
        return {applier_marked_on(pair.old.value) for pair in self._pairs if pair.old}

    @cached_property
    def _objects(self) -> dict[ObjectId, JsonObject]:
        return {pair.id: pair.manifest.value for pair in self._pairs}


def appliers_that_exempt(pair: Pair) -> list[Applier]:
    """Those that would not simply apply or prune the object, going by its annotations alone."""
    strategies = (applier.strategy(*pair.values(), Settings()) for applier in APPLIERS.values())
    return [strategy.applier for strategy in strategies if strategy.exempts(deleting=pair.new is None)]
