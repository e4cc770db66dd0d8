"""Defaults and judges the objects of one version of one built-in kind."""

from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.kube.builtin.checks import below
from fieldlock.kube.builtin.decode import Decoded
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.locks import Breach, Lock, Update
from fieldlock.kube.builtin.schema import Node
from fieldlock.kube.builtin.version_labels import REMEDY, is_version_label, version_label_warnings
from fieldlock.kube.formats import PATH_SEGMENT, Problem
from fieldlock.kube.metadata import SCHEMA, finalizers_added_while_terminating, metadata_problems
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath, covers, overlaps
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, Json, JsonObject, identity_of, value_at, with_value

LOCK = "kubernetes/update"
VALIDATION = "kubernetes/validation"
FEATURE_GATE = "kubernetes/feature-gate"

_GENERATION = ("metadata", "generation")
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


class BuiltinRule:
    def __init__(self, kind: Kind, root: Node, *, namespaced: bool, knows_every_field: bool) -> None:
        self._kind = kind
        self._root = root
        self._namespaced = namespaced
        self._knows_every_field = knows_every_field

    def with_defaults(self, obj: JsonObject) -> JsonObject:
        decoded = Decoded(self._root, obj)
        value = decoded.value
        # The generation, which the server also sets here, tells a successor from an object that is yet to be created.
        if self._kind.on_create and not is_stored(value) and value_at(value, _GENERATION) is ABSENT:
            value = with_value(self._kind.on_create(value), _GENERATION, 1)
        return decoded.restored(value)

    def carry_over(self, stored: JsonObject, updated: JsonObject) -> JsonObject:
        if self._kind.carry_over is None:
            return updated
        decoded = Decoded(self._root, updated)
        return decoded.restored(self._kind.carry_over(Decoded(self._root, stored).value, decoded.value))

    def check(self, change: Change) -> Iterator[Finding]:
        if change.new is None:
            return
        new = Decoded(self._root, change.new, validate=True)
        faults = list(self._faults(new, creating=change.old is None))
        if change.old is None:
            yield from (self._finding(rule, problem, change.new) for rule, problem in faults)
        else:
            faulty = self._update_faults(faults, change.old, change.new)
            yield from _as_first_refused([*faulty, *self._lock_findings(change, change.old, new)])
            yield from finalizers_added_while_terminating(change.old, change.new)
        for path in new.gated:
            if value_at(change.old, path) is ABSENT:
                message = "is dropped by the server unless its feature gate is turned on, and was not checked"
                yield Finding(path=path, rule=FEATURE_GATE, message=message, severity=Severity.WARNING)
        if self._kind.locked_labels:
            yield from version_label_warnings(change.old, new.value, self._kind.locked_labels(new.value))

    def _faults(self, decoded: Decoded, *, creating: bool) -> Iterator[tuple[str, Problem]]:
        unreadable = (*decoded.unappliable, *decoded.mistyped)
        yield from ((SCHEMA, problem) for problem in unreadable)
        if decoded.mistyped:
            return
        kind = self._kind
        problems = [*below(("metadata",), self._metadata_problems(decoded.value, creating)), *decoded.problems]
        for check in kind.create_checks if creating else ():
            problems.extend(check(decoded.value))
        spared = (*kind.never_validated, *decoded.gated, *(() if creating else kind.validated_on_create))
        # A gated field may be what its parent seems to lack.
        seen = {path[:-1] for path in decoded.gated} | {problem.path for problem in unreadable}
        for problem in problems:
            if problem.path not in seen and not any(covers(place, problem.path) for place in spared):
                seen.add(problem.path)
                yield VALIDATION, problem

    def _metadata_problems(self, obj: JsonObject, creating: bool) -> Iterator[Problem]:
        metadata = obj.get("metadata", {})
        form = self._kind.name if creating or self._kind.rechecks_name else PATH_SEGMENT
        for problem in metadata_problems(metadata, form, self._namespaced):
            if creating or problem.path[0] not in ("name", "namespace"):
                yield problem
        for index, finalizer in enumerate(() if self._kind.any_finalizer else metadata.get("finalizers", ())):
            if "/" not in finalizer and finalizer not in _STANDARD_FINALIZERS:
                yield Problem(("finalizers", index), "must have a domain, as in example.com/cleanup")

    def _update_faults(self, faults: list[tuple[str, Problem]], old: JsonObject, new: JsonObject) -> Iterator[Finding]:
        """A fault that the old object has too is only a warning: this cluster, or its applier, lets it through."""
        if not faults:
            return
        old_faults = self._faults(Decoded(self._root, old, validate=True), creating=False)
        known = {_identity(rule, problem, old) for rule, problem in old_faults}
        for rule, problem in faults:
            if _identity(rule, problem, new) not in known:
                yield self._finding(rule, problem, new, old)
            elif rule != SCHEMA or old.get("apiVersion") == new.get("apiVersion"):
                message = f"{problem.message} (the old object has this fault too, so it is taken to be tolerated)"
                yield self._finding(rule, problem._replace(message=message), new, tolerated=True)

    def _finding(
        self, rule: str, problem: Problem, new: JsonObject, old: JsonObject | None = None, *, tolerated: bool = False
    ) -> Finding:
        # The value of a misspelt key is not shown: nothing says whether it is sensitive.
        known_field = rule != SCHEMA or self._root.at(problem.path) is not None
        before, after = (_shown(side, problem.path) if known_field else ABSENT for side in (old, new))
        doubtful = not known_field and not self._knows_every_field
        return Finding(
            path=problem.path,
            rule=rule,
            message="is not a field in the newest version that fieldlock knows" if doubtful else problem.message,
            action=Action.REPLACE,
            severity=Severity.WARNING if tolerated or doubtful else Severity.ERROR,
            old=ABSENT if before == after else before,
            new=after,
            hint=problem.hint,
        )

    def _lock_findings(self, change: Change, stored: JsonObject, new: Decoded) -> Iterator[Finding]:
        locks = [lock for lock in self._kind.locks if lock.is_at_stake(stored, new.value)]
        if not locks:
            return
        old = Decoded(self._root, stored)
        update = Update(old.value, new.value, change.context, self._root, new.null_bytes)
        unreadable = [problem.path for problem in (*old.mistyped, *new.mistyped)]
        for lock in locks:
            for breach in lock.breaches(update):
                if not any(overlaps(path, breach.path) for path in unreadable):
                    yield _lock_finding(lock, breach)


def _as_first_refused(findings: list[Finding]) -> list[Finding]:
    """Validation answers before admission, so a lock that rejects has no say once the object must be replaced."""
    if any(finding.is_error and finding.action is Action.REPLACE for finding in findings):
        return [replace(it, action=Action.REPLACE) if it.rule == LOCK else it for it in findings]
    return findings


def _lock_finding(lock: Lock, breach: Breach) -> Finding:
    versioned = is_version_label(breach.path[-1], breach.new)
    return Finding(
        path=breach.path,
        rule=LOCK,
        message=f"{lock.statement} ({breach.note})" if breach.note else lock.statement,
        action=lock.action,
        severity=Severity.ERROR if breach.certain else Severity.WARNING,
        old=breach.old,
        new=breach.new,
        hint=f"{REMEDY}; to get past this change, {lock.remedy}" if versioned else lock.remedy,
    )


def _shown(obj: JsonObject | None, path: FieldPath) -> Json:
    return value_at(obj, path) if path else ABSENT


def _identity(rule: str, problem: Problem, obj: JsonObject) -> object:
    """What makes two faults the same one, wherever in a list each is."""
    value = value_at(obj, problem.path)
    place = tuple(step for step in problem.path if isinstance(step, str))
    return rule, place, problem.message, None if isinstance(value, dict | list) else identity_of(value)
