"""The delete guard's label and the waiver annotation, in CEL."""

from typing import NamedTuple

from fieldlock.engine.guard import PROTECT, PROTECTED, UNGUARDED, UNPROTECT_HINT
from fieldlock.engine.refusal import forbidden
from fieldlock.engine.waiver import WAIVE
from fieldlock.export import limits
from fieldlock.export.comparisons import SPACE
from fieldlock.export.logic import all_of, choose
from fieldlock.export.values import EMPTY_LIST, dyn, quoted
from fieldlock.export.writing import PolicyVariables, let, merged, read, read_table
from fieldlock.model.objects import LAST_APPLIED
from fieldlock.model.paths import PLAIN_NAME
from fieldlock.model.values import JsonObject

_LABEL = ("metadata", "labels", PROTECT)
_DELETIONS = {"apiVersions": ["*"], "operations": ["DELETE"]}

GUARDED: JsonObject = {
    "objectSelector": {"matchLabels": {PROTECT: PROTECTED}},
    "resourceRules": [{"apiGroups": ["*"], "resources": ["*"], **_DELETIONS}],
    "excludeResourceRules": [
        {"apiGroups": [kind.group], "resources": [resource], **_DELETIONS} for kind, resource in UNGUARDED.items()
    ],
}
REFUSE_DELETION: JsonObject = {
    "expression": f"{read('dyn(oldObject)', ('metadata', 'deletionTimestamp'))} != null",
    "reason": "Forbidden",
    "message": forbidden(f"the object is protected. {UNPROTECT_HINT}").message,
}


def once_unprotected(old: str, new: str, variables: PolicyVariables) -> tuple[str, str]:
    """The old object, less the label if this change takes it off; and whether that is all, which no rule may refuse."""
    labels, new_labels = (f"{side}.metadata.?labels.orValue({{}})" for side in (old, new))
    annotations = [f"{side}.metadata.?annotations.orValue({{}})" for side in (old, new)]
    unprotects = all_of(
        f"{variables.read(old, _LABEL)} == {quoted(PROTECTED)}",
        "request.operation == 'UPDATE'",
        f"{variables.read(new, _LABEL)} != {quoted(PROTECTED)}",
        f"[{old}, {labels}, {', '.join(annotations)}].all(m, size(m) <= {limits.REBUILT_KEYS})",
    )
    unprotects = variables.define("unprotects", unprotects)
    key = quoted(PROTECT)
    new_label = f"{key} in {new_labels} ? {{{key}: {new_labels}[{key}]}} : {{}}"
    kept = variables.define("labels kept", merged((_without(labels, PROTECT), new_label)))
    metadata = merged((_without(f"{old}.metadata", "labels"), f"size({kept}) > 0 ? {{'labels': {kept}}} : {{}}"))
    unprotected = merged((_without(old, "metadata"), f"{{'metadata': {metadata}}}"))
    nothing_else = all_of(
        unprotects,
        f"size({old}) == size({new}) && {_without(old, 'metadata')} == {_without(new, 'metadata')}",
        f"{kept} == {new_labels}",
        " == ".join(_without(side, LAST_APPLIED) for side in annotations),
        *(f"{old}.metadata.?{key} == {new}.metadata.?{key}" for key in ("finalizers", "ownerReferences")),
    )
    return (
        variables.define("oldUnprotected", dyn(choose(unprotects, unprotected, old))),
        variables.define("only unprotects", nothing_else),
    )


def _without(members: str, key: str) -> str:
    return dyn(f"{members}.transformMap(k, x, k != {quoted(key)}, x)")


_BRACKET = (
    rf"""\[([0-9]{{1,9}}|"([^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*"|'[^']*'|\*|{PLAIN_NAME}(, ?{PLAIN_NAME})*)\]"""
)
_STEP = f"{PLAIN_NAME}|{_BRACKET}"
_PATH = rf"({_STEP})(\.{PLAIN_NAME}|{_BRACKET})*"
_GAP = f"[{SPACE}]*"
_HEAD = f"^{_GAP}({_PATH}{_GAP},{_GAP})*{_PATH}{_GAP}:"
_LINE = r"[^\n-\r\x1c-\x1e\x85\x{2028}\x{2029}]+"
_PRINT = f"[^{SPACE}]"

_READ_STEP = read_table("messages.yaml")["waived step"]
_ANNOTATION = ("metadata", "annotations", WAIVE)


class CelWaiver(NamedTuple):
    patterns: str
    """Each a list of steps, with null for any item."""
    unreadable: str


def read_waiver(old: str, new: str, variables: PolicyVariables) -> CelWaiver:
    """Reads the waiver, which counts only in the change that sets or alters it. An unreadable one waives nothing."""
    written = read(new, _ANNOTATION)
    is_not_new = f"{written} in [dyn(null), {read(old, _ANNOTATION)}]"
    text = variables.define("waiver", dyn(choose(is_not_new, "dyn('')", written)))
    lines = variables.define(
        "waiver lines", dyn(f"{text}.findAll({quoted(_LINE)}).filter(line, line.matches({quoted(_PRINT)}))")
    )
    heads = variables.define("waiver heads", dyn(f"{lines}.map(line, line.find({quoted(_HEAD)}))"))
    paths = variables.define("waiver paths", dyn(f"{heads}.join(' ').findAll({quoted(_PATH)})"))
    readable = all_of(
        f"size({text}) <= {limits.WAIVER_CHARACTERS}",
        f"size({lines}) <= {limits.WAIVER_PATHS}",
        f"{heads}.all(i, head, head != '' && {lines}[i].substring(size(head)).matches({quoted(_PRINT)}))",
        f"size({paths}) <= {limits.WAIVER_PATHS}",
    )
    readable = variables.define("waiver is readable", readable)
    patterns = dyn(f"{paths}.map(path, path.findAll({quoted(_STEP)}).map(step, {_READ_STEP}))")
    return CelWaiver(variables.define("waived", choose(readable, patterns, EMPTY_LIST)), f"!{readable}")


def not_waived(findings: str, waiver: CelWaiver) -> str:
    covers = "size(steps) <= size(f.path) && steps.all(i, step, step == null || step == f.path[i])"
    left = dyn(f"found.filter(f, !f.about.waivable || !{waiver.patterns}.exists(steps, {covers}))")
    return let("found", findings, choose(f"size(found) > {limits.WAIVED_FINDINGS}", "found", left))
