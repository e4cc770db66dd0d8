"""Finds the line of a HelmRelease, an Application or their values that is behind a change in a chart's output."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from msgspec import Struct

from fieldlock.gitops.builds import Build
from fieldlock.model.errors import Location
from fieldlock.model.objects import Origin
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, differences, same, value_at

_VERSION_KEYS: Final = ("version", "targetRevision", "semver", "digest", "tag", "chart", "url")
_VALUES_KEYS: Final = ("values", "valuesObject", "data", "stringData")
_TIMING_KEYS: Final = ("interval", "timeout", "retryInterval", "dependsOn", "install", "rollback", "syncPolicy")


class GeneratorEdit(NamedTuple):
    """A changed field of a generator, or of an object that it refers to, with its new value."""

    origin: Origin
    path: FieldPath
    value: Json

    @property
    def is_version(self) -> bool:
        return self.path[-1] in _VERSION_KEYS and not any(step in _VALUES_KEYS for step in self.path)


class EditOrigin(Struct, frozen=True):
    """Points the findings in a template's output at the line that the user changed."""

    value: JsonObject
    edits: Sequence[GeneratorEdit]

    def locate(self, path: FieldPath) -> Location:
        """The edit that wrote this very value; or else a new version; or else the first edit."""
        wanted = value_at(self.value, path)
        wrote = (edit for edit in self.edits if wanted is not ABSENT and same(edit.value, wanted))
        edit = next(wrote, None) or max(self.edits, key=lambda edit: edit.is_version)
        return edit.origin.locate(edit.path)


def edits_between(old: Build, new: Build) -> list[GeneratorEdit]:
    return [
        GeneratorEdit(after.origin, difference.path, difference.new)
        for before, after in zip(old.defined_by, new.defined_by, strict=False)
        for section in ("spec", "data", "stringData")
        for difference in differences(before.value.get(section), after.value.get(section), (section,))
        if not any(step in _TIMING_KEYS for step in difference.path[:2])
    ]
