"""The `postBuild` step of a Flux Kustomization: where its variables come from, and putting them in."""

import re
from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from msgspec import Struct, field

from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Scope, Spec
from fieldlock.gitops.generators.flux.envsubst import UNKNOWN_MARK, Variables, substitute
from fieldlock.gitops.generators.flux.sources import Reference, data_of
from fieldlock.gitops.render.kustomize.build import Output
from fieldlock.inputs.objects import objects_among
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import GroupKind, Manifest, Origin, annotation_of, id_of, label_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, describe, texts_in, with_texts

_SUBSTITUTE: Final = "kustomize.toolkit.fluxcd.io/substitute"


class _VariableSource(Reference, frozen=True):
    optional: bool = False


class PostBuild(Spec, frozen=True):
    substitute: dict[str, Json] = field(default_factory=dict)
    substitute_from: tuple[_VariableSource, ...] = ()
    substitute_strategy: str = ""


class _Definition(NamedTuple):
    text: str | None
    holder: Manifest
    path: FieldPath

    @property
    def is_hidden(self) -> bool:
        return self.holder.value["kind"] == "Secret" or self.path in self.holder.unknown


class _SubstitutedOrigin(Struct, frozen=True):
    written: JsonObject
    origin: Origin
    definitions: Mapping[str, _Definition]

    def locate(self, path: FieldPath) -> Location:
        """A value that is just one variable was written where the variable is set."""
        variable = re.fullmatch(r"\$\{(\w+)(?::?[=-][^}]*)?\}", text_at(self.written, path))
        if variable and (definition := self.definitions.get(variable[1])):
            return definition.holder.origin.locate(definition.path)
        return self.origin.locate(path)


class Substitution:
    """Only the variables that the files use count, so that a change to another one builds nothing."""

    def __init__(self, kustomization: Manifest, spec: PostBuild, site: Scope, contents: Iterable[bytes] | None) -> None:
        """Without `contents`, as for a remote base, any variable may be used."""
        used = {name.decode() for content in contents or () for name in re.findall(rb"\$\{#?(\w+)", content)}
        references = spec.substitute_from if used or contents is None else ()
        namespace = namespace_of(kustomization.value)
        holders = [site.find(GroupKind("", each.kind), namespace, each.name) for each in references]
        definitions = {
            name: _Definition(text, holder, ("data", name))
            for holder in filter(None, holders)
            for name, text in data_of(holder).items()
        }
        for name, value in spec.substitute.items():
            text = value if isinstance(value, str) else describe(value)
            definitions[name] = _Definition(text, kustomization, ("spec", "postBuild", "substitute", name))
        self._definitions = {name: each for name, each in definitions.items() if name in used or contents is None}
        self.secrets = {name: each.text for name, each in self._definitions.items() if each.is_hidden}
        values = {
            name: None if each.is_hidden or each.text is None else each.text.replace("\n", "")
            for name, each in self._definitions.items()
        }
        # With no variables at all Flux skips the step, and even defaults stay as they are written.
        is_on = spec.substitute or spec.substitute_from or spec.substitute_strategy == "Always"
        self.variables = Variables(values, complete=None not in holders) if is_on else None

    def applied_to(self, output: Output) -> Manifest:
        """Flux substitutes in the YAML text, so a variable can give a number or a whole map."""
        written, text = output.document.value, output.document.text
        is_disabled = "disabled" in (label_of(written, _SUBSTITUTE), annotation_of(written, _SUBSTITUTE))
        if self.variables is None or is_disabled or "$" not in text:
            return output.as_manifest()
        try:
            documents = list(objects_among(read_documents(substitute(text, self.variables).encode(), "postBuild")))
            if len(documents) != 1:
                raise InputError("it is no longer one object")
        except InputError as error:
            cause = f"postBuild substitution fails for {id_of(written)}: {error.cause}"
            raise InputError(cause, output.origin.locate(())) from None
        manifest = output.as_manifest(documents[0].value)
        unknown = manifest.unknown.union(
            tuple(_unmarked(step) if isinstance(step, str) else step for step in path)
            for path, each in texts_in(manifest.value)
            if UNKNOWN_MARK in each
        )
        origin = _SubstitutedOrigin(written, output.origin, self._definitions)
        return Manifest(with_texts(manifest.value, _unmarked), origin, unknown)


def _unmarked(text: str) -> str:
    return text.replace(UNKNOWN_MARK, "")
