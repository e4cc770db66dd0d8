"""API versions and kinds that a server does not have: removed, not there yet, or never."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from fieldlock.kube.builtin.facts import facts_for
from fieldlock.kube.releases import NEWEST_MINOR, SUPPORTED_MINORS, removed_in
from fieldlock.model.findings import Finding
from fieldlock.model.objects import GroupKind
from fieldlock.model.rules import Change

RULE = "kubernetes/api-version"
_TYPO_LIKENESS = 0.8


class NotServed(NamedTuple):
    """The rule for an API version, or a kind, that no request can use."""

    message: str
    hint: str | None
    field: str = "apiVersion"
    rule: str = RULE

    def check(self, change: Change) -> Iterator[Finding]:
        if change.new is not None:
            written = change.new.get(self.field)
            yield Finding(path=(self.field,), rule=self.rule, message=self.message, new=written, hint=self.hint)


def not_served(kind: GroupKind, api_version: str, minor: int) -> NotServed | None:
    """For a version that the facts lack. None if some cluster may have it, as it may a beta that is turned on."""
    elsewhere = [name.split()[0] for name in facts_for(minor).kinds if name.endswith(f" {kind.kind}")]
    hint = f"use {' or '.join(elsewhere)}" if elsewhere else f"Kubernetes 1.{minor} has no stable {kind.kind}"
    removed = removed_in(api_version, kind.kind)
    if removed is not None:
        return NotServed(f"was removed in Kubernetes 1.{removed}", hint) if removed <= minor else None
    if "alpha" in api_version or "beta" in api_version or minor not in SUPPORTED_MINORS:
        return None
    if elsewhere or f"{api_version} {kind.kind}" in facts_for(NEWEST_MINOR).kinds:
        return NotServed(f"has no {kind.kind} in Kubernetes 1.{minor}", hint)
    return None


def meant_by(kind: GroupKind, builtin: Sequence[GroupKind]) -> GroupKind | None:
    """The built-in kind that this one names or misspells.

    A name further off may be a distribution's own, as `DeploymentConfig` and `Template` once were in the core group.
    """
    names = {known.kind.casefold(): known for known in builtin if abs(len(known.kind) - len(kind.kind)) <= 2}
    close = get_close_matches(kind.kind.casefold(), names, 1, _TYPO_LIKENESS)
    return names[close[0]] if close else None
