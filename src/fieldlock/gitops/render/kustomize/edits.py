"""The changes that Flux and Argo CD make to a kustomization before they build it."""

from collections.abc import Sequence

from fieldlock.gitops.render.kustomize.stage import listed
from fieldlock.model.objects import text_at
from fieldlock.model.values import Json, JsonObject


def with_settings(kustomization: JsonObject, **settings: str) -> JsonObject:
    """A setting that is given replaces the kustomization's own."""
    return {**kustomization, **{field: text for field, text in settings.items() if text}}


def with_more(kustomization: JsonObject, **lists: Sequence[Json]) -> JsonObject:
    return {**kustomization, **{field: [*listed(kustomization, field), *more] for field, more in lists.items() if more}}


def with_named(kustomization: JsonObject, field: str, entries: Sequence[JsonObject]) -> JsonObject:
    """Entries of `images` or `replicas` amend those of the same name. A tag and a digest replace each other."""
    if not entries:
        return kustomization
    merged = [*listed(kustomization, field)]
    for entry in entries:
        names = [text_at(item, ("name",)) for item in merged]
        if (name := text_at(entry, ("name",))) and name in names:
            replaced = ("newTag", "digest") if entry.get("newTag") or entry.get("digest") else ()
            kept = {key: member for key, member in merged[names.index(name)].items() if key not in replaced}
            merged[names.index(name)] = {**kept, **entry}
        else:
            merged.append(entry)
    return {**kustomization, field: merged}
