"""The allow entries that a blocked plan prints, ready to paste into the config file."""

import json
from collections.abc import Iterator

from fieldlock.appliers.applier import Result
from fieldlock.documents.write import to_yaml
from fieldlock.model.findings import Action
from fieldlock.plan.result import Plan, PlannedChange
from fieldlock.report.digest import CONFIG_FILE
from fieldlock.report.terminal import printable


def allow_advice(plan: Plan) -> tuple[str, list[list[str]]] | None:
    """A lead, and the lines of each entry to paste. The first has the key too, unless the file has it already."""
    suggested = (tuple(_entry_lines(change)) for change in plan.changes if change.suggested_entry)
    entries = [list(lines) for lines in dict.fromkeys(suggested)]
    if not entries:
        return None
    if plan.has_allow_list:
        return f"If this is intended, give the reason and add it to the allow list in {CONFIG_FILE}:", entries
    lead = f"If this is intended, give the reason and add it to {CONFIG_FILE}:"
    return lead, [["allow:", *entries[0]], *entries[1:]]


def _entry_lines(change: PlannedChange) -> Iterator[str]:
    fails = change.outcome and change.outcome.result in (Result.REFUSED, Result.RESTORED, Result.LOST)
    for index, (key, value) in enumerate((change.suggested_entry or {}).items()):
        if isinstance(value, list):
            text = f"[{', '.join(_scalar(each, quoted=not set(each).isdisjoint('[]{},?:')) for each in value)}]"
        elif key == "cascade":
            text = "true  # with all that is deleted with it"
        else:
            text = value if key == "expires" else _scalar(value)
        if (key, value) == ("action", Action.INVALID) and fails:
            text += "  # lets this check pass; the apply will still fail"
        elif (key, value) == ("loses", "nothing"):
            text += "  # does not allow a deletion by force"
        yield f"  {' ' if index else '-'} {key}: {text}"


def _scalar(text: str, quoted: bool = False) -> str:
    """The escapes of `printable` are YAML's too, inside double quotes."""
    is_plain = not quoted and to_yaml(text) == f"{printable(text)}\n"
    return text if is_plain else printable(json.dumps(text, ensure_ascii=False))
