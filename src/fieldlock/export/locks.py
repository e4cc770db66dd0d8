"""A policy's `fields`, in CEL. CEL has no functions, so all locks feed one pipeline and share its text.

Each lock lists its places that differ. Those get keys, are filtered by their `rule`, and are followed down to the
leaves that changed, since a waiver may name just those. While nothing locked changes, only the first step has work.

In the CEL, `c` is a place whose values differ, and `n` a leaf at or below it. Each has `old` and `new`, and their keys
in `was` and `now`. A key is null for what counts as absent.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET

from fieldlock.export import limits
from fieldlock.export.comparisons import CelComparison
from fieldlock.export.logic import FALSE, TRUE, all_of, any_of, choose, first_of, is_a, negated
from fieldlock.export.places import CelPlace, changed_places
from fieldlock.export.rules import UNDECIDED, CelChange, ExportedRule, finding
from fieldlock.export.tables import filled, read_table
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, dyn, entry, literal, map_of, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import let, merged
from fieldlock.model.findings import Action
from fieldlock.model.paths import fixed_prefix
from fieldlock.policy.comparisons import LOCK_RULES
from fieldlock.policy.format import Field
from fieldlock.policy.rules import Lock

NOTHING, WHOLE, LEAVES, UNKNOWN = "'nothing'", "'whole'", "'leaves'", "'unknown'"

_CEL = read_table("locks.yaml")


class CelLockRule(NamedTuple):
    """What one value of `rule` refuses. See `locks.yaml`."""

    at_place: str
    at_leaf: str = WHOLE


def _lock_rule_of(field: Field, keys: CelComparison) -> tuple[str, CelLockRule]:
    """The filter `possible`, and the rule, for this way of comparing."""
    values = {"or_emptied": f" || {is_a('c.new', 'string', 'map')}" if keys.empty_is_absent else ""}
    if field.rule == "oneWay":
        ends = (("c.was", field.refuse.from_), ("c.now", field.refuse.to)) if field.refuse else (("c.was", True),)
        values["refused"] = all_of(*(f"{key} == {keys.of_constant(end)}" for key, end in ends if end is not UNSET))
    if keys.ordering:
        had, has = (all_of(is_a(key, "list"), f"size({key}) == 1") for key in ("n.was", "n.now"))
        values["is_lower"] = keys.ordering.is_lower.format("n.now[0]", "n.was[0]")
    else:
        had, has = (is_a(key, "int", "double") for key in ("n.was", "n.now"))
        values["is_lower"] = "n.now < n.was"
    # Text that is no version is lower than every version.
    values["unordered"] = first_of([(had, WHOLE), (has, NOTHING)], UNKNOWN) if "semver" in keys.names else UNKNOWN
    if keys.ignores_order:
        values["kept"] = "c.was[0].all(item, count, c.now[0][?item].orValue(0) >= count)"
    else:
        values["kept"] = "size(c.old) <= size(c.new) && c.was.all(i, item, c.now[i] == item)"
    written = {key: filled(cel, had=had, has=has, **values) for key, cel in _CEL["rules"][field.rule].items()}
    return written.pop("possible", TRUE), CelLockRule(**written)


class Locks:
    """Collects the locks of one kind, and then gives their findings."""

    def __init__(self, variables: PolicyVariables) -> None:
        self._variables = variables
        self._changes: list[tuple[CelComparison, str]] = []
        self._lock_rules: list[CelLockRule] = []

    def add(self, rule: ExportedRule, lock: Lock, change: CelChange) -> None:
        """Raises Inexpressible if the lock has no form in CEL."""
        field, define, get = lock.entry, self._variables.define, self._variables.read
        assert change.old is not None
        keys = CelComparison(field.comparisons)
        possible, lock_rule = _lock_rule_of(field, keys)
        applies = rule.applies(change)
        if lock_rule not in self._lock_rules:
            self._lock_rules.append(lock_rule)
        facts = {
            "transition": self._lock_rules.index(lock_rule),
            "says": [field.message] if field.message else LOCK_RULES[field.rule].message.split("{verb}"),
            "replaces": lock.on_change is Action.REPLACE,
            "shown": not rule.is_sensitive,
            "ordered": not keys.ignores_order,
        }
        written = {"about": rule.about(hint=lock.hint)} | {key: literal(fact) for key, fact in facts.items()}
        described = define(f"lock on {field.path}", map_of(written))
        decided = define(f"decided {field.path}", applies.decided)

        def record(path: str, old: str, new: str, sure: str = decided) -> str:
            return map_of({"lock": described, "path": path, "old": old, "new": new, "sure": sure})

        start = CelPlace(quoted(f"{len(self._changes)} "), in_template=rule.in_template)
        places = changed_places(change.old, change.new, rule.pattern, record, start, get)
        if possible != TRUE:
            places = dyn(f"{places}.transformMap(key, c, {possible}, c)")
        prefix = fixed_prefix(rule.pattern)
        small = rule.is_small(change.old, change.new)
        # The 0 and the 1 only have to differ, so that the place counts as changed. They are never shown.
        too_large = entry(start.key, record(start.below(prefix).path, "0", "1", FALSE))
        unchanged = f"{get(change.old, prefix)} == {get(change.new, prefix)}"
        skipped = any_of(unchanged, applies.false) if small != TRUE or applies.false != FALSE else FALSE
        changes = first_of([(skipped, EMPTY_MAP), (negated(small), too_large)], places)
        self._changes.append((keys, define(f"changes of {field.path}", changes)))

    def findings(self) -> str:
        if not self._changes:
            return EMPTY_LIST
        define = self._variables.define
        differing = define("differences", dyn(f"{self._with_keys()}.transformMap(key, c, c.was != c.now, c)"))
        outcome = choose("c.sure", self._by_lock_rule([each.at_place for each in self._lock_rules]), UNKNOWN)
        copied = {name: f"c.{name}" for name in ("path", "old", "new", "was", "now")}
        node = map_of({"place": "c", "outcome": "outcome", **copied})
        nodes = define("breaches", dyn(f"{differing}.transformMap(key, c, {let('outcome', outcome, node)})"))
        if any(LEAVES in each.at_place for each in self._lock_rules):
            for _ in range(limits.DEPTH):
                nodes = define("breaches", filled(_CEL["one level down"], nodes=nodes))
        at_leaf = self._by_lock_rule([each.at_leaf for each in self._lock_rules])
        final = choose(f"n.outcome in [{NOTHING}, {UNKNOWN}]", "n.outcome", let("c", "n.place", at_leaf))
        judged = f"{nodes}.transformList(key, n, {map_of({'node': 'n', 'outcome': final})})"
        undecided = finding("n.place.lock.about", "n.place.path", quoted(UNDECIDED))
        found = let("n", "judged.node", choose(f"judged.outcome == {UNKNOWN}", undecided, _CEL["breach"]))
        return define("broken locks", dyn(f"{judged}.map(judged, judged.outcome != {NOTHING}, {found})"))

    def _by_lock_rule(self, results: Sequence[str]) -> str:
        return first_of(((f"c.lock.transition == {at}", result) for at, result in enumerate(results[:-1])), results[-1])

    def _with_keys(self) -> str:
        define = self._variables.define
        groups = {keys.names: keys for keys, _ in self._changes}
        changes = {
            names: define("changes", merged(each for keys, each in self._changes if keys.names == names))
            for names in groups
        }
        small = define("changes are small", limits.fits(_values(merged(changes.values())), limits.COMPARED_TOKENS))
        keyed = []
        for names, keys in groups.items():
            fits = small
            if keys.ignores_order:
                unordered = _values(merged(changes[other] for other in groups if groups[other].ignores_order))
                few = limits.fits(unordered, limits.UNORDERED_TOKENS, limits.UNORDERED_CHARACTERS)
                fits = all_of(small, define("unordered changes are small", few))
            comparable = all_of(fits, f"![c.old, c.new].exists(v, {keys.has_no_key('v')})")
            pair = choose(comparable, dyn(f"[c.old, c.new].map(v, {keys.of('v')})"), literal([0, 1, "incomparable"]))
            facts = {name: f"c.{name}" for name in ("lock", "path", "old", "new")}
            change = map_of(facts | {"was": "pair[0]", "now": "pair[1]", "sure": "c.sure && size(pair) == 2"})
            text = dyn(f"{changes[names]}.transformMap(key, c, {let('pair', pair, change)})")
            keyed.append(define(f"compared {' '.join(sorted(names)) or 'exactly'}", text))
        return merged(keyed)


def _values(changes: str) -> str:
    return f"{changes}.transformList(key, c, [c.old, c.new])"
