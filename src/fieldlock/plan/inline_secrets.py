"""Secret values that a diff would show outside any Secret: in Helm values, and in a manifest that is kept as text.

Looking for copies of the rendered Secrets is not enough, since a chart may not render, or may join a value to others.
"""

import re
from collections.abc import Iterator
from typing import Final

from fieldlock.documents.read import read_documents
from fieldlock.engine.known_secrets import secrets_within, values_of_secret
from fieldlock.model.errors import InputError
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, leaves_in, value_at

_KINDS_WITH_VALUES: Final = (
    "HelmRelease",
    "ResourceSet",
    "Application",
    "ApplicationSet",
    "HelmChart",
    "HelmChartConfig",
    "Release",
)
_VALUES_FIELDS: Final = frozenset(("values", "valuesObject", "valuesContent", "parameters", "set"))
_VALUES_FILE: Final = re.compile(r"values.*\.ya?ml$")
_CREDENTIAL: Final = re.compile(
    r"(?i)(?:password|passwd|passphrase|token|(?:api|access|secret|private|encryption)[-_]?key|client[-_]?secret)$"
)
# Beside one of these, `secretKey` says where in a Secret to look.
_REFERENCE_FIELDS: Final = frozenset(("name", "secretName", "existingSecret", "remoteRef"))
_PLACEHOLDER: Final = re.compile(r"\$\{\w+\}|\{\{.*\}\}|<<.*>>")
_SECRET_MANIFEST: Final = re.compile(r"""\bkind["']?: *["']?Secret\b""")


def credential_places(obj: Json) -> Iterator[FieldPath]:
    """Where an object's Helm values set a password, a token or a key."""
    if value_at(obj, ("kind",)) in _KINDS_WITH_VALUES:
        yield from (path for path in _credentials(obj) if not _VALUES_FIELDS.isdisjoint(path))


def inline_secrets(obj: Json) -> Iterator[str]:
    """The values at those places, those of Helm values that are kept as text, and those of Secrets that are."""
    yield from (str(value_at(obj, path)) for path in credential_places(obj))
    has_values = value_at(obj, ("kind",)) in _KINDS_WITH_VALUES
    for path, text in leaves_in(obj):
        if not isinstance(text, str):
            continue
        if (has_values and path[-1] in _VALUES_FIELDS) or _VALUES_FILE.search(str(path[-1])):
            yield from (str(value_at(values, at)) for values in _parsed(text) for at in _credentials(values))
        if _SECRET_MANIFEST.search(text):
            yield from (value for secret in secrets_within(_parsed(text)) for value in values_of_secret(secret))


def _credentials(values: Json) -> Iterator[FieldPath]:
    for path, value in leaves_in(values):
        if not path or type(value) not in (str, int) or value == "" or _PLACEHOLDER.fullmatch(str(value)):
            continue
        key, parent = str(path[-1]), value_at(values, path[:-1])
        is_reference = key == "secretKey" and not _REFERENCE_FIELDS.isdisjoint(parent)
        if key == "value":  # An environment variable, or a parameter of Argo CD.
            key = str(value_at(parent, ("name",)))
        if _CREDENTIAL.search(key) and not (is_reference or key.startswith("existing")):
            yield path


def _parsed(text: str) -> list[Json]:
    try:
        return [document.value for document in read_documents(text.encode(errors="replace"), "")]
    except InputError:
        return []
