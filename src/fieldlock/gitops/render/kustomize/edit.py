"""Changes a kustomization as `kustomize edit` does."""

from collections.abc import Mapping, Sequence

from fieldlock.gitops.render.kustomize.stage import listed
from fieldlock.model.objects import text_at
from fieldlock.model.values import Json, JsonObject, merge_patched


def edited(kustomization: JsonObject, edits: Mapping[str, Json]) -> JsonObject:
    """As by `kustomize edit`: a text replaces the kustomization's own, and a map or a list adds to it."""
    result = dict(kustomization)
    for field in filter(edits.get, edits):
        if isinstance(edits[field], str | dict):
            result[field] = merge_patched(kustomization.get(field), edits[field])
        elif field in ("images", "replicas"):
            result[field] = _amended(listed(kustomization, field), edits[field])
        else:
            result[field] = [*listed(kustomization, field), *edits[field]]
    return result


def _amended(own: Sequence[Json], entries: Sequence[JsonObject]) -> list[Json]:
    """An entry amends the one of the same name. A tag and a digest replace each other."""
    merged = [*own]
    for entry in entries:
        names = [text_at(item, ("name",)) for item in merged]
        if (name := text_at(entry, ("name",))) and name in names:
            replaced = ("newTag", "digest") if entry.get("newTag") or entry.get("digest") else ()
            kept = {key: member for key, member in merged[names.index(name)].items() if key not in replaced}
            merged[names.index(name)] = {**kept, **entry}
        else:
            merged.append(entry)
    return merged
