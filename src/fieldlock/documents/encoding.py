"""A manifest's bytes as UTF-8, for what takes bytes rather than text."""

import json


def as_utf8(data: bytes) -> bytes:
    """What does not decode is left as it is, for the reader to report."""
    encoding = json.detect_encoding(data)
    try:
        return data if encoding.startswith("utf-8") else data.decode(encoding).encode()
    except UnicodeError:
        return data
