"""The `diff` section of the config file."""

from typing import Annotated

from msgspec import Meta, Struct

from fieldlock.model.paths import parse_pattern


class IgnoredField(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A field whose changes the diff leaves out. It is still judged, and its findings are still shown."""

    path: Annotated[str, Meta(description='As in metadata.annotations["checksum/*"]. A * in a key is any text.')]
    kind: Annotated[str | None, Meta(description="Only in objects of this Kind or Kind.group.")] = None

    def __post_init__(self) -> None:
        parse_pattern(self.path, by_key=True)


class DiffOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What `plan --diff` shows."""

    ignore: tuple[IgnoredField, ...] = ()
