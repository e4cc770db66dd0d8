"""Finds the values that cannot be known: encrypted ones, and variables that nothing has substituted."""

import binascii
import re
from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.documents.read import Document
from fieldlock.model.objects import Manifest
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import ENCRYPTED, VARIABLE, with_unknown
from fieldlock.model.values import Json, JsonObject, texts_in

PLAIN_VARIABLE = re.compile(r"\$\{(\w+)(?::?[=-][^}]*)?\}")
"""One that gives its value as it is, or a default."""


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
    """Marks objects as a user wrote them. The text of their files shows at a glance that most need no search."""
    marked = []
    text, has_variables = "", False
    for manifest in manifests:
        if not isinstance(manifest.origin, Document):
            text, has_variables = "", variables
        elif manifest.origin.text is not text:
            text = manifest.origin.text
            has_variables = variables and "${" in text
        if "sops" in manifest.value:
            manifest = mark_encrypted(manifest)
        marked.append(mark_variables(manifest) if has_variables else manifest)
    return marked


def decoded(text: Json) -> str | None:
    """The text behind a value of a Secret's `data`."""
    try:
        return binascii.a2b_base64(text).decode(errors="replace")
    except (ValueError, TypeError):
        return None


def _encrypted_files(secret: JsonObject) -> Iterator[FieldPath]:
    """What a secretGenerator took from an encrypted file."""
    data = secret.get("data")
    for key, text in data.items() if isinstance(data, dict) else ():
        if ENCRYPTED in (decoded(text) or "") or key.startswith("sops_"):
            yield "data", key
