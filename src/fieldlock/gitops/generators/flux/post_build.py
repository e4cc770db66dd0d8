"""The `postBuild` variables of a Flux Kustomization: where they are set, and what becomes of one that is not."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Final, NamedTuple

from msgspec import Struct, field

from fieldlock.appliers.flux import why_not_updated
from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.flux.envsubst import UNKNOWN_MARK, ValueOf, substitute
from fieldlock.gitops.generators.flux.installation import FluxInstallation
from fieldlock.gitops.generators.flux.sources import Reference
from fieldlock.gitops.generators.specs import PartialSpec, data_of, fingerprint
from fieldlock.gitops.render.kustomize.build import Output
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.unknown import PLAIN_VARIABLE
from fieldlock.model.errors import InputError, Location, nearest_name
from fieldlock.model.objects import GroupKind, Manifest, Origin, annotation_of, id_of, label_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, describe, texts_in, value_at, with_texts

_SUBSTITUTE: Final = "kustomize.toolkit.fluxcd.io/substitute"
_NAME: Final = re.compile(r"[_A-Za-z][_A-Za-z0-9]*")
_STRICT_GATE: Final = "StrictPostBuildSubstitutions"
_OLDER_RELEASES: Final = ". That fails from Flux 2.9 on; if you run an older release, name it under toolVersions"


class PostBuild(PartialSpec, frozen=True):
    substitute: dict[str, Json] = field(default_factory=dict)
    substitute_from: tuple[Reference, ...] = ()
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
        variable = PLAIN_VARIABLE.fullmatch(text_at(self.written, path))
        if variable and (definition := self.definitions.get(variable[1])):
            return definition.holder.origin.locate(definition.path)
        return self.origin.locate(path)


class Substitution:
    """Only the variables that the files use are in its key, so that a change to another one builds nothing."""

    def __init__(
        self, owner: Manifest, spec: PostBuild, scope: Scope, flux: FluxInstallation, contents: Iterable[bytes] | None
    ) -> None:
        """Without `contents`, as for a remote base, any variable may be used."""
        namespace = id_of(owner.value).namespace
        holders = [scope.find(GroupKind("", each.kind), namespace, each.name) for each in spec.substitute_from]
        self._definitions = {
            name: _Definition(text, holder, ("stringData" if name in _plain_texts(holder) else "data", name))
            for holder in filter(None, holders)
            for name, text in data_of(holder).items()
        }
        for name, value in spec.substitute.items():
            text = value if isinstance(value, str) else describe(value)
            self._definitions[name] = _Definition(text, owner, ("spec", "postBuild", "substitute", name))
        names = {name.decode() for content in contents or () for name in re.findall(rb"\$\{#?(\w+)", content)}
        used = {name: each for name, each in self._definitions.items() if name in names or contents is None}
        self.secrets = {name: each.text for name, each in used.items() if each.is_hidden}
        self.values = {name: self._value(name) for name in used}

        self._is_complete = all(each and _lists_every_key(each) for each in holders)
        # With no variables at all Flux skips the step, and even defaults stay as they are written.
        is_forced = spec.substitute_strategy == "Always" and not flux.is_before("2.9")
        self._is_on = bool(self._definitions) or is_forced or not self._is_complete
        self._bad_names = sorted(name for name in self._definitions if not _NAME.fullmatch(name) and "${" not in name)
        self._is_strict = flux.gates.get(_STRICT_GATE, not flux.is_before("2.9"))
        self._is_presumed = flux.version is None and _STRICT_GATE not in flux.gates
        may_lack = self._is_on and (contents is None or not names <= used.keys())
        when_unset = (self._is_complete, self._is_strict, self._is_presumed) if may_lack else None
        self.key: Hashable = fingerprint(self.values, self._is_on, self._bad_names, when_unset)

    def applied_to(self, outputs: Iterable[Output], is_tolerated: Callable[[str], bool]) -> list[Manifest]:
        """`is_tolerated` is asked about each variable that is not set, if Flux's version is not known.

        One that is tolerated counts as unknown, and any other fails as it does in the current release.
        """

        def value_of(name: str, has_default: bool) -> str | None:
            if name in self._definitions:
                return self._value(name)
            if not self._is_complete:
                return None
            if has_default or not self._is_strict:
                return ""
            if self._is_presumed and is_tolerated(name):
                return None
            nearest = nearest_name(name, self._definitions)
            advice = f"did you mean {nearest}?" if nearest else "set it, give it a default, or write $${ to keep it"
            raise InputError(f"the variable {name} is not set ({advice}){_OLDER_RELEASES if self._is_presumed else ''}")

        manifests = [self._substituted(output, value_of) for output in outputs]
        if self._is_on:
            _check_unique(manifests)
        return manifests

    def _value(self, name: str) -> str | None:
        definition = self._definitions[name]
        return None if definition.is_hidden or definition.text is None else definition.text.replace("\n", "")

    def _substituted(self, output: Output, value_of: ValueOf) -> Manifest:
        """Flux substitutes in the YAML text, so a variable can give a number or a whole map."""
        written, text = output.document.value, output.document.text
        if not self._is_on or "disabled" in (label_of(written, _SUBSTITUTE), annotation_of(written, _SUBSTITUTE)):
            return output.as_manifest()
        for name in self._bad_names:
            _, holder, path = self._definitions[name]
            rule = "a name has only letters, digits and underscores, and starts with no digit"
            raise InputError(f"Flux refuses the variable {name}, used or not: {rule}", holder.origin.locate(path))
        if "$" not in text:
            return output.as_manifest()
        try:
            documents = list(objects_among(read_documents(substitute(text, value_of).encode(), "postBuild")))
            if len(documents) != 1:
                raise InputError("it is no longer one object")
        except InputError as error:
            cause = f"postBuild substitution fails for {id_of(written)}: {error.cause}"
            raise InputError(cause, output.origin.locate(_first_fault(written, value_of))) from None
        manifest = output.as_manifest(documents[0].value)
        unknown = manifest.unknown.union(
            tuple(_unmarked(step) if isinstance(step, str) else step for step in path)
            for path, each in texts_in(manifest.value)
            if UNKNOWN_MARK in each
        )
        origin = _SubstitutedOrigin(written, output.origin, self._definitions)
        return Manifest(with_texts(manifest.value, _unmarked), origin, unknown)


def _plain_texts(holder: Manifest) -> Collection[str]:
    texts = holder.value.get("stringData")
    return texts if isinstance(texts, dict) else ()


def _lists_every_key(holder: Manifest) -> bool:
    """Not if something in the cluster fills it in, or a variable of its own stands for a key or for all of its data."""
    # An annotation on an empty one is how a replicator or an injector is asked for the data.
    is_placeholder = not data_of(holder) and value_at(holder.value, ("metadata", "annotations"), None)
    if is_placeholder or why_not_updated(holder.value):
        return False
    return all(len(path) > 1 and "${" not in str(path[-1]) for path in holder.unknown)


def _first_fault(written: JsonObject, value_of: ValueOf) -> FieldPath:
    for path, text in texts_in(written):
        try:
            substitute(text, value_of)
        except InputError:
            return path
    return ()


def _check_unique(manifests: list[Manifest]) -> None:
    seen = set()
    for manifest in manifests:
        identity = manifest.value["apiVersion"], id_of(manifest.value)
        if identity in seen and not any(path[0] == "metadata" for path in manifest.unknown):
            raise InputError(f"postBuild substitution gives {identity[1]} twice", manifest.origin.locate(()))
        seen.add(identity)


def _unmarked(text: str) -> str:
    return text.replace(UNKNOWN_MARK, "")
