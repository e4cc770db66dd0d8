"""`x-kubernetes-validations`, evaluated as the server does, with each broken rule put at the edits that broke it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from fieldlock.cel.access import unescape
from fieldlock.cel.errors import CelCompileError, CelEvaluationError, CelLimitError
from fieldlock.cel.program import Program, compile_expression
from fieldlock.cel.values import NONE, Optional, Value
from fieldlock.kube.crd.constraints import FORGIVEN
from fieldlock.kube.crd.edits import ChangedValue, edits_in
from fieldlock.kube.crd.fault import RULE, UNEVALUATED, CrdFault
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Schema, Validation
from fieldlock.kube.crd.typed import typed
from fieldlock.model.findings import Quoting
from fieldlock.model.paths import FieldPath, covers, overlaps
from fieldlock.model.values import ABSENT, Json, value_at, with_value

_LONGEST_MESSAGE = 5 * 1024
_MOST_TRIED = 32


def program_of(source: str) -> Program:
    """Raises CelCompileError."""
    return compile_expression(source, ("self", "oldSelf"))


def fields_read(program: Program, schema: Schema, variable: str) -> list[FieldPath]:
    """Where the rule looks, below the value that it is on, by the fields' real names."""
    return [_real_names(path, schema) for path in program.reads.get(variable, ())]


def _real_names(path: FieldPath, schema: Schema | None) -> FieldPath:
    if not path or schema is None:
        return path
    name = unescape(str(path[0])) if schema.properties else str(path[0])
    return (name, *_real_names(path[1:], schema.member(name)))


class RuleInput(NamedTuple):
    """A value whose schema has rules: their `self`, with the `oldSelf` that the server pairs it with."""

    path: FieldPath
    schema: Schema
    old: Json
    """None if nothing pairs with the new value."""
    new: Json


def rule_inputs(old: Json, new: Json, schema: Schema | None, path: FieldPath = ()) -> Iterator[RuleInput]:
    """No rule runs on a null or an absent value. Only in a map list are items paired with old ones."""
    if schema is None or new is None:
        return
    if schema.keywords.validations:
        yield RuleInput(path, schema, old, new)
    if isinstance(new, dict):
        before = old if isinstance(old, dict) else {}
        for key, member in new.items():
            yield from rule_inputs(before.get(key), member, schema.member(key), (*path, key))
    elif isinstance(new, list):
        old_items = schema.items_by_key(old) if schema.list_keys else {}
        for index, item in enumerate(new):
            yield from rule_inputs(old_items.get(schema.key_of(item)), item, schema.item(), (*path, index))


def rule_faults(subject: RuleInput, ratchet: Ratchet, has_schema_errors: bool, doubt: str | None) -> Iterator[CrdFault]:
    """`doubt` says why a transition rule may not have been given the old value that the server would give it."""
    path, schema, old, new = subject
    variables = {"self": typed(new, schema)}
    for validation in schema.keywords.validations:
        if not validation.rule.strip():
            continue
        try:
            is_transition = "oldSelf" in program_of(validation.rule).reads
            if is_transition and old is not None and "oldSelf" not in variables:
                variables["oldSelf"] = typed(old, schema)
            if is_transition and old is None and not validation.optional_old_self:
                continue
            if _holds(validation, old, variables):
                continue
        except (CelCompileError, CelLimitError) as error:
            message = f"the rule `{validation.one_line}` was not evaluated: {error}"
            yield CrdFault(path, message, rule=UNEVALUATED, is_warning=True)
            continue
        except CelEvaluationError as error:
            # The server refuses this too, and no old value excuses it. A schema error is its likeliest cause.
            message = f"{validation.fixed_message} (the rule ends in an error: {error})"
            faults = [] if has_schema_errors else _placed(message, validation, subject, variables)
        else:
            faults = _placed(_message_of(validation, variables), validation, subject, variables)
            if validation.message_expression:
                faults = [fault._replace(quoting=Quoting(path, validation.fixed_message)) for fault in faults]
            if not is_transition and ratchet.forgives(path):
                faults = [fault.as_warning(FORGIVEN) for fault in faults]
        yield from (fault.as_warning(doubt) if doubt and is_transition else fault for fault in faults)


def _holds(validation: Validation, old: Json, variables: dict[str, Value]) -> bool:
    program = program_of(validation.rule)
    if validation.optional_old_self and "oldSelf" in program.reads:
        # Inside an optional, the server hands over a map or a list as plain JSON, without what its schema adds.
        inner = old if isinstance(old, dict | list) else variables.get("oldSelf")
        variables = {**variables, "oldSelf": NONE if old is None else Optional(True, inner)}
    return program.evaluate(variables) is True


def _message_of(validation: Validation, variables: dict[str, Value]) -> str:
    """As on the server, a `messageExpression` that gives no single line of text is passed over."""
    try:
        text = program_of(validation.message_expression).evaluate(variables) if validation.message_expression else ""
    except (CelCompileError, CelEvaluationError):
        text = ""
    text = text.strip() if isinstance(text, str) else ""
    return text if 0 < len(text) <= _LONGEST_MESSAGE and "\n" not in text else validation.fixed_message


def _placed(message: str, validation: Validation, subject: RuleInput, variables: dict[str, Value]) -> list[CrdFault]:
    """At the leaves that changed, if the rule is about change; else where its author points, or at all it reads."""
    path, schema, old, new = subject
    program = program_of(validation.rule)
    read = fields_read(program, schema, "self")

    def fails(candidate: Json) -> bool:
        try:
            return not _holds(validation, old, {**variables, "self": typed(candidate, schema)})
        except CelEvaluationError:
            return True

    if "oldSelf" in program.reads and old is not None:
        edits = blame(old, new, schema, read + fields_read(program, schema, "oldSelf"), fails)
        if edits := [edit for edit in edits if covers(validation.place, edit.path)]:
            return [CrdFault((*path, *edit.path), message, edit.new, edit.old, rule=RULE) for edit in edits]
    place = validation.place or (read[0] if len(read) == 1 else ())
    value = value_at(new, place)
    return [CrdFault((*path, *place), message, ABSENT if isinstance(value, dict | list) else value, rule=RULE)]


def blame(
    old: Json, new: Json, schema: Schema, read: list[FieldPath], fails: Callable[[Json], bool]
) -> list[ChangedValue]:
    """The edits that break the rule each on its own, or else all that it reads."""
    changed = edits_in(ChangedValue((), (), old, new), schema)
    edits = [edit for edit in changed if any(overlaps(path, edit.path) for path in read)]
    if not 1 < len(edits) <= _MOST_TRIED or fails(old):
        return edits
    return [edit for edit in edits if fails(with_value(old, edit.old_path, edit.new))] or edits
