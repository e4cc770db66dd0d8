"""Telling Kubernetes objects from the other documents that sit beside them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from fieldlock.documents.read import Document
from fieldlock.model.errors import InputError
from fieldlock.model.objects import STORAGE_CLASS, GroupKind, Manifest, ObjectId, id_of
from fieldlock.model.values import Json, JsonObject

_TOOL_GROUPS = ("fieldlock.dev/", "kustomize.config.k8s.io/")
_BODY_KEYS = ("metadata", "spec", "data", "stringData")
_HEADER_KEYS = ("apiVersion", "kind")


def manifests_of(documents: Iterable[Document]) -> list[Manifest]:
    """The objects among the documents, with lists unpacked."""
    return [Manifest(document.value, document) for document in objects_among(documents)]


def objects_among(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:
        value = document.value
        if not isinstance(value, dict):
            continue
        if _is_list(value):
            yield from objects_among(_items(document))
        elif _is_meant_as_object(value):
            _check(document)
            yield document


def repeats_across_folders(objects: Iterable[tuple[str, Manifest]]) -> bool:
    """Whether two folders hold an object of one name. Each object comes with its file."""
    folders: dict[ObjectId, str] = {}
    for file, manifest in objects:
        identity, folder = id_of(manifest.value), file.rpartition("/")[0]
        if identity.name and folders.setdefault(identity, folder) != folder:
            return True
    return False


def kinds_consulted_for(changed: ObjectId) -> list[GroupKind]:
    """The kinds whose objects help to judge a change, though the changed object need not name them."""
    has_claims = changed.kind in ("PersistentVolumeClaim", "StatefulSet")
    return [STORAGE_CLASS] if has_claims else []


def _is_list(value: JsonObject) -> bool:
    kind = value.get("kind")
    if not (isinstance(kind, str) and kind.endswith("List")):
        return False
    return kind == "List" or ("items" in value and isinstance(value["items"], list | None))


def _items(document: Document) -> Iterator[Document]:
    items, kind = document.value.get("items") or [], document.value["kind"].removesuffix("List")
    if not isinstance(items, list):
        raise InputError("the items of a List must be a list", document.locate(("items",)))
    for index, value in enumerate(items):
        item = document.part(("items", index))
        if not isinstance(value, dict | None):
            raise InputError("an item of a List must be an object", item.locate(()))
        if kind and value and "kind" not in value:
            # The API server leaves the type off the items of a typed list.
            item = replace(item, value={"apiVersion": document.value.get("apiVersion"), "kind": kind, **value})
        yield item


def _is_meant_as_object(value: JsonObject) -> bool:
    """A near miss counts, since skipping it would read as a deletion."""
    api_version = value.get("apiVersion")
    if isinstance(api_version, str) and api_version.startswith(_TOOL_GROUPS):
        return False
    if "apiVersion" in value and "kind" in value:
        return not value.keys().isdisjoint(_BODY_KEYS)
    metadata = value.get("metadata")
    return any(key in value for key in _HEADER_KEYS) and isinstance(metadata, dict) and "name" in metadata


def _check(document: Document) -> None:
    value = document.value
    for key in _HEADER_KEYS:
        _check_text(document, value.get(key), (key,))
    metadata = value.get("metadata")
    if not isinstance(metadata, dict):
        problem = "is missing" if metadata is None else "must be a map"
        raise InputError(f"metadata {problem}", document.locate(("metadata",)))
    name_key = "generateName" if metadata.get("generateName") and not metadata.get("name") else "name"
    _check_text(document, metadata.get(name_key), ("metadata", name_key))
    if metadata.get("namespace") not in (None, ""):
        _check_text(document, metadata["namespace"], ("metadata", "namespace"))


def _check_text(document: Document, value: Json, path: tuple[str, ...]) -> None:
    if value is None or value == "":
        problem = "is missing"
    elif not isinstance(value, str):
        problem = "must be text" if isinstance(value, dict | list) else "must be text; put it in quotes"
    elif "{{" in value:
        problem = "is a template that is not rendered; give the chart's folder, or the output of `helm template`"
    else:
        return
    raise InputError(f"{'.'.join(path)} {problem}", document.locate(path))
