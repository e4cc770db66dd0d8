"""Says which machines a change replaces, and which other objects it updates."""

from collections.abc import Collection, Iterator
from typing import Final

from fieldlock.model.objects import name_of
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import same, value_at
from fieldlock.topology.expansion import WORKER, Expansion, GeneratedKey

_VERSIONS: Final[tuple[FieldPath, ...]] = (("spec", "version"), ("spec", "template", "spec", "version"))
_BOOTSTRAP_OF_CONTROL_PLANE: Final[FieldPath] = ("spec", "kubeadmConfigSpec")


def rollout_notes(before: Expansion, after: Expansion, changed: Collection[GeneratedKey]) -> Iterator[str]:
    """`changed` are the objects that are created, rotated or updated."""
    explained = set()
    for key, generated in after.objects.items():
        has_machines = key.use == WORKER or (key.use == "controlPlane" and _machine_template(key) in after.objects)
        if not has_machines or key not in changed:
            continue
        if key not in before.objects:
            yield f"It creates {generated.part}."
            explained.add(key[:2])
        elif reasons := list(_reasons(key, before, after)):
            # What a conversion between API versions leaves of a difference cannot be known.
            verb = "may" if _is_converted(key, before, after) else "will"
            yield f"The machines of {generated.part} {verb} roll, for {' and '.join(reasons)}."
            explained.add(key[:2])
    others = [str(after.objects[key]) for key in changed if key[:2] not in explained]
    if others:
        yield f"It updates in place {', '.join(others)}."


def _machine_template(key: GeneratedKey) -> GeneratedKey:
    return key._replace(use="machineInfrastructure")


def _of_same_part(key: GeneratedKey, before: Expansion, after: Expansion) -> list[GeneratedKey]:
    return [other for other in after.objects if other[:2] == key[:2] and other in before.objects]


def _is_converted(key: GeneratedKey, before: Expansion, after: Expansion) -> bool:
    pairs = ((before.objects[other].value, after.objects[other].value) for other in _of_same_part(key, before, after))
    return any(old["kind"] == new["kind"] and old["apiVersion"] != new["apiVersion"] for old, new in pairs)


def _reasons(key: GeneratedKey, before: Expansion, after: Expansion) -> Iterator[str]:
    old, new = before.objects[key], after.objects[key]

    def differs(path: FieldPath) -> bool:
        return not same(value_at(old.value, path), value_at(new.value, path))

    if any(map(differs, _VERSIONS)):
        yield "the new version"
    for other in _of_same_part(key, before, after):
        if name_of(before.objects[other].value) != name_of(after.objects[other].value):
            yield f"a new {after.objects[other].value['kind']}"
    rolling = [_BOOTSTRAP_OF_CONTROL_PLANE, *(setting.path for setting in new.settings if setting.rolls)]
    yield from (f"a new {format_path(path)}" for path in rolling if differs(path))
