"""One embedded object, as a mutator sees it."""

from typing import Any

from fieldlock.embedded.adapters import WrongShape, has_type, wrong_type
from fieldlock.embedded.ledger import Ledger
from fieldlock.embedded.outcome import Conflict, DerivedField, MutatorError
from fieldlock.model.lookup import find_named
from fieldlock.model.objects import GroupKind, namespace_of
from fieldlock.model.paths import FieldPath, covers, overlaps, parse_path
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, same


class Unusable(MutatorError):
    """A place in a resource that stops the mutator which reads it."""

    def __init__(self, index: int, path: FieldPath, cause: str) -> None:
        super().__init__(cause)
        self.index = index
        self.path = path


class Resource:
    """A path is text, as in `spec.ports[0].name`, or a tuple of steps.

    `source` says where a value comes from, as in `Size/small spec.replicas`. A value of None means that the source
    is absent, and then nothing happens.
    """

    def __init__(self, ledger: Ledger, index: int) -> None:
        self._ledger = ledger
        self.index = index

    @property
    def kind(self) -> GroupKind:
        return GroupKind(self._text(("apiVersion",)).rpartition("/")[0], self._text(("kind",)))

    @property
    def name(self) -> str:
        return self._text(("metadata", "name"))

    @property
    def created(self) -> bool:
        """Whether the owner had this entry before the change that is being judged. If not, ask `live`."""
        return (self.kind, self.name) in self._ledger.setting.created

    def live(self) -> JsonObject | None:
        """The object that this entry was applied as, if there is one."""
        return find_named(self._ledger, self.kind, namespace_of(self._ledger.setting.owner), self.name)

    def get(self, path: str | FieldPath, of_type: type = object) -> Json:
        """The value, or None. One of another type ends the mutator with an error. Do not change what you get."""
        steps = _steps(path)
        self._ledger.read_sensitive |= self._is_sensitive(steps)
        value = self._read(steps, of_type)
        return None if value is ABSENT else value

    def require(self, path: str | FieldPath, value: Json, *, source: str) -> None:
        """Sets the field. If the user wrote something else there, that is a conflict."""
        if value is None or value is ABSENT:
            return
        steps = _steps(path)
        earlier = next((field for field in reversed(self._derived()) if covers(field.path, steps)), None)
        written = self._read(steps, object if earlier else type(value))
        if written is ABSENT or (earlier and not earlier.required):
            self._write(steps, value, source, required=True)
        elif not same(written, value):
            self._conflict(steps, written, value, source, earlier.source if earlier else None)

    def default(self, path: str | FieldPath, value: Json, *, source: str) -> None:
        """Sets the field, unless the user did."""
        if value is not None and value is not ABSENT and self._read(_steps(path)) in (ABSENT, None):
            self._write(_steps(path), value, source, required=False)

    def forbid(self, path: str | FieldPath, *, source: str) -> None:
        """Any value that the user wrote there is a conflict."""
        if (written := self._read(_steps(path))) is not ABSENT:
            self._conflict(_steps(path), written, ABSENT, source)

    def overwrite(self, path: str | FieldPath, value: Json, *, source: str) -> None:
        """Sets the field, whatever it held: for a default whose mutator decides for itself when the user wins."""
        if value is not None and value is not ABSENT:
            self._write(_steps(path), value, source, required=False)

    def _text(self, path: FieldPath) -> str:
        try:
            value = self._ledger.adapter.get(self._ledger.drafts[self.index], path)
        except WrongShape:
            return ""
        return value if isinstance(value, str) else ""

    def _read(self, path: FieldPath, of_type: type = object) -> Any:
        try:
            value = self._ledger.adapter.get(self._ledger.drafts[self.index], path)
        except WrongShape as error:
            raise Unusable(self.index, error.path, error.cause) from None
        if value is not ABSENT and not has_type(value, of_type):
            raise Unusable(self.index, path, wrong_type(of_type, value))
        return value

    def _write(self, path: FieldPath, value: Json, source: str, required: bool) -> None:
        ledger = self._ledger
        try:
            ledger.drafts[self.index] = ledger.adapter.set(ledger.drafts[self.index], path, value)
        except WrongShape as error:
            raise Unusable(self.index, error.path, error.cause) from None
        field = DerivedField(
            index=self.index,
            path=path,
            value=value,
            source=source,
            rule=ledger.rule,
            required=required,
            sensitive=ledger.read_sensitive or self._is_sensitive(path),
        )
        superseded = [other for other in self._derived() if covers(path, other.path)]
        ledger.derived = [*(other for other in ledger.derived if other not in superseded), field]

    def _conflict(self, path: FieldPath, written: Json, required: Json, source: str, rival: str | None = None) -> None:
        ledger = self._ledger
        if ledger.read_sensitive or self._is_sensitive(path):
            written, required = HIDDEN, ABSENT if required is ABSENT else HIDDEN
        conflict = Conflict(
            rule=ledger.rule,
            index=self.index,
            path=path,
            written=written,
            required=required,
            source=source,
            rival=rival,
            between_objects=ledger.read_related or rival is not None,
        )
        ledger.conflicts.append(conflict)

    def _derived(self) -> list[DerivedField]:
        return [field for field in self._ledger.derived if field.index == self.index]

    def _is_sensitive(self, path: FieldPath) -> bool:
        declared = self._ledger.setting.sensitive(self.index, self.kind)
        inherited = (field.path for field in self._derived() if field.sensitive)
        return any(overlaps(pattern, path) for pattern in (*declared, *inherited))


def _steps(path: str | FieldPath) -> FieldPath:
    return parse_path(path) if isinstance(path, str) else path
