"""Gaps for changes in values that cannot be known, such as encrypted ones."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fieldlock.inputs.unknown import decoded
from fieldlock.model.errors import Location
from fieldlock.model.objects import Manifest, id_of
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.targets import Gap, Inputs, Target, object_gap
from fieldlock.model.unknown import ENCRYPTED, VARIABLE, surely_differ
from fieldlock.model.values import ABSENT, Json, same, value_at

_ENCRYPTED_WHOLE = "it is encrypted whole, with its kind and name"


def with_hidden_changes(targets: Sequence[Target], gaps: Sequence[Gap] = ()) -> Inputs:
    """Adds gaps for unknown values that changed. An object whose kind is encrypted cannot be paired, so it goes."""
    planned, all_gaps = [], [*gaps]
    for target in targets:
        if any(each.unknown for side in (target.old, target.new) for each in side):
            all_gaps += _hidden_changes(target)
            old, new = ([each for each in side if not _is_encrypted_whole(each)] for side in (target.old, target.new))
            target = replace(target, old=old, new=new)
        planned.append(target)
    return Inputs(planned, all_gaps)


def _is_encrypted_whole(manifest: Manifest) -> bool:
    return str(manifest.value["kind"]).startswith(ENCRYPTED)


def _hidden_changes(target: Target) -> Iterator[Gap]:
    """A value that a chart draws at random differs on every run, and is no gap."""
    was, now = ([*filter(_is_encrypted_whole, side)] for side in (target.old, target.new))
    lasting = [each.value for each in now if any(same(each.value, other.value) for other in was)]
    changed = (each for each in (*now, *was) if each.value not in lasting)
    for file in dict.fromkeys(each.origin.locate(()).file for each in changed):
        yield Gap(category="file", subject=file, reason=_ENCRYPTED_WHOLE, target=target.name, location=Location(file))
    before = {id_of(each.value): each for each in target.old}
    for new in target.new:
        old = before.get(id_of(new.value))
        # A generated Application is judged by what it builds, which has gaps of its own.
        if old is None or _is_encrypted_whole(new) or (new.sync and new.sync.is_application_set):
            continue
        for path in sorted(old.unknown | new.unknown, key=format_path):
            if reason := _reason(old, new, path):
                yield object_gap(new, reason, target.name, path)
                break


def _reason(old: Manifest, new: Manifest, path: FieldPath) -> str | None:
    values = value_at(old.value, path), value_at(new.value, path)
    if same(*values) or ABSENT in values:
        return None
    if any(map(_is_encrypted, values)):
        return f"{format_path(path)} is encrypted"
    has_variable = any(isinstance(value, str) and VARIABLE.search(value) for value in values)
    if has_variable and not surely_differ(*values):
        return f"{format_path(path)} holds a variable whose value is not known"
    return None


def _is_encrypted(value: Json) -> bool:
    return isinstance(value, str) and (value.startswith(ENCRYPTED) or ENCRYPTED in (decoded(value) or ""))
