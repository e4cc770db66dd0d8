"""Kyverno's lock on generate rules. It compares the rules as two sets, so no path can express it."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding, Severity
from fieldlock.model.rules import Change
from fieldlock.model.values import Json, JsonObject, differences, value_at
from fieldlock.policy.comparisons import ValueComparison

_RULES = ("spec", "rules")
_TARGET = ("apiVersion", "kind", "namespace", "name", "uid", "clone", "cloneList")
_COMPARISON = ValueComparison(("emptyIsAbsent",))

_RECREATE = (
    "Delete the policy and create it again, or give it a new name. What its synchronizing rules made from `data` is "
    "deleted with it, unless they have orphanDownstreamOnPolicyDelete."
)


def keep_generate_rules(change: Change) -> Iterator[Finding]:
    if value_at(change.old, _RULES) == value_at(change.new, _RULES):
        return
    old, new = _generate_rules(change.old), _generate_rules(change.new)
    if not set(map(_target, old.values())) <= set(map(_target, new.values())):
        # Kyverno stops at this warning, and so lets any other change through with it.
        message = "a generate rule is removed or gets another target, and what it made is no longer synchronized"
        yield Finding(path=_RULES, rule="", message=message, severity=Severity.WARNING, hint="Check for leftovers.")
        return
    synchronizes = any(value_at(rule, ("generate", "synchronize")) is True for rule in old.values())
    free = ("generate",) if synchronizes else ("generate", "match")

    def locked(rule: JsonObject) -> JsonObject:
        return {key: value for key, value in rule.items() if key not in free}

    kept = {_COMPARISON.key(locked(rule)) for rule in new.values()}
    old_names = [rule.get("name") for rule in old.values()]
    for rule in (rule for rule in old.values() if _COMPARISON.key(locked(rule)) not in kept):
        namesakes = (at for at, other in new.items() if other.get("name") == rule.get("name"))
        renamed = (at for at, other in new.items() if other.get("name") not in old_names)
        index = next(namesakes, None)
        index = next((at for at in renamed if _target(new[at]) == _target(rule)), None) if index is None else index
        if index is None:
            message = "a generate rule cannot be removed while another has the same target"
            yield Finding(path=_RULES, rule="", message=message, old=rule.get("name"), hint=_RECREATE)
            continue
        for leaf in differences(locked(rule), locked(new[index]), (*_RULES, index), equal=_COMPARISON.equal):
            message = "a generate rule cannot be changed outside its generate block"
            yield Finding(path=leaf.path, rule="", message=message, old=leaf.old, new=leaf.new, hint=_RECREATE)


def _generate_rules(policy: Json) -> dict[int, JsonObject]:
    rules = value_at(policy, _RULES)
    numbered = enumerate(rules) if isinstance(rules, list) else ()
    return {index: rule for index, rule in numbered if value_at(rule, ("generate",), None)}


def _target(rule: JsonObject) -> object:
    return _COMPARISON.key({key: value_at(rule, ("generate", key), None) for key in _TARGET})
