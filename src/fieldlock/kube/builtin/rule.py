"""Defaults and judges the objects of one version of one built-in kind."""

from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.kube.builtin.checks import check_from, format_from, values_at
from fieldlock.kube.builtin.decode import Decoded
from fieldlock.kube.builtin.locks import Update, Violation, may_be_broken, violations_of
from fieldlock.kube.builtin.other_releases import (
    explained,
    first_release_to_allow,
    flag_advice,
    may_be_a_new_field,
)
from fieldlock.kube.builtin.rule_files import BuiltinKind, UpdateRule, python_named
from fieldlock.kube.builtin.schema import FieldSchema
from fieldlock.kube.builtin.version_labels import REMEDY, is_version_label, version_label_warnings
from fieldlock.kube.field_errors import SCHEMA, FieldError, below
from fieldlock.kube.formats import PATH_SEGMENT
from fieldlock.kube.metadata import finalizers_added_while_terminating, metadata_errors
from fieldlock.kube.releases import NEWEST_MINOR
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath, covers, overlaps, parse_pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, Json, JsonObject, identity_of, value_at, with_value

LOCK = "kubernetes/update"
VALIDATION = "kubernetes/validation"
FEATURE_GATE = "kubernetes/feature-gate"

_TOLERATED = "(the old object has this fault too, so it is taken to be tolerated)"
_GENERATION = ("metadata", "generation")
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


class BuiltinRule:
    """What the API server does with an object, in the order in which it does it."""

    def __init__(self, kind: BuiltinKind, root: FieldSchema, *, namespaced: bool, minor: int) -> None:
        self._kind = kind
        self.root = root
        self._namespaced = namespaced
        self._minor = minor
        self._name = format_from(kind.name)
        self._create_checks = [check_from(spec) for spec in kind.create_checks]
        self._locked_labels = [parse_pattern(path) for path in kind.locked_labels]

    def with_defaults(self, obj: JsonObject) -> JsonObject:
        decoded = Decoded(self.root, obj)
        value = decoded.value
        # The generation, which the server also sets here, tells an updated object from one that is yet to be created.
        if self._kind.on_create and not is_stored(value) and value_at(value, _GENERATION) is ABSENT:
            for name in self._kind.on_create:
                value = python_named(name)(value)
            value = with_value(value, _GENERATION, 1)
        return decoded.restored(value)

    def carry_over(self, stored: JsonObject, updated: JsonObject) -> JsonObject:
        """For a kind that names a function for this."""
        decoded, keep = Decoded(self.root, updated), python_named(self._kind.carry_over)
        return decoded.restored(keep(Decoded(self.root, stored).value, decoded.value))

    def check(self, change: Change) -> Iterator[Finding]:
        if change.new is None:
            return
        new = Decoded(self.root, change.new, validate=True)
        faults = list(self._faults(new, creating=change.old is None))
        if change.old is None:
            yield from (self._finding(rule, error, change.new) for rule, error in faults)
        else:
            faulty = self._update_faults(faults, change.old, change.new)
            yield from _as_first_refused([*faulty, *self._lock_findings(change, change.old, new)])
            yield from finalizers_added_while_terminating(change.old, change.new)
        for path in new.gated:
            if value_at(change.old, path) is ABSENT:
                message = "is dropped by the server unless its feature gate is turned on, and was not checked"
                yield Finding(path=path, rule=FEATURE_GATE, message=message, severity=Severity.WARNING)
        if not (self._kind.short_lived and python_named(self._kind.short_lived)(new.value)):
            places = [path for pattern in self._locked_labels for path, _ in values_at(new.value, pattern)]
            yield from version_label_warnings(change.old, new.value, places)

    def _faults(self, decoded: Decoded, *, creating: bool) -> Iterator[tuple[str, FieldError]]:
        unreadable = (*decoded.unappliable, *decoded.mistyped)
        yield from ((SCHEMA, error) for error in unreadable)
        if decoded.mistyped:
            return
        errors = [*below(("metadata",), self._metadata_errors(decoded.value, creating)), *decoded.errors]
        for check in self._create_checks if creating else ():
            errors.extend(check(decoded.value))
        # A gated field may be what its parent seems to lack.
        seen = {path[:-1] for path in decoded.gated} | {error.path for error in unreadable}
        for error in errors:
            if error.path not in seen and self._is_validated(error.path, decoded, creating):
                seen.add(error.path)
                yield VALIDATION, error

    def _is_validated(self, path: FieldPath, decoded: Decoded, creating: bool) -> bool:
        kind = self._kind
        spared = map(parse_pattern, (*kind.never_validated, *(() if creating else kind.validated_on_create)))
        is_exception = any(covers(parse_pattern(place), path) for place in kind.validated_even_so)
        return is_exception or not any(covers(place, path) for place in (*spared, *decoded.gated))

    def _metadata_errors(self, obj: JsonObject, creating: bool) -> Iterator[FieldError]:
        metadata = obj.get("metadata", {})
        form = self._name if creating or self._kind.rechecks_name else PATH_SEGMENT
        for error in metadata_errors(metadata, form, self._namespaced):
            if creating or error.path[0] not in ("name", "namespace"):
                yield error
        for index, finalizer in enumerate(() if self._kind.any_finalizer else metadata.get("finalizers", ())):
            if "/" not in finalizer and finalizer not in _STANDARD_FINALIZERS:
                yield FieldError(("finalizers", index), "must have a domain, as in example.com/cleanup")

    def _update_faults(
        self, faults: list[tuple[str, FieldError]], old: JsonObject, new: JsonObject
    ) -> Iterator[Finding]:
        """A fault that the old object has too is only a warning: this cluster, or its applier, lets it through."""
        if not faults:
            return
        old_faults = self._faults(Decoded(self.root, old, validate=True), creating=False)
        known = {_identity(rule, error, old) for rule, error in old_faults}
        for rule, error in faults:
            if _identity(rule, error, new) not in known:
                yield self._finding(rule, error, new, old)
            elif rule != SCHEMA or old.get("apiVersion") == new.get("apiVersion"):
                yield self._finding(rule, error, new, tolerated=True)

    def _finding(
        self, rule: str, error: FieldError, new: JsonObject, old: JsonObject | None = None, *, tolerated: bool = False
    ) -> Finding:
        # The value of a misspelt key is not shown: nothing says whether it is sensitive.
        known_field = rule != SCHEMA or self.root.at(error.path) is not None
        before, after = (_shown(side, error.path) if known_field else ABSENT for side in (old, new))
        doubtful = not known_field and may_be_a_new_field(new, error.path, self._minor)
        if doubtful:
            message = f"is not a field in Kubernetes 1.{NEWEST_MINOR}, the newest release that fieldlock knows"
            error = FieldError(error.path, message, f"check that Kubernetes 1.{self._minor} has it in this place")
        elif not known_field:
            error = explained(error, new, self._minor)
        return Finding(
            path=error.path,
            rule=rule,
            message=f"{error.message} {_TOLERATED}" if tolerated and not doubtful else error.message,
            action=Action.REPLACE,
            severity=Severity.WARNING if tolerated or doubtful else Severity.ERROR,
            old=ABSENT if before == after else before,
            new=after,
            hint=error.hint,
        )

    def _lock_findings(self, change: Change, stored: JsonObject, new: Decoded) -> Iterator[Finding]:
        locks = [lock for lock in self._kind.locks if may_be_broken(lock, stored, new.value)]
        if not locks:
            return
        old = Decoded(self.root, stored)
        update = Update(old.value, new.value, change.context, self.root, new.null_bytes)
        unreadable = [error.path for error in (*old.mistyped, *new.mistyped)]
        for lock in locks:
            for violation in violations_of(lock, update):
                if not any(overlaps(path, violation.path) for path in unreadable):
                    later = first_release_to_allow(update, violation.path, self._minor) if violation.certain else None
                    yield _lock_finding(lock, violation, later)


def _as_first_refused(findings: list[Finding]) -> list[Finding]:
    """Validation answers before admission, so a lock that rejects has no say once the object must be replaced."""
    if any(finding.is_error and finding.action is Action.REPLACE for finding in findings):
        return [replace(it, action=Action.REPLACE) if it.rule == LOCK else it for it in findings]
    return findings


def _lock_finding(lock: UpdateRule, violation: Violation, allowed_since: int | None) -> Finding:
    hint = lock.remedy
    if is_version_label(violation.path[-1], violation.new):
        hint = f"{REMEDY}; to get past this change, {hint}"
    if allowed_since:
        hint = f"{flag_advice(allowed_since, 'allows this change')}; otherwise {hint}"
    return Finding(
        path=violation.path,
        rule=LOCK,
        message=f"{lock.statement} ({violation.note})" if violation.note else lock.statement,
        action=lock.action,
        severity=Severity.ERROR if violation.certain else Severity.WARNING,
        old=violation.old,
        new=violation.new,
        hint=hint,
    )


def _shown(obj: JsonObject | None, path: FieldPath) -> Json:
    return value_at(obj, path) if path else ABSENT


def _identity(rule: str, error: FieldError, obj: JsonObject) -> object:
    """What makes two faults the same one, wherever in a list each is."""
    value = value_at(obj, error.path)
    place = tuple(step for step in error.path if isinstance(step, str))
    return rule, place, error.message, None if isinstance(value, dict | list) else identity_of(value)
