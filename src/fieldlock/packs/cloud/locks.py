"""Judges an edit of one locked field. These rules hold for every family.

A manifest does not show what the controller has stored, nor what a reference resolves to. So an edit is an error only
if the resource is sure to have another value, and a warning if it may have.
"""

import enum
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import UNSET

from fieldlock.model.findings import AFTER_ADMISSION, Finding, Severity
from fieldlock.model.objects import annotation_of, name_of, namespace_of
from fieldlock.model.paths import FieldPath, parse_path
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, differences, same, value_at
from fieldlock.packs.cloud.format import Answer, CloudLock, FamilyFile
from fieldlock.packs.cloud.values import are_equal, is_unset, may_differ, refuses, targets_of
from fieldlock.policy.expressions import old_is_stored

_WARNING_HINT = "Compare with the stored object, or plan with --live."


class Doubt(enum.StrEnum):
    """Why an edit is only a warning."""

    SET = "cannot change, and the resource may already have another value than this one"
    UNSET = "cannot change, so the resource keeps the old value or the edit is refused"
    OTHER_FORM = "cannot change, and this may lead to another value than the old form did"
    OTHER_ITEMS = "cannot change, and adding or removing an item may count as a change"
    SOME_CHANGES = "can change only in some ways, and fieldlock cannot tell whether this is one"


class Holder(NamedTuple):
    """A map that holds the locked field, or would."""

    path: FieldPath
    members: JsonObject
    exists: bool = True

    def get(self, key: str) -> Json:
        value = self.members.get(key)
        return ABSENT if is_unset(value) else value


class Edit(NamedTuple):
    """A breach of a lock, or with a `doubt` a possible one."""

    path: FieldPath
    old: Json
    new: Json
    doubt: Doubt | None = None


class LockCheck:
    """A lock as the function of a PythonCheck."""

    def __init__(self, lock: CloudLock, family: FamilyFile) -> None:
        self._lock, self._family = lock, family
        self._answer: Answer = family.answers[lock.answer]
        *parents, key = self._path = parse_path(lock.path)
        self._parents, self._key = tuple(parents), str(key)

    def __call__(self, change: Change) -> list[Finding]:
        old, new = change.old, change.new
        if old is None or new is None or old is new or same(*(value_at(side, self._path[:1]) for side in (old, new))):
            return []
        return [self._finding(edit) for edit in self._edits(change, old, new)]

    def _edits(self, change: Change, old: JsonObject, new: JsonObject) -> Iterator[Edit]:
        before, after = _holders(old, self._parents), _holders(new, self._parents)
        if len(before) == len(after) == 1:
            yield from self._judge(change, before[0], after[0], self._known_value(old))
            return
        # The items of a list may be in any order, so those that are alike are set aside first.
        for holder in list(after):
            if alike := next((each for each in before if not any(self._judge(change, each, holder))), None):
                before.remove(alike)
                after.remove(holder)
        if len(before) == len(after):
            yield from (edit for pair in zip(before, after, strict=True) for edit in self._judge(change, *pair))
        elif any(
            each.get(key) is not ABSENT for each in (*before, *after) for key in (self._key, *self._indirect_keys)
        ):
            yield Edit(self._path, ABSENT, ABSENT, Doubt.OTHER_ITEMS)

    @property
    def _indirect_keys(self) -> tuple[str, ...]:
        """The fields beside the locked one that can give its value instead."""
        return (*self._lock.references, *self._lock.selectors)

    def _known_value(self, old: JsonObject) -> Json:
        """What another place in the old object shows the resource to have."""
        for start, others in self._family.known_at.items():
            for other in others if self._lock.path.startswith(start) else ():
                holders = _holders(old, (*parse_path(other), *self._parents[len(parse_path(start)) :]))
                if len(holders) == 1 and holders[0].get(self._key) is not ABSENT:
                    return holders[0].get(self._key)
        return ABSENT

    def _judge(self, change: Change, before: Holder, after: Holder, known: Json = ABSENT) -> Iterator[Edit]:
        lock, path = self._lock, (*after.path, self._key)
        if self._is_as_written(change):
            yield from self._as_written(change, path, before.members.get(self._key), after.members.get(self._key))
            return
        old, new = before.get(self._key), after.get(self._key)
        if self._answer.enforced_by == "crd" and old is not ABSENT:
            # The API server runs the rule only if both sides have the field, and compares them exactly.
            written = value_at(after.members, (self._key,))
            yield from (Edit(*leaf) for leaf in differences(old, written, path) if written is not ABSENT)
        elif are_equal(lock, old, new):
            yield from [Edit(path, old, new, Doubt.OTHER_FORM)] if may_differ(lock, old, new) else ()
            yield from self._of_indirect_keys(change, before, after)
        elif new is ABSENT:
            if any(after.get(key) is not ABSENT for key in self._indirect_keys):
                yield Edit(path, old, new, Doubt.OTHER_FORM)
            elif not are_equal(lock, old, self._default(change)):
                yield Edit(path, old, new, Doubt.UNSET)
        elif known is ABSENT or not are_equal(lock, known, new):
            yield from self._of_new_value(change, Edit(path, old, new), before, known)

    def _is_as_written(self, change: Change) -> bool:
        annotations = self._answer.unless_annotated.items()
        is_filled_in = any(annotation_of(change.old or {}, key) == value for key, value in annotations)
        return self._answer.as_written and (not is_filled_in or old_is_stored(change))

    def _as_written(self, change: Change, path: FieldPath, old: Json, new: Json) -> Iterator[Edit]:
        fallback = ABSENT if (default := self._default(change)) in (UNSET, None) else default
        old, new = (fallback if value is None else value for value in (old, new))
        if "presence" not in self._lock.compare or (old is ABSENT) != (new is ABSENT):
            yield from (Edit(*leaf) for leaf in differences(old, new, path))

    def _default(self, change: Change) -> Json:
        """UNSET if it is not known."""
        return name_of(change.subject) if self._lock.defaults_to_name else self._lock.default

    def _of_new_value(self, change: Change, edit: Edit, before: Holder, known: Json) -> Iterator[Edit]:
        lock = self._lock
        has = known if edit.old is ABSENT else edit.old
        if has is ABSENT and any(before.get(key) is not ABSENT for key in self._indirect_keys):
            yield edit._replace(doubt=Doubt.OTHER_FORM)
        elif has is ABSENT:
            default = self._default(change)
            if default is not UNSET and (
                are_equal(lock, default, edit.new) or refuses(lock, default, edit.new) is False
            ):
                return
            # The cloud may have filled in a block that the manifest left out.
            is_sure = default is not UNSET and (before.exists or lock.defaults_to_name) and not lock.unsure
            yield edit if is_sure and self._answer.enforced_by != "crd" else edit._replace(doubt=Doubt.SET)
        elif "reference" in lock.compare:
            yield from _of_reference(edit, namespace_of(change.subject))
        elif (refused := refuses(lock, has, edit.new)) is not False:
            yield edit if refused and not lock.unsure else edit._replace(doubt=Doubt.SOME_CHANGES)

    def _of_indirect_keys(self, change: Change, before: Holder, after: Holder) -> Iterator[Edit]:
        """Judges the references and selectors of a field whose own value is the same."""
        had_one = any(before.get(key) is not ABSENT for key in self._indirect_keys)
        for key in self._indirect_keys:
            edit = Edit((*after.path, key), before.get(key), after.get(key))
            if edit.new is ABSENT or same(_without_policy(edit.old), _without_policy(edit.new)):
                continue
            if edit.old is ABSENT:
                yield edit._replace(doubt=Doubt.OTHER_FORM if had_one else Doubt.SET)
            elif key in self._lock.selectors or self._lock.unsure or self._lock.only:
                yield edit._replace(doubt=Doubt.OTHER_FORM)
            else:
                yield from _of_reference(edit, namespace_of(change.subject))

    def _finding(self, edit: Edit) -> Finding:
        old, new = (_shown(edit.path, value) for value in (edit.old, edit.new))
        if edit.doubt is None:
            # At admission, the operator's own defaulter may not have run yet.
            provisional = edit.new is ABSENT
            message = self._answer.message
            return Finding(path=edit.path, rule="", message=message, old=old, new=new, provisional=provisional)
        at_admission = self._answer.enforced_by not in AFTER_ADMISSION
        return Finding(
            path=edit.path,
            rule="",
            message=edit.doubt.value,
            severity=Severity.WARNING,
            old=old,
            new=new,
            hint=_WARNING_HINT,
            refused_if="if the stored value differs" if at_admission and edit.doubt is Doubt.SET else None,
        )


def _holders(value: Json, parents: FieldPath, path: FieldPath = ()) -> list[Holder]:
    """There is always at least one. A list of one item equals that item, as it does across Crossplane's versions."""
    if isinstance(value, list) and value:
        return [holder for index, item in enumerate(value) for holder in _holders(item, parents, (*path, index))]
    if not isinstance(value, dict):
        return [Holder((*path, *parents), {}, exists=False)]
    return _holders(value.get(parents[0]), parents[1:], (*path, parents[0])) if parents else [Holder(path, value)]


def _of_reference(edit: Edit, namespace: str) -> Iterator[Edit]:
    old, new = (targets_of(reference, namespace) for reference in (edit.old, edit.new))
    if old != new:
        forms = {form for form, _, _ in old | new}
        yield edit if len(forms) == 1 and "" not in forms else edit._replace(doubt=Doubt.OTHER_FORM)


def _without_policy(reference: Json) -> Json:
    """A reference's `policy` says when it is resolved, and not to what."""
    return {key: value for key, value in reference.items() if key != "policy"} if type(reference) is dict else reference


def _shown(path: FieldPath, value: Json) -> Json:
    """Config Connector takes a password or a key as `{value: ...}`."""
    is_secret = value is not ABSENT and (path[-1] == "value" or value_at(value, ("value",)) is not ABSENT)
    return HIDDEN if is_secret else value
