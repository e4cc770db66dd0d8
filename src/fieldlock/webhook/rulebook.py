"""What the webhook knows about each kind."""

from functools import lru_cache

from fieldlock.engine.kind_guard import GuardedUsers
from fieldlock.engine.rulebook import Rulebook
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.objects import GroupKind, group_kind_of
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject
from fieldlock.packs.cloud.shapes import CrossplaneShapes
from fieldlock.packs.load import with_packs
from fieldlock.policy.policy_set import PolicySet

# The catalogue has a policy for any kind in a cloud's groups, and a webhook's callers choose the kinds.
_MOST_DELETED_KINDS = 64


class AdmissionRulebook(Rulebook):
    """The policies that hold at admission. The API server has checked the object itself, but not what it embeds.

    With `guarded_users`, the guard by kind is on.
    """

    def __init__(
        self,
        policies: PolicySet,
        guarded_users: GuardedUsers | None = None,
        kubernetes_version: str = DEFAULT_KUBERNETES_VERSION,
    ) -> None:
        self.policies, self.guarded_users = policies.for_admission(), guarded_users
        self._builtin = BuiltinKinds(kubernetes_version)
        super().__init__(self.policies, for_embedded=Rulebook(self.policies, [self._builtin]))
        self._as_in_plan = lru_cache(_MOST_DELETED_KINDS)(self._with_every_pack)

    def deletion_rules_of(self, obj: JsonObject) -> KindRules | None:
        """All that `plan` knows of deleting the object, whichever packs are enforced here."""
        rulebook, shapes = self._as_in_plan(group_kind_of(obj))
        return shapes.added_to(rulebook.rules_of(obj), obj)

    def _with_every_pack(self, _: GroupKind) -> tuple[Rulebook, CrossplaneShapes]:
        policies = with_packs(self.policies.own)
        # Crossplane writes its own fields into each stored claim and composite, so no definition need be at hand.
        return Rulebook(policies, [self._builtin]), CrossplaneShapes(policies, ())
