"""Keeps helm from following a chart's `values.schema.json` to other files and to URLs."""

import json
import re
from typing import Final

from fieldlock.model.values import leaves_in

_REFERENCES: Final = ("$ref", "$dynamicRef", "$recursiveRef")
_BUILT_INTO_HELM: Final = re.compile(r"https?://json-schema\.org/(?:draft-0[467]/|draft/(?:2019-09|2020-12)/)?schema#?")


def self_contained(schema: bytes) -> bytes:
    """The schema, or one that accepts anything if it refers to something outside itself."""
    try:
        value = json.loads(schema)
        texts = [(path[-1], leaf) for path, leaf in leaves_in(value) if path and isinstance(leaf, str)]
    except (ValueError, RecursionError):
        # Helm is to refuse it too, and not to find references in what we could not read.
        return schema and b"{"
    is_outside = (
        (key in _REFERENCES and not text.startswith("#")) or (key == "$schema" and not _BUILT_INTO_HELM.fullmatch(text))
        for key, text in texts
    )
    return b"{}" if any(is_outside) else json.dumps(value).encode()
