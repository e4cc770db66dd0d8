"""The charts and images that an update changes."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from fieldlock.model.objects import group_kind_of, label_of, text_at
from fieldlock.model.values import Json, JsonObject, maps_at, value_at
from fieldlock.plan.result import VersionChange

_Category: TypeAlias = Literal["chart", "image", "artifact"]
_Found: TypeAlias = Iterator[tuple[tuple[_Category, object], str]]
"""Each reference, after its category and what tells it from the object's others."""

_IMAGE_KEYS = ("image", "imageName")
_FLUX_SOURCE = "source.toolkit.fluxcd.io"


def changed_versions(old: JsonObject, new: JsonObject) -> tuple[VersionChange, ...]:
    before, after = ({**dict(_charts(side)), **dict(_images(side, ()))} for side in (old, new))
    changed = (VersionChange(at[0], before[at], now) for at, now in after.items() if before.get(at, now) != now)
    return tuple(dict.fromkeys(changed))


def _charts(obj: JsonObject) -> _Found:
    if label := label_of(obj, "helm.sh/chart"):
        yield ("chart", "label"), label
    kind, spec = group_kind_of(obj), value_at(obj, ("spec",))
    if kind == ("helm.toolkit.fluxcd.io", "HelmRelease"):
        yield from _chart(value_at(spec, ("chart", "spec")), "version")
    elif kind in ((_FLUX_SOURCE, "HelmChart"), ("helm.cattle.io", "HelmChart")):
        yield from _chart(spec, "version")
    elif kind == (_FLUX_SOURCE, "OCIRepository"):
        revision = next(filter(None, (text_at(spec, ("ref", key)) for key in ("digest", "semver", "tag"))), "latest")
        is_chart = "helm" in text_at(spec, ("layerSelector", "mediaType"))
        name = text_at(spec, ("url",)).rpartition("/")[2]
        yield ("chart" if is_chart else "artifact", "url"), f"{name}{'@' if ':' in revision else ':'}{revision}"
    elif kind.group == "argoproj.io":
        for each in (spec, value_at(spec, ("template", "spec"))):
            for source in (value_at(each, ("source",)), *maps_at(each, ("sources",))):
                yield from _chart(source, "targetRevision")


def _chart(spec: Json, version_key: str) -> _Found:
    if name := text_at(spec, ("chart",)):
        yield ("chart", name), f"{name}:{value_at(spec, (version_key,), '*')}"


def _images(value: Json, place: tuple[object, ...]) -> _Found:
    """In any kind, since operators and the values of charts name images as pods do."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _images(item, (*place, text_at(item, ("name",)) or index))
    elif isinstance(value, dict):
        for key, member in value.items():
            if key in _IMAGE_KEYS and (reference := _image(member)):
                yield ("image", (*place, key)), reference
            elif isinstance(member, dict | list):
                yield from _images(member, (*place, key))


def _image(value: Json) -> str | None:
    if isinstance(value, str):
        return value
    registry, repository, tag = (text_at(value, (key,)) for key in ("registry", "repository", "tag"))
    return f"{registry}/{repository}:{tag}".removeprefix("/") if repository and tag else None
