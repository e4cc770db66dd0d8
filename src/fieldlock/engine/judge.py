"""One verdict for one object. `plan`, `test` and the webhook all call this."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.applier import Method
from fieldlock.engine.guard import once_unprotected
from fieldlock.engine.sensitive import without_secrets
from fieldlock.engine.simulate import Simulation, as_manifest, simulate
from fieldlock.engine.waiver import WAIVE, waive
from fieldlock.kube.field_errors import CRD_SCHEMA
from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.findings import AFTER_ADMISSION, Action, Finding, Severity, Verdict, worst
from fieldlock.model.objects import annotation_of, is_terminating
from fieldlock.model.rules import Change, Context, Effect, EmbeddedFinding, KindRules, Rule
from fieldlock.model.values import JsonObject, same

NO_RULES = Verdict(Action.UPDATE, checked=False)
_NOTHING_KNOWN = KindRules()


def judge(simulation: Simulation, rules: KindRules, context: Context) -> Verdict:
    stored, updated, recreated = simulation
    if stored is None:
        findings = _creation_findings(simulation, rules, context)
    else:
        findings = _update_findings(stored, updated, rules, context)
        if not findings and updated is not None and not rules.contents and annotation_of(updated, WAIVE) is None:
            return Verdict(_plain_action(stored, updated))
        if updated is not None and findings and is_terminating(stored):
            findings = _without_preexisting(findings, stored, rules, context)
        findings = waive(findings, stored, updated)
        if recreated is not None and any(finding.is_error for finding in findings):
            findings = _with_recreation(findings, _creation_findings(simulation, rules, context))
        elif recreated is not None and not context.at_admission and any(finding.may_refuse for finding in findings):
            findings = _with_possible_recreation(findings, _creation_findings(simulation, rules, context))

    error_actions = [finding.action for finding in findings if finding.is_error]
    findings = _without_repeats_of_schema(findings)
    action = worst(error_actions) if error_actions else _plain_action(stored, updated)
    may_be_refused = any(finding.may_refuse for finding in findings)
    if action is Action.UNCHANGED and may_be_refused:
        action = Action.UPDATE
    destroys = stored is not None and (updated is None or may_be_refused)
    loses = rules.deletion_loses(stored, context) if stored and destroys else None
    sensitive = rules.sensitive
    if rules.contents:
        effect = Effect() if loses else rules.contents.effect(Change(stored, None if destroys else updated, context))
        action = Action.UPDATE if action is Action.UNCHANGED and effect.changes else action
        loses = loses or effect.loses
        sides = filter(None, simulation if findings else ())
        sensitive += tuple(place for side in sides for place in rules.contents.sensitive(side))
    return Verdict(action, tuple(without_secrets(finding, sensitive) for finding in findings), loses=loses)


def judge_manifests(
    old: JsonObject | None,
    new: JsonObject | None,
    rules: KindRules | None,
    context: Context,
    method: Method = Method.SERVER_SIDE,
    more_rules: tuple[Rule, ...] = (),
) -> Verdict:
    """Simulates applying `new` over `old`, then judges that. No rules means that nothing knows the kind.

    `more_rules` run too, but do not make the object count as checked.
    """
    known = rules or _NOTHING_KNOWN
    judging = replace(known, rules=(*known.rules, *more_rules)) if more_rules else known
    verdict = judge(simulate(old, new, known, method), judging, context)
    return verdict if rules and (new is None or not rules.partial) else replace(verdict, checked=False)


def filtered(rules: KindRules, keep: Callable[[list[Finding]], list[Finding]]) -> KindRules:
    """The same rules, with their findings passed through `keep` before they decide anything."""
    return replace(rules, rules=(_FilteredRules(rules, keep),))


def definite(findings: list[Finding]) -> list[Finding]:
    """Those that no later default can mend."""
    return [finding for finding in findings if not finding.provisional]


def without_preexisting_errors(rules: KindRules, stored: JsonObject, context: Context) -> KindRules:
    """For a write to a subresource, which cannot fix what the object already breaks elsewhere."""

    def keep(findings: list[Finding]) -> list[Finding]:
        new = _without_preexisting(findings, stored, rules, context) if findings else []
        return [finding for finding in findings if finding in new or not same(finding.old, finding.new)]

    return filtered(rules, keep)


class _FilteredRules(NamedTuple):
    rules: KindRules
    keep: Callable[[list[Finding]], list[Finding]]

    def check(self, change: Change) -> Iterable[Finding]:
        return self.keep(_findings(change, self.rules))


def _findings(change: Change, rules: KindRules) -> list[Finding]:
    check_cpu_limit()  # An owner can embed any number of objects.
    return [finding for rule in rules.rules for finding in rule.check(change)]


def _update_findings(
    stored: JsonObject, updated: JsonObject | None, rules: KindRules, context: Context
) -> list[Finding]:
    """No rule may keep the delete guard's label on: not a lock on the labels, nor one that is already broken."""
    unprotected = updated and once_unprotected(stored, updated)
    findings = _findings(Change(unprotected or stored, updated, context), rules)
    if unprotected and updated and same(as_manifest(unprotected), as_manifest(updated)):
        also_status = not same(stored.get("status"), updated.get("status"))
        return [finding for finding in findings if not finding.is_error or also_status]
    return findings


def _creation_findings(simulation: Simulation, rules: KindRules, context: Context) -> list[Finding]:
    """An error here is `invalid`; but a rule that gave no answer has not shown that, and only rejects."""
    stored, _, recreated = simulation
    findings = waive(_findings(Change(None, recreated, context), rules), stored, recreated)
    return [
        replace(f, action=Action.REJECT if f.undecided or isinstance(f, EmbeddedFinding) else Action.INVALID)
        for f in findings
    ]


def _with_recreation(update: list[Finding], creation: list[Finding]) -> list[Finding]:
    """Adds why the object could not be created again. A fault that both have is reported once."""
    if any(finding.is_error and finding.action is not Action.REPLACE for finding in update):
        # What new embedded objects would run into matters only to a re-creation, which is already ruled out.
        creation = [finding for finding in creation if not isinstance(finding, EmbeddedFinding)]
    # The cloud stops no create, so a rule of its that was waived stops none either.
    errors = {
        _identity(f): f for f in creation if f.is_error or (f.may_refuse and f.enforced_by not in AFTER_ADMISSION)
    }
    merged = []
    for finding in update:
        duplicate = errors.pop(_identity(finding), None) if finding.may_refuse else None
        if duplicate:
            finding = replace(finding, action=worst((finding.action, duplicate.action)), on_update=finding.action)
        merged.append(finding)
    said = set(map(_identity, update))
    undecided = [f for f in creation if f.undecided and not f.may_refuse and _identity(f) not in said]
    return [*merged, *errors.values(), *undecided]


def _with_possible_recreation(update: list[Finding], creation: list[Finding]) -> list[Finding]:
    """The same for an update that is only warned of, where what a create would run into must not refuse it."""
    condition = next(finding.refused_if for finding in update if finding.refused_if)
    aside = "(this matters only if the object is deleted and created again)"
    return [
        replace(f, severity=Severity.WARNING, refused_if=condition, message=f"{f.message} {aside}") if f.is_error else f
        for f in _with_recreation(update, [f for f in creation if not isinstance(f, EmbeddedFinding)])
    ]


def _without_preexisting(
    findings: list[Finding], stored: JsonObject, rules: KindRules, context: Context
) -> list[Finding]:
    """An object on its way out must be able to shed its finalizers, whatever rule it already breaks."""
    preexisting = {_identity(finding) for finding in _findings(Change(stored, stored, context), rules)}
    return [finding for finding in findings if _identity(finding) not in preexisting]


def _without_repeats_of_schema(findings: list[Finding]) -> list[Finding]:
    """A policy's `enum` stands in for a schema that may not be at hand, so both can find one fault.

    The policy's finding stays, and takes over from the other that the API server refuses the change too.
    """
    said = {(f.path, f.message) for f in findings if f.is_error and f.rule != CRD_SCHEMA}
    refused = {(f.path, f.message) for f in findings if f.is_error and f.rule == CRD_SCHEMA and not f.enforced_by}
    return [
        replace(f, enforced_by="crd") if f.is_error and f.enforced_by and (f.path, f.message) in refused else f
        for f in findings
        if f.rule != CRD_SCHEMA or (f.path, f.message) not in said
    ]


def _identity(finding: Finding) -> object:
    return finding.rule, finding.path, finding.message


def _plain_action(stored: JsonObject | None, updated: JsonObject | None) -> Action:
    if stored is None:
        return Action.CREATE
    if updated is None:
        return Action.DELETE
    if stored.get("spec") != updated.get("spec"):
        return Action.UPDATE
    return Action.UNCHANGED if same(as_manifest(stored), as_manifest(updated)) else Action.UPDATE
