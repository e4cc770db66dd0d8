"""What the library answers with. The names and values are those of `plan -o json`."""

from dataclasses import dataclass
from typing import Any

from fieldlock.model import findings
from fieldlock.model.findings import Action
from fieldlock.model.paths import format_path
from fieldlock.model.values import as_plain


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One broken rule at one place."""

    path: str
    severity: str
    """`error`, or `warning`, which never refuses the change."""
    rule: str
    message: str
    hint: str | None
    old: Any
    """None if the field is absent, and `(sensitive)` if its value must not be shown."""
    new: Any
    file: str | None
    line: int | None


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What applying one object comes to, and why."""

    api_version: str
    kind: str
    namespace: str | None
    name: str
    action: Action
    checked: bool
    """False if no rule, schema or pack knows the kind."""
    loses: str | None
    """The data or cloud resource that deleting or replacing the object destroys."""
    findings: tuple[Finding, ...]


def public_finding(finding: findings.Finding) -> Finding:
    file, line = finding.location if finding.location and finding.location.line else (None, None)
    return Finding(
        path=format_path(finding.path),
        severity=finding.severity.value,
        rule=finding.rule,
        message=finding.message,
        hint=finding.hint,
        old=as_plain(finding.old),
        new=as_plain(finding.new),
        file=file,
        line=line,
    )
