"""The parts of one `x-kubernetes-validations` entry, made ready to use."""

import re

from fieldlock.cel.access import unescape
from fieldlock.cel.errors import CelCompileError, CelEvaluationError
from fieldlock.cel.program import Program, compile_expression
from fieldlock.cel.values import Value
from fieldlock.kube.crd.schema import Schema, Validation
from fieldlock.model.paths import FieldPath

_FIELD_STEP = re.compile(r"\.([^.\[\]]+)|\['((?:[^'\\]|\\.)*)'\]")
_LONGEST_MESSAGE = 5 * 1024
_REASONS = {"FieldValueRequired": "is required", "FieldValueForbidden": "is forbidden"}
_REASONS |= {"FieldValueDuplicate": "is a duplicate"}


def program_of(source: str) -> Program:
    """Raises CelCompileError."""
    return compile_expression(source, ("self", "oldSelf"))


def one_line(validation: Validation) -> str:
    return " ".join(validation.rule.split())


def field_path_of(validation: Validation) -> FieldPath:
    steps = _FIELD_STEP.findall(validation.field_path)
    return tuple(plain or re.sub(r"\\(.)", r"\1", quoted) for plain, quoted in steps)


def fields_read(program: Program, schema: Schema, variable: str) -> list[FieldPath]:
    """Where the rule looks, below the value that it is on, by the fields' real names."""
    return [_real_names(path, schema) for path in program.reads.get(variable, ())]


def _real_names(path: FieldPath, schema: Schema | None) -> FieldPath:
    if not path or schema is None:
        return path
    name = unescape(str(path[0])) if schema.properties else str(path[0])
    return (name, *_real_names(path[1:], schema.member(name)))


def fixed_message(validation: Validation) -> str:
    failed = f"failed rule: {one_line(validation)}"
    reason = _REASONS.get(validation.reason)
    return validation.message.strip() or (f"{reason}; {failed}" if reason else failed)


def message_of(validation: Validation, variables: dict[str, Value]) -> str:
    """As on the server, a `messageExpression` that gives no single line of text is passed over."""
    try:
        text = program_of(validation.message_expression).evaluate(variables) if validation.message_expression else ""
    except (CelCompileError, CelEvaluationError):
        text = ""
    text = text.strip() if isinstance(text, str) else ""
    return text if 0 < len(text) <= _LONGEST_MESSAGE and "\n" not in text else fixed_message(validation)
