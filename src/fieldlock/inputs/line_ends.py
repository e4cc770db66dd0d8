"""For the tools that read a file to its last byte, where kubectl and helm first end its last line.

It matters to a file that ends inside a `|` or `>` scalar: the value has a final newline for the one and not the other.
"""

from collections.abc import Callable, Iterable
from functools import cache

from msgspec.structs import replace

from fieldlock.appliers.registry import APPLIERS, applier_marked_on
from fieldlock.documents.read import Document, read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.model.errors import InputError
from fieldlock.model.objects import ApplierName, GroupKind, Manifest, group_kind_of, name_of
from fieldlock.model.targets import Target
from fieldlock.model.values import differences, with_value

_READ_AS_WRITTEN = {name: applier for name, applier in APPLIERS.items() if not applier.ends_last_line}


def values_as_written(content: bytes) -> bytes:
    """A values file that gives helm what Flux or kustomize would read in `content`."""
    if content.endswith(b"\n"):
        return content
    try:
        written, ended = (
            [document.value for document in read_documents(content, "values", ends_last_line=ends)]
            for ends in (False, True)
        )
    except InputError:
        return content  # Helm reports it.
    return content if written == ended else "---\n".join(map(to_yaml, written)).encode()


def with_line_ends_as_applied(target: Target) -> Target:
    """With no applier named, the marks that an applier left on either side of an object decide."""

    @cache
    def marked() -> set[tuple[GroupKind, str]]:
        # A file may leave out the namespace that the stored object has.
        objects = (each.value for each in (*target.old, *target.new))
        return {(group_kind_of(obj), name_of(obj)) for obj in objects if applier_marked_on(obj) in _READ_AS_WRITTEN}

    old, new = (as_applier_reads(side, target.applier, marked) for side in (target.old, target.new))
    return replace(target, old=old, new=new)


def as_applier_reads(
    manifests: Iterable[Manifest], applier: ApplierName | None, marked: Callable[[], set[tuple[GroupKind, str]]] = set
) -> list[Manifest]:
    """Plain files were read as kubectl reads them. This corrects the objects whose applier reads them otherwise."""

    def is_read_as_written(kind: GroupKind, name: str) -> bool:
        if applier:
            return applier in _READ_AS_WRITTEN
        return any(each.is_own_kind(kind) for each in _READ_AS_WRITTEN.values()) or (kind, name) in marked()

    def reread(manifest: Manifest) -> Manifest:
        document, value = manifest.origin, manifest.value
        if not (isinstance(document, Document) and document.gained_line_end) or manifest.sync:
            return manifest
        for path, _, written in differences(document.value, document.as_written()):
            if isinstance(written, str) and is_read_as_written(group_kind_of(value), name_of(value)):
                value = with_value(value, path, written)
        return manifest if value is manifest.value else replace(manifest, value=value)

    return [*map(reread, manifests)]
