"""For the tools that read a file to its last byte, where kubectl and helm first end its last line.

It matters to a file that ends inside a `|` or `>` scalar: the value has a final newline for the one and not the other.
"""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from fieldlock.documents.read import Document, read_documents
from fieldlock.model.errors import InputError
from fieldlock.model.objects import ApplierName, Manifest, ObjectId, id_of
from fieldlock.model.targets import Target
from fieldlock.model.values import differences, with_value


def values_as_written(content: bytes) -> bytes:
    """A values file that gives helm what Flux or kustomize would read in `content`."""
    from fieldlock.documents.write import to_yaml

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


def as_flux_reads(target: Target, is_applied_by_flux: Callable[[ObjectId], bool]) -> Target:
    """Plain files are read as kubectl reads them, but Flux passes them through kustomize."""
    old, new = ([_reread(each, is_applied_by_flux) for each in side] for side in (target.old, target.new))
    return replace(target, old=old, new=new)


def as_applier_reads(manifests: Iterable[Manifest], applier: ApplierName | None) -> list[Manifest]:
    """For objects in plain files, which may give a chart its values and so are needed before anything is built.

    With no applier named, Flux is taken to apply its own kinds.
    """

    def is_applied_by_flux(identity: ObjectId) -> bool:
        return applier == "flux" if applier else identity.group.endswith(".toolkit.fluxcd.io")

    return [_reread(manifest, is_applied_by_flux) for manifest in manifests]


def _reread(manifest: Manifest, is_applied_by_flux: Callable[[ObjectId], bool]) -> Manifest:
    document, value = manifest.origin, manifest.value
    if not (isinstance(document, Document) and document.gained_line_end) or manifest.sync:
        return manifest
    for path, _, written in differences(document.value, document.as_written()):
        if isinstance(written, str) and is_applied_by_flux(id_of(value)):
            value = with_value(value, path, written)
    return manifest if value is manifest.value else replace(manifest, value=value)
