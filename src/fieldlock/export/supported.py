"""Finds what a policy uses beyond `supported.yaml`, so that a new feature is listed rather than silently ignored."""

from collections.abc import Iterator

from msgspec.structs import fields

from fieldlock.export.tables import read_table
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import parse_pattern
from fieldlock.policy.format import FormatSection, PolicyEntry
from fieldlock.policy.policy import AnyEntry, Policy

SUPPORTED = read_table("supported.yaml")


def unsupported_in(policy: Policy, entry: AnyEntry | None = None) -> str | None:
    """Why the entry cannot be exported, if it or the policy's own keys use anything that the export does not know."""
    unknown = [*_unknown_in(policy), *(_unknown_in(entry) if entry else ())]
    steps = parse_pattern(entry.path) if entry and entry.path else ()
    unknown += ("a new form of path" for step in steps if type(step).__name__ not in SUPPORTED["path steps"])
    return f"it uses {unknown[0]}, which the export does not support" if unknown else None


def unsupported_rules(policy: Policy, kind: GroupKind) -> Iterator[tuple[str, str]]:
    """Each rule that uses something unsupported, with the reason; or the policy alone, if its own keys do."""
    if reason := unsupported_in(policy):
        yield policy.name, reason
        return
    entries: list[AnyEntry] = [*policy.spec.fields, *policy.spec.checks, *policy.spec.derive, *policy.python_checks]
    for entry in policy.in_force(entries, kind):
        if reason := unsupported_in(policy, entry):
            yield policy.rule_id(entry), reason


def _unknown_in(section: Policy | FormatSection) -> Iterator[str]:
    """The keys that are given but not listed, and the values that are not. Entries are asked about one by one."""
    known = SUPPORTED.get(type(section).__name__, {})
    for field in fields(section):
        key, value = field.encode_name, getattr(section, field.name)
        default = field.default_factory() if callable(field.default_factory) else field.default
        if key not in known and value != default:
            yield f"the key {key}"
        is_named = isinstance(value, dict) and key == "related"
        for item in value.values() if is_named else value if isinstance(value, tuple) else (value,):
            if known.get(key) and item is not None and item not in known[key]:
                yield f"{key}: {item}"
            elif isinstance(item, FormatSection) and not isinstance(item, PolicyEntry):
                yield from _unknown_in(item)
