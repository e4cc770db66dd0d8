"""Gaps for objects that changed where their value cannot be known."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fieldlock.inputs.unknown import decoded
from fieldlock.model.errors import Location
from fieldlock.model.objects import Manifest, id_of
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.targets import Gap, Inputs, Target
from fieldlock.model.unknown import ENCRYPTED, VARIABLE, surely_differ
from fieldlock.model.values import ABSENT, Json, same, value_at

_SEALED = "it is encrypted whole, with its kind and name"


def with_hidden_changes(targets: Sequence[Target], gaps: Sequence[Gap] = ()) -> Inputs:
    """An object whose very kind is encrypted cannot be paired, and is left out."""
    planned, all_gaps = [], [*gaps]
    for target in targets:
        if any(each.unknown for side in (target.old, target.new) for each in side):
            all_gaps += _hidden_changes(target)
            old, new = ([each for each in side if not _is_sealed(each)] for side in (target.old, target.new))
            target = replace(target, old=old, new=new)
        planned.append(target)
    return Inputs(planned, all_gaps)


def _is_sealed(manifest: Manifest) -> bool:
    return str(manifest.value["kind"]).startswith(ENCRYPTED)


def _hidden_changes(target: Target) -> Iterator[Gap]:
    """A value that a chart draws at random differs on every run, and is no gap."""
    sealed = [[*filter(_is_sealed, side)] for side in (target.new, target.old)]
    lasting = [each.value for each in sealed[0] if any(same(each.value, other.value) for other in sealed[1])]
    changed = (each for side in sealed for each in side if each.value not in lasting)
    for file in dict.fromkeys(each.origin.locate(()).file for each in changed):
        yield Gap(category="file", subject=file, reason=_SEALED, target=target.name, location=Location(file))
    before = {id_of(each.value): each for each in target.old}
    for new in target.new:
        old = before.get(id_of(new.value))
        if old is None or _is_sealed(new):
            continue
        reasons = ((path, _reason(old, new, path)) for path in sorted(old.unknown | new.unknown, key=format_path))
        for path, reason in reasons:
            if reason:
                subject, location = str(id_of(new.value)), new.origin.locate(path)
                yield Gap(category="object", subject=subject, reason=reason, target=target.name, location=location)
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
