"""Which fields a CRD keeps from changing, and by which rule."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.cel.errors import CelCompileError
from fieldlock.cel.syntax import Call, Node, dotted_name
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.validations import fields_read, program_of
from fieldlock.model.paths import Pattern


class TransitionRule(NamedTuple):
    """One field that one transition rule compares with its old value."""

    field: Pattern
    rule_on: Pattern
    """What `self` is. The rule runs only when that is set on both sides, unless it has `optionalOldSelf`."""
    rule: str
    message: str
    """Empty if the CRD gives no fixed one."""
    is_plain: bool
    """Whether the rule says no more than that the two are equal."""


def locks_of(root: Schema) -> Iterator[TransitionRule]:
    for place, schema in root.walk():
        for validation in schema.keywords.validations:
            try:
                program = program_of(validation.rule)
            except CelCompileError:
                fields, is_plain = [validation.place] * ("oldSelf" in validation.rule), False
            else:
                fields, is_plain = fields_read(program, schema, "oldSelf"), _is_equality(program.tree)
                if fields == [()] and not is_plain:
                    fields = [validation.place]
            for field in fields:
                yield TransitionRule((*place, *field), place, validation.one_line, validation.message.strip(), is_plain)


def _is_equality(node: Node) -> bool:
    if not isinstance(node, Call) or node.function not in ("_==_", "_&&_"):
        return False
    if node.function == "_&&_":
        return all(map(_is_equality, node.arguments))
    old, new = sorted(dotted_name(argument) or "" for argument in node.arguments)
    return old.startswith("oldSelf") and new == f"self{old.removeprefix('oldSelf')}"
