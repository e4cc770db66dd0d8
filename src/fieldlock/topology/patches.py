"""Runs a class's inline patches on one use of a template, and records what each operation wrote."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from fieldlock.documents.limits import AliasBudget, TextError
from fieldlock.documents.yaml_events import parse_yaml
from fieldlock.gotemplate.errors import TemplateError, UnknownOutputError
from fieldlock.kube.crd.definition import with_defaults
from fieldlock.model.objects import Manifest, text_at
from fieldlock.model.paths import FieldPath, PathSyntaxError, parse_path
from fieldlock.model.unknown import ENCRYPTED, VARIABLE
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, leaves_in, value_at
from fieldlock.packs.cluster_class.parts import Part, TemplateRef, items_at, map_at, selects_part, selects_template
from fieldlock.topology.errors import ExpansionError, UnknownExpansionError
from fieldlock.topology.inputs import TopologyInputs
from fieldlock.topology.json_patch import PointerError, patched
from fieldlock.topology.zero_values import with_zero_values

_SHORTEST_HIDDEN: Final = 4


class PatchWrite(NamedTuple):
    """One operation that was applied."""

    path: FieldPath
    """What it wrote or removed."""
    patch: FieldPath
    operation: FieldPath
    """This and `patch` are places in the class."""


def is_unknown_text(value: Json) -> bool:
    return isinstance(value, str) and (ENCRYPTED in value or VARIABLE.search(value) is not None)


class Patcher:
    """The patches of one class, with the variables of one part. `part` is the class's, and `subject` the topology's."""

    def __init__(
        self, cluster_class: Manifest, part: Part, subject: Part, variables: JsonObject, inputs: TopologyInputs
    ) -> None:
        self._inputs = inputs
        self._class, self._part, self._subject, self._variables = cluster_class, part, subject, variables

    def run(self, template: JsonObject, reference: TemplateRef) -> tuple[JsonObject, list[PatchWrite]]:
        """Raises ExpansionError or UnknownExpansionError."""
        writes: list[PatchWrite] = []
        operations = list(self._operations(reference))
        filled = with_zero_values(template, [text_at(operation, ("path",)) for _, _, operation in operations])
        if filled is not template:
            template = self._inputs.defaulted(filled)  # The CRD's defaults reach into what the webhook has added.
        for patch, at, operation in operations:
            op, pointer = text_at(operation, ("op",)), text_at(operation, ("path",))
            if op not in ("add", "replace", "remove") or not pointer.startswith("/spec"):
                raise self._error(at, "an operation must add, replace or remove something below /spec")
            try:
                template, path = patched(template, op, pointer, ABSENT if op == "remove" else self._value(at))
            except PointerError as error:
                raise self._error(at, f"it cannot {op} {pointer} in the {reference.id.kind}, as {error}") from None
            if op == "add" and path[-1] == 0:
                writes = [_moved_down(write, path[:-1]) for write in writes]
            writes.append(PatchWrite(path, patch, at))
        return template, writes

    def _operations(self, reference: TemplateRef) -> Iterator[tuple[FieldPath, FieldPath, JsonObject]]:
        written = self._class.value
        for patch, _ in items_at(written, ("spec", "patches")):
            selectors = ((at, map_at(each, ("selector",))) for at, each in items_at(written, (*patch, "definitions")))
            chosen = [at for at, it in selectors if selects_template(it, reference) and selects_part(it, self._part)]
            condition = (*patch, "enabledIf")
            if chosen and (not text_at(written, condition) or self._rendered(condition) is True):
                for at in chosen:
                    yield from ((patch, *operation) for operation in items_at(written, (*at, "jsonPatches")))

    def _value(self, operation: FieldPath) -> Json:
        written, source = self._class.value, (*operation, "valueFrom")
        if (value := value_at(written, (*operation, "value"))) is not ABSENT:
            return value
        if text_at(written, (*source, "template")):
            return self._rendered((*source, "template"))
        if not (name := text_at(written, (*source, "variable"))):
            raise self._error(operation, "an operation has no value")
        try:
            value = value_at(self._variables, parse_path(name))
        except PathSyntaxError:
            value = self._variables.get(name, ABSENT)
        if value is ABSENT:
            raise self._error((*source, "variable"), f"the variable {name} is not set")
        return value

    def _rendered(self, path: FieldPath) -> Json:
        """What the Go template at `path` gives, read as YAML."""
        from fieldlock.gotemplate.template import render  # The engine is slow to load.

        text = text_at(self._class.value, path)
        try:
            output = render(text, self._variables)
            return with_defaults(next(iter(parse_yaml(output, AliasBudget(len(output)))), None), None)
        except UnknownOutputError as error:
            cause = f"what {self._name(path)} gives cannot be known: {error}"
            raise UnknownExpansionError(cause, self._class.origin.locate(path)) from None
        except (TemplateError, TextError) as error:
            values = [leaf for _, leaf in leaves_in({**self._variables, "builtin": None}) if isinstance(leaf, str)]
            if any(map(is_unknown_text, (text, *values))):
                cause = f"{self._name(path)} fails, perhaps only for a value that is encrypted or not substituted"
                raise UnknownExpansionError(cause, self._class.origin.locate(path)) from None
            cause = f"its output is not YAML: {error.cause}" if isinstance(error, TextError) else str(error)
            # Nothing shows yet whether a variable ends up in a sensitive field.
            for value in sorted(values, key=len, reverse=True):
                cause = cause.replace(value, HIDDEN.value) if len(value) >= _SHORTEST_HIDDEN else cause
            raise self._error(path, cause) from None

    def _name(self, path: FieldPath) -> str:
        return f"patch {text_at(self._class.value, (*path[:3], 'name'))}"

    def _error(self, path: FieldPath, cause: str) -> ExpansionError:
        return ExpansionError(f"{self._name(path)} fails for {self._subject}: {cause}", self._class.origin.locate(path))


def _moved_down(write: PatchWrite, items: FieldPath) -> PatchWrite:
    """The write after an item was put at the start of the list at `items`."""
    path, depth = write.path, len(items)
    if path[:depth] != items or len(path) == depth or not isinstance(index := path[depth], int):
        return write
    return write._replace(path=(*items, index + 1, *path[depth + 1 :]))
