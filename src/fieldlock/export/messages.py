"""The validations that turn a list of findings into a refusal worded as engine.refusal words it.

The server falls back on `message` when a `messageExpression` fails, is empty or too long, or holds a line break, and
on the text of the expression when there is no `message`. So each validation has both, and each is safe alone.
"""

from collections.abc import Sequence

from fieldlock.appliers.flux import TRIGGER_PATTERN, TRIGGERS
from fieldlock.engine.refusal import MOST_EXPLAINED, REPLACE_CAUSE, REPLACE_LEAD, defuse, forbidden
from fieldlock.engine.waiver import WAIVE, waiver_advice
from fieldlock.export.logic import IS_SUBRESOURCE, choose
from fieldlock.export.tables import filled, read_table
from fieldlock.export.values import dyn, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import let
from fieldlock.model.findings import Finding
from fieldlock.model.paths import PLAIN_NAME
from fieldlock.model.values import JsonObject
from fieldlock.policy.compiled import CompiledPolicy

ANY_TRIGGER = f"(?i){TRIGGER_PATTERN}"

_CEL = read_table("messages.yaml")
_PATH = filled(_CEL["path"], plain_name=quoted(f"^{PLAIN_NAME}$"))
_UNREADABLE_WAIVER = f" The annotation {WAIVE} has no effect: write each line as `PATH: REASON`."


def refusals(
    errors: str,
    may_replace: bool,
    waiver_is_unreadable: str,
    variables: PolicyVariables,
    policies: Sequence[CompiledPolicy],
) -> list[JsonObject]:
    """A 403, and then a 422 for when every error is one that re-creating fixes. They exclude each other."""
    shown = _first_few(errors, variables)
    paths = _sorted_set(f"{shown}.map(f, f.about.waivable, {_PATH})")
    before, _, after = _waiver_advice(policies).rpartition("PATHS")
    advice = let(
        "paths", paths, choose("size(paths) == 0", "''", f"{quoted(f' {before}')} + paths.join(', ') + {quoted(after)}")
    )
    hints = _sorted_set(f"{shown}.map(f, f.about.hint != '', ' ' + f.about.hint)")
    unreadable = choose(waiver_is_unreadable, quoted(_UNREADABLE_WAIVER), "''")
    text = f"{_listed(errors, shown, ': ')} + '.' + {hints}.join('') + {unreadable} + {advice}"
    # Whoever writes to a subresource holds no manifest to create the object from again.
    can_replace = f"(!{IS_SUBRESOURCE} && {errors}.all(f, f.replaces))"
    passes = f"size({errors}) == 0" + (f" || {can_replace}" if may_replace else "")
    fixed = forbidden("a fieldlock policy refuses this change; `fieldlock plan` shows why").message
    rejection = _validation(errors, passes, "Forbidden", fixed, _defused(text))
    if not may_replace:
        return [rejection]
    lead = f"{REPLACE_LEAD}; delete and re-create the object: "
    text = f"{quoted(lead)} + {_listed(errors, shown, f': {REPLACE_CAUSE}: ')}"
    passes = f"size({errors}) == 0 || !{can_replace}"
    return [
        rejection,
        _validation(errors, passes, "Invalid", lead + REPLACE_CAUSE, filled(_CEL["one line"], text=text)),
    ]


def _waiver_advice(policies: Sequence[CompiledPolicy]) -> str:
    """With `PATHS` in the place of the paths. It warns of the worst that any of the kind's policies says."""
    specs = [compiled.policy.spec for compiled in policies]
    errors = (Finding(path=("PATHS",), rule="", message="", waivable=True, enforced_by=s.enforced_by) for s in specs)
    return waiver_advice(errors, next(filter(None, (spec.deletion_loses for spec in specs)), None)) or ""


def warnings(findings: str, variables: PolicyVariables) -> list[JsonObject]:
    """The one validation of a policy that is bound with `Warn`."""
    text = _listed(findings, _first_few(findings, variables), ": ")
    fixed = "a fieldlock policy warns of this change; `fieldlock plan` shows why"
    return [_validation(findings, f"size({findings}) == 0", "Forbidden", fixed, _defused(text))]


def _validation(findings: str, passes: str, reason: str, fixed_message: str, text: str) -> JsonObject:
    # The server evaluates a message even for a validation that passes.
    message = f"string({choose(f'size({findings}) == 0', quoted(''), text)})"
    return {"expression": passes, "reason": reason, "message": fixed_message, "messageExpression": message}


def _first_few(findings: str, variables: PolicyVariables) -> str:
    return variables.define("explained", dyn(f"{findings}.transformList(i, f, i < {MOST_EXPLAINED}, f)"))


def _listed(findings: str, shown: str, separator: str) -> str:
    explained = f"{_PATH} + {quoted(separator)} + f.says + ' (' + {_CEL['values']} + 'rule ' + f.about.rule + ')'"
    more = choose(f"size({findings}) > {MOST_EXPLAINED}", "'; and more'", "''")
    return f"{_sorted_set(f'{shown}.map(f, {explained})')}.join('; ') + {more}"


def _sorted_set(texts: str) -> str:
    return filled(_CEL["sorted set"], texts=texts)


def _defused(text: str) -> str:
    """On one line, and without the words that make Flux delete the object.

    The server cannot replace by pattern, so where they are in other capitals, the fixed message is used.
    """
    line = filled(_CEL["one line"], text=text)
    replaced = line + "".join(f".replace({quoted(trigger)}, {quoted(defuse(trigger))})" for trigger in TRIGGERS)
    return let("safe", replaced, choose(f"safe.matches({quoted(ANY_TRIGGER)})", "''", "safe"))
