"""`plan -o json`. Its keys are a contract: add to them, and never rename or remove one."""

import json
from collections import Counter

from fieldlock.model.errors import Location
from fieldlock.model.findings import Action, Finding, Verdict
from fieldlock.model.paths import format_path
from fieldlock.model.targets import Gap
from fieldlock.model.values import JsonObject, as_plain
from fieldlock.plan.review.outcomes import Outcome
from fieldlock.plan.review.review import Item, Review

FORMAT_VERSION = 1


def plan_as_json(review: Review) -> str:
    actions = Counter(item.change.verdict.action for item in review.items)
    unchecked = sum(not item.change.verdict.checked for item in review.items)
    document = {
        "formatVersion": FORMAT_VERSION,
        "changes": [_change(item) for item in review.items],
        "gaps": [_gap(gap) for gap in review.gaps],
        "summary": {
            **{action.value: actions[action] for action in Action},
            "unchecked": unchecked,
            "blocking": sum(item.blocks for item in review.items),
        },
    }
    # A CI runner obeys `##[` anywhere in a line.
    return json.dumps(document).replace("##", "#\\u0023") + "\n"


def _change(item: Item) -> JsonObject:
    change, entry = item.change, item.allowance.entry
    listed = {
        "apiVersion": change.manifest.value.get("apiVersion"),
        "kind": change.id.kind,
        "namespace": change.id.namespace or None,
        "name": change.id.name,
        "target": change.target,
        "action": change.verdict.action.value,
        "checked": change.verdict.checked,
        "outcome": item.outcome and _outcome(item.outcome, change.verdict),
        "blocks": item.blocks,
        "allowed": entry and {"reason": entry.reason, "expires": entry.expires.isoformat()},
        "loses": change.verdict.loses or (item.outcome and item.outcome.destroys),
        "findings": [_finding(finding) for finding in change.verdict.findings],
    }
    if item.diff is not None:
        listed["diff"] = [
            {"path": format_path(path), "old": as_plain(old), "new": as_plain(new)} for path, old, new in item.diff
        ]
    return listed


def _outcome(outcome: Outcome, server_side: Verdict) -> JsonObject:
    listed: JsonObject = {
        "applier": outcome.setup.applier,
        "result": outcome.result.value,
        "message": outcome.message,
        "notes": outcome.notes,
    }
    if outcome.verdict is not server_side:
        listed["action"] = outcome.verdict.action.value
        listed["findings"] = [_finding(finding) for finding in outcome.verdict.findings]
    return listed


def _finding(finding: Finding) -> JsonObject:
    return {
        "path": format_path(finding.path),
        "severity": finding.severity.value,
        "rule": finding.rule,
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
