"""Crossplane's objects whose API group does not show what they are. Only what deleting one destroys is known."""

from collections.abc import Iterable
from functools import cached_property

from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupKind, group_kind_of, is_crd, kind_defined_by, text_at, version_of
from fieldlock.model.rules import KindRules, combine
from fieldlock.model.values import JsonObject, value_at
from fieldlock.packs.cloud import FAMILIES
from fieldlock.policy.policy_set import PolicySet

_DEFINITION = GroupKind("apiextensions.crossplane.io", "CompositeResourceDefinition")
_COMPOSITION = GroupKind(_DEFINITION.group, "Composition")
_COMPOSITION_KEYS = frozenset(
    {"compositionRef", "compositionSelector", "compositionRevisionRef", "compositionRevisionSelector"}
    | {"compositionUpdatePolicy", "compositeDeletePolicy", "writeConnectionSecretToRef", "publishConnectionDetailsTo"}
)


class CrossplaneShapes:
    """Finds any provider's managed resources, claims and composite resources. `objects` are read once, if at all."""

    def __init__(self, policies: PolicySet, objects: Iterable[JsonObject]) -> None:
        self._policies, self._objects = policies, objects

    def added_to(self, rules: KindRules | None, obj: JsonObject) -> KindRules | None:
        """The object's rules, with its loss if it is one of these."""
        kind, spec = group_kind_of(obj), obj.get("spec")
        if is_kubernetes_group(kind.group):
            return rules
        fields = spec if isinstance(spec, dict) else {}
        # Crossplane 2 keeps its own fields of a composite resource in one map.
        own = nested if isinstance(nested := fields.get("crossplane"), dict) else fields
        changes: dict[str, str | None] = {"deletion_loses_when": None}
        if "forProvider" in fields:
            changes = {}
            if any(kind.group.endswith(family.group_endings) for family in FAMILIES):
                return rules
        elif kind == _DEFINITION:
            changes["deletion_loses"] = "every composite resource of its kind, and the resources that they compose"
        elif not _COMPOSITION_KEYS.isdisjoint(own) or kind in self._defined:
            changes["deletion_loses"] = "the resources that it composes"
        else:
            return rules
        from fieldlock.packs.cloud.policies import read_family  # Most plans have no such object.

        compiled = self._policies.compile([read_family("crossplane").deletion_policy(kind, **changes)], kind)
        return combine((rules, *(each.rules_for(version_of(obj)) for each in compiled)))

    @cached_property
    def _defined(self) -> set[GroupKind]:
        """The kinds of claims and composite resources that a definition, its CRD or a Composition names."""
        kinds = set()
        for obj in self._objects:
            if obj.get("kind") == _DEFINITION.kind and group_kind_of(obj) == _DEFINITION:
                names = (text_at(obj, ("spec", key, "kind")) for key in ("names", "claimNames"))
                kinds |= {GroupKind(text_at(obj, ("spec", "group")), name) for name in names}
            elif obj.get("kind") == _COMPOSITION.kind and group_kind_of(obj) == _COMPOSITION:
                composite = value_at(obj, ("spec", "compositeTypeRef"))
                kinds |= {group_kind_of(composite)} if isinstance(composite, dict) else set()
            elif is_crd(obj) and isinstance(categories := value_at(obj, ("spec", "names", "categories")), list):
                kinds |= {kind_defined_by(obj)} if "claim" in categories or "composite" in categories else set()
        return kinds
