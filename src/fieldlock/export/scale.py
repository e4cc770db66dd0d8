"""Rules on the scale subresource, whose requests hold the replica count and nothing else of the object."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from fieldlock.export.checks import compiled
from fieldlock.export.rules import Omission, Rule, meet
from fieldlock.export.writing import map_of
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.rules import Operation
from fieldlock.policy.format import Check, Field
from fieldlock.policy.policy import Policy

E = TypeVar("E", bound=Field | Check)

_IN_A_SCALE: tuple[FieldPath, ...] = (("metadata", "name"), ("metadata", "namespace"))
_NEEDS_MORE = "on the scale subresource: it reads more of the object than the replica count"


class Scaled(NamedTuple):
    policies: list[Policy]
    """With only the rules that the count decides. None of them replaces, since nothing forces a scaling."""
    omissions: list[Omission]


def as_object(scale: str, replicas: FieldPath) -> str:
    """CEL for an object that has the count of a Scale, which leaves out a zero."""
    value = f"dyn({scale}).?spec.?replicas.orValue(0)"
    for step in reversed(replicas[1:]):
        value = map_of({str(step): value})
    return map_of({"metadata": f"dyn({scale}).metadata", str(replicas[0]): value})


def on_scale(kind: GroupKind, policies: Sequence[Policy], replicas: FieldPath) -> Scaled:
    scaled = Scaled([], [])

    def narrowed(policy: Policy, entries: Sequence[E]) -> tuple[E, ...]:
        kept = []
        for entry in policy.in_force(entries, kind):
            rule = Rule(policy, kind, entry, policy.rule_id(entry), entry.path)
            watched = _watched(rule)
            if not meet(replicas, watched):
                continue
            if entry.severity == "error" and {*watched, *rule.reads()} <= {replicas, *_IN_A_SCALE}:
                kept.append(replace(entry, on_change="reject"))
            else:
                reason = _NEEDS_MORE if entry.severity == "error" else "on the scale subresource: it only warns"
                scaled.omissions.append(Omission(kind.kind, rule.id, reason))
        return tuple(kept)

    for policy in policies:
        fields, checks = narrowed(policy, policy.spec.fields), narrowed(policy, policy.spec.checks)
        spec = replace(policy.spec, fields=fields, checks=checks, defaults=(), derive=(), embedded=None, waivable=False)
        scaled.policies.append(Policy(name=policy.name, spec=spec, origin=policy.origin))
    return scaled


def _watched(rule: Rule) -> list[Pattern]:
    if isinstance(rule.entry, Check):
        return rule.reads(rule.entry.expression) if Operation.UPDATE in compiled(rule).operations else []
    return [rule.outer(rule.pattern)]
