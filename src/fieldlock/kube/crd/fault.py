"""A fault in a custom resource, before it becomes an error or a warning."""

from typing import Literal, NamedTuple

from fieldlock.kube.field_errors import CRD_SCHEMA
from fieldlock.model.findings import Action, Finding, Quoting, Severity
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json

RULE = "crd/rule"
UNEVALUATED = "crd/unevaluated"
VERSION = "crd/version"


class CrdFault(NamedTuple):
    """One thing that is wrong at one path of a custom resource. Later steps may lower it to a warning."""

    path: FieldPath
    message: str
    new: Json = ABSENT
    old: Json = ABSENT
    hint: str | None = None
    rule: str = CRD_SCHEMA
    is_warning: bool = False
    undecodable: bool = False
    """Apply fails before validation, and not with a 422."""
    quoting: Quoting | None = None
    keyword: Literal["properties", "type", "required", "enum", "x-kubernetes-list-type"] | None = None
    """The keyword of the schema that is broken, if it is one of these."""

    def as_warning(self, why: str) -> "CrdFault":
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
