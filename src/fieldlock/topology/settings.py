"""The fields of a generated object that the topology sets itself. No patch can override them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec import Struct, convert

from fieldlock.documents.shipped import read_data
from fieldlock.model.ordered import parse_duration
from fieldlock.model.paths import FieldPath, parse_path
from fieldlock.model.values import ABSENT, Json, value_at
from fieldlock.packs.cluster_class.parts import Part

_ByVersion: TypeAlias = tuple[str, str]
_path = cache(parse_path)


class SettingEntry(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """One entry of `settings.yaml`, which explains the keys."""

    written: _ByVersion
    workers: _ByVersion
    control_plane: _ByVersion | None = None
    seconds: bool = False
    rolls: bool = False


class TopologySetting(NamedTuple):
    path: FieldPath
    """In the generated object."""
    value: Json
    written_at: FieldPath
    in_class: bool = False
    """Whether `written_at` is a place in the class, and not in the Cluster."""
    rolls: bool = False


@cache
def _table() -> list[SettingEntry]:
    return convert(read_data(Path(__file__).with_suffix(".yaml")), list[SettingEntry])


def settings_of(part: Part, made_from: Part, as_v1beta1: bool) -> Iterator[TopologySetting]:
    """`part` is the topology's, which wins, and `made_from` the class's."""
    for entry in _table():
        generated = entry.control_plane if part.role == "controlPlane" else entry.workers
        for source in (part, made_from) if generated else ():
            at = _path(entry.written[source.is_v1beta1])
            if generated and (value := value_at(source.written, at)) is not ABSENT:
                value = _in_seconds(value, as_v1beta1) if entry.seconds else value
                written_at = (*source.path, *at)
                yield TopologySetting(_path(generated[as_v1beta1]), value, written_at, source is made_from, entry.rolls)
                break


def _in_seconds(value: Json, as_duration: bool) -> Json:
    if (nanoseconds := parse_duration(value)) is not None:
        value = nanoseconds // 10**9
    return f"{value}s" if as_duration and isinstance(value, int) else value
