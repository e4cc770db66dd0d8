"""The values of a HelmRelease, and keeping those that come from Secrets out of its objects."""

import copy
from collections.abc import Sequence
from typing import Final, Self

from msgspec.structs import replace

from fieldlock.engine.known_secrets import value_in_key
from fieldlock.engine.secret_values import SecretValues
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.flux.sources import Reference
from fieldlock.gitops.generators.specs import data_of
from fieldlock.gitops.render.helm.template import SetOption
from fieldlock.gitops.render.helm.values import (
    as_assignment,
    assign,
    assignments_in,
    escaped,
    merged_values,
    read_values,
)
from fieldlock.model.errors import InputError
from fieldlock.model.objects import SECRET_FIELDS, GroupKind, Manifest, namespace_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import ENCRYPTED, VARIABLE, with_unknown
from fieldlock.model.values import ABSENT, Json, JsonObject, leaves_in, same, texts_in, value_at, with_texts, with_value

FROM_SECRET: Final = "${SECRET}"
"""Stands for a value that is hidden or cannot be read."""

_PRINTED_WITH_EXPONENT: Final = 1_000_000
"""From here on a template prints a number of a values file, which is a float, differently from one that was set."""


class ValuesReference(Reference, frozen=True):
    values_key: str = "values.yaml"
    target_path: str = ""
    optional: bool = False
    literal: bool = False


class ReleaseValues:
    """Each entry of `valuesFrom` in order, and then `values`."""

    def __init__(
        self, release: Manifest, references: Sequence[ValuesReference], inline: JsonObject, scope: Scope
    ) -> None:
        self.merged: JsonObject = {}
        self.holders: list[Manifest] = []
        self.secrets: set[str] = set()
        self.missing: list[str] = []
        """The ConfigMaps and Secrets whose values cannot be read."""
        self.placeholders = _placeholders(release)
        """What stands in the values for something that is not known."""
        self._integers: dict[FieldPath, int] = {}
        self._inline = self._without_ciphertext(inline)
        for index, reference in enumerate(references):
            try:
                holder = scope.find(GroupKind("", reference.kind), namespace_of(release.value), reference.name)
                self._add(reference, holder)
            except InputError as error:
                place = error.location or release.origin.locate(("spec", "valuesFrom", index))
                raise InputError(error.cause, place) from None
        self.merged = merged_values(self.merged, self._inline)

    @property
    def settings(self) -> tuple[SetOption, ...]:
        """The integers that a `targetPath` gave and nothing overrode."""
        lasting = (each for each in self._integers.items() if same(value_at(self.merged, each[0]), each[1]))
        return tuple(SetOption("set", as_assignment(*each)) for each in lasting)

    def preserving(self, old: Self) -> Self:
        """As with `helm upgrade --reuse-values`, where not even a null takes an old value away."""
        both, own = copy.copy(self), self.merged
        for path, leaf in leaves_in(self.merged):
            if (
                leaf is None
                and all(isinstance(step, str) for step in path)
                and value_at(old.merged, path) is not ABSENT
            ):
                own = with_value(own, path, ABSENT)
        both.merged, both._integers = merged_values(old.merged, own), old._integers | self._integers
        both.secrets, both.placeholders = old.secrets | self.secrets, old.placeholders | self.placeholders
        both.missing = list(dict.fromkeys(old.missing + self.missing))
        return both

    def concealed(self, manifest: Manifest, secrets: SecretValues) -> Manifest:
        """Takes out what came from Secrets. That, placeholders and what missing values leave blank are unknown."""
        value = manifest.value
        if self.missing:
            manifest = with_unknown(manifest, (path for path, leaf in leaves_in(value) if leaf in (None, "")))
        if self.secrets:
            identity = {key: value["metadata"][key] for key in ("name", "namespace") if key in value["metadata"]}
            kept = ("apiVersion", "kind", *(("type", *SECRET_FIELDS) if value["kind"] == "Secret" else ()))
            # Keys stay, since a changed key would change the verdict. The report hides what they hold.
            hidden = with_texts({**value, **dict.fromkeys(value.keys() & kept)}, secrets.hidden_in, keys=False)
            manifest = replace(manifest, secrets=frozenset(self.secrets))
            value = {**hidden, **{key: value[key] for key in kept if key in value}}
            value["metadata"] = {**hidden["metadata"], **identity}
        placeholders = self.placeholders | ({FROM_SECRET} if self.secrets else set())
        if not placeholders:
            return manifest
        # A chart may have changed their case.
        marks = [placeholder.lower() for placeholder in placeholders]
        unknown = (path for path, text in texts_in(value) if any(mark in text.lower() for mark in marks))
        return with_unknown(replace(manifest, value=value), unknown)

    def _add(self, reference: ValuesReference, holder: Manifest | None) -> None:
        data = data_of(holder) if holder else {}
        text = data.get(reference.values_key)
        if holder:
            self.holders.append(holder)
            self.placeholders |= _placeholders(holder)
        if text is not None and text.startswith(ENCRYPTED):
            self.secrets.add(text)
            text = None
        if text is None and reference.optional and not (holder and holder.unknown):
            return
        # One with no data at all is most likely filled in by a controller.
        if holder and data and reference.values_key not in data and not holder.unknown:
            raise InputError(f"{reference.kind} {reference.name} has no key {reference.values_key}")
        if reference.target_path:
            self._set(reference, text)
        elif text is None:
            self.missing.append(f"{reference.kind} {reference.name}")
        else:
            self._add_file(reference, text)

    def _set(self, reference: ValuesReference, text: str | None) -> None:
        if text is None:
            text = FROM_SECRET
            self.placeholders.add(FROM_SECRET)
        is_quoted = not reference.literal and text[:1] in ("'", '"') and text[0] == text[-1]
        text = text.strip("'\"") if is_quoted else text
        is_literal = reference.literal or VARIABLE.search(text) is not None
        is_secret = reference.kind == "Secret" and text not in ("true", "false", FROM_SECRET)
        self.secrets.update([text] if is_secret else [])
        # Flux sets the path in maps that it shares with `values`. So the path wins over them, but only in those maps.
        self.merged = merged_values(self.merged, self._inline)
        assignments = f"{reference.target_path}={escaped(text) if is_literal else text}"
        try:
            for path, value in assignments_in(assignments, is_typed=not (is_quoted or is_literal)):
                if is_secret:
                    self.secrets.update(str(leaf) for _, leaf in leaves_in(value) if type(leaf) in (str, int))
                    # It stays out of helm's arguments, and has to be printed as it is to be found again.
                    value = str(value) if type(value) is int and abs(value) >= _PRINTED_WITH_EXPONENT else value
                else:
                    self._integers.update(each for each in leaves_in(value, path) if type(each[1]) is int)
                assign(self.merged, path, value)
        except InputError as error:
            source = f"{reference.values_key} of {reference.kind} {reference.name}"
            raise InputError(f"{source} cannot be set at {reference.target_path}: {error.cause}") from None

    def _add_file(self, reference: ValuesReference, text: str) -> None:
        values = read_values(text.encode(), f"{reference.values_key} of {reference.kind} {reference.name}")
        if ENCRYPTED in text:
            values = {key: member for key, member in values.items() if key != "sops"}
        for path, leaf in leaves_in(values) if reference.kind == "Secret" else ():
            if type(leaf) in (str, int):
                self.secrets.add(str(leaf))
            elif leaf is None and (inside := value_in_key(str(path[-1]), leaf)):
                self.secrets.add(inside)
        self.merged = merged_values(self.merged, self._without_ciphertext(values))

    def _without_ciphertext(self, values: JsonObject) -> Json:
        """A copy, which may be changed in place."""

        def hide(text: str) -> str:
            if not text.startswith(ENCRYPTED):
                return text
            self.secrets.add(text)
            self.placeholders.add(FROM_SECRET)
            return FROM_SECRET

        return with_texts(values, hide)


def _placeholders(manifest: Manifest) -> set[str]:
    texts = (value_at(manifest.value, path) for path in manifest.unknown)
    return {variable for text in texts if isinstance(text, str) for variable in VARIABLE.findall(text)}
