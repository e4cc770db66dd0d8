"""The values of a HelmRelease: `valuesFrom` in order, then `values`."""

from collections.abc import Sequence

from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.engine.known_secrets import value_in_key
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.flux.sources import Reference, data_of
from fieldlock.gitops.render.helm.template import Setting
from fieldlock.model.errors import InputError
from fieldlock.model.objects import GroupKind, Manifest, namespace_of
from fieldlock.model.unknown import ENCRYPTED, VARIABLE
from fieldlock.model.values import Json, JsonObject, leaves_in, value_at, with_texts

_UNKNOWN = "${SECRET}"


class ValuesReference(Reference, frozen=True):
    values_key: str = "values.yaml"
    target_path: str = ""
    optional: bool = False
    literal: bool = False


class Values:
    def __init__(
        self, release: Manifest, references: Sequence[ValuesReference], inline: JsonObject, site: Scope
    ) -> None:
        self.files: list[bytes] = []
        self.settings: list[Setting] = []
        self.holders: list[Manifest] = []
        self.secrets: set[str] = set()
        self.missing: list[str] = []
        """The ConfigMaps and Secrets whose values cannot be read."""
        self.placeholders = _placeholders(release)
        """What stands in the values for something that is not known."""
        for reference in references:
            self._add(reference, site.find(GroupKind("", reference.kind), namespace_of(release.value), reference.name))
        self.files.append(to_yaml(self._without_ciphertext(inline)).encode())

    def _add(self, reference: ValuesReference, holder: Manifest | None) -> None:
        text = data_of(holder).get(reference.values_key) if holder else None
        if holder:
            self.holders.append(holder)
            self.placeholders |= _placeholders(holder)
        if text is not None and text.startswith(ENCRYPTED):
            self.secrets.add(text)
            text = None
        if text is None and reference.optional and not (holder and holder.unknown):
            return
        if reference.target_path:
            self._set(reference, text)
        elif text is None:
            self.missing.append(f"{reference.kind} {reference.name}")
        else:
            self._add_file(reference, text)

    def _set(self, reference: ValuesReference, text: str | None) -> None:
        if text is None:
            text = _UNKNOWN
            self.placeholders.add(_UNKNOWN)
        is_quoted = not reference.literal and len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        text = text.strip("'\"") if is_quoted else text
        is_secret = reference.kind == "Secret" and text not in ("true", "false", _UNKNOWN)
        self.secrets.update([text] if is_secret else [])
        if is_secret or is_quoted or reference.literal or VARIABLE.search(text):
            self.settings.append(Setting("set-file", reference.target_path, text.encode()))
        else:
            self.settings.append(Setting("set", f"{reference.target_path}={text}"))

    def _add_file(self, reference: ValuesReference, text: str) -> None:
        name = f"{reference.values_key} of {reference.kind} {reference.name}"
        documents = read_documents(text.encode(), name, ends_last_line=False)
        values = documents[0].value if documents else {}
        if not isinstance(values, dict):
            raise InputError(f"{name} is not a map of values")
        if ENCRYPTED in text:
            values = {key: member for key, member in values.items() if key != "sops"}
        for path, leaf in leaves_in(values) if reference.kind == "Secret" else ():
            if type(leaf) in (str, int):
                self.secrets.add(str(leaf))
            elif leaf is None and (inside := value_in_key(str(path[-1]), leaf)):
                self.secrets.add(inside)
        self.files.append(to_yaml(self._without_ciphertext(values)).encode())

    def _without_ciphertext(self, values: Json) -> Json:
        def hide(text: str) -> str:
            if not text.startswith(ENCRYPTED):
                return text
            self.secrets.add(text)
            self.placeholders.add(_UNKNOWN)
            return _UNKNOWN

        return with_texts(values, hide)


def _placeholders(manifest: Manifest) -> set[str]:
    texts = (value_at(manifest.value, path) for path in manifest.unknown)
    return {variable for text in texts if isinstance(text, str) for variable in VARIABLE.findall(text)}
