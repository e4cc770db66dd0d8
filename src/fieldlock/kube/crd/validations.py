"""`x-kubernetes-validations`, evaluated as the server does."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.cel.errors import CelCompileError, CelEvaluationError, CelLimitError
from fieldlock.cel.program import Program
from fieldlock.cel.values import NONE, Optional, Value
from fieldlock.kube.crd.blame import blame
from fieldlock.kube.crd.constraints import FORGIVEN
from fieldlock.kube.crd.expressions import field_path_of, fields_read, fixed_message, message_of, one_line, program_of
from fieldlock.kube.crd.fault import RULE, UNEVALUATED, CrdFault
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Schema, Validation
from fieldlock.kube.crd.typed import typed
from fieldlock.model.findings import Quoting
from fieldlock.model.paths import FieldPath, covers
from fieldlock.model.values import ABSENT, Json, value_at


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


class Circumstances(NamedTuple):
    """What is known of the whole object when one of its rules runs."""

    ratchet: Ratchet
    has_schema_errors: bool
    """A rule that then cannot be evaluated most likely trips over one of them, and adds nothing."""
    doubt_about_old: str | None
    """Why a transition rule may not have been given what the server would give it."""


def rule_faults(rule_input: RuleInput, circumstances: Circumstances) -> Iterator[CrdFault]:
    variables = {"self": typed(rule_input.new, rule_input.schema)}
    for validation in rule_input.schema.keywords.validations:
        if not validation.rule.strip():
            continue
        try:
            program = program_of(validation.rule)
            is_transition = "oldSelf" in program.reads
            if is_transition and rule_input.old is not None and "oldSelf" not in variables:
                variables["oldSelf"] = typed(rule_input.old, rule_input.schema)
            if is_transition and rule_input.old is None and not validation.optional_old_self:
                continue
            faults = _check(program, validation, rule_input, variables, circumstances)
        except (CelCompileError, CelLimitError) as error:
            message = f"the rule `{one_line(validation)}` was not evaluated: {error}"
            yield CrdFault(rule_input.path, message, rule=UNEVALUATED, is_warning=True)
            continue
        doubt = circumstances.doubt_about_old if is_transition else None
        yield from (fault.as_warning(doubt) if doubt else fault for fault in faults)


def _check(
    program: Program,
    validation: Validation,
    rule_input: RuleInput,
    variables: dict[str, Value],
    circumstances: Circumstances,
) -> list[CrdFault]:
    try:
        if _holds(program, validation, rule_input, variables):
            return []
    except CelLimitError:
        raise
    except CelEvaluationError as error:
        # The server refuses this too, and forgives it for no old value.
        message = f"{fixed_message(validation)} (the rule ends in an error: {error})"
        return [] if circumstances.has_schema_errors else _placed(message, program, validation, rule_input, variables)
    faults = _placed(message_of(validation, variables), program, validation, rule_input, variables)
    if validation.message_expression:
        faults = [fault._replace(quoting=Quoting(rule_input.path, fixed_message(validation))) for fault in faults]
    if "oldSelf" not in program.reads and circumstances.ratchet.forgives(rule_input.path):
        return [fault.as_warning(FORGIVEN) for fault in faults]
    return faults


def _holds(program: Program, validation: Validation, rule_input: RuleInput, variables: dict[str, Value]) -> bool:
    if validation.optional_old_self and "oldSelf" in program.reads:
        # Inside an optional, the server hands over a map or a list as plain JSON, without what its schema adds.
        old = rule_input.old if isinstance(rule_input.old, dict | list) else variables.get("oldSelf")
        variables = {**variables, "oldSelf": NONE if rule_input.old is None else Optional(True, old)}
    return program.evaluate(variables) is True


def _placed(
    message: str, program: Program, validation: Validation, rule_input: RuleInput, variables: dict[str, Value]
) -> list[CrdFault]:
    """At the leaves that changed, if the rule is about change; else where its author points, or at all it reads."""
    pointed = field_path_of(validation)
    read = fields_read(program, rule_input.schema, "self")
    if "oldSelf" in program.reads and rule_input.old is not None:

        def fails(candidate: Json) -> bool:
            try:
                return not _holds(
                    program, validation, rule_input, {**variables, "self": typed(candidate, rule_input.schema)}
                )
            except CelEvaluationError:
                return True

        edits = blame(
            rule_input.old,
            rule_input.new,
            rule_input.schema,
            read + fields_read(program, rule_input.schema, "oldSelf"),
            fails,
        )
        if edits := [edit for edit in edits if covers(pointed, edit.path)]:
            return [CrdFault((*rule_input.path, *edit.path), message, edit.new, edit.old, rule=RULE) for edit in edits]
    place = pointed or (read[0] if len(read) == 1 else ())
    value = value_at(rule_input.new, place)
    return [
        CrdFault((*rule_input.path, *place), message, ABSENT if isinstance(value, dict | list) else value, rule=RULE)
    ]
