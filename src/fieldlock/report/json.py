"""`plan -o json`. Its keys are a contract: add to them, and never rename or remove one."""

import json
from collections import Counter

from fieldlock.model.errors import Location
from fieldlock.model.findings import Action, Finding
from fieldlock.model.paths import format_path
from fieldlock.model.targets import Gap
from fieldlock.model.values import JsonObject, as_plain
from fieldlock.plan.result import Outcome, Plan, PlannedChange

FORMAT_VERSION = 1


def plan_as_json(plan: Plan) -> str:
    actions = Counter(change.verdict.action for change in plan.changes)
    unchecked = sum(not change.verdict.checked for change in plan.changes)
    document = {
        "formatVersion": FORMAT_VERSION,
        "status": plan.status.value,
        "changes": [_change(change) for change in plan.changes],
        "gaps": [_gap(gap) for gap in plan.gaps],
        "notices": plan.notices,
        "summary": {
            **{action.value: actions[action] for action in Action},
            "unchecked": unchecked,
            "blocking": sum(change.blocks for change in plan.changes),
        },
    }
    # A CI runner obeys `##[` anywhere in a line.
    return json.dumps(document).replace("##", "#\\u0023") + "\n"


def _change(change: PlannedChange) -> JsonObject:
    entry = change.allowed_by
    listed = {
        "apiVersion": change.api_version,
        "kind": change.id.kind,
        "namespace": change.id.namespace or None,
        "name": change.id.name,
        "target": change.target,
        "action": change.verdict.action.value,
        "checked": change.verdict.checked,
        "checkedBy": change.checked_by,
        "outcome": change.outcome and _outcome(change.outcome),
        "blocks": change.blocks,
        "allowed": entry and {"reason": entry.reason, "expires": entry.expires.isoformat()},
        "loses": change.loses,
        "findings": [finding_as_json(finding) for finding in change.verdict.findings],
    }
    if change.diff is not None:
        listed["diff"] = [
            {"path": format_path(path), "old": as_plain(old), "new": as_plain(new)}
            | ({"source": source} if source else {})
            for path, old, new, source in change.diff
        ]
    return listed


def _outcome(outcome: Outcome) -> JsonObject:
    listed: JsonObject = {
        "applier": outcome.applier,
        "result": outcome.result.value,
        "message": outcome.message,
        "notes": outcome.notes,
    }
    if outcome.verdict:
        listed["action"] = outcome.verdict.action.value
        listed["findings"] = [finding_as_json(finding) for finding in outcome.verdict.findings]
    return listed


def finding_as_json(finding: Finding) -> JsonObject:
    return {
        "path": format_path(finding.path),
        "severity": finding.severity.value,
        "rule": finding.rule,
        "upstream": finding.upstream,
        "message": finding.message,
        "hint": finding.hint,
        "old": as_plain(finding.old),
        "new": as_plain(finding.new),
        **_place(finding.location),
    }


def _gap(gap: Gap) -> JsonObject:
    return {
        "sort": gap.category,
        "subject": gap.subject,
        "reason": gap.reason,
        "target": gap.target,
        "broken": gap.broken,
        **_place(gap.location),
    }


def _place(location: Location | None) -> JsonObject:
    return {"file": location and location.file, "line": location and location.line}
