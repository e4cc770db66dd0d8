"""A mutator is a plain function of one Mutation. This runs them."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from msgspec.structs import replace

from fieldlock.embedded.adapters import Adapter, RawJsonAdapter
from fieldlock.embedded.ledger import Ledger, Setting
from fieldlock.embedded.outcome import Derivation, MutatorError, WriteBack
from fieldlock.embedded.resource import Resource, Unusable
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, ObjectSet, find_named
from fieldlock.model.objects import GroupKind, annotation_of, id_of, namespace_of
from fieldlock.model.values import JsonObject

Mutator: TypeAlias = Callable[["Mutation"], None]

_RAW_JSON = RawJsonAdapter()


class Mutation:
    """The owner, copies of its embedded resources, and the way to related objects. Only the copies can be changed.

    Once a mutator has read a related object, its conflicts count as between objects, of which a webhook only warns.
    So do first what needs the owner alone.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.owner = ledger.setting.owner
        self.related: Lookup = ledger
        self.resources = [Resource(ledger, index) for index in range(len(ledger.drafts))]

    def all(self, group: str, kind: str) -> list[Resource]:
        """The embedded resources of a kind, in any API version."""
        return [resource for resource in self.resources if resource.kind == (group, kind)]

    def first(self, group: str, kind: str) -> Resource:
        """The first embedded resource of a kind. If there is none, the mutator ends with an error."""
        for resource in self.all(group, kind):
            return resource
        raise MutatorError(f"there is no {GroupKind(group, kind)} among the embedded resources")

    def find(self, group: str, kind: str, name: str) -> JsonObject:
        """A related object in the owner's namespace. If it is not there, nothing is applied until it is."""
        found = find_named(self.related, GroupKind(group, kind), namespace_of(self.owner), name)
        if found is None:
            raise missing(f"{kind} {name}", self.related)
        return found

    def annotate(self, related: JsonObject, key: str, value: str | None) -> None:
        """Has the controller set an annotation on a related object, or (None) take it off."""
        if annotation_of(related, key) != value:
            self._ledger.write_backs.append(WriteBack(related, key, value))

    def resources_of(self, other: JsonObject) -> list[JsonObject]:
        """Another owner's resources after its own mutators. Its conflicts and errors become this owner's."""
        ledger = self._ledger
        theirs = ledger.setting.derive_other(other, self.related)
        if theirs is None:
            raise MutatorError(f"the resources of {id_of(other)} cannot be derived: no policy says how, or it loops")
        for conflict in theirs.conflicts:
            ledger.conflicts.append(
                replace(conflict, rule=ledger.rule, within=conflict.within or id_of(other), between_objects=True)
            )
        for fault in theirs.faults:
            ledger.add_fault(
                replace(fault, rule=ledger.rule, within=fault.within or id_of(other), between_objects=True)
            )
        ledger.read_sensitive |= any(field.sensitive for field in theirs.derived) or any(
            _holds_sensitive(ledger, resource) for resource in theirs.drafts
        )
        return list(theirs.drafts)


def mutate(
    resources: Iterable[Any],
    mutators: Iterable[Mutator],
    *,
    owner: JsonObject | None = None,
    related: Iterable[JsonObject] = (),
    adapter: Adapter[Any] = _RAW_JSON,
) -> Derivation:
    """Runs the mutators in order. The resources are raw JSON unless `adapter` says otherwise, and are left alone."""
    ledger = Ledger(resources, adapter, Setting(owner or {}, ObjectSet(related)))
    for mutator in mutators:
        ledger.begin(getattr(mutator, "__name__", type(mutator).__name__))
        run(mutator, ledger)
    return ledger.close()


def run(mutator: Mutator, ledger: Ledger) -> None:
    """What stops one mutator is recorded and stops no other, so that every conflict is reported together."""
    try:
        mutator(Mutation(ledger))
    except Unusable as error:
        ledger.fault(str(error), index=error.index, path=error.path)
    except MutatorError as error:
        ledger.fault(str(error))
    except NothingToAsk as error:
        ledger.fault(str(error), "missing")
    except LookupFailed as error:
        ledger.fault(str(error), "unanswered")
    except Exception as error:
        # Only the type is named: the text of an unforeseen error could hold a sensitive value.
        ledger.fault(f"the mutator {ledger.rule} raised {type(error).__name__}")


def missing(what: str, related: Lookup) -> NothingToAsk:
    """The error for a related object that a mutator cannot do without."""
    return NothingToAsk(f"{what} {'does not exist' if related.complete else 'is not in the input'}")


def _holds_sensitive(ledger: Ledger, resource: JsonObject) -> bool:
    return bool(tuple(ledger.setting.sensitive(-1, id_of(resource).group_kind)))
