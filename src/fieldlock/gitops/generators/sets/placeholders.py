"""Lets an unknown value pass through a template, YAML, helm or kustomize, which could each choke on `${NAME}`."""

import re
import zlib
from functools import partial
from typing import Final

from msgspec.structs import replace

from fieldlock.model.objects import Manifest
from fieldlock.model.unknown import VARIABLE, with_unknown
from fieldlock.model.values import Json, texts_in, with_texts

_WORD: Final = re.compile(r"zq[0-9a-f]{6}z", re.IGNORECASE)


class Placeholders:
    """Each is a short word that is valid in any name, and is the same on both sides."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}

    def word_for(self, variable: str) -> str:
        word = f"zq{zlib.crc32(variable.encode(errors='replace')) >> 8:06x}z"
        self._variables[word] = variable
        return word

    def hidden(self, value: Json, variables: re.Pattern[str] = VARIABLE) -> Json:
        return with_texts(value, partial(variables.sub, lambda found: self.word_for(found[0])))

    def are_in(self, value: Json) -> bool:
        return bool(self._variables) and any(_WORD.search(text) for _, text in texts_in(value))

    def split(self, text: str) -> list[str]:
        """The known pieces of a text."""
        return _WORD.split(text)

    def shown(self, text: str) -> str:
        return _WORD.sub(lambda found: self._variables.get(found[0].lower(), found[0]), text)

    def restored(self, manifest: Manifest) -> Manifest:
        """With its variables back, and their places unknown."""
        if not self.are_in(manifest.value):
            return manifest
        places = (path for path, text in texts_in(manifest.value) if _WORD.search(text))
        unknown = [tuple(self.shown(step) if isinstance(step, str) else step for step in path) for path in places]
        return with_unknown(replace(manifest, value=with_texts(manifest.value, self.shown)), unknown)
