"""Finds the values that cannot be known: encrypted ones, and variables that nothing has substituted."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Final

from msgspec.structs import replace

from fieldlock.documents.read import Document
from fieldlock.model.objects import Manifest
from fieldlock.model.paths import Path
from fieldlock.model.values import Json, JsonObject

ENCRYPTED: Final = "ENC[AES256_GCM,"
VARIABLE: Final = re.compile(r"(?<!\$)\$\{#?[A-Za-z_][A-Za-z0-9_]*(?:[:=^,#%/-][^}]*)?\}")


def leaves_in(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves_in(part, (*path, step))
    else:
        yield path, value


def texts_in(value: Json, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Every string and key, with its place."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, member in value.items():
            yield (*path, key), key
            yield from texts_in(member, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from texts_in(item, (*path, index))


def with_texts(value: Json, change: Callable[[str], str], *, keys: bool = True) -> Json:
    """A copy with every string changed."""
    if isinstance(value, dict):
        return {change(key) if keys else key: with_texts(member, change, keys=keys) for key, member in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change, keys=keys) for item in value]
    return change(value) if isinstance(value, str) else value


def with_unknown(manifest: Manifest, paths: Iterable[Path]) -> Manifest:
    unknown = manifest.unknown.union(paths)
    return manifest if unknown == manifest.unknown else replace(manifest, unknown=unknown)


def mark_variables(manifest: Manifest) -> Manifest:
    return with_unknown(manifest, (path for path, text in texts_in(manifest.value) if VARIABLE.search(text)))


def mark_encrypted(manifest: Manifest) -> Manifest:
    """SOPS's own record goes, as it does on decryption."""
    value = manifest.value
    if isinstance(value.get("sops"), dict):
        value = {key: member for key, member in value.items() if key != "sops"}
        encrypted = [path for path, text in texts_in(value) if text.startswith(ENCRYPTED)]
        return with_unknown(replace(manifest, value=value), encrypted)
    return with_unknown(manifest, _encrypted_files(value)) if value.get("kind") == "Secret" else manifest


def mark_written(manifests: list[Manifest], *, variables: bool = True) -> list[Manifest]:
    """Marks objects that come straight from files. Their text shows at a glance that most need no search."""
    marked = []
    text, has_variables = "", False
    for manifest in manifests:
        if isinstance(manifest.origin, Document) and manifest.origin.text is not text:
            text = manifest.origin.text
            has_variables = variables and "${" in text
        if "sops" in manifest.value:
            manifest = mark_encrypted(manifest)
        marked.append(mark_variables(manifest) if has_variables else manifest)
    return marked


def surely_differ(old: Json, new: Json) -> bool:
    """Whether two values, of which at least one holds a variable, differ whatever the variables stand for."""
    if not (isinstance(old, str) and isinstance(new, str)) or ENCRYPTED in old or ENCRYPTED in new:
        return False
    old_names, new_names = VARIABLE.findall(old), VARIABLE.findall(new)
    if old_names == new_names:
        return bool(old_names) and old != new
    if old_names and new_names:
        return False
    # One is plain text, so it must hold the other's fixed pieces in order.
    text, pieces = (new, VARIABLE.split(old)) if old_names else (old, VARIABLE.split(new))
    position = len(pieces[0]) if text.startswith(pieces[0]) else -1
    for piece in pieces[1:-1]:
        found = text.find(piece, position) if position >= 0 else -1
        position = found + len(piece) if found >= 0 else -1
    return position < 0 or not text[position:].endswith(pieces[-1])


def decoded(text: Json) -> str | None:
    """The text behind a value of a Secret's `data`."""
    import binascii

    try:
        return binascii.a2b_base64(text).decode(errors="replace")
    except (ValueError, TypeError):
        return None


def _encrypted_files(secret: JsonObject) -> Iterator[Path]:
    """What a secretGenerator took from an encrypted file."""
    data = secret.get("data")
    for key, text in data.items() if isinstance(data, dict) else ():
        if ENCRYPTED in (decoded(text) or "") or key.startswith("sops_"):
            yield "data", key
