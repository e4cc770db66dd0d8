"""A kind in one version."""

from typing import Self

from msgspec import Struct

from fieldlock.model.objects import GroupKind, group_kind_of, version_of
from fieldlock.model.values import JsonObject


class GroupVersionKind(Struct, frozen=True, gc=False):
    group: str = ""
    version: str = ""
    kind: str = ""

    @classmethod
    def of(cls, obj: JsonObject) -> Self:
        group, kind = group_kind_of(obj)
        return cls(group, version_of(obj), kind)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> GroupKind:
        return GroupKind(self.group, self.kind)
