"""The rules of a CloudNativePG Cluster whose value may be written in either of two places."""

import re
from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.objects import text_at
from fieldlock.model.ordered import parse_quantity
from fieldlock.model.paths import FieldPath, parse_pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import Json, value_at
from fieldlock.policy.places import changed_places

_STORAGE = tuple(map(parse_pattern, ("spec.storage", "spec.walStorage", "spec.tablespaces[name].storage")))
_REQUEST = ("pvcTemplate", "resources", "requests", "storage")

_CATALOG_MAJOR = ("spec", "imageCatalogRef", "major")
_IMAGE = ("spec", "imageName")
_RUNNING_MAJOR = ("status", "pgDataImageInfo", "majorVersion")
_MAJOR_IN_TAG = re.compile(r"[^@]*:(\d{1,4})(?!\d)[^/:@]*(@.*)?")
_LOWEST_UPGRADE = 16


def keep_storage_size(change: Change) -> Iterator[Finding]:
    for storage in (place for pattern in _STORAGE for place in changed_places(pattern, change.old, change.new)):
        old, new = (value_at(side, _size_path(side)) for side in (storage.old, storage.new))
        before, after = parse_quantity(old), parse_quantity(new)
        if before is not None and after is not None and after < before:
            path = storage.path + _size_path(storage.new)
            yield Finding(path=path, rule="", message="cannot be lowered", old=old, new=new)


def _size_path(storage: Json) -> FieldPath:
    return ("size",) if value_at(storage, ("size",), None) else _REQUEST


def keep_major_version(change: Change) -> Iterator[Finding]:
    """The webhook compares with the version of the data, which only a stored object shows."""
    before, after = value_at(change.old, _RUNNING_MAJOR, None) or _major(change.old), _major(change.new)
    if not isinstance(before, int) or after is None or after == before or after == _major(change.old):
        return
    if after < before:
        message = f"PostgreSQL {before} cannot go back to {after}"
        hint = "This passes only if it takes back an upgrade that failed. Otherwise restore a backup to a new cluster."
    elif after < _LOWEST_UPGRADE:
        message = f"a major upgrade must go to PostgreSQL {_LOWEST_UPGRADE} or later"
        hint = "Choose a later version, or import the databases into a new cluster."
    else:
        return
    path = _CATALOG_MAJOR if value_at(change.new, _CATALOG_MAJOR, None) else _IMAGE
    old, new = value_at(change.old, path), value_at(change.new, path)
    yield Finding(path=path, rule="", message=message, hint=hint, old=old, new=new)


def _major(cluster: Json) -> int | None:
    """None if the operator's default image is used, or the tag is not known."""
    if isinstance(major := value_at(cluster, _CATALOG_MAJOR), int):
        return major
    tag = _MAJOR_IN_TAG.fullmatch(text_at(cluster, _IMAGE))
    return int(tag[1]) if tag else None
