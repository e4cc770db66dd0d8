"""Works out what becomes of an object that its sync no longer applies.

A sync that goes on prunes it. One that is deleted may take it along, by other rules. A generator is itself an object of
the sync above it, so the same question decides whether it is deleted, even if another sync then creates it again.
"""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from fieldlock.appliers.applier import Settings
from fieldlock.appliers.registry import APPLIERS, presumed_strategy
from fieldlock.gitops.builds import BuildOutput
from fieldlock.gitops.graph import BuildGraph, BuildId, BuildResult, SyncId
from fieldlock.model.objects import Departure, Manifest, ObjectId, SyncSettings, id_of, name_of
from fieldlock.model.values import same

_KEEP_PRUNING_OFF = "move {object} without turning pruning on in {sync}"


def is_deleted(manifest: Manifest) -> bool:
    return manifest.departure is not None and manifest.departure.deletes


class Departures:
    """The departures between two build graphs. It keeps its answers, so make a new one when the graphs have grown."""

    def __init__(self, old: BuildGraph, new: BuildGraph) -> None:
        self._old, self._new = old, new
        self._versions = new.scope.tool_versions
        self._of_generators: dict[SyncId, Departure | None] = {}
        self._held: dict[SyncId, set[ObjectId]] = {}
        self._held_by_leftovers: dict[SyncId, set[ObjectId] | None] = {}

    def is_torn_down(self, name: BuildId) -> bool:
        """Whether a build of OLD has its generator deleted, and its objects with that."""
        owner = self._owner(name)
        deletion = self._of_generator(owner) if owner else None
        return deletion is not None and deletion.deletes and self._old.nodes[name].build.cascades

    def marked(self, name: BuildId, manifests: Iterable[Manifest]) -> list[Manifest]:
        """Objects of a build of OLD, each with its departure if it has one."""
        found = ((each, self._of_object(name, each)) for each in manifests)
        return [replace(each, departure=departure) if departure else each for each, departure in found]

    def is_reinstalled(self, name: BuildId) -> bool:
        """Whether a release is uninstalled and installed anew, because what identifies it has changed."""
        old, new = _release_in(self._old.result(name)), _release_in(self._new.result(name))
        return any(old.get(key, text) != text for key, text in new.items())

    def _owner(self, name: BuildId) -> SyncId | None:
        chain = self._old.nodes[name].delivered_by
        return SyncId(name.home, chain[-1]) if chain else None

    def _of_generator(self, owner: SyncId) -> Departure | None:
        if owner not in self._of_generators:
            self._of_generators[owner] = None  # Two generators may hold each other.
            found = self._from_syncs(owner) or self._from_roots(owner)
            self._of_generators[owner] = max(filter(None, found), key=lambda each: each.deletes, default=None)
        return self._of_generators[owner]

    def _from_syncs(self, owner: SyncId) -> list[Departure | None]:
        """One for each sync that applies a generator. One that the generator itself delivers cannot delete it first."""
        return [
            self._of_object(name, manifest) or self._recreation(owner, name, manifest)
            for name, manifest in self._old.holders[owner]
            if (holder := self._owner(name)) and owner.generator not in self._old.nodes[name].delivered_by
            if all(isinstance(self._new.result(each), BuildOutput) for each in self._new.builds_of.get(holder, ()))
        ]

    def _recreation(self, owner: SyncId, holder: BuildId, old: Manifest) -> Departure | None:
        """A sync may delete a generator that it keeps, because it updates objects that way."""
        new = next((each for name, each in self._new.holders.get(owner, ()) if name == holder), None)
        if new is None or new.sync is None or same(old.value, new.value):
            return None
        settings = Settings(server_side=new.sync.server_side, sync=new.sync, earlier=old.sync, versions=self._versions)
        strategy = APPLIERS[new.sync.applier].strategy(old.value, new.value, settings)
        reason = strategy.prunes or strategy.recreates
        return Departure(applier=new.sync.applier, reason=reason, deletes=True) if reason else None

    def _from_roots(self, owner: SyncId) -> list[Departure | None]:
        """What no sync is known to apply is deleted when it leaves the repository, unless it opts out."""
        if owner in self._new.holders or self._respelt(owner):
            return []
        kept = presumed_strategy(self._old.holders[owner][0][1].value, {}, Settings()).keeps
        return [Departure(applier=None, reason=kept or "", deletes=not kept)]

    def _respelt(self, owner: SyncId) -> SyncId | None:
        """The same generator in NEW, if one side leaves its namespace to whoever applies it by hand."""
        old = owner.generator
        alike = (
            each
            for each in self._new.holders.keys() - self._old.holders.keys()
            if each.home == owner.home and each.generator._replace(namespace=old.namespace) == old
        )
        return min((each for each in alike if not (old.namespace and each.generator.namespace)), default=None)

    def _of_object(self, name: BuildId, manifest: Manifest) -> Departure | None:
        if (owner := self._owner(name)) is None:
            return None
        own, node = self._of_generator(owner), self._old.nodes[name]
        if own and self.is_torn_down(name):
            first = own.deleted_with or owner.generator
            reason = f"{owner.generator} is deleted" + (f" with {first}" if own.deleted_with else "")
            # A generator that only moves is best saved where it moves, and one that a set makes has no file to edit.
            is_generated = any(each.sync and each.sync.is_application_set for _, each in self._old.holders[owner])
            remedy = own.remedy if is_generated or owner in self._new.holders else None
            deletion = Departure(applier=None, reason=reason, deleted_with=first, remedy=remedy)
            return self._cascaded(owner, manifest, deletion)
        if self.is_reinstalled(name):
            reason = f"{owner.generator} is installed anew"
            sync = manifest.sync
            remedy = _filled(APPLIERS[sync.applier].pruning_opt_out, sync, manifest) if sync else None
            deletion = Departure(applier=None, reason=reason, deleted_with=owner.generator, remedy=remedy)
            return self._cascaded(owner, manifest, deletion)
        if owner not in self._new.builds_of and (heir := self._heir_of(name) or self._respelt(owner)):
            owner = heir
        if owner not in self._new.builds_of:
            if own and own.deletes:
                return _kept(manifest, f"{owner.generator} is deleted without its objects")
            return self._pruned_by_leftover(owner, manifest) or _kept(manifest, f"{owner.generator} is not pruned")
        if all(self._new.nodes[each].cluster != node.cluster for each in self._new.builds_of[owner]):
            return _kept(manifest, f"{owner.generator} now applies to another cluster")
        return None if id_of(manifest.value) in self._held_by(owner) else self._pruned(owner, manifest)

    def _heir_of(self, name: BuildId) -> SyncId | None:
        """The sync of another name that upgrades the release which this build installed."""
        if not (release := _release_in(self._old.result(name))):
            return None
        heirs = (
            owner
            for owner, builds in self._new.builds_of.items()
            if _release_in(self._new.result(builds[0])) == release
        )
        return next((owner for owner in heirs if owner.home == name.home), None)

    def _cascaded(self, owner: SyncId, manifest: Manifest, deletion: Departure) -> Departure:
        if (sync := manifest.sync) is None:
            return replace(deletion, deletes=True)
        applier = APPLIERS[sync.applier]
        if kept := applier.why_not_cascaded(manifest.value, sync, self._versions):
            return _kept(manifest, kept)
        opt_out = applier.opt_out(manifest.value, sync, deleted_with=self._old.holders[owner][0][1].value)
        remedy = deletion.remedy or _filled(opt_out, sync, manifest)
        return replace(deletion, applier=sync.applier, deletes=True, remedy=remedy)

    def _pruned(self, owner: SyncId, manifest: Manifest) -> Departure:
        """A sync may see the commit before its own new settings or after them, so both have to spare the object."""
        reason = f"{owner.generator} prunes it"
        if (sync := manifest.sync) is None:
            return Departure(applier=None, reason=reason, deletes=True)
        applier, generator = APPLIERS[sync.applier], self._new.holders[owner][0][1].value
        settings = (sync, applier.settings_in(generator) or sync)
        reasons = [
            applier.why_not_pruned(manifest.value, each, self._versions) or self._why_not_reached(owner, manifest, each)
            for each in settings
        ]
        if all(reasons):
            return _kept(manifest, str(reasons[-1]))
        is_turned_on = reasons[0] and not sync.prune
        remedy = _filled(_KEEP_PRUNING_OFF if is_turned_on else applier.opt_out(manifest.value, sync), sync, manifest)
        return Departure(applier=sync.applier, reason=reason, deletes=True, remedy=remedy)

    def _pruned_by_leftover(self, owner: SyncId, manifest: Manifest) -> Departure | None:
        """A sync that left the repository and not the cluster goes on applying its path."""
        if (sync := manifest.sync) is None or sync.suspended:
            return None
        applier = APPLIERS[sync.applier]
        if applier.why_not_pruned(manifest.value, sync, self._versions):
            return None
        if owner not in self._held_by_leftovers:
            self._held_by_leftovers[owner] = self._new.would_apply(owner, self._old)
        held = self._held_by_leftovers[owner]
        if held is None or id_of(manifest.value) in held or not (held or sync.may_prune_all):
            return None
        reason = f"{owner.generator} stays in the cluster and prunes it"
        remedy = _filled(applier.opt_out(manifest.value, sync), sync, manifest)
        return Departure(applier=sync.applier, reason=reason, deletes=True, remedy=remedy)

    def _why_not_reached(self, owner: SyncId, manifest: Manifest, sync: SyncSettings) -> str | None:
        """Why a sync that would prune the object does not get to it."""
        results = [self._new.result(each) for each in self._new.builds_of[owner]]
        if not sync.may_prune_all and all(
            isinstance(each, BuildOutput) and not (each.manifests or each.missing) for each in results
        ):
            return f"{sync.through} would be left empty and lacks allowEmpty; its next sync with any object prunes it"
        applier = APPLIERS[sync.applier]
        for first in self._new.builds_of if sync.suspended else (SyncId(owner.home, each) for each in sync.waits_for):
            if id_of(manifest.value) in self._held_by(first):
                theirs = applier.settings_in(self._new.holders[first][0][1].value)
                is_first = theirs and not theirs.suspended and (sync.suspended or theirs.source == sync.source)
                if is_first and not applier.strategy(manifest.value, manifest.value, Settings()).skips:
                    return f"{first.generator} takes it over first"
        return None

    def _held_by(self, owner: SyncId) -> set[ObjectId]:
        """What a sync applies in NEW."""
        if owner not in self._held:
            results = (self._new.result(each) for each in self._new.builds_of.get(owner, ()))
            outputs = (each for each in results if isinstance(each, BuildOutput))
            self._held[owner] = {id_of(m.value) for each in outputs for m in (*each.manifests, *each.context)}
        return self._held[owner]


def _release_in(result: BuildResult | None) -> Mapping[str, str]:
    return result.installed_as if isinstance(result, BuildOutput) else {}


def _kept(manifest: Manifest, reason: str) -> Departure:
    return Departure(applier=manifest.sync.applier if manifest.sync else None, reason=reason)


def _filled(opt_out: str | None, sync: SyncSettings, manifest: Manifest) -> str | None:
    return opt_out and opt_out.format(
        sync=sync.through, object=f"the {manifest.value['kind']} {name_of(manifest.value)}"
    )
