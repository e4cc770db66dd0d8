"""The verdict for what an applier really sends, where that is not one server-side apply of the manifest."""

from collections.abc import Iterator

from msgspec import json
from msgspec.structs import replace

from fieldlock.appliers.applier import Method, Strategy
from fieldlock.engine import preconditions
from fieldlock.engine.simulate import with_defaults
from fieldlock.kube.builtin.catalog import is_builtin, needs_a_resource_version
from fieldlock.kube.builtin.rule import LOCK
from fieldlock.kube.client_side import lists_without_keys
from fieldlock.kube.field_errors import SCHEMA, UNKNOWN_FIELD, is_unknown_field, is_wrong_type
from fieldlock.kube.ownership import last_applied
from fieldlock.model.findings import Action, Finding, Severity, Verdict, worst
from fieldlock.model.objects import is_stored, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import KindRules, Shape
from fieldlock.model.values import ABSENT, JsonObject, leaves_in, value_at, with_value
from fieldlock.plan.applier_warnings import APPLIER_WARNINGS
from fieldlock.plan.judging import JudgedPair

LAST_APPLIED_TOO_LONG = "client-side-apply/size"
NO_MERGE_KEY = "client-side-apply/merge-key"
NEW_NULL = "server-side-apply/null"
_IF_REFUSED = "if the API server refuses this"
_MOST_ANNOTATION_BYTES = 256 * 1024
_MANAGED_FIELDS: FieldPath = ("metadata", "managedFields")


def verdict_as_sent(judged: JudgedPair, strategy: Strategy) -> Verdict | None:
    """None where the pair's own verdict holds for this way of applying too."""
    pair, verdict, method = judged.pair, judged.verdict, strategy.method
    if pair.new is None:
        return None
    is_judged = method in (Method.SERVER_SIDE, judged.confirmed_for) or verdict.action is Action.UNCHANGED
    if unknown := dropped_fields(judged, strategy):
        verdict = _verdict_without(judged, unknown)
    elif not is_judged and (pair.old or is_stored(pair.new.value)):
        theirs = judged.judge.verdict(pair, judged.rules, method)
        if _refusal_places(theirs) != _refusal_places(verdict):
            # A server may have found more than the rules, which cannot then say that another method escapes it.
            by_rules = _refusal_places(judged.judge.verdict(pair, judged.rules))
            if _refusal_places(theirs) != by_rules and _refusal_places(verdict) <= by_rules:
                # A PUT also resets what the server filled in, which only distracts if it is refused anyway.
                is_refused_anyway = method is Method.PUT and verdict.errors and theirs.action is verdict.action
                verdict = verdict if is_refused_anyway else _in_place_of(verdict, theirs)
    found = (*_method_faults(judged, strategy), *_applier_faults(judged, strategy))
    if faults := [replace(finding, location=pair.new.origin.locate(finding.path)) for finding in found]:
        verdict = _with_findings(verdict, faults)
    if strategy.applier.applies_repeatedly:
        verdict = _when_applied_again(verdict)
    if strategy.force:
        verdict = _when_forced(verdict, judged)
    return None if verdict is judged.verdict else verdict


def verdict_by_alternative(judged: JudgedPair, strategy: Strategy, method: Method) -> Verdict:
    """The verdict for a method that is not the presumed one."""
    other = replace(strategy, method=method, alternative=None)
    # Most updates pass, and a client-side patch leaves less behind for the rules to refuse than server-side apply.
    may_differ = judged.verdict.errors or method is Method.PUT or any(_method_faults(judged, other))
    return (may_differ and verdict_as_sent(judged, other)) or judged.verdict


def dropped_fields(judged: JudgedPair, strategy: Strategy) -> list[Finding]:
    """A warning for each unknown field that the applier takes out. One of a later Kubernetes release is sent."""
    kind, errors = judged.pair.id.group_kind, judged.verdict.errors
    drops = errors and is_builtin(kind) and strategy.applier.drops_unknown_fields(kind)
    # With a value of the wrong type the object cannot be read, and is sent as it is.
    if not drops or any(map(is_wrong_type, errors)):
        return []
    message = f"{UNKNOWN_FIELD}, and {strategy.applier.title} drops a field that it does not know"
    return [replace(each, severity=Severity.WARNING, message=message) for each in errors if is_unknown_field(each)]


def without_fields(obj: JsonObject, dropped: list[Finding]) -> JsonObject:
    for finding in dropped:
        obj = with_value(obj, finding.path, ABSENT)
    return obj


def _verdict_without(judged: JudgedPair, dropped: list[Finding]) -> Verdict:
    new = replace(judged.pair.manifest, value=without_fields(judged.pair.manifest.value, dropped))
    sent = judged.judge.verdict(judged.pair._replace(new=new), judged.rules)
    return _with_findings(_in_place_of(judged.verdict, sent), dropped)


def _in_place_of(verdict: Verdict, other: Verdict) -> Verdict:
    """The warnings about the applier hold whichever way the object is judged."""
    warnings = [finding for finding in verdict.findings if finding.rule in APPLIER_WARNINGS]
    return _with_findings(other, warnings) if warnings else other


def _refusal_places(verdict: Verdict) -> set[object]:
    """Where a verdict refuses, and how surely. Two methods that agree on this may still word it differently."""
    return {(finding.path, finding.severity) for finding in verdict.refusals}


def _with_findings(verdict: Verdict, more: list[Finding]) -> Verdict:
    least = Action.UPDATE if verdict.action is Action.UNCHANGED else verdict.action
    action = worst((least, *(finding.action for finding in more if finding.is_error)))
    return replace(verdict, action=action, findings=(*verdict.findings, *more))


def _when_applied_again(verdict: Verdict) -> Verdict:
    """A controller applies the manifest again and again, so a resourceVersion that it gains is sure to go stale."""
    for finding in verdict.warnings:
        is_added = finding.old is ABSENT and finding.new is not ABSENT
        if (finding.rule, finding.path) == (preconditions.RULE, preconditions.RESOURCE_VERSION) and is_added:
            rest = replace(verdict, findings=tuple(other for other in verdict.findings if other is not finding))
            stale = replace(finding, action=Action.REJECT, severity=Severity.ERROR, refused_if=None)
            return _with_findings(rest, [stale])
    return verdict


def _when_forced(verdict: Verdict, judged: JudgedPair) -> Verdict:
    """A lock whose answer rests on what the server filled in is assumed to hold, unless force would then lose data."""
    doubts = [each for each in verdict.warnings if each.rule == LOCK and each.action is Action.REPLACE]
    if not (doubts and (loses := judged.deletion_loses())):
        return verdict
    findings = (replace(f, refused_if=_IF_REFUSED) if f in doubts else f for f in verdict.findings)
    return replace(verdict, findings=tuple(findings), loses=loses)


def _applier_faults(judged: JudgedPair, strategy: Strategy) -> Iterator[Finding]:
    if strategy.fault:
        yield strategy.fault
    pair, sync = judged.pair, judged.pair.manifest.sync
    lacks_namespace = not pair.id.namespace and judged.rules and judged.rules.namespaced
    # If it was applied like this before, something that the plan cannot see gives it a namespace.
    did_before = pair.old and pair.old.sync and not namespace_of(pair.old.value)
    if lacks_namespace and sync and not sync.presumed and strategy.applier.needs_namespaces and not did_before:
        yield replace(_NO_NAMESPACE, hint=f"set it here, or set targetNamespace on {sync.through}")


def _method_faults(judged: JudgedPair, strategy: Strategy) -> Iterator[Finding]:
    """What only one way of applying runs into, and the rules of a kind therefore cannot report."""
    pair, applier = judged.pair, strategy.applier
    old, new = pair.values()
    if strategy.method is Method.CLIENT_SIDE and applier.writes_last_applied:
        if _is_too_long(new) and not (old and _is_too_long(old)):
            yield _TOO_LONG
        was_applied = judged.judge.options.old_is_commit or (pair.old and pair.old.sync) or not is_stored(old)
        applied, path = old if was_applied else last_applied(old), preconditions.RESOURCE_VERSION
        if text_at(applied, path) and not text_at(new, path) and needs_a_resource_version(pair.id.group_kind):
            yield _NULL_RESOURCE_VERSION
    if old and judged.rules and judged.rules.shape and is_builtin(pair.id.group_kind):
        yield from (_unpatchable(*each) for each in _unpatchable_lists(old, new, judged.rules.shape, strategy))
    if strategy.method is Method.SERVER_SIDE:
        if applier.name and value_at(new, _MANAGED_FIELDS, None):
            yield _HAS_MANAGED_FIELDS
        if old and (applier.name or strategy.force) and _has_rules_and_no_crd(judged):
            yield from _new_nulls(old, new, judged.rules)


def _unpatchable_lists(
    old: JsonObject, new: JsonObject, shape: Shape, strategy: Strategy
) -> list[tuple[FieldPath, str]]:
    """The lists with an item that lacks its merge key, each with that key. Client-side apply cannot patch them.

    If the applier is not known, only changed lists count: an unchanged one suggests that it applies server-side.
    """
    if strategy.method is Method.CLIENT_SIDE:
        return list(lists_without_keys(old, new, shape, changed_only=strategy.applier.name is None))
    if not ((other := strategy.alternative) and other.is_likely and other.method is Method.CLIENT_SIDE):
        return []
    # Mending the list is the one change that a release which is applied client-side can never get past.
    changed = lists_without_keys(old, new, shape, changed_only=True)
    return [each for each in changed if each not in lists_without_keys(new, new, shape, changed_only=False)]


def _unpatchable(path: FieldPath, key: str) -> Finding:
    return Finding(
        path=path,
        rule=NO_MERGE_KEY,
        message=f"has or had an item with no {key}, so client-side apply cannot build a patch for the list",
        hint="apply this object server-side, or remove the whole list in one change and add it again in the next",
    )


def _is_too_long(value: JsonObject) -> bool:
    """Whether it does not fit the last-applied annotation. If OLD does not, it is not applied client-side at all."""
    if is_stored(value):
        value = {key: member for key, member in value.items() if key not in ("metadata", "status")}
    text = json.encode(value)
    # Go writes each of these as a six-byte escape.
    return len(text) + 5 * sum(map(text.count, (b"<", b">", b"&"))) > _MOST_ANNOTATION_BYTES


def _has_rules_and_no_crd(judged: JudgedPair) -> bool:
    """An owner is left out, since its CRD leaves open what it embeds. With --live, the server has the CRD."""
    rules = None if judged.judge.target.cluster else judged.rules
    if not (rules and rules.rules) or rules.contents:
        return False
    return not rules.shape or rules.has_catalogue_schema


def _new_nulls(old: JsonObject, new: JsonObject, rules: KindRules | None) -> Iterator[Finding]:
    """A key with nothing after it, such as `taints:`, is a null."""
    before, after = ([path for path, leaf in leaves_in(side.get("spec", {})) if leaf is None] for side in (old, new))
    # The catalogue's schemas keep a null, or put a default in its place, where the CRD does.
    allowed = with_defaults(new, rules).get("spec") if after and rules and rules.shape else None
    fine = {*before, *(path for path, leaf in leaves_in(allowed) if leaf is None)}
    for path in (path for path in after if path not in fine and value_at(allowed, path) is ABSENT):
        yield Finding(
            path=("spec", *path),
            rule=NEW_NULL,
            message="is null, which server-side apply keeps, and which a CRD refuses unless the field is nullable",
            action=Action.INVALID,
            on_update=Action.REPLACE,
            severity=Severity.WARNING,
            refused_if="if the CRD refuses the null",
            hint="Leave the field out, or give the CRD with --crds to have it checked.",
        )


_TOO_LONG = Finding(
    path=("metadata", "annotations"),
    rule=LAST_APPLIED_TOO_LONG,
    message="client-side apply copies the object into an annotation, and annotations may hold at most 256 KiB",
    action=Action.INVALID,
    on_update=Action.REPLACE,
    hint="Apply this object server-side.",
)
_NULL_RESOURCE_VERSION = Finding(
    path=preconditions.RESOURCE_VERSION,
    rule=preconditions.RULE,
    message="client-side apply sends a null for the one that it last applied, which this kind refuses with a 422",
    severity=Severity.WARNING,
    refused_if="if the last-applied annotation has a resourceVersion",
    hint=f"Before this change is applied, {preconditions.EDIT_HINT}",
)
_HAS_MANAGED_FIELDS = Finding(
    path=_MANAGED_FIELDS,
    rule=SCHEMA,
    message="server-side apply refuses a manifest that has this",
    action=Action.INVALID,
    on_update=Action.REJECT,
    hint=preconditions.REMOVE_HINT,
)
_NO_NAMESPACE = Finding(
    path=("metadata", "namespace"),
    rule="flux/namespace",
    message='is missing, and Flux gives an object none: the apply fails with "namespace not specified"',
    action=Action.INVALID,
    on_update=Action.REJECT,
)
