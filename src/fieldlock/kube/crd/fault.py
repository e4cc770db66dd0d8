"""What one check of a custom resource finds, before it is known how much it counts."""

from typing import NamedTuple

from fieldlock.model.findings import Action, Finding, Quoting, Severity
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json

SCHEMA = "crd/schema"
RULE = "crd/rule"
UNEVALUATED = "crd/unevaluated"
VERSION = "crd/version"

UNDECLARED = "is not a field that the CRD declares"


class Fault(NamedTuple):
    path: FieldPath
    message: str
    new: Json = ABSENT
    old: Json = ABSENT
    hint: str | None = None
    rule: str = SCHEMA
    is_warning: bool = False
    undecodable: bool = False
    """Apply fails before validation, and not with a 422."""
    quoting: Quoting | None = None

    def as_warning(self, why: str) -> "Fault":
        """The same fault, with why the server lets it pass."""
        return self if self.is_warning else self._replace(message=f"{self.message} ({why})", is_warning=True)

    def finding(self) -> Finding:
        return Finding(
            path=self.path,
            rule=self.rule,
            message=self.message,
            action=Action.REJECT if self.undecodable else Action.REPLACE,
            severity=Severity.WARNING if self.is_warning else Severity.ERROR,
            old=self.old,
            new=self.new,
            hint=self.hint,
            quoting=self.quoting,
        )
