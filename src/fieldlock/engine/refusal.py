"""The look of a refusal. Appliers that force a sync delete an object because of it, so nothing else may build one.

Flux re-creates on a 422 or a 409, or on text that matches one of two patterns; kubectl on a 422 alone.
"""

import re
from typing import NamedTuple

from fieldlock.appliers.flux import TRIGGERS
from fieldlock.engine.waiver import waiver_advice
from fieldlock.model.findings import Action, Finding, Verdict
from fieldlock.model.objects import ObjectId
from fieldlock.model.paths import format_path
from fieldlock.model.values import ABSENT, JsonObject, describe

# The white space inside each trigger.
_TRIGGER = re.compile("|".join(r"(?<={})\s(?={})".format(*words.split()) for words in TRIGGERS), re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
MOST_EXPLAINED = 20

REPLACE_LEAD = "cannot update an immutable field"
REPLACE_CAUSE = "field is immutable"


class Refusal(NamedTuple):
    code: int
    reason: str
    message: str
    details: JsonObject | None = None

    def as_status(self) -> JsonObject:
        status = {"status": "Failure", "code": self.code, "reason": self.reason, "message": self.message}
        return {**status, "details": self.details} if self.details else status


def refusal_for(verdict: Verdict, subject: ObjectId) -> Refusal:
    """A 422 in the words that mean "delete and re-create" if that is the remedy, and otherwise a 403 without them."""
    errors = verdict.errors
    if verdict.action is Action.REPLACE:
        return _ask_for_recreation(errors, subject)
    explained = [explain(finding) for finding in errors[:MOST_EXPLAINED]]
    if len(errors) > MOST_EXPLAINED:
        explained.append(f"and {len(errors) - MOST_EXPLAINED} more")
    lead = "is not valid" if verdict.action is Action.INVALID else "is refused"
    hints = (finding.hint for finding in errors[:MOST_EXPLAINED])
    advice = dict.fromkeys((*hints, waiver_advice(errors, verdict.loses)))
    return forbidden(" ".join([f"{subject} {lead}: {'; '.join(explained)}.", *filter(None, advice)]))


def forbidden(message: str) -> Refusal:
    """A refusal that no applier answers by deleting. Internal errors are refused this way too."""
    return Refusal(403, "Forbidden", defuse(one_line(message)))


def defuse(text: str) -> str:
    """The text, unable to match the patterns that make Flux delete an object."""
    return _TRIGGER.sub("_", text)


def explain(finding: Finding) -> str:
    """One finding on one line, with its values and its rule."""
    place = format_path(finding.path)
    return one_line(f"{place}: {_explanation(finding)}" if place else _explanation(finding))


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def _explanation(finding: Finding) -> str:
    if finding.old is ABSENT and finding.new is ABSENT:
        values = ""
    elif finding.old == finding.new and describe(finding.old) == describe(finding.new):
        values = f"{describe(finding.new)}, "
    else:
        values = f"{describe(finding.old)} -> {describe(finding.new)}, "
    return f"{finding.message} ({values}rule {finding.rule})"


def _ask_for_recreation(errors: tuple[Finding, ...], subject: ObjectId) -> Refusal:
    errors, more = errors[:MOST_EXPLAINED], len(errors) - MOST_EXPLAINED
    # kubectl prints the causes and not the message, so both carry the words.
    causes = [
        {
            "reason": "FieldValueInvalid",
            "field": one_line(format_path(finding.path)),
            "message": one_line(
                f"{REPLACE_CAUSE}: {_explanation(finding)}; re-create the object to change an immutable field"
            ),
        }
        for finding in errors
    ]
    listed = "; ".join(f"{format_path(finding.path)}: {REPLACE_CAUSE}: {_explanation(finding)}" for finding in errors)
    listed += f"; and {more} more" if more > 0 else ""
    message = one_line(f"{subject}: {REPLACE_LEAD}; delete and re-create the object: {listed}")
    details = {"group": subject.group, "kind": subject.kind, "name": one_line(subject.name), "causes": causes}
    return Refusal(422, "Invalid", message, details)
