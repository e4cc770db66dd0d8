"""An entry of a policy in CEL: who it applies to, the form of its findings, and the findings of checks and enums."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fieldlock.export import limits
from fieldlock.export.comparisons import CelComparison
from fieldlock.export.logic import FALSE, NULL, TRUE, all_of, any_of, choose, first_of, is_a, negated
from fieldlock.export.places import CelPlace, each_place, walkable
from fieldlock.export.terms import Term, Truth, constant, total, truth_of, typed
from fieldlock.export.translate import translate
from fieldlock.export.values import EMPTY_LIST, EMPTY_MAP, Inexpressible, dyn, entry, list_of, literal, map_of, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import let, read
from fieldlock.model.findings import Action
from fieldlock.model.paths import FieldPath, Pattern, fixed_prefix, overlaps, parse_pattern
from fieldlock.model.rules import Operation
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.expressions import paths_read
from fieldlock.policy.format import Default, Field, RuleEntry
from fieldlock.policy.policy import AnyEntry, variables_of
from fieldlock.policy.rules import AllowedValues, CelCheck

UNDECIDED = "the rule could not be evaluated: a value is missing, of the wrong type, or too large"

_LONGEST_MESSAGE = 1000
_USER_NAME = "request.userInfo.?username.orValue('')"
_USER_GROUPS = "request.userInfo.?groups.orValue([])"


class Omission(NamedTuple):
    """A rule, or a part of one, that the export does not enforce."""

    subject: str
    rule: str
    reason: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.rule}: {self.reason}"


class CelChange(NamedTuple):
    """One change as a policy sees it, in CEL. Both objects have their defaults; on a delete both are the old one."""

    operation: Operation
    new: str
    old: str | None


class ExportedRule:
    """One entry of a policy, for one kind. `hidden` are the kind's sensitive places."""

    def __init__(
        self, compiled: CompiledPolicy, entry: AnyEntry, variables: PolicyVariables, hidden: Sequence[Pattern] = ()
    ) -> None:
        self.policy, self.entry = compiled.policy, entry
        self._kind, self._variables, self._hidden = compiled.kind, variables, hidden
        self.id = self.policy.rule_id(entry)
        self.pattern = parse_pattern(entry.path)
        self.in_template = self.policy.is_template(compiled.kind)
        self.is_sensitive = overlaps_any(self.outer(self.pattern), hidden)
        shared = None if isinstance(entry, Default) else self.policy.spec.when
        self.conditions = [source for source in (shared, entry.when) if source is not None]

    def outer(self, pattern: Pattern) -> Pattern:
        """The place in the object itself, where the policy sees a template's spec as the object's."""
        return self.policy.place_in(self._kind, pattern)

    def reads(self, *sources: str | None, conditions: bool = True) -> list[Pattern]:
        """The places of the object that its conditions and these expressions depend on."""
        every = (*self.conditions, *sources) if conditions else sources
        return [self.outer(path) for path in paths_read(*every, variables=variables_of(self.entry))]

    @property
    def concerns_request(self) -> str:
        """Whether the request is for one of its versions, and by someone who is not exempt."""
        if not isinstance(self.entry, RuleEntry):
            return self.concerns_version
        ours, shared = self.entry.exempt, self.policy.spec.exempt
        users, groups = ours.users + shared.users, ours.groups + shared.groups
        exempt = any_of(
            f"{_USER_NAME} in {literal(users)}" if users else FALSE,
            *(f"{quoted(group)} in {_USER_GROUPS}" for group in groups),
        )
        return all_of(self.concerns_version, negated(exempt))

    @property
    def concerns_version(self) -> str:
        wanted = (self.policy.versions, self.entry.versions)
        return all_of(*(f"request.resource.version in {literal(versions)}" for versions in wanted if versions))

    def term(self, source: str, change: CelChange) -> Term:
        user = map_of({"username": _USER_NAME, "groups": _USER_GROUPS})
        request = map_of({"operation": quoted(change.operation.upper()), "userInfo": user})
        names = {
            "object": Term(change.new, "map"),
            "oldObject": constant(None) if change.old is None else Term(change.old, "map"),
            "params": constant(self.policy.spec.params),
            "stored": constant(change.old is not None),
            "request": Term(self._variables.define("request", request), "map"),
        }
        return translate(source, names, self._variables)

    def applies(self, change: CelChange) -> Truth:
        truth = total(self.concerns_request)
        for source in self.conditions:
            truth = truth.then(truth_of(self.term(source, change)))
        return truth

    def is_small(self, *objects: str) -> str:
        """Whether the lists and maps that its path fans out over are within the limits, in each of the objects."""
        hint = f"small {self.entry.path}"
        return all_of(*(self._variables.define(hint, walkable(obj, self.pattern)) for obj in objects))

    def about(self, *, hint: str | None = None, waivable: bool = True) -> str:
        """The part of a finding that is the same at every place."""
        return literal({"rule": self.id, "hint": hint or "", "waivable": waivable and self.policy.spec.waivable})

    def check_findings(self, check: CelCheck, change: CelChange, undefaulted: Sequence[Pattern]) -> str:
        """A list of the check's finding, or of none. `undefaulted` are the paths whose default is not exported."""
        if change.operation not in check.operations:
            return EMPTY_LIST
        define, get, applies = self._variables.define, self._variables.read, self.applies(change)
        holds = truth_of(self.term(check.entry.expression, change))
        about = self.about(hint=check.entry.hint, waivable=change.operation is not Operation.DELETE)
        path = self.outer(check.path)
        old = NULL if change.old is None else get(change.old, check.path)
        new = NULL if change.operation is Operation.DELETE else get(change.new, check.path)
        breach = finding(
            about,
            literal(path),
            self._message(check, change, [*self._hidden, *undefaulted]),
            replaces=literal(check.on_change is Action.REPLACE and change.operation is Operation.UPDATE),
            values=EMPTY_LIST if self.is_sensitive else list_of((old, new)),
        )
        passes = any_of(applies.false, all_of(applies.true, holds.true))
        fails = FALSE if applies.is_total and holds.is_total else negated(all_of(applies.true, holds.false))
        found = choose(fails, finding(about, literal(path), quoted(UNDECIDED)), breach)
        return define(f"check {self.entry.name or self.entry.path}", found_if(negated(passes), found))

    def _message(self, check: CelCheck, change: CelChange, unknown: Sequence[Pattern]) -> str:
        plain, source = quoted(check.message), check.entry.message_expression
        if source is None or any(overlaps_any(place, unknown) for place in self.reads(source, conditions=False)):
            return plain
        try:
            term = self.term(source, change)
        except Inexpressible:
            return plain
        readable = f"0 < size({term.text}) && size({term.text}) <= {_LONGEST_MESSAGE}"
        is_usable = all_of(*term.needs, term.present or TRUE, typed(term, "string"), readable)
        return choose(is_usable, dyn(term.text), plain)

    def enum_findings(self, enum: AllowedValues, change: CelChange) -> str:
        """As in a schema, nobody is exempt, no waiver applies, and a value that is already stored may stay."""
        define, get = self._variables.define, self._variables.read
        about, prefix = self.about(waivable=False), fixed_prefix(self.pattern)
        says, allowed = quoted(enum.message), _is_allowed(enum.entry)

        def not_allowed(obj: str) -> str:
            def visit(place: CelPlace, item: str, path: FieldPath) -> str:
                value = read(item, path) if place.loops else get(item, path)
                return let("v", value, choose(allowed, EMPTY_MAP, entry(place.key, list_of((place.path, "v")))))

            found = each_place(obj, self.pattern, visit, CelPlace(in_template=self.in_template))
            return define(f"strangers at {self.entry.path}", dyn(f"{found}.transformList(key, found, found)"))

        sides = [change.new] if change.old is None else [change.new, change.old]
        stored = change.old and define("stored", dyn(f"{not_allowed(change.old)}.map(s, s[1])"))
        is_new = f"!(s[1] in {stored})" if stored else "true"
        breach = finding(about, "s[0]", says, values=EMPTY_LIST if self.is_sensitive else list_of(("s[1]", "s[1]")))
        small = self.is_small(*sides)
        unchanged = FALSE if change.old is None else f"{get(change.old, prefix)} == {get(change.new, prefix)}"
        cases = [
            (any_of(negated(self.concerns_version), unchanged), EMPTY_LIST),
            (negated(small), list_of([finding(about, literal(self.outer(prefix)), quoted(UNDECIDED))])),
        ]
        found = dyn(f"{not_allowed(change.new)}.map(s, {is_new}, {breach})")
        return define(f"enum {self.entry.path}", first_of(cases, found))


def finding(about: str, path: str, says: str, *, replaces: str = FALSE, values: str = EMPTY_LIST) -> str:
    """A finding as a CEL map. `says` is its message, and `values` the old and the new value, or nothing."""
    return map_of({"about": about, "path": path, "says": says, "replaces": replaces, "values": values})


def found_if(condition: str, found: str) -> str:
    """A list of one finding or none."""
    if condition in (TRUE, FALSE):
        return f"dyn([{found}])" if condition == TRUE else EMPTY_LIST
    return f"dyn({condition} ? [{found}] : [])"


def overlaps_any(one: Pattern, others: Iterable[Pattern]) -> bool:
    """Whether a place that `one` names can be above, at or below a place that one of the others names."""
    return any(overlaps(one, other) for other in others)


def _is_allowed(field: Field) -> str:
    """The condition that `v` is absent, one of the enum's values, or a list of those."""
    values = field.enum or ()
    if any(isinstance(value, dict | list) for value in values):
        raise Inexpressible("its enum holds a list or a map")
    keys = CelComparison(tuple(name for name in field.comparisons if name not in ("unordered", "set")))
    listed = f"x in {literal([*values, {}] if keys.empty_is_absent and '' in values else values)}"
    if keys.names:
        is_short = any_of(negated(is_a("x", "string")), f"size(x) <= {limits.SCANNED[1]}")
        by_key = f"{keys.of('x', 0)} in {list_of(map(keys.of_constant, values))}"
        listed = any_of(listed, all_of(is_short, negated(keys.has_no_key("x", 0)), by_key))

    def items(value: str, most: int) -> str:
        return choose(f"{is_a(value, 'list')} && size({value}) <= {most}", value, list_of([value]))

    outer, inner = items("v", limits.WALKED_ITEMS), items("item", limits.LOOP_ITEMS[-1])
    return any_of("v == null", f"{outer}.all(item, {inner}.all(x, {listed}))")
