"""Findings and verdicts: the result of judging an object."""

import enum
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.errors import Location
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json


class Action(enum.StrEnum):
    """What applying an object comes to, from harmless to worst."""

    UNCHANGED = "unchanged"
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    REPLACE = "replace"
    REJECT = "reject"
    INVALID = "invalid"

    @property
    def refused(self) -> bool:
        return self in (Action.REPLACE, Action.REJECT, Action.INVALID)


_ORDER = {action: rank for rank, action in enumerate(Action)}


def worst(actions: Iterable[Action]) -> Action:
    return max(actions, key=_ORDER.__getitem__)


class Severity(enum.StrEnum):
    ERROR = "error"
    WARNING = "warning"
    """Never refuses the change: for what cannot be known, and for rules of doubtful grade."""


Enforcer: TypeAlias = Literal[
    "fieldlock", "crd", "webhook422", "webhook403", "webhookImmutable", "webhookPlain", "controller", "cloud"
]
"""What upholds a policy's rule where our webhook is not installed."""

AFTER_ADMISSION: tuple[Enforcer, ...] = ("controller", "cloud")
"""These see an object only once it is stored, so they refuse no request."""


class Quoting(NamedTuple):
    """Marks a message that was computed from the object, and so could hold a sensitive value."""

    source: FieldPath
    plain_message: str


class Finding(Struct, frozen=True, kw_only=True):
    """One broken rule at one place.

    The values belong in `old` and `new`, which are hidden for sensitive fields, rather than in the message.
    """

    path: FieldPath
    rule: str
    message: str
    action: Action = Action.REJECT
    """What an error leads to. On a create, `judge` makes every error `invalid` unless it is `undecided`."""
    severity: Severity = Severity.ERROR
    old: Json = ABSENT
    new: Json = ABSENT
    hint: str | None = None
    """What to do instead."""
    waivable: bool = False
    undecided: bool = False
    """The rule gave no answer, so an error refuses the change without proof that it is wrong."""
    provisional: bool = False
    """It rests on an absent field that a defaulter which has not run yet could fill in."""
    enforced_by: Enforcer | None = None
    """None for a rule of the API server's own."""
    when_ignored: str | None = None
    """What follows if the change is stored and does not take effect: a phrase that can follow "accepted, but"."""
    upstream: str | None = None
    """The project and version that the rule was read from."""
    plan_only: bool = False
    """Our webhook does not apply this rule unless it is asked to."""
    on_update: Action | None = None
    """How the update alone is answered, if `action` also says that the object could not be created again."""
    refused_if: str | None = None
    """For a warning: when something other than fieldlock refuses the change even so, as in "if the lock is real"."""
    quoting: Quoting | None = None
    location: Location | None = None

    def __post_init__(self) -> None:
        # Any rule can find fault with each item of a long list, and then that is where the time goes.
        check_cpu_limit()

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR

    @property
    def may_refuse(self) -> bool:
        """An error, or a warning that something other than fieldlock may refuse the change."""
        return self.is_error or self.refused_if is not None

    @property
    def also_enforced_by(self) -> Enforcer | None:
        """What upholds a policy's rule besides fieldlock, and so is not moved by a waiver."""
        return None if self.enforced_by == "fieldlock" or self.undecided else self.enforced_by


class Verdict(Struct, frozen=True):
    """The action for one object, and why."""

    action: Action
    findings: tuple[Finding, ...] = ()
    checked: bool = True
    """False when no rule, schema or pack knows the kind."""
    loses: str | None = None
    """What deleting or replacing the object destroys, when that is data or a cloud resource."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.is_error)

    @property
    def refusals(self) -> tuple[Finding, ...]:
        """The errors, and the warnings of what something other than fieldlock may refuse."""
        return tuple(finding for finding in self.findings if finding.may_refuse)

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if not finding.is_error)
