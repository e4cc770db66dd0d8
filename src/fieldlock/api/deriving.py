"""Deriving an owner's embedded resources."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fieldlock.api.judging import Object, manifests_in
from fieldlock.api.policies import PACKS_ALONE, Policies
from fieldlock.api.values import plain_json
from fieldlock.embedded import mutation
from fieldlock.embedded.adapters import Adapter
from fieldlock.embedded.derivation import Derivation, MutatorFailure
from fieldlock.model.errors import InputError
from fieldlock.model.objects import group_kind_of
from fieldlock.model.paths import format_path
from fieldlock.model.values import as_plain
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.render import render


@dataclass(frozen=True, kw_only=True)
class DerivedField:
    """A field that was filled in. `path` is inside the resource number `index`."""

    index: int
    path: str
    value: Any
    source: str


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """A value that the user wrote, where `source` requires another."""

    index: int | None
    path: str
    written: Any
    required: Any
    source: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Derived:
    """What deriving gives. Being made for applying, `resources` and `derived` hold sensitive values too."""

    resources: list[Any]
    """Empty if there is any conflict or error."""
    derived: tuple[DerivedField, ...]
    conflicts: tuple[Conflict, ...]
    errors: tuple[str, ...]


def derive(owner: Object, policies: Policies = PACKS_ALONE, *, related: Iterable[Object] = ()) -> Derived:
    """The owner's resources as they would be applied. The owner is left alone."""
    manifests = manifests_in([owner, *related])
    for rendered in render(manifests, PlanOptions(policies._set)):
        if rendered.manifest is manifests[0]:
            return _derived(rendered.derivation)
    raise InputError(f"no policy says that a {group_kind_of(manifests[0].value)} embeds resources")


def mutate(
    resources: Iterable[Any],
    mutators: Iterable[Callable[[mutation.Mutation], None]],
    *,
    owner: Object | None = None,
    related: Iterable[Object] = (),
    adapter: Adapter[Any] | None = None,
) -> Derived:
    """Runs mutators in order on copies, with no policy. The resources are raw JSON unless `adapter` says otherwise."""
    plain_owner, plain_related = plain_json(owner or {}), map(plain_json, related)
    return _derived(mutation.mutate(resources, mutators, owner=plain_owner, related=plain_related, adapter=adapter))


def _derived(derivation: Derivation) -> Derived:
    return Derived(
        resources=derivation.resources,
        derived=tuple(
            DerivedField(index=field.index, path=format_path(field.path), value=field.value, source=field.source)
            for field in derivation.derived
        ),
        conflicts=tuple(
            Conflict(
                index=conflict.index,
                path=format_path(conflict.path),
                written=as_plain(conflict.written),
                required=as_plain(conflict.required),
                source=conflict.source,
                message=conflict.message,
            )
            for conflict in derivation.conflicts
        ),
        errors=tuple(map(_error, derivation.faults)),
    )


def _error(fault: MutatorFailure) -> str:
    place = "" if fault.index is None else f"resource {fault.index}, {format_path(fault.path)}: "
    return f"in {fault.within}: {place}{fault.message}" if fault.within else place + fault.message
