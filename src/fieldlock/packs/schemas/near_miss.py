"""Tells a slip of the fingers from a name that another release could really have."""

import re
from collections.abc import Iterable
from functools import cache

from fieldlock.model.spelling import one_edit_apart
from fieldlock.packs.schemas.tables import DATA

WORDS_FILE = "words.txt"
"""Every word in a name of the catalogue."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDINGS = "sdry"
"""One of these at the end makes another word: a plural, or as in `enabled`, `resolver` and `healthy`."""
_SHORTEST = 4


def meant_by(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one misspells: by letter case or separators, or by one letter that spoils a word."""
    known, letters = list(known), _letters(name)
    if alike := [each for each in known if letters and _letters(each) == letters]:
        # A schema that has two spellings already may gain a third.
        return alike[0] if len(alike) == 1 else None
    return next((each for each in known if _is_slip(name, each)), None)


def words_in(name: str) -> list[str]:
    return _WORD.findall(name)


def _is_slip(name: str, known: str) -> bool:
    if len(known) < _SHORTEST or not one_edit_apart(_letters(name), _letters(known)):
        return False
    if re.sub(r"[A-Za-z_-]", "", name) != re.sub(r"[A-Za-z_-]", "", known):
        return False  # As in `ipv4` and `ipv6`.
    if len(known) > _SHORTEST and any(known[:at] + known[at + 1 :] == name for at in _plural_endings(known)):
        return True  # A later release may add the plural of a name, and hardly ever the singular.
    known_words = {word.lower() for word in words_in(known)}
    # An abbreviation in capitals is often one letter from another.
    changed = [word.lower() for word in words_in(name) if word.lower() not in known_words and not word.isupper()]
    return any(not _could_be_a_word(word, known_words) for word in changed)


def _plural_endings(name: str) -> list[int]:
    return [match.start() for match in re.finditer(r"s(?![a-z])", name)]


def _could_be_a_word(word: str, known_words: set[str]) -> bool:
    is_inflected = word[:-1] in known_words and word[-1] in _ENDINGS and word[-1] != word[-2]
    is_stem = any(word + ending in known_words for ending in _ENDINGS.replace("y", ""))
    is_prefixed = word[1:] in known_words and word[0] != word[1]
    return is_inflected or is_stem or is_prefixed or word in _words()


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


@cache
def _words() -> frozenset[str]:
    return frozenset((DATA / WORDS_FILE).read_text().split())
