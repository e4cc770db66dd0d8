"""Rules that are written for some API versions of a kind, when the object can be written through any."""

from collections.abc import Iterable, Sequence

from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.policy import in_versions
from fieldlock.policy.rules import AllowedValues, CelCheck, Lock, PythonRule
from fieldlock.policy.value_checks import ValueCheck


def version_sets(policies: Iterable[CompiledPolicy]) -> list[tuple[str, ...]]:
    """A write must be judged in one version out of each of these. The empty one, which comes first, is any version.

    The `versions` of a single rule do not count: they say in which of the policy's versions that rule is right.
    """
    return sorted({tuple(sorted(set(each.policy.versions))) for each in policies if each.operations})


def may_be_refused_elsewhere(policies: Sequence[CompiledPolicy], version: str) -> bool:
    """Whether the write is also judged in another version, by a rule that re-creating the object may not satisfy."""
    sets = version_sets(policies)
    others = {each for versions in sets if version not in versions for each in versions}
    if len(sets) > 1:
        # This review may be of a converted object, and another of the version that was written.
        others.update(each for compiled in policies for rule in _rules_of(compiled) for each in rule.entry.versions)
    return any(_may_refuse(compiled, other, version) for compiled in policies for other in others)


def _rules_of(compiled: CompiledPolicy) -> list[Lock | AllowedValues | CelCheck | ValueCheck | PythonRule]:
    return [*compiled.field_rules, *compiled.checks, *compiled.value_checks, *compiled.python_checks]


def _may_refuse(compiled: CompiledPolicy, other: str, seen: str) -> bool:
    def is_unseen(versions: tuple[str, ...]) -> bool:
        there, here = (
            all(in_versions(v, each) for each in (compiled.policy.versions, versions)) for v in (other, seen)
        )
        return there and not here

    refusing = (rule for rule in _rules_of(compiled) if not (isinstance(rule, Lock) and rule.on_change == "replace"))
    return any(is_unseen(rule.entry.versions) for rule in refusing) or (
        compiled.policy.embeds(compiled.kind) and is_unseen(())
    )
