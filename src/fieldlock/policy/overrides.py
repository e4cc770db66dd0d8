"""Which policies an override chooses, whether its names exist, and what it changes."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from fieldlock.model.errors import InputError, suggest
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import format_path
from fieldlock.policy.format import Check, Derive, Exemption, Field, Override
from fieldlock.policy.policy import Policy, PythonCheck, PythonMutator, entry_name

E = TypeVar("E", bound=Field | Check | PythonCheck | Derive | PythonMutator)


def kind_names(kinds: Iterable[GroupKind]) -> set[str]:
    return {name for kind in kinds for name in (kind.kind, str(kind))}


def chooses(override: Override, policy: Policy) -> bool:
    """Whether the override's `upstream` and `kind` take in this policy of its pack."""
    upstream = policy.spec.upstream and policy.spec.upstream.name
    return override.upstream in (None, upstream) and override.kind in (None, *kind_names(policy.kinds))


def unknown_name(author: Policy, index: int, key: str, name: str, valid: Collection[str]) -> InputError:
    """The error for the key `key` of the author's override number `index`."""
    at, noun = ("spec", "overrides", index, key), "parameter" if key == "params" else key
    cause = f"{format_path(at)}: there is no {noun} {name!r}; {suggest(name, valid)}"
    return InputError(cause, author.origin.locate(at))


def check_names(author: Policy, index: int, targets: Sequence[Policy]) -> None:
    """Raises InputError if the override names a rule or a parameter that none of its targets has."""
    override = author.spec.overrides[index]
    upstreams = {target.spec.upstream.name for target in targets if target.spec.upstream}
    if override.upstream is not None and override.upstream not in upstreams:
        raise unknown_name(author, index, "upstream", override.upstream, upstreams)
    kinds = {name for target in targets for name in kind_names(target.kinds)}
    if override.kind is not None and override.kind not in kinds:
        raise unknown_name(author, index, "kind", override.kind, kinds)
    targets = [target for target in targets if chooses(override, target)]
    lists = ((t.spec.fields, t.spec.checks, t.spec.derive, t.python_checks, t.mutators) for t in targets)
    rules = {entry_name(entry) for of_target in lists for entries in of_target for entry in entries}
    if override.rule is not None and override.rule not in rules:
        raise unknown_name(author, index, "rule", override.rule, rules)
    params = {name for target in targets for name in target.spec.params}
    if unknown := override.params.keys() - params:
        raise unknown_name(author, index, "params", min(unknown), params)


def with_override(policy: Policy, override: Override) -> Policy:
    spec, whole = policy.spec, override.rule is None
    spec = replace(
        spec,
        on_change=override.on_change if whole and override.on_change else spec.on_change,
        waivable=spec.waivable if override.waivable is None else override.waivable,
        params={name: override.params.get(name, value) for name, value in spec.params.items()},
        fields=tuple(_entry_with_override(entry, override) for entry in spec.fields),
        checks=tuple(_entry_with_override(entry, override) for entry in spec.checks),
        derive=tuple(_entry_with_override(entry, override) for entry in spec.derive),
    )
    python_checks = tuple(_entry_with_override(entry, override) for entry in policy.python_checks)
    mutators = tuple(_entry_with_override(entry, override) for entry in policy.mutators)
    return replace(policy, spec=spec, python_checks=python_checks, mutators=mutators)


def _entry_with_override(entry: E, override: Override) -> E:
    whole = override.rule is None
    if not whole and override.rule != entry_name(entry):
        return entry
    added = override.exempt or Exemption()
    # Turning a whole policy to `replace` leaves a rule's own `reject` in place; the safe direction reaches them all.
    reaches_rule = not whole or override.on_change == "reject"
    return replace(
        entry,
        enabled=entry.enabled if whole or override.enabled is None else override.enabled,
        severity=override.severity or entry.severity,
        on_change=(override.on_change if reaches_rule else None) or entry.on_change,
        exempt=replace(entry.exempt, users=entry.exempt.users + added.users, groups=entry.exempt.groups + added.groups),
    )
