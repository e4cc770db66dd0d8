"""Counts and lists, as sentences give them."""

from collections.abc import Collection

_MOST_LISTED = 5


def listed(names: Collection[str]) -> str:
    """The first few, and how many more there are."""
    if len(names) <= _MOST_LISTED + 1:
        return ", ".join(names)
    return f"{', '.join(list(names)[:_MOST_LISTED])} and {len(names) - _MOST_LISTED} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
