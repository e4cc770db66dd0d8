"""Go's shell patterns, which Flux uses in ignore rules and in `${NAME#pattern}`."""

import re
from functools import cache
from typing import Final

_MEMBER: Final = r"(\\.|[^\\\]-])(?:-(\\.|[^\\\]-]))?"
_TOKEN: Final = re.compile(rf"(?s)\[(?P<negation>\^?+)(?P<members>(?:{_MEMBER})++)\]|\\?.")


def go_glob_matches(pattern: str, text: str) -> bool:
    """A `*` matches slashes too. A pattern that is not well formed matches nothing."""
    return _compiled(pattern).fullmatch(text) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = [""]
    for token in _TOKEN.finditer(pattern):
        if token[0] == "*":
            pieces.append("")
        elif token["members"]:
            ranges = ((low[-1], (high or low)[-1]) for low, high in re.findall(_MEMBER, token["members"], re.DOTALL))
            members = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
            pieces[-1] += f"[{token['negation']}{members}]" if members else "." if token["negation"] else "(?!)"
        else:
            pieces[-1] += {"?": ".", "[": "(?!)", "\\": "(?!)"}.get(token[0]) or re.escape(token[0][-1])
    # Each piece between two stars takes its first match and keeps it, so that no pattern can take long.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return re.compile(pieces[0] + (f"{middle}.*{pieces[-1]}" if len(pieces) > 1 else ""), re.DOTALL)
