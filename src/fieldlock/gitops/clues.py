"""What a unit's files show that it could yield, which decides whether an unchanged one has to be built."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Final

from fieldlock.gitops.builds import BuildInputs
from fieldlock.model.objects import GroupKind, name_of, text_at
from fieldlock.model.values import Json, value_at

_LEADS_ON: Final = re.compile(
    rb"""apiVersion"?: *["']?kustomize\.toolkit\.fluxcd\.io/|\bkind"?: *["']?Application["']?,?\s*(?:#|$)""",
    re.MULTILINE,
)
_VARIABLE: Final = re.compile(rb"\$\{(\w+)(?::?[=-][^}]*)?\}")


def leads_on(content: bytes) -> bool:
    """Whether a file may hold a Flux Kustomization or an Application."""
    return (b"kustomize.toolkit" in content or b"argoproj.io/" in content) and _LEADS_ON.search(content) is not None


def delivered_paths(value: Json) -> list[str]:
    """The paths that a Flux Kustomization or an Application names, as written."""
    if text_at(value, ("kind",)) not in ("Kustomization", "Application"):
        return []
    sources = value_at(value, ("spec", "sources"))
    places = [
        value_at(value, ("spec",)),
        value_at(value, ("spec", "source")),
        *(sources if type(sources) is list else ()),
    ]
    return [path for place in places if (path := text_at(place, ("path",)))]


class Clues:
    def __init__(self, ingredients: Iterable[BuildInputs]) -> None:
        self._ingredients = tuple(ingredients)

    @cached_property
    def leads_on(self) -> bool:
        return any(leads_on(part.tree.read(file)) for part in self._ingredients for file in part.resources)

    def mentions(self, word: str) -> bool:
        return word.encode(errors="replace") in self._text

    def may_define(self, sought: Mapping[GroupKind, str | None]) -> bool:
        """Each kind has its names, one to a line, or None for any. A name may gain a prefix or a suffix on the way."""
        return any(
            names is None or written in names
            for kind, names in sought.items()
            if self.mentions(kind.kind[1:])
            for written in self._names.get(kind.kind, ())
        )

    @property
    def written(self) -> set[tuple[str, str]]:
        """The kind and name of each object, as its file has them."""
        return {(kind, name) for kind, names in self._names.items() for name in names}

    def delivered_paths(self) -> Iterator[str]:
        return (path for value in self._values() for path in delivered_paths(value))

    @cached_property
    def _text(self) -> bytes:
        texts = (text for part in self._ingredients for text in (*map(part.tree.read, part.files), part.edits))
        return self._with_variables(b"\n".join(texts))

    def _with_variables(self, text: bytes) -> bytes:
        values = {name.encode(): value for part in self._ingredients for name, value in part.variables.items() if value}
        if not values:
            return text
        return _VARIABLE.sub(lambda found: values[found[1]].encode() if found[1] in values else found[0], text)

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        written = [(text_at(value, ("kind",)), name_of(value)) for value in self._values()]
        names: dict[str, set[str]] = {}
        for kind, name in (*written, *(pair for part in self._ingredients for pair in part.generated)):
            names.setdefault(kind, set()).add(self._with_variables(name.encode()).decode())
        return names

    def _values(self) -> Iterator[Json]:
        for part in self._ingredients:
            for file in part.resources:
                for document in part.tree.documents_or_none(file):
                    items = value_at(document.value, ("items",))
                    yield from items if isinstance(items, list) else [document.value]
