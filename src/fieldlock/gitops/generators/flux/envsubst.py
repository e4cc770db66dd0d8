"""Flux's `${VARIABLE}` substitution, which follows Bash in part."""

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Final, NamedTuple

from fieldlock.model.errors import InputError

UNKNOWN_MARK: Final = "\ue000"
"""Stands before each variable that is left in the text, to tell it from an escaped one."""

_OPENING: Final = re.compile(r"\$\{(?P<length>#?)(?P<name>\w+)(?P<operator>:[-=?+]|[:=]|\^\^?|,,?|##?|%%?|/[/#%]?|)")
_DEFAULTS: Final = ("=", ":=", ":-", ":?", ":+")
_MAX_NESTING: Final = 20
_BAD: Final = "a ${...} expression cannot be substituted; write $${ for a literal one"


class PostBuildVariables(NamedTuple):
    values: Mapping[str, str | None]
    """None for a variable whose value is not known."""
    complete: bool
    """Whether a variable that is not listed is surely not set."""


def substitute(text: str, variables: PostBuildVariables) -> str:
    return _Expansion(text, variables).until("", 0)


class _Expansion:
    def __init__(self, text: str, variables: PostBuildVariables) -> None:
        self._text = text
        self._variables = variables
        self._position = 0

    def until(self, stops: str, depth: int, *, unescapes: bool = False) -> str:
        """Expands up to the first of `stops`, or to the end of the text if there are none."""
        escapes = r"|\$\$|\\[\\/]" if unescapes else "" if stops else r"|\$\$"
        special = re.compile(rf"\$\{{{escapes}|" + (f"[{re.escape(stops)}]" if stops else r"\Z"))
        parts = []
        while found := special.search(self._text, self._position):
            parts.append(self._text[self._position : found.start()])
            self._position = found.start()
            if found[0] == "${":
                parts.append(self._expression(depth + 1))
            elif len(found[0]) == 2:
                parts.append(found[0][1])
                self._position = found.end()
            else:
                return "".join(parts)
        raise InputError(_BAD)

    def _expression(self, depth: int) -> str:
        opening = _OPENING.match(self._text, self._position)
        if opening is None or depth > _MAX_NESTING:
            raise InputError(_BAD)
        self._position = opening.end()
        name, operator = opening["name"], opening["operator"]
        arguments = self._arguments(operator, depth)
        if not self._take("}"):
            raise InputError(_BAD)
        value = self._variables.values.get(name, "" if self._variables.complete and operator in _DEFAULTS else None)
        if value is not None and operator in _DEFAULTS:
            return value or arguments[0]
        if value is None or any(UNKNOWN_MARK in argument for argument in arguments):
            return f"{UNKNOWN_MARK}${{{name}}}"
        return str(len(value.encode())) if opening["length"] else _apply(operator, value, arguments)

    def _arguments(self, operator: str, depth: int) -> list[str]:
        if not operator or operator[0] in "^,":
            return []
        separator = operator[0] if operator == ":" or operator[0] == "/" else ""
        first = self.until(f"{separator}}}", depth, unescapes=separator == "/")
        if separator and self._take(separator):
            return [first, self.until("}", depth, unescapes=separator == "/")]
        return [first]

    def _take(self, character: str) -> bool:
        is_next = self._text.startswith(character, self._position)
        self._position += is_next
        return is_next


_CASES: Final[dict[str, Callable[[str], str]]] = {
    "": str,
    "^": lambda value: value[:1].upper() + value[1:],
    "^^": str.upper,
    ",": lambda value: value[:1].lower() + value[1:],
    ",,": str.lower,
}


def _apply(operator: str, value: str, arguments: list[str]) -> str:
    if operator in _CASES:
        return _CASES[operator](value)
    if operator == ":":
        return _substring(value, arguments)
    if operator[0] in "#%":
        return _trimmed(value, arguments[0], at_start=operator[0] == "#", longest=len(operator) == 2)
    old, new = (*arguments, "")[:2]
    if operator in ("/", "//"):
        return value.replace(old, new, 1 if operator == "/" else -1)
    if operator == "/#":
        return new + value.removeprefix(old) if new and value.startswith(old) else value
    return value.removesuffix(old) + new if new and value.endswith(old) else value


def _substring(value: str, arguments: list[str]) -> str:
    if not all(re.fullmatch(r"[-+]?[0-9]{1,18}", argument) for argument in arguments):
        return value
    rest = value[int(arguments[0]) :]
    return rest[: int(arguments[1])] if len(arguments) > 1 else rest


def _trimmed(value: str, pattern: str, *, at_start: bool, longest: bool) -> str:
    for size in range(len(value), 0, -1) if longest else range(1, len(value) + 1):
        if fnmatchcase(value[:size] if at_start else value[-size:], pattern):
            return value[size:] if at_start else value[:-size]
    return value
