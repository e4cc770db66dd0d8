"""Flux's `${VARIABLE}` substitution, which follows Bash in part."""

import re
from collections.abc import Callable
from typing import Final, TypeAlias

from fieldlock.gitops.generators.flux.globs import go_glob_matches
from fieldlock.model.errors import InputError

UNKNOWN_MARK: Final = "\ue000"
"""Stands before each variable that is left in the text, to tell it from an escaped one."""

ValueOf: TypeAlias = Callable[[str, bool], str | None]
"""Takes a variable's name and whether the expression has a default. Gives its value, or None if that is not known."""

_OPENING: Final = re.compile(
    r"\$\{(?:#(?P<measured>\w+)|(?P<name>\w+)(?P<operator>:[-=?+]?|=|[,^]{1,2}|##?|%%?|/[/#%]?|))"
)
_DEFAULTS: Final = ("=", ":=", ":-", ":?", ":+")
_MAX_NESTING: Final = 20
_BAD: Final = "a ${...} expression cannot be substituted; write $${ for a literal one"

# Text runs up to the next expression. Only outside expressions, and in those that replace, is `$$` a dollar sign.
_OUTSIDE: Final = re.compile(r"(?:[^$]+|\$\$|\$(?!\{))*+")
_ARGUMENT: Final = re.compile(r"(?:(?!\$\{)[^}])++")
_OFFSET: Final = re.compile(r"(?:(?!\$\{)[^:}])++")
_SOUGHT: Final = re.compile(r"(?:\$\$|\\[\\/]|(?!\$\{)[^/])++")
_REPLACEMENT: Final = re.compile(r"(?:\$\$|\\[\\/]|(?!\$\{)[^}])++")
_ESCAPE: Final = re.compile(r"\$\$|\\[\\/]")


def substitute(text: str, value_of: ValueOf) -> str:
    return _Expansion(text, value_of).whole()


class _Expansion:
    def __init__(self, text: str, value_of: ValueOf) -> None:
        self._text = text
        self._value_of = value_of
        self._position = 0

    def whole(self) -> str:
        parts = [self._take(_OUTSIDE)[0].replace("$$", "$")]
        while self._position < len(self._text):
            parts += self._expression(1), self._take(_OUTSIDE)[0].replace("$$", "$")
        return "".join(parts)

    def _expression(self, depth: int) -> str:
        if depth > _MAX_NESTING:
            raise InputError(_BAD)
        opening = self._take(_OPENING)
        name, operator = opening["name"] or opening["measured"], opening["operator"] or ""
        arguments = self._arguments(operator, depth)
        self._take(r"\}")
        value = self._value_of(name, operator in _DEFAULTS)
        if value is not None and operator in _DEFAULTS:
            return value or "".join(arguments)
        if value is None or any(UNKNOWN_MARK in argument for argument in arguments):
            return f"{UNKNOWN_MARK}${{{name}}}"
        return str(len(value.encode())) if opening["measured"] else _apply(operator, value, arguments)

    def _arguments(self, operator: str, depth: int) -> list[str]:
        """Only a default may mix text with expressions, or be empty."""
        if operator in _DEFAULTS:
            parts = []
            while not self._is_at("}"):
                parts.append(self._argument(_ARGUMENT, depth))
            return parts
        if operator == ":":
            offset = self._argument(_OFFSET, depth)
            if self._is_at("}"):
                return [offset]
            self._take(":+")
            return [offset, self._argument(_ARGUMENT, depth)]
        if operator.startswith("/"):
            sought = self._argument(_SOUGHT, depth)
            self._take("/+")
            return [sought] if self._is_at("}") else [sought, self._argument(_REPLACEMENT, depth)]
        return [self._argument(_ARGUMENT, depth)] if operator.startswith(("#", "%")) else []

    def _argument(self, shape: re.Pattern[str], depth: int) -> str:
        if self._is_at("${"):
            return self._expression(depth + 1)
        text = self._take(shape)[0]
        return _ESCAPE.sub(lambda escape: escape[0][1], text) if shape in (_SOUGHT, _REPLACEMENT) else text

    def _is_at(self, text: str) -> bool:
        return self._text.startswith(text, self._position)

    def _take(self, shape: re.Pattern[str] | str) -> re.Match[str]:
        found = re.compile(shape).match(self._text, self._position)
        if found is None:
            raise InputError(_BAD)
        self._position = found.end()
        return found


def _apply(operator: str, value: str, arguments: list[str]) -> str:
    if operator in ("^", "^^", ",", ",,"):
        count, change = len(value) if len(operator) == 2 else 1, str.upper if operator[0] == "^" else str.lower
        # Go changes no letter into two.
        return "".join(change(each) if len(change(each)) == 1 else each for each in value[:count]) + value[count:]
    if operator == ":":
        return _substring(value, arguments)
    if operator in ("#", "##"):
        return _without_prefix(value, arguments[0], longest=len(operator) == 2)
    if operator in ("%", "%%"):
        # Flux reverses the pattern along with the value, which breaks a class such as `[0-9]`.
        return _without_prefix(value[::-1], arguments[0][::-1], longest=len(operator) == 2)[::-1]
    if operator in ("/", "//"):
        return value.replace(arguments[0], "".join(arguments[1:]), 1 if operator == "/" else -1)
    if operator == "/#" and len(arguments) == 2 and value.startswith(arguments[0]):
        return arguments[1] + value.removeprefix(arguments[0])
    if operator == "/%" and len(arguments) == 2 and value.endswith(arguments[0]):
        return value.removesuffix(arguments[0]) + arguments[1]
    return value


def _substring(value: str, arguments: list[str]) -> str:
    """Both numbers count bytes."""
    if not all(re.fullmatch(r"[-+]?[0-9]{1,18}", argument) for argument in arguments):
        return value
    content, offset = value.encode(), int(arguments[0])
    start = max(len(content) + offset, 0) if offset < 0 else offset
    end = start + int(arguments[1]) if len(arguments) > 1 else len(content)
    if end < min(start, len(content)):
        raise InputError("a ${NAME:offset:length} expression has a negative length")
    try:
        return content[start:end].decode()
    except UnicodeError:
        raise InputError("a ${NAME:offset:length} expression cuts a character in two") from None


def _without_prefix(value: str, pattern: str, *, longest: bool) -> str:
    sizes = range(len(value), 0, -1) if longest else range(1, len(value) + 1)
    return value[next((size for size in sizes if go_glob_matches(pattern, value[:size])), 0) :]
