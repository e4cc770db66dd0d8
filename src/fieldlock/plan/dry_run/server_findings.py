"""Reads the server's messages, and sets them against what the offline rules found. The server decides; they explain."""

import contextlib
import json
import re
from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.cluster.dry_run import action_asked_by
from fieldlock.cluster.errors import ApiError, Cause
from fieldlock.engine.sensitive import is_sensitive
from fieldlock.kube.crd.fault import UNEVALUATED
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import is_terminating
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, Json, JsonObject, differences, value_at
from fieldlock.plan.dry_run.requests import DryRunResult, Unconfirmed

REFUSED = "server.refused"
WARNED = "server.warning"
UNCONFIRMED = "server.unconfirmed"

_STOPPED_EARLY = "some validation rules were not checked"
# The server names a field by the one that it is folded into.
_FOLDED_INTO: dict[str | int, str] = {"stringData": "data", "clusterIP": "clusterIPs", "podCIDR": "podCIDRs"}
WITHHELD = "its text is withheld, since it may quote sensitive values"
_LONGEST_MESSAGE = 600
_STEP = re.compile(r"\[([^\]]*)\]|([^.\[]+)")
_APPLY_FAULT = re.compile(r"(?:^|: |\n\s*)(\.[^\s:]\S*?): ([^\n]+)")
_DIFF = re.compile(r"\n(?:@@ |\s+&?\w+\.\w+\{).*", re.DOTALL)
_QUOTED_VALUE = re.compile(r"(?:Invalid value|Too long): (?=[{\[\"]|null)")
# These give the caller, the webhook or the namespace, and never a part of the object's content.
_WITHOUT_VALUES = re.compile(
    r'User ".*" cannot \w+ resource "[^"]*" in API group "[^"]*"|namespaces "[^"]*" not found'
    r'|admission webhook "[^"]*" (?:denied the request|does not support dry run)|failed calling webhook "[^"]*"'
    r"|field is immutable(?: when `immutable` is set)?$|^Required value|field not declared in schema$"
)


def with_servers_findings(
    offline: list[Finding], result: DryRunResult, change: Change, sensitive: tuple[Pattern, ...], is_main: bool
) -> list[Finding]:
    """`is_main` is false for the second look at an update, which asks if the object could be created again."""
    if change.new is None or (change.old is change.new and is_terminating(change.new)):
        return offline
    if isinstance(result, Unconfirmed):
        return [*offline, unconfirmed(result, bool(sensitive))] if is_main else offline
    # A rule that could not be evaluated offline has now been.
    findings = [finding for finding in offline if not finding.is_error and finding.rule != UNEVALUATED]
    if refusal := result.create_refusal if change.old is None else result.update_refusal:
        findings = [*_errors(refusal, [f for f in offline if f.is_error], change, sensitive), *findings]
    if is_main:
        findings += [_warning(WARNED, f"the server warns: {shown(text, bool(sensitive))}") for text in result.warnings]
    return findings


def unconfirmed(result: Unconfirmed, sensitive: bool, lead: str = "not confirmed by the server") -> Finding:
    detail = f" ({shown(result.refusal.message, sensitive)})" if result.refusal else ""
    return _warning(UNCONFIRMED, f"{lead}: {result.reason}{detail}")


def _warning(rule: str, message: str) -> Finding:
    return Finding(path=(), rule=rule, message=message, severity=Severity.WARNING)


def _errors(refusal: ApiError, offline: list[Finding], change: Change, sensitive: tuple[Pattern, ...]) -> list[Finding]:
    action = action_asked_by(refusal)
    causes = [(path_of(cause.field, change.subject), cause) for cause in causes_in(refusal)]
    if stopped_early := [entry for entry in causes if _STOPPED_EARLY in entry[1].message]:
        causes = [entry for entry in causes if entry not in stopped_early] or causes
    # A server that could not decode the object, or that stopped early, has refuted nothing.
    refutes = refusal.code in (403, 422) and not stopped_early
    candidates = [f for f in offline if not f.undecided and _could_be_meant(f, refusal)]
    kept = [f for f in candidates if not refutes or any(_same_place(f.path, path) for path, _ in causes)]
    unexplained = [(path, cause) for path, cause in causes if not any(_same_place(f.path, path) for f in kept)]
    # Some rules name an internal field, or the status, rather than what was changed.
    misplaced = [entry for entry in unexplained if _is_unwritten(entry[0], change)]
    if misplaced and len(kept) < len(candidates):
        kept, unexplained = candidates, [entry for entry in unexplained if entry not in misplaced]
    errors = [replace(finding, action=action) for finding in kept]
    for path, cause in unexplained:
        errors += _from_server(path, cause, action, change, sensitive)
    return errors


def _is_unwritten(path: FieldPath, change: Change) -> bool:
    is_nowhere = value_at(change.old, path) is ABSENT and value_at(change.new, path) is ABSENT
    return change.old is not None and (is_nowhere or path[:1] == ("status",))


def _could_be_meant(finding: Finding, refusal: ApiError) -> bool:
    """A webhook's reasons are its own, and a 403 is admission's, which no rule of validation explains."""
    if (
        refusal.message.startswith("admission webhook ")
        or " is forbidden: ValidatingAdmissionPolicy " in refusal.message
    ):
        return False
    return refusal.code != 403 or finding.action is Action.REJECT


def _same_place(ours: FieldPath, theirs: FieldPath) -> bool:
    """Whether one is at or below the other. The server's indexes are those of the merged list, so they are ignored."""
    left, right = ([_FOLDED_INTO.get(step, step) for step in path if isinstance(step, str)] for path in (ours, theirs))
    skips_a_step = len(left) == len(right) + 1 and left[:-2] + left[-1:] == right  # `resources[storage]`
    return skips_a_step or all(a == b for a, b in zip(left, right, strict=False))


def _from_server(
    path: FieldPath, cause: Cause, action: Action, change: Change, sensitive: tuple[Pattern, ...]
) -> Iterator[Finding]:
    message = f"the server refuses this: {shown(cause.message, is_sensitive(path, sensitive))}"
    old, new = value_at(change.old, path), value_at(change.new, path)
    places = list(differences(old, new, path)) if path and change.old is not None else []
    # Otherwise there is no telling which of several changes below the place is meant.
    if not (len(places) == 1 or (places and cause.message.endswith("field is immutable"))):
        is_leaf = not isinstance(new, dict | list)
        yield Finding(path=path, rule=REFUSED, message=message, action=action, new=new if is_leaf else ABSENT)
        return
    for place in places:
        yield Finding(path=place.path, rule=REFUSED, message=message, action=action, old=place.old, new=place.new)


def causes_in(refusal: ApiError) -> list[Cause]:
    """The listed causes, or those that apply's decoder wrote into the message, or else the message itself."""
    if refusal.causes and refusal.code == 422:
        return list(refusal.causes)
    if "failed to create typed patch object" in refusal.message:
        faults = [Cause("", field, message) for field, message in _APPLY_FAULT.findall(refusal.message)]
        if faults:
            return faults
    return [Cause(refusal.reason, "", refusal.message)]


def path_of(field: str, obj: JsonObject) -> FieldPath:
    """The server writes `labels[a.b/c]`, `ports[0]`, and in apply's errors `containers[name="web"]`."""
    path: FieldPath = ()
    for step in _STEP.finditer("" if field == "<nil>" else field):
        (bracketed, name), value = step.groups(""), value_at(obj, path)
        # The server does not escape the dots and brackets of a key.
        rest = field[step.start() :] if name else field[step.start() + 1 : -1]
        if isinstance(value, dict) and rest in value:
            return (*path, rest)
        if name or isinstance(value, dict):
            path += (name or bracketed,)
        elif bracketed.isascii() and bracketed.isdecimal():
            path += (int(bracketed),)
        elif isinstance(value, list):
            index = _index_of(bracketed, value)
            if index is None:
                break
            path += (index,)
        else:
            path += (bracketed,)
    # A few of the server's rules leave `spec` out.
    return ("spec", *path) if path and "spec" in obj and path[0] not in (*obj, "status") else path


def shown(message: str, sensitive: bool) -> str:
    """One short line. The value that was refused is left out, since a finding carries it."""
    if sensitive:
        harmless = _WITHOUT_VALUES.search(message)
        return harmless[0] if harmless else WITHHELD
    if match := _QUOTED_VALUE.match(message):
        with contextlib.suppress(ValueError):
            rest = message[json.JSONDecoder().raw_decode(message, match.end())[1] :]
            message = rest[2:] if rest.startswith(": ") else message
    message = " ".join(_DIFF.sub("", message).split())
    half = _LONGEST_MESSAGE // 2
    if len(message) <= _LONGEST_MESSAGE:
        return message
    # It is cut between words, since part of an encoded Secret could not be recognised and hidden later.
    return f"{message[:half].rpartition(' ')[0]} ... {message[-half:].partition(' ')[2]}"


def _index_of(selector: str, items: list[Json]) -> int | None:
    keys = {key: value.strip('"') for key, _, value in (term.partition("=") for term in selector.split(","))}
    for index, item in enumerate(items):
        written = {key: value_at(item, (key,)) for key in keys}
        if all(value is ABSENT or str(value) == keys[key] for key, value in written.items()):
            return index
    return None
