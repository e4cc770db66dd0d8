"""Places inside an object, and how they are spelt: `spec.ports[0].name`, `metadata.labels["a.b/c"]`."""

import json
import re
from typing import NamedTuple, TypeAlias

FieldPath: TypeAlias = tuple[str | int, ...]


class Items(NamedTuple):
    """Every item of a list, paired by these keys (`[name]`), or every item or map value by its place (`[*]`)."""

    keys: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """If given, only the one item whose keys have these values (`[name=app]`). Only a derived path may have them."""


Pattern: TypeAlias = tuple[str | int | Items, ...]

PLAIN_NAME = r"[A-Za-z0-9_$][A-Za-z0-9_$-]*"
_PLAIN_KEY = re.compile(PLAIN_NAME)
_STEP = re.compile(
    rf"""(?P<dot>\.?)(?P<name>{PLAIN_NAME})
    | \[ (?: (?P<index>[0-9]{{1,9}}) | (?P<quoted>"(?:[^"\\]|\\.)*") | '(?P<single>[^']*)' | (?P<each>\*)
           | (?P<keys>{PLAIN_NAME}(?:,\ ?{PLAIN_NAME})*) ) \]""",
    re.VERBOSE,
)
_KEY_VALUE = re.compile(rf"""({PLAIN_NAME}(?:\.{PLAIN_NAME})*) ?= ?(?:"([^"]*)"|'([^']*)'|([^\s,=\[\]"']+))""")
# kustomize writes a dot before the bracket.
_ITEM_BY_KEY = re.compile(rf"\.?\[{_KEY_VALUE.pattern}(?:, ?{_KEY_VALUE.pattern})*\]")


class PathSyntaxError(ValueError):
    """Text that is not a path."""


def format_path(path: Pattern) -> str:
    parts: list[str] = []
    for step in path:
        if isinstance(step, Items):
            terms = map(_format_key_value, step.keys, step.values) if step.values else step.keys
            parts.append(f"[{','.join(terms) or '*'}]")
        elif isinstance(step, int):
            parts.append(f"[{step}]")
        elif _PLAIN_KEY.fullmatch(step):
            parts.append(f".{step}" if parts else step)
        else:
            parts.append(f"[{json.dumps(step, ensure_ascii=False)}]")
    return "".join(parts)


def _format_key_value(key: str, value: str) -> str:
    quote = "" if _PLAIN_KEY.fullmatch(value) else "'" if '"' in value else '"'
    return f"{key}={quote}{value}{quote}"


def read_pattern(text: str, start: int = 0, *, by_key: bool = False) -> tuple[Pattern, int]:
    """The longest pattern at `start`, and where it ends."""
    steps: list[str | int | Items] = []
    position = start
    while match := _STEP.match(text, position) or (_ITEM_BY_KEY.match(text, position) if by_key else None):
        if match.re is _ITEM_BY_KEY:
            terms = _KEY_VALUE.findall(match[0])
            steps.append(Items(tuple(term[0] for term in terms), tuple("".join(term[1:]) for term in terms)))
        elif match["name"] is not None and bool(match["dot"]) != bool(steps):
            break
        else:
            steps.append(_step(match))
        position = match.end()
    return tuple(steps), position


def parse_pattern(text: str, *, by_key: bool = False) -> Pattern:
    """A path that may also fan out over lists and maps. With `by_key`, it may choose a list item by its key."""
    pattern, end = read_pattern(text, by_key=by_key)
    if not text:
        raise PathSyntaxError("a path cannot be empty")
    if end < len(text):
        if _ITEM_BY_KEY.match(text, end):
            raise PathSyntaxError(f"cannot read the path {text!r}: only a derived path can choose an item by its key")
        keyed = "spec.containers[name=app].image" if by_key else "spec.users[name].role"
        raise PathSyntaxError(
            f"cannot read the path {text!r} from {text[end:]!r} on; write spec.name, {keyed}, "
            'spec.ports[0] or metadata.labels["a.b/c"]'
        )
    return pattern


def parse_derived_path(text: str) -> Pattern:
    """A path inside an embedded object."""
    return parse_pattern(text, by_key=True)


def parse_path(text: str) -> FieldPath:
    """A path to exactly one place."""
    pattern = parse_pattern(text)
    path = fixed_prefix(pattern)
    if len(path) < len(pattern):
        raise PathSyntaxError(f"the path {text!r} must name one place, not every item of a list")
    return path


def fixed_prefix(pattern: Pattern) -> FieldPath:
    """The part of a pattern before it first fans out."""
    steps: list[str | int] = []
    for step in pattern:
        if isinstance(step, Items):
            break
        steps.append(step)
    return tuple(steps)


def covers(pattern: Pattern, path: FieldPath) -> bool:
    """Whether `path` is at or below a place that `pattern` names."""
    return len(pattern) <= len(path) and overlaps(pattern, path)


def overlaps(pattern: Pattern, path: FieldPath | Pattern) -> bool:
    """Whether `path` is above, at or below a place that `pattern` names."""
    steps = zip(pattern, path, strict=False)
    return all(wanted == step or isinstance(wanted, Items) or isinstance(step, Items) for wanted, step in steps)


def _step(match: re.Match[str]) -> str | int | Items:
    if match["name"] is not None:
        return match["name"]
    if match["index"] is not None:
        return int(match["index"])
    if match["single"] is not None:
        return match["single"]
    if match["quoted"] is not None:
        try:
            # Encoding refuses half a surrogate pair, which no key can hold and no output could print.
            return str(json.loads(match["quoted"], strict=False)).encode().decode()
        except ValueError as error:
            raise PathSyntaxError(f"the key {match['quoted']} has a bad escape") from error
    return Items(tuple(key.strip() for key in match["keys"].split(",")) if match["keys"] else ())
