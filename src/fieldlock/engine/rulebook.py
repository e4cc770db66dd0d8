"""Everything that is known about each kind."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from fieldlock.model.objects import GroupKind, group_kind_of, version_of
from fieldlock.model.rules import Change, Context, KindRules, RuleSource, combine
from fieldlock.model.values import JsonObject
from fieldlock.packs.cloud import is_cluster_scoped_managed_resource
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.policy import Policy, in_versions
from fieldlock.policy.policy_set import PolicySet

if TYPE_CHECKING:
    from fieldlock.engine.embedded import EmbeddedObjects

# A webhook's callers choose the kinds that it is asked about.
_MOST_REMEMBERED = 4096


class Rulebook:
    """A kind's rules from the policies, and from the first of `server` (built-in kinds, CRDs) that knows it.

    Embedded objects are judged with `for_embedded`, if that is given.
    """

    def __init__(
        self, policies: PolicySet, server: Sequence[RuleSource] = (), for_embedded: "Rulebook | None" = None
    ) -> None:
        self._for_embedded = for_embedded or self
        self._policies = policies
        self._server = server
        self.rules_for = lru_cache(_MOST_REMEMBERED)(self._gather)
        self._rules_as_written = lru_cache(_MOST_REMEMBERED)(self._rules_named)

    def rules_of(self, obj: JsonObject) -> KindRules | None:
        api_version, kind = obj.get("apiVersion"), obj.get("kind")
        if type(api_version) is str and type(kind) is str:
            return self._rules_as_written(api_version, kind)
        return self.rules_for(group_kind_of(obj), version_of(obj))

    def policies_of(self, kind: GroupKind) -> list[CompiledPolicy]:
        """In all versions."""
        return self._policies.compiled_for(kind)

    def is_cluster_scoped(self, obj: JsonObject) -> bool:
        rules = self.rules_of(obj)
        if rules is None or rules.namespaced is None:
            # A kind has one scope, so a source that lacks this version may still know it.
            rules = self.rules_for(group_kind_of(obj), "")
        if rules is None or rules.namespaced is None:
            return is_cluster_scoped_managed_resource(obj)
        return not rules.namespaced

    def _rules_named(self, api_version: str, kind: str) -> KindRules | None:
        group, _, version = api_version.rpartition("/")
        return self.rules_for(GroupKind(group, kind), version)

    def _losses_in_other_versions(self, kind: GroupKind, version: str) -> KindRules | None:
        """Every version deletes the same stored object, so what a policy for one says of that holds in all.

        Its `deletionLosesWhen` cannot be evaluated on another version's fields, so the loss stands.
        """
        others = (each for each in self._policies.policies_for(kind) if not in_versions(version, each.versions))
        return combine(self._losses_of(each, kind) for each in others if not each.is_template(kind))

    def _losses_of(self, policy: Policy, kind: GroupKind) -> KindRules | None:
        def loses(obj: JsonObject, context: Context) -> str | None:
            if policy.spec.deletion_loses:
                return policy.spec.deletion_loses
            return self._embedded(kind, policy.versions[0]).effect(Change(obj, None, context)).loses

        may_lose = policy.spec.deletion_loses or policy.embeds(kind)
        return KindRules(losses=(loses,), checked_by=(policy.source,), partial=True) if may_lose else None

    def _embedded(self, kind: GroupKind, version: str) -> "EmbeddedObjects":
        from fieldlock.engine.embedded import EmbeddedObjects  # Most plans have no owner, and start sooner without.

        return EmbeddedObjects(self._policies, kind, version, self._for_embedded.rules_of)

    def _gather(self, kind: GroupKind, version: str) -> KindRules | None:
        server = next(filter(None, (source.rules_for(kind, version) for source in self._server)), None)
        has_crd = server is not None and "crd" in server.checked_by
        policies = self._policies.rules_for(kind, version, has_crd)
        if not (policies and policies.losses):
            policies = combine((policies, self._losses_in_other_versions(kind, version)))
        rules = combine((server, policies))
        if rules and any(policy.embeds(kind, version) for policy in self._policies.policies_for(kind)):
            embedded = self._embedded(kind, version)
            rules = replace(rules, rules=(*rules.rules, embedded), contents=embedded)
        if rules and server and policies and policies.defaulters:
            # The server fills in its defaults again after the mutating webhooks.
            return replace(rules, defaulters=rules.defaulters + server.defaulters)
        return rules
