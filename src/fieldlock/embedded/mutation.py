"""Running mutators. A mutator is a plain function of one Mutation, through which it changes Resources."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from msgspec.structs import replace

from fieldlock.embedded.adapters import Adapter, RawJsonAdapter, WrongShape, has_type, wrong_type
from fieldlock.embedded.derivation import Derivation, DerivedValue, MutatorFailure, ValueConflict, WriteBack
from fieldlock.embedded.list_items import existing_value, indexes_of
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, ObjectSet, Query, find_named, not_found
from fieldlock.model.objects import SECRET, SECRET_FIELDS, GroupKind, annotation_of, id_of, namespace_of
from fieldlock.model.paths import (
    FieldPath,
    Items,
    PathSyntaxError,
    Pattern,
    covers,
    format_path,
    overlaps,
    parse_derived_path,
)
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, same
from fieldlock.policy.validate import CANNOT_BE_KEPT, WRITTEN_BY_CONTROLLER

Mutator: TypeAlias = Callable[["Mutation"], None]
EntryId: TypeAlias = tuple[GroupKind, str]
"""What pairs two embedded objects, or one with its live object: the kind in any version, and the name."""

SECRET_PATHS: tuple[Pattern, ...] = tuple((name,) for name in SECRET_FIELDS)


class MutatorError(FieldlockError):
    """A mutator raises this when its input cannot be used. The text is shown, so it must hold no sensitive value."""


class Existing(NamedTuple):
    """The objects that an owner's entries were applied as, for the fields that are derived only at creation."""

    find: Callable[[str, GroupKind, str], JsonObject | None] = lambda api_version, kind, name: None
    """Takes an entry's API version, kind and name. Raises LookupFailed."""
    all_assumed: bool = False
    """Every entry is taken to exist, with what it has written and otherwise with what it derives now."""


NONE_EXISTING = Existing()


@dataclass
class MutatorRun:
    """One run of mutators over an owner's resources. It is also their look-up, so it sees what each of them reads."""

    drafts: list[Any]
    owner: JsonObject
    related: Lookup
    adapter: Adapter[Any] = field(default_factory=RawJsonAdapter)
    created: Collection[EntryId] = ()
    """The entries that the owner had before the change that is being judged."""
    sensitive: Callable[[int, Any], Iterable[Pattern]] = lambda index, resource: ()
    """The places that policies call sensitive in the resource at this index. A Secret's values always are."""
    derive_other: Callable[[JsonObject, Lookup], Derivation | None] = lambda owner, related: None
    existing: Existing = NONE_EXISTING

    def __post_init__(self) -> None:
        self.complete = self.related.complete
        self.derived: list[DerivedValue] = []
        self.conflicts: list[ValueConflict] = []
        self.faults: list[MutatorFailure] = []
        self.write_backs: list[WriteBack] = []
        self.unfinished: set[str] = set()
        self.rule, self.read_related, self.read_sensitive = "", False, False

    def call(self, rule: str, mutator: Mutator, sensitive: bool = False) -> None:
        """Runs one mutator. A failure is recorded and stops no other, so that every conflict is reported together."""
        self.rule, self.read_related, self.read_sensitive = rule, False, sensitive
        try:
            mutator(Mutation(self))
        except Unusable as error:
            self.fail(str(error), index=error.index, path=error.path)
        except MutatorError as error:
            self.fail(str(error))
        except NothingToAsk as error:
            self.fail(str(error), category="missing")
        except LookupFailed as error:
            self.fail(str(error), category="unanswered")
        except Exception as error:
            # Only the type is named: the text of an unforeseen error could hold a sensitive value.
            self.fail(f"the mutator {rule} raised {type(error).__name__}")

    def find(self, query: Query) -> Sequence[JsonObject]:
        self.read_related = True
        self.read_sensitive |= query.kind == SECRET
        return self.related.find(query)

    def fail(self, message: str, **details: Any) -> None:
        self.add_failure(MutatorFailure(rule=self.rule, message=message, between_objects=self.read_related, **details))

    def add_failure(self, failure: MutatorFailure) -> None:
        """Records a failure, once however many mutators have it."""
        self.unfinished.add(self.rule)
        reported = [(each.message, each.index, each.path, each.within) for each in self.faults]
        if (failure.message, failure.index, failure.path, failure.within) not in reported:
            self.faults.append(failure)

    def result(self) -> Derivation:
        return Derivation(
            drafts=tuple(self.drafts),
            derived=tuple(self.derived),
            conflicts=tuple(self.conflicts),
            faults=tuple(self.faults),
            write_backs=tuple(self.write_backs),
            unfinished=frozenset(self.unfinished),
        )


class Unusable(MutatorError):
    """A place in a resource that stops the mutator which reads it."""

    def __init__(self, index: int, path: FieldPath, cause: str) -> None:
        super().__init__(cause)
        self.index = index
        self.path = path


class NoSuchItem(Unusable):
    """A list lacks the item that a path chooses by key."""


class Resource:
    """One embedded object, as a mutator reads and changes it.

    A path is text, as in `spec.ports[0].name` or `spec.ports[name=http].port`, or a tuple of steps. `source` says
    where a value comes from, as in `Size/small spec.replicas`. A value of None means that the source is absent, and
    then nothing happens.
    """

    def __init__(self, run: MutatorRun, index: int) -> None:
        self._run = run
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
        return (self.kind, self.name) in self._run.created

    def live(self) -> JsonObject | None:
        """The object that this entry was applied as, if there is one."""
        return find_named(self._run, self.kind, namespace_of(self._run.owner), self.name)

    def keep(self, path: str | Pattern) -> bool:
        """Gives False if the field is yet to be created. Otherwise it keeps its existing value, unless it is written.

        To derive a field only at creation, derive it only if this gives False.
        """
        existing, pattern = self._run.existing, _pattern(path)
        try:
            steps = self._steps(pattern)
        except NoSuchItem:
            return False
        if not steps or steps in WRITTEN_BY_CONTROLLER:
            raise Unusable(self.index, steps, CANNOT_BE_KEPT)
        if not self.name:
            raise Unusable(self.index, steps, "is derived only at creation, so the object's name must come first")
        is_default = any(covers(each.path, steps) and not each.required for each in self._derived())
        is_written = not is_default and self._read(steps) not in (ABSENT, None)
        found = existing.find(self._text(("apiVersion",)), self.kind, self.name)
        if found is None:
            return existing.all_assumed and is_written
        value = existing_value(found, pattern, steps, self._read)
        if value is not None and value is not ABSENT and not is_written:
            self._write(steps, value, f"the existing {self.kind.kind}/{self.name}", required=False, kept=True)
        return value is not None

    def get(self, path: str | Pattern, of_type: type = object) -> Json:
        """The value, or None. One of another type ends the mutator with an error. Do not change what you get."""
        try:
            steps = self._steps(path)
        except NoSuchItem:
            return None
        self._run.read_sensitive |= self._is_sensitive(steps)
        value = self._read(steps, of_type)
        return None if value is ABSENT else value

    def require(self, path: str | Pattern, value: Json, *, source: str) -> None:
        """Sets the field. If the user wrote something else there, that is a conflict."""
        if value is None or value is ABSENT:
            return
        steps = self._steps(path)
        earlier = next((each for each in reversed(self._derived()) if covers(each.path, steps)), None)
        written = self._read(steps, object if earlier else type(value))
        if written is ABSENT or (earlier and not earlier.required):
            self._write(steps, value, source, required=True)
        elif not same(written, value):
            self._conflict(steps, written, value, source, earlier.source if earlier else None)

    def default(self, path: str | Pattern, value: Json, *, source: str) -> None:
        """Sets the field, unless the user did."""
        if value is not None and value is not ABSENT and self._read(steps := self._steps(path)) in (ABSENT, None):
            self._write(steps, value, source, required=False)

    def forbid(self, path: str | Pattern, *, source: str) -> None:
        """Any value that the user wrote there is a conflict."""
        with suppress(NoSuchItem):
            if (written := self._read(steps := self._steps(path))) is not ABSENT:
                self._conflict(steps, written, ABSENT, source)

    def overwrite(self, path: str | Pattern, value: Json, *, source: str) -> None:
        """Sets the field, whatever it held: for a default whose mutator decides for itself when the user wins."""
        if value is not None and value is not ABSENT:
            self._write(self._steps(path), value, source, required=False)

    def _steps(self, path: str | Pattern) -> FieldPath:
        """The path, with the index of each item that it chooses by key."""
        steps: FieldPath = ()
        for step in _pattern(path):
            if not isinstance(step, Items):
                steps += (step,)
            elif not step.values:
                raise PathSyntaxError("the path must name one place, not every item of a list")
            else:
                steps += (self._index(steps, step),)
        return steps

    def _index(self, path: FieldPath, chosen: Items) -> int:
        items = self._read(path, list)
        found = indexes_of(chosen, [] if items is ABSENT else items)
        if not found:
            raise NoSuchItem(self.index, path, f"has no item {format_path((chosen,))}, and one is never made up")
        if len(found) > 1:
            raise Unusable(self.index, path, f"has more than one item {format_path((chosen,))}")
        return found[0]

    def _text(self, path: FieldPath) -> str:
        try:
            value = self._run.adapter.get(self._run.drafts[self.index], path)
        except WrongShape:
            return ""
        return value if isinstance(value, str) else ""

    def _read(self, path: FieldPath, of_type: type = object) -> Any:
        try:
            value = self._run.adapter.get(self._run.drafts[self.index], path)
        except WrongShape as error:
            raise Unusable(self.index, error.path, error.cause) from None
        if value is not ABSENT and not has_type(value, of_type):
            raise Unusable(self.index, path, wrong_type(of_type, value))
        return value

    def _write(self, path: FieldPath, value: Json, source: str, required: bool, kept: bool = False) -> None:
        run = self._run
        try:
            run.drafts[self.index] = run.adapter.set(run.drafts[self.index], path, value)
        except WrongShape as error:
            raise Unusable(self.index, error.path, error.cause) from None
        derived = DerivedValue(
            index=self.index,
            path=path,
            value=value,
            source=source,
            rule=run.rule,
            required=required,
            kept=kept,
            sensitive=run.read_sensitive or self._is_sensitive(path),
        )
        superseded = [other for other in self._derived() if covers(path, other.path)]
        run.derived = [*(other for other in run.derived if other not in superseded), derived]

    def _conflict(
        self, path: FieldPath, written: Json, required: Json, source: str, written_by: str | None = None
    ) -> None:
        run = self._run
        if run.read_sensitive or self._is_sensitive(path):
            written, required = HIDDEN, ABSENT if required is ABSENT else HIDDEN
        conflict = ValueConflict(
            rule=run.rule,
            index=self.index,
            path=path,
            written=written,
            required=required,
            source=source,
            written_by=written_by,
            between_objects=run.read_related or written_by is not None,
        )
        run.conflicts.append(conflict)

    def _derived(self) -> list[DerivedValue]:
        return [each for each in self._run.derived if each.index == self.index]

    def _is_sensitive(self, path: FieldPath) -> bool:
        declared = self._run.sensitive(self.index, self._run.drafts[self.index])
        of_secret = SECRET_PATHS if self.kind == SECRET else ()
        inherited = (each.path for each in self._derived() if each.sensitive)
        return any(overlaps(pattern, path) for pattern in (*declared, *of_secret, *inherited))


def _pattern(path: str | Pattern) -> Pattern:
    return parse_derived_path(path) if isinstance(path, str) else path


class Mutation:
    """The owner, copies of its embedded resources, and the way to related objects. Only the copies can be changed.

    Once a mutator has read a related object, its conflicts count as between objects, of which a webhook only warns.
    So do first what needs the owner alone.
    """

    def __init__(self, run: MutatorRun) -> None:
        self._run = run
        self.owner = run.owner
        self.related: Lookup = run
        self.resources = [Resource(run, index) for index in range(len(run.drafts))]

    def all(self, group: str, kind: str) -> list[Resource]:
        """The embedded resources of a kind, in any API version."""
        return [resource for resource in self.resources if resource.kind == (group, kind)]

    def first(self, group: str, kind: str) -> Resource:
        """The first embedded resource of a kind. If there is none, the mutator ends with an error."""
        if resources := self.all(group, kind):
            return resources[0]
        raise MutatorError(f"there is no {GroupKind(group, kind)} among the embedded resources")

    def find(self, group: str, kind: str, name: str) -> JsonObject:
        """A related object in the owner's namespace, or a cluster-scoped one. Nothing is applied until it is there."""
        address = (GroupKind(group, kind), namespace_of(self.owner), name)
        found = find_named(self.related, *address)
        if found is None:
            raise not_found(self.related, *address)
        return found

    def annotate(self, related: JsonObject, key: str, value: str | None) -> None:
        """Has the controller set an annotation on a related object, or (None) take it off."""
        if annotation_of(related, key) != value:
            self._run.write_backs.append(WriteBack(related, key, value))

    def resources_of(self, other: JsonObject) -> list[JsonObject]:
        """Another owner's resources after its own mutators. Its conflicts and errors become this owner's."""
        run = self._run
        theirs = run.derive_other(other, self.related)
        if theirs is None:
            raise MutatorError(f"the resources of {id_of(other)} cannot be derived: no policy says how, or it loops")
        for problem in theirs.problems:
            ours = replace(problem, rule=run.rule, within=problem.within or id_of(other), between_objects=True)
            if isinstance(ours, ValueConflict):
                run.conflicts.append(ours)
            else:
                run.add_failure(ours)
        declared = [place for resource in theirs.drafts for place in run.sensitive(-1, resource)]
        run.read_sensitive |= bool(declared) or any(each.sensitive for each in theirs.derived)
        return list(theirs.drafts)


def missing(what: str, related: Lookup) -> NothingToAsk:
    """The error for a related object that a mutator cannot do without."""
    return NothingToAsk(f"{what} {'does not exist' if related.complete else 'is not in the input'}")


def mutate(
    resources: Iterable[Any],
    mutators: Iterable[Mutator],
    *,
    owner: JsonObject | None = None,
    related: Iterable[JsonObject] = (),
    adapter: Adapter[Any] | None = None,
) -> Derivation:
    """Runs the mutators in order. The resources are raw JSON unless `adapter` says otherwise, and are left alone."""
    run = MutatorRun(list(resources), owner or {}, ObjectSet(related), adapter or RawJsonAdapter())
    for mutator in mutators:
        run.call(getattr(mutator, "__name__", type(mutator).__name__), mutator)
    return run.result()
