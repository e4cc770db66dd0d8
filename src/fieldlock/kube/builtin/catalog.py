"""Which kinds are built in: those that the generated facts of any supported release have."""

import functools
from pathlib import Path

from fieldlock.kube.builtin.facts import facts_for
from fieldlock.kube.builtin.rule_files import UpdateRule, rules_of
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION, SUPPORTED_MINORS, minor_of, read_data
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, parse_path

_SERVING = read_data(Path(__file__).with_name("serving.yaml"))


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


def needs_a_resource_version(kind: GroupKind) -> bool:
    """Whether the server refuses an update that has none, as it does for every custom kind."""
    return kind.kind in _SERVING["needResourceVersion"] or not is_builtin(kind)


def subresources_of(kind: GroupKind) -> dict[str, tuple[FieldPath, ...]]:
    """Those besides `status`, each with the places that can be changed through it."""
    return {name: tuple(map(parse_path, paths)) for name, paths in _SERVING["subresources"].get(str(kind), {}).items()}
