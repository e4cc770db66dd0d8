"""The waiver annotation, in CEL."""

from typing import NamedTuple

from fieldlock.engine.waiver import WAIVE
from fieldlock.export import limits
from fieldlock.export.comparisons import SPACE
from fieldlock.export.logic import all_of, choose
from fieldlock.export.tables import read_table
from fieldlock.export.values import EMPTY_LIST, dyn, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import let, read
from fieldlock.model.paths import PLAIN_NAME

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
