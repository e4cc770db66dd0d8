"""What the config file says is installed in one target's cluster, and what the change itself does to that."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from fieldlock.appliers.registry import APPLIERS
from fieldlock.engine.judge import filtered
from fieldlock.engine.kind_guard import KIND_GUARD_WEBHOOK
from fieldlock.engine.registration import CONFIGURATION_NAME, known_groups
from fieldlock.inputs.installed import Installed
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.model.objects import GroupKind, ObjectId, SyncSettings, text_at
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject, maps_at
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.pairing import Pair
from fieldlock.plan.strategies import Strategies

_CONFIGURATION = ObjectId("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "", CONFIGURATION_NAME)


class TargetInstallation:
    """The webhook and its guards in one target's cluster."""

    def __init__(self, name: str | None, pairs: Sequence[Pair], strategies: Strategies, options: PlanOptions) -> None:
        self._pairs, self._strategies, self._policies = pairs, strategies, options.policies
        # A target of the config file also gives those for its other clusters, such as `production (east)`.
        named = (each for each in options.installed if each and f"{name} (".startswith(f"{each} ("))
        self.installed = options.installed.get(max(named, key=len, default=None), Installed())

    def with_enforced_packs(self, rules: KindRules | None, kind: GroupKind) -> KindRules | None:
        """The webhook also refuses for a pack that is for `plan` alone, if `--pack` names it."""
        packs = self.installed.packs
        if not (rules and packs and any(each.pack in packs for each in self._policies.policies_for(kind))):
            return rules
        compiled = self._policies.compiled_for(kind)
        never = {rule.id for each in compiled for rule in each.python_checks if not rule.entry.at_admission}
        return filtered(rules, lambda found: [f if f.rule in never else replace(f, plan_only=False) for f in found])

    def why_guard_may_miss(self, kind: GroupKind) -> str | None:
        """Why the API server may not call the guard by kind for a deletion: a phrase that can follow "since"."""
        if self._changes_registration:
            return f"the same change adds it to the {_CONFIGURATION} or takes it away"
        if self.installed.guard_groups == "known" and not is_builtin(kind) and kind.group not in self._known_groups:
            return f"--guard-groups known covers {kind.group} only if manifests was given one of its CRDs"
        return None

    @cached_property
    def new_syncs(self) -> dict[str, SyncSettings]:
        """The settings of each sync in NEW, by what applies it."""
        manifests = [pair.new for pair in self._pairs if pair.new]
        described = (applier.settings_in(each.value) for each in manifests for applier in APPLIERS.values())
        return {sync.through: sync for sync in (*described, *(each.sync for each in manifests)) if sync}

    @cached_property
    def _changes_registration(self) -> bool:
        pair = next((each for each in self._pairs if each.placed_as == _CONFIGURATION), None)
        if pair is None:
            return False
        old, new = pair.values()
        if pair.departure.deletes if pair.departure else not (new or self._strategies.of(pair).keeps):
            return True
        return _has_guard(old) != _has_guard(new or old)

    @cached_property
    def _known_groups(self) -> set[str]:
        return known_groups(self._policies)


def _has_guard(configuration: JsonObject) -> bool:
    names = (text_at(each, ("name",)) for each in maps_at(configuration, ("webhooks",)))
    return any(name.startswith(f"{KIND_GUARD_WEBHOOK}.") for name in names)
