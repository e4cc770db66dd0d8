"""What the library answers with. The names and values are those of `plan -o json`."""

from dataclasses import dataclass
from typing import Any

from fieldlock.model import findings
from fieldlock.model.findings import Action
from fieldlock.plan.result import PlannedChange
from fieldlock.report.json import finding_as_json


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
    target: str | None = None
    """The cluster or overlay that the object belongs to, where the input holds several."""
    blocks: bool = False
    """Whether `fieldlock plan` would exit with 1 for it."""


def public_verdict(change: PlannedChange) -> Verdict:
    return Verdict(
        api_version=change.api_version,
        kind=change.id.kind,
        namespace=change.id.namespace or None,
        name=change.id.name,
        action=change.verdict.action,
        checked=change.verdict.checked,
        loses=change.loses,
        findings=tuple(map(public_finding, change.verdict.findings)),
        target=change.target,
        blocks=change.blocks,
    )


def public_finding(finding: findings.Finding) -> Finding:
    listed = finding_as_json(finding)
    if not listed["line"]:
        listed["file"] = None  # An object that was given in memory is in no file.
    return Finding(**listed)
