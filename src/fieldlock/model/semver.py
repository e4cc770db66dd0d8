"""Semantic versions, as people write them."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semver import Version

# Stricter than the library: only ASCII, a suffix only after three numbers, and no number too long to compare.
_SPELLING = re.compile(r"v?\d{1,20}(\.\d{1,20}(\.\d{1,20}([-+](?!.*\d{256})[-+.\w]+)?)?)?", re.ASCII)


def parse_version(value: object) -> "Version | None":
    """Takes a leading `v`, and `1.33` for `1.33.0`; None if this is no version."""
    # The library takes longer to import than a small plan takes to run.
    from semver import Version

    if not isinstance(value, str) or not _SPELLING.fullmatch(value):
        return None
    try:
        return Version.parse(value.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None
