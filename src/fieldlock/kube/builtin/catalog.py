"""Which kinds are built in: those that the generated facts of any supported release have."""

import functools

from fieldlock.kube.builtin.facts import facts_for
from fieldlock.kube.builtin.rule_files import UpdateRule, rules_of
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION, SUPPORTED_MINORS
from fieldlock.model.objects import GroupKind
from fieldlock.model.versions import minor_of


@functools.cache
def _namespaced() -> dict[GroupKind, bool]:
    return {
        GroupKind(name.rpartition("/")[0], name.split()[1]): kind.namespaced
        for minor in SUPPORTED_MINORS
        for name, kind in facts_for(minor).kinds.items()
    }


def builtin_kinds() -> list[GroupKind]:
    return sorted(_namespaced())


def is_builtin(kind: GroupKind) -> bool:
    return kind in _namespaced()


def is_namespaced(kind: GroupKind) -> bool:
    """For a built-in kind."""
    return _namespaced()[kind]


def locks_of(kind: GroupKind, kubernetes_version: str = DEFAULT_KUBERNETES_VERSION) -> tuple[UpdateRule, ...] | None:
    """The update rules of a kind, to show to a user; None if it is not built in."""
    return rules_of(kind, minor_of(kubernetes_version))[0].locks if is_builtin(kind) else None
