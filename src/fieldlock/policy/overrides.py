"""Applies one policy's `overrides` to the others."""

from collections.abc import Sequence
from typing import NoReturn, TypeVar

from msgspec.structs import replace

from fieldlock.model.errors import InputError, suggest
from fieldlock.model.paths import format_path
from fieldlock.policy.derive_entries import PythonMutator
from fieldlock.policy.format import Check, Derive, Exemption, Field, Override
from fieldlock.policy.policy import Policy, entry_name
from fieldlock.policy.python_rules import PythonCheck

E = TypeVar("E", bound=Field | Check | PythonCheck | Derive | PythonMutator)


def apply_overrides(policies: Sequence[Policy]) -> list[Policy]:
    """Later overrides win. A pack or policy that is turned off is left out."""
    current = {policy.name: policy for policy in policies}
    turned_off: set[str] = set()
    for author in policies:
        for index, override in enumerate(author.spec.overrides):
            for target in _targets(author, index, list(current.values())):
                current[target.name] = _overridden(target, override)
                if override.rule is None and override.enabled is not None:
                    (turned_off.discard if override.enabled else turned_off.add)(target.name)
    return [policy for policy in current.values() if policy.name not in turned_off]


def _targets(author: Policy, index: int, policies: list[Policy]) -> list[Policy]:
    override = author.spec.overrides[index]

    def unknown(key: str, noun: str, name: str, valid: set[str]) -> NoReturn:
        at = ("spec", "overrides", index, key)
        raise InputError(
            f"{format_path(at)}: there is no {noun} {name!r}; {suggest(name, valid)}", author.origin.locate(at)
        )

    if override.pack is not None:
        targets = [policy for policy in policies if policy.pack == override.pack]
        if not targets:
            unknown("pack", "pack", override.pack, {policy.pack for policy in policies if policy.pack})
    else:
        targets = [policy for policy in policies if policy.name == override.policy]
        if not targets:
            unknown("policy", "policy", override.policy or "", {policy.name for policy in policies})
    rules = {entry_name(entry) for target in targets for entry in _rules_of(target)}
    if override.rule is not None and override.rule not in rules:
        unknown("rule", "rule", override.rule, rules)
    params = {name for target in targets for name in target.spec.params}
    for name in sorted(override.params.keys() - params):
        unknown("params", "parameter", name, params)
    return targets


def _rules_of(policy: Policy) -> tuple[Field | Check | PythonCheck | Derive | PythonMutator, ...]:
    return (*policy.spec.fields, *policy.spec.checks, *policy.python_checks, *policy.spec.derive, *policy.mutators)


def _overridden(policy: Policy, override: Override) -> Policy:
    spec = policy.spec
    whole = override.rule is None
    spec = replace(
        spec,
        on_change=override.on_change if whole and override.on_change else spec.on_change,
        waivable=spec.waivable if override.waivable is None else override.waivable,
        params={name: override.params.get(name, value) for name, value in spec.params.items()},
        fields=tuple(_overridden_entry(entry, override) for entry in spec.fields),
        checks=tuple(_overridden_entry(entry, override) for entry in spec.checks),
        derive=tuple(_overridden_entry(entry, override) for entry in spec.derive),
    )
    python_checks = tuple(_overridden_entry(entry, override) for entry in policy.python_checks)
    mutators = tuple(_overridden_entry(entry, override) for entry in policy.mutators)
    return replace(policy, spec=spec, python_checks=python_checks, mutators=mutators)


def _overridden_entry(entry: E, override: Override) -> E:
    whole = override.rule is None
    if not whole and override.rule != entry_name(entry):
        return entry
    added = override.exempt or Exemption()
    # Turning a whole policy to `replace` leaves a rule's own `reject` standing; the safe direction reaches them all.
    reaches_rule = not whole or override.on_change == "reject"
    return replace(
        entry,
        enabled=entry.enabled if whole or override.enabled is None else override.enabled,
        severity=override.severity or entry.severity,
        on_change=(override.on_change if reaches_rule else None) or entry.on_change,
        exempt=Exemption(users=entry.exempt.users + added.users, groups=entry.exempt.groups + added.groups),
    )
