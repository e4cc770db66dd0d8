"""Rules that are written for some API versions of a kind, when the object can be written through any."""

from collections.abc import Iterable, Iterator, Sequence

from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.policy import in_versions
from fieldlock.policy.rules import Lock


def version_sets(policies: Iterable[CompiledPolicy]) -> list[tuple[str, ...]]:
    """A write must be judged in one version out of each of these. The empty one, which comes first, is any version."""
    return sorted({tuple(sorted(set(versions))) for compiled in policies for versions in _needed_by(compiled)})


def _needed_by(compiled: CompiledPolicy) -> Iterator[tuple[str, ...]]:
    if compiled.operations:
        yield compiled.policy.versions
        # A pack names versions on a lock where the others lack the field, or have a lock of their own.
        for lock in () if compiled.policy.pack else compiled.field_rules:
            named = tuple(each for each in lock.entry.versions if in_versions(each, compiled.policy.versions))
            if named and isinstance(lock, Lock):
                yield named


def may_be_refused_elsewhere(policies: Sequence[CompiledPolicy], version: str) -> bool:
    """Whether the write is also judged in another version, by a rule that re-creating the object may not satisfy."""
    others = {each for versions in version_sets(policies) if version not in versions for each in versions}
    return any(_may_refuse(compiled, other, version) for compiled in policies for other in others)


def _may_refuse(compiled: CompiledPolicy, other: str, seen: str) -> bool:
    def is_unseen(versions: tuple[str, ...]) -> bool:
        there, here = (
            all(in_versions(v, each) for each in (compiled.policy.versions, versions)) for v in (other, seen)
        )
        return there and not here

    rules = (*compiled.field_rules, *compiled.checks, *compiled.value_checks, *compiled.python_checks)
    refusing = (rule for rule in rules if not (isinstance(rule, Lock) and rule.on_change == "replace"))
    return any(is_unseen(rule.entry.versions) for rule in refusing) or (
        compiled.policy.embeds(compiled.kind) and is_unseen(())
    )
