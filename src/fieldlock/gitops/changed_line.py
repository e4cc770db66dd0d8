"""Points the findings in a chart's output at the line that the user changed."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.model.errors import Location
from fieldlock.model.objects import Manifest, Origin
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, differences, same, value_at

_VERSION_KEYS: Final = ("version", "targetRevision", "semver", "digest", "tag", "chart", "url")
_VALUES_KEYS: Final = ("values", "valuesObject", "data", "stringData")
_TIMING_KEYS: Final = ("interval", "timeout", "retryInterval", "dependsOn", "install", "rollback", "syncPolicy")


class _Edit(NamedTuple):
    origin: Origin
    path: FieldPath
    value: Json

    @property
    def is_version(self) -> bool:
        return self.path[-1] in _VERSION_KEYS and not any(step in _VALUES_KEYS for step in self.path)


class _EditOrigin(Struct, frozen=True):
    value: JsonObject
    edits: Sequence[_Edit]

    def locate(self, path: FieldPath) -> Location:
        """The edit that wrote this very value; or else a new version; or else the first edit."""
        wanted = value_at(self.value, path)
        wrote = (edit for edit in self.edits if wanted is not ABSENT and same(edit.value, wanted))
        edit = next(wrote, None) or max(self.edits, key=lambda edit: edit.is_version)
        return edit.origin.locate(edit.path)


def at_changed_line(manifests: list[Manifest], old: Sequence[Manifest], new: Sequence[Manifest]) -> list[Manifest]:
    """`old` and `new` are the objects that steer the chart on each side."""
    edits = [
        _Edit(after.origin, difference.path, difference.new)
        for before, after in zip(old, new, strict=False)
        for section in ("spec", "data", "stringData")
        for difference in differences(before.value.get(section), after.value.get(section), (section,))
        if not any(step in _TIMING_KEYS for step in difference.path[:2])
    ]
    return [replace(each, origin=_EditOrigin(each.value, edits)) for each in manifests] if edits else manifests
