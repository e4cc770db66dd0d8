"""Patterns that select paths."""

import re
from collections.abc import Callable, Sequence

from fieldlock.model.errors import InputError

_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "?": "[^/]"}


def ignore_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Tells whether patterns in the style of .gitignore cover a path. A folder is asked for with a final slash."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(re.sub(r"^\./", "/", pattern) for pattern in patterns).match_file
    except (ValueError, re.error) as error:
        raise InputError(f"a pattern cannot be read: {error}") from None


def glob_matches(pattern: str, path: str, *, star_crosses_folders: bool = False) -> bool:
    """A glob with `*`, `**`, `?`, `[a-z]` and `{a,b}`. RE2 matches it, so that no pattern can take long."""
    import re2

    parts, depth = [], 0
    for token in re.findall(r"\*\*/|\*\*|\[[!^]?[\w.-]+\]|.", pattern):
        if token == "*":
            parts.append(".*" if star_crosses_folders else "[^/]*")
        elif token == "{" or (depth and token in ",}"):
            depth += {"{": 1, ",": 0, "}": -1}[token]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[token])
        elif token.startswith("[") and len(token) > 1:
            parts.append(token.replace("[!", "[^"))
        else:
            parts.append(_GLOB_PARTS.get(token) or re.escape(token))
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile("".join(parts), options).fullmatch(path) is not None
    except (re2.error, UnicodeError):
        raise InputError(f"the pattern {pattern} cannot be read") from None
