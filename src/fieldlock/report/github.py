"""A plan as GitHub Actions annotations, which show on the lines of a pull request."""

import os
from collections.abc import Iterator

from fieldlock.model.errors import Location
from fieldlock.plan.result import Plan
from fieldlock.report import digest
from fieldlock.report.allow_advice import allow_advice
from fieldlock.report.status import status_line
from fieldlock.report.terminal import printable
from fieldlock.report.unchecked import unchecked_objects


def plan_as_annotations(plan: Plan) -> str:
    """The worst come first, since GitHub shows only ten of each level for a step."""
    lines = [line for entry in reversed(digest.entries_of(plan)) if not entry.is_ordinary for line in _entry(entry)]
    for gap in plan.gaps:
        title = f"{gap.subject} {'does NOT build' if gap.does_not_build else 'was NOT checked'}"
        title += f" (in {gap.target})" if gap.target else ""
        level = "error" if gap in plan.blocking_gaps else "warning"
        lines.append(_annotation(level, title, gap.reason.splitlines(), gap.location))
    for reason in unchecked_objects(plan):
        said = [*reason.subjects, reason.reason, *filter(None, [reason.remedy])]
        lines.append(_annotation("warning", reason.headline, said, None))
    lines += (_annotation("notice", "fieldlock", [notice], None) for notice in plan.notices)
    if advice := allow_advice(plan):
        lead, entries = advice
        lines += [lead, "", *(line for entry in entries for line in entry), ""]
    return "\n".join([*lines, status_line(plan), digest.summary_of(plan), ""])


def _entry(entry: digest.Entry) -> Iterator[str]:
    change, notes = entry.change, entry.notes
    title = f"{change.id} {digest.look_of(change).phrase}" + (f" ({'; '.join(notes)})" if notes else "")
    consequences = [
        *filter(None, [digest.destruction_of(change)]),
        *(text for text, _ in digest.consequences_of(change)),
        *filter(None, [entry.also_hits]),
    ]
    level = "error" if change.blocks else "notice"
    if consequences and not change.applied_verdict.errors:
        yield _annotation(level, title, [title, *consequences], change.location)
    for group in digest.finding_groups(change.applied_verdict.findings):
        finding = group[0]
        subject, *members = digest.subjects_of(group) if len(group) > 1 else [digest.subject_of(finding)]
        # The log shows the message alone, so it repeats the title.
        lines = [title, f"{subject}  # {digest.mark_of(finding)}", *members, finding.message]
        lines += filter(None, [finding.hint])
        if finding.is_error:
            yield _annotation(level, title, [*lines, *consequences], finding.location)
        else:
            yield _annotation("warning" if change.affected else "notice", title, lines, finding.location)


def _annotation(level: str, title: str, lines: list[str], location: Location | None) -> str:
    properties = {"title": title}
    if location:
        line = {"line": str(location.line)} if location.line else {}
        properties = {"file": _from_workspace(location.file), **line, **properties}
    listed = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
    return f"::{level} {listed}::{'%0A'.join(map(_data, lines))}"


def _from_workspace(file: str) -> str:
    """GitHub places an annotation by its path from the root of the checkout."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    if workspace and os.path.isfile(file):
        relative = os.path.relpath(os.path.realpath(file), os.path.realpath(workspace))
        if not relative.startswith(os.pardir + os.sep):
            return relative.replace(os.sep, "/")
    return file.removeprefix("./")


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
