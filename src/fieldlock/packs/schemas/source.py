"""The catalogue's schemas as a source of rules. A plan that meets none of their groups loads nothing more."""

import os
from functools import cache
from typing import TYPE_CHECKING

from fieldlock.model.objects import GroupKind
from fieldlock.model.rules import KindRules
from fieldlock.policy.format import Override
from fieldlock.policy.policy_set import SCHEMAS_PACK, PolicySet

if TYPE_CHECKING:
    from fieldlock.packs.schemas.group import CatalogueGroup


class CatalogueSchemas:
    """It comes after the CRDs at hand, which replace it for their kinds. Raises InputError for a wrong override."""

    def __init__(self, policies: PolicySet, kubernetes_version: str) -> None:
        self._version = kubernetes_version
        self._groups: dict[str, CatalogueGroup] = {}
        self._overrides: list[Override] = []
        if policies.overrides_of(SCHEMAS_PACK):
            from fieldlock.packs.schemas.overrides import checked_overrides

            self._overrides = checked_overrides(policies)

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        """For an empty version, only the kind's scope."""
        if kind.group not in self._groups:
            if "." not in kind.group or f"{kind.group}.json" not in _files():
                return None
            from fieldlock.packs.schemas.group import CatalogueGroup

            self._groups[kind.group] = CatalogueGroup(kind.group, self._overrides, self._version)
        return self._groups[kind.group].rules_for(kind, version)


def catalogue_groups() -> list[str]:
    return [name.removesuffix(".json") for name in _files() if name.endswith(".json")]


@cache
def _files() -> frozenset[str]:
    return frozenset(os.listdir(os.path.join(os.path.dirname(__file__), "data")))
