"""Everything that is written, rather than generated, about one kind."""

from collections.abc import Callable
from typing import NamedTuple

from fieldlock.kube.builtin.checks import Check, Types
from fieldlock.kube.builtin.locks import Lock
from fieldlock.kube.formats import DNS_SUBDOMAIN, Format
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.values import JsonObject


class Kind(NamedTuple):
    """The functions here are given decoded objects, and leave them alone."""

    types: Types
    locks: tuple[Lock, ...] = ()
    name: Format = DNS_SUBDOMAIN
    create_checks: tuple[Check, ...] = ()
    """Validation that an update is spared."""
    validated_on_create: tuple[Pattern, ...] = ()
    """Places whose validation an update is spared."""
    never_validated: tuple[Pattern, ...] = ()
    rechecks_name: bool = True
    """Whether an update holds `generateName` to the form of a name, as a create does."""
    any_finalizer: bool = False
    """Whether a finalizer may lack a domain."""
    on_create: Callable[[JsonObject], JsonObject] | None = None
    """What the server adds when it creates the object, and does not put back if an update takes it out."""
    carry_over: Callable[[JsonObject, JsonObject], JsonObject] | None = None
    sensitive: tuple[Pattern, ...] = ()
    loses: Callable[[JsonObject], str | None] | None = None
    locked_labels: Callable[[JsonObject], list[FieldPath]] | None = None
    """The label maps of an object that cannot change, which is no place for a chart's version."""
    judges_unchanged: bool = False
