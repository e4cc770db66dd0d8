"""Traces a field of a generated object back to the variable, patch or template that gave its value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.documents.read import Document
from fieldlock.model.errors import Location
from fieldlock.model.objects import Manifest, id_of, text_at
from fieldlock.model.paths import FieldPath, covers, overlaps
from fieldlock.model.values import same
from fieldlock.packs.cluster_class.parts import read_class
from fieldlock.packs.cluster_class.variables import SCHEMA
from fieldlock.topology.expansion import Expansion, GeneratedKey
from fieldlock.topology.patches import PatchWrite


class ValueSource(NamedTuple):
    words: str
    """As in "the variable size, through patch pools"."""
    location: Location
    cluster_path: FieldPath
    """The variable if the Cluster writes it, and otherwise the part."""


def _patch_name(expansion: Expansion, write: PatchWrite) -> str:
    return f"patch {text_at(expansion.cluster_class.value, (*write.patch, 'name'))}"


def source_of(
    key: GeneratedKey, path: FieldPath, after: Expansion, before: Expansion | None, whole: bool = False
) -> ValueSource:
    """Of the inputs that bear on the field, one that changed comes first. `whole` ignores what was written below it."""
    generated, cluster_class = after.objects[key], after.cluster_class
    part = generated.part.path
    for setting in generated.settings:
        if covers(setting.path, path):
            holder, words = (cluster_class, "the class") if setting.in_class else (after.cluster, "the topology")
            place = part if setting.in_class else setting.written_at
            return ValueSource(words, holder.origin.locate(setting.written_at), place)
    if generated.template is None:
        return ValueSource("the topology", after.cluster.origin.locate(part), part)

    before = before if before and key in before.objects else None
    writes = [(side, write) for side in (after, before) if side for write in _last_writes(side, key, path)]
    writes = [(side, write) for side, write in writes if not whole or covers(write.path, path)]
    for side, write in writes:
        for name in _changed_variables(side.cluster_class, write, path, key, after, before):
            return _variable_source(name, f"through {_patch_name(side, write)}", key, after)
    for side, write in writes[:1]:
        if side is after:
            return ValueSource(_patch_name(side, write), _line_of(cluster_class, write, path), part)
        patches = {f"patch {each.get('name')}": at for at, each in read_class(cluster_class.value).patches}
        location = cluster_class.origin.locate(patches.get(_patch_name(side, write), ("spec", "patches")))
        return ValueSource(f"{_patch_name(side, write)}, which no longer sets it", location, part)
    location = generated.template.origin.locate(path if key.is_copy else ("spec", "template", *path))
    return ValueSource(str(id_of(generated.template.value)), location, part)


def _last_writes(side: Expansion, key: GeneratedKey, path: FieldPath) -> Iterator[PatchWrite]:
    """Those that bear on the field, from the last back to the one that gave it whole."""
    for write in reversed(side.objects[key].writes):
        if overlaps(write.path, path):
            yield write
            if covers(write.path, path):
                return


def _changed_variables(
    cluster_class: Manifest,
    write: PatchWrite,
    path: FieldPath,
    key: GeneratedKey,
    after: Expansion,
    before: Expansion | None,
) -> list[str]:
    """Those that the operation reads and that changed. For a new object, those that surely give the value."""
    written, now = cluster_class.value, after.objects[key].variables
    was = before.objects[key].variables if before else {}
    template = _template_of(cluster_class, write)
    line = _line_with(template, write, path)
    texts = [f".{text_at(written, (*write.operation, 'valueFrom', 'variable'))}"]
    texts += [] if line is None else [template.split("\n")[line]]
    if before:
        texts += (template, text_at(written, (*write.patch, "enabledIf")))
    read = (name for text in texts for name in {**was, **now} if re.search(rf'[."]{re.escape(name)}(?!\w)', text))
    return [name for name in read if not (name in was and name in now and same(was[name].value, now[name].value))]


def _variable_source(name: str, through: str, key: GeneratedKey, after: Expansion) -> ValueSource:
    generated = after.objects[key]
    variable, part = generated.variables.get(name), generated.part.path
    if variable and variable.path:
        path = (*variable.path, "value")
        return ValueSource(f"the variable {name}, {through}", after.cluster.origin.locate(path), path)
    declared = read_class(after.cluster_class.value).variables.get(name)
    if variable and declared:
        location = after.cluster_class.origin.locate((*declared[0], *SCHEMA, "default"))
        return ValueSource(f"the default of the variable {name}, {through}", location, part)
    return ValueSource(
        f"the variable {name}, which is no longer set, {through}", after.cluster.origin.locate(part), part
    )


def _template_of(cluster_class: Manifest, write: PatchWrite) -> str:
    return text_at(cluster_class.value, (*write.operation, "valueFrom", "template"))


def _line_with(template: str, write: PatchWrite, path: FieldPath) -> int | None:
    """Which line of a Go template has the field's key, if only one does."""
    keys = [step for step in path[len(write.path) :] if isinstance(step, str)]
    if not keys:
        return None
    starts_with_key = re.compile(rf"[\s-]*[\"']?{re.escape(keys[-1])}[\"']?:").match
    lines = [number for number, line in enumerate(template.split("\n")) if starts_with_key(line)]
    return lines[0] if len(lines) == 1 else None


def _line_of(cluster_class: Manifest, write: PatchWrite, path: FieldPath) -> Location:
    origin, template = cluster_class.origin, _template_of(cluster_class, write)
    if not template:
        return origin.locate((*write.operation, "value", *path[len(write.path) :]))
    location, number = origin.locate((*write.operation, "valueFrom", "template")), _line_with(template, write, path)
    if number is None or location.line is None or not isinstance(origin, Document):
        return location
    # Only in a block scalar are the template's lines those of the file.
    line = location.line + 1 + number
    in_file = origin.text.split("\n")[line - origin.first_line :][:1]
    return location._replace(line=line) if template.split("\n")[number].strip() in map(str.strip, in_file) else location
