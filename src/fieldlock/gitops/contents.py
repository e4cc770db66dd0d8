"""What the files of a build show about it before it is run."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Final

from fieldlock.gitops.builds import BuildInputs
from fieldlock.gitops.generators.registry import APPLYING_KINDS
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.tree import DocumentIndex, ancestors
from fieldlock.inputs.unknown import PLAIN_VARIABLE
from fieldlock.model.objects import GroupKind, name_of

_DESCRIPTION: Final = re.compile(r" *description: [^{]*")


class BuildContents:
    """What the files of some builds show that they could yield."""

    def __init__(self, inputs: Iterable[BuildInputs]) -> None:
        self._inputs = list(inputs)
        self._files = [(part.tree.index, file) for part in self._inputs for file in part.files]
        self._mentioned: dict[str, bool] = {}

    @cached_property
    def applies_folders(self) -> bool:
        written = (part for part in self._inputs if not part.has_templates)
        return self.templates_may_yield(APPLYING_KINDS) or any(
            part.tree.index.may_hold(file, APPLYING_KINDS) for part in written for file in part.resources
        )

    def templates_may_yield(self, kinds: Collection[GroupKind]) -> bool:
        """A template or the values name the API group, and either may name the kind."""
        for part in (each for each in self._inputs if each.has_templates):
            index = part.tree.index
            others = filter(is_manifest_name, part.files.difference(part.resources))
            values = "\n".join((part.edits, *map(index.text, others)))
            for group, kind in kinds:
                in_values = group in values and re.search(rf"(?m)^[^#\n]*apiVersion\W+{re.escape(group)}/", values)
                if in_values or any(_may_use_api(index, file, group) for file in part.resources):
                    texts = (values, *map(index.text, part.resources))
                    if any(re.search(rf"\b{kind}\b", text) for text in texts):
                        return True
        return False

    def names_any(self, paths: Collection[str]) -> bool:
        """Whether it mentions one of these files, or gives a folder above one as a `path` or a `chart`."""
        fields = (field for index, file in self._files for field in index.fields(file))
        folders = {posixpath.normpath(f"/{text}").lstrip("/") for key, text in fields if key in ("path", "chart")}
        folders.discard("")  # Every probe of `/` would name the root.
        return any(self.mentions(path) or not folders.isdisjoint(ancestors(path)) for path in paths)

    def mentions(self, text: str) -> bool:
        if text not in self._mentioned:
            self._mentioned[text] = text in self._text
        return self._mentioned[text]

    def may_define(self, sought: Mapping[GroupKind, str | None]) -> bool:
        """`sought` comes from `_by_kind`. Part of a name is enough, since kustomize may add a prefix or a suffix."""
        return any(
            names is None or written in names
            for kind, names in sought.items()
            if self.mentions(kind.kind)
            for written in self.names.get(kind.kind, ())
        )

    def may_refer_to(self, name: str) -> bool:
        """Whether a field such as `name` or `clusterName` has this value."""
        return self.mentions(name) and name in self._referred

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """The names of the objects by kind, as the files have them."""
        names: dict[str, set[str]] = {}
        for part in self._inputs:
            objects = (each.value for file in part.resources for each in part.tree.index.objects(file))
            for kind, name in (*((each["kind"], name_of(each)) for each in objects), *part.generated):
                names.setdefault(kind, set()).add(self._with_variables(name))
        return names

    @cached_property
    def _referred(self) -> set[str]:
        fields = (field for index, file in self._files for field in index.fields(file))
        return {self._with_variables(text) for key, text in fields if key.lower().endswith("name")}

    @cached_property
    def _text(self) -> str:
        added = (f"{part.edits} {part.generated}" for part in self._inputs)
        return self._with_variables("\n".join((*(index.text(file) for index, file in self._files), *added)))

    def _with_variables(self, text: str) -> str:
        values = {name: value for part in self._inputs for name, value in part.variables.items() if value}
        return PLAIN_VARIABLE.sub(lambda found: values.get(found[1], found[0]), text) if values else text


def _may_use_api(index: DocumentIndex, template: str, group: str) -> bool:
    """A CRD may give another API as an example in a description, and charts with CRDs are slow to build."""
    lines = index.text(template).split("\n") if index.mentions_api(template, group) else ()
    return any(group in line and not _DESCRIPTION.fullmatch(line) for line in lines)
