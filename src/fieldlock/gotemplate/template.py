"""Parses and renders a template."""

import re
from functools import lru_cache
from typing import Final

import gotpl
from gotpl.funcs.sprig.semver import Version
from gotpl.runtime import sync_vm
from gotpl.runtime.policy import ExecutionBudgetState
from gotpl.runtime.values import ValueAdapter

from fieldlock.gotemplate.dialect import Dialect, TextMap
from fieldlock.gotemplate.errors import TemplateError, UnknownOutputError
from fieldlock.gotemplate.functions import MOST_SIZE, functions, given_values, size_left
from fieldlock.model.values import Json

# Steps are counted and not timed, so that a slow machine gives the same plan.
_BUDGET: Final = gotpl.ExecutionBudget(
    max_output_chars=MOST_SIZE, max_iterations=100_000, max_template_depth=50, max_function_calls=200_000
)
_QUOTED: Final = r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|`[^`]*`"""


class _ZeroTextMap(TextMap):
    """A map of strings under `missingkey=zero`. For other maps that option changes nothing that is printed."""


class _Fields(ValueAdapter):
    """How `.name` is read. gotpl's own way drops a missing key from a pipeline, and shows Python's methods."""

    def lookup(self, value: object, field: str) -> object:
        if isinstance(value, dict):
            if self.missing_key == "error" and field not in value:
                raise gotpl.TemplateExecutionError(f"the map has no key {field}")
            return value.get(field, "" if isinstance(value, _ZeroTextMap) else None)
        if isinstance(value, Version) and field[0].isupper() and hasattr(value, field):
            return getattr(value, field)
        if value is not None:
            raise gotpl.TemplateExecutionError(f"{field} is read from something that has no fields")
        return None


class _CountedSteps(ExecutionBudgetState):
    """gotpl limits only the depth of `template` actions, and 40 that each call the next twice would run for days."""

    def check_template_depth(self, depth: int) -> None:
        super().check_template_depth(depth)
        self.consume_function_call()


sync_vm._VALUE_ADAPTERS.update({"zero": _Fields("zero"), "error": _Fields("error")})
vars(sync_vm)["ExecutionBudgetState"] = _CountedSteps


@lru_cache(maxsize=1024)
def parse(text: str, *, sprig: bool = True, strict: bool = False, dialect: Dialect | None = None) -> gotpl.Template:
    """Raises TemplateError, also for a function that the dialect lacks. By default that is Sprig's hermetic set."""
    dialect = dialect or Dialect("hermetic" if sprig else "none")
    try:
        return gotpl.Template(
            _with_calls_enclosed(text, dialect),
            delimiters=dialect.delimiters,
            functions=functions(dialect),
            missing_key="error" if strict else "zero",
            budget=_BUDGET,
        )
    except gotpl.TemplateError as error:
        raise TemplateError(str(error)) from None
    except RecursionError:
        raise UnknownOutputError("the template is nested too deeply") from None


def render(
    text: str,
    values: Json,
    *,
    sprig: bool = True,
    strict: bool = False,
    zero: bool = False,
    dialect: Dialect | None = None,
) -> str:
    """The output, as Go gives it for values that it read from JSON. Raises TemplateError or UnknownOutputError.

    `strict` is Go's option `missingkey=error`, and `zero` is `missingkey=zero`.
    """
    size_left.set(MOST_SIZE)
    try:
        given_values.set(values := _as_go_reads(values, zero))
        template = parse(text, sprig=sprig, strict=strict, dialect=dialect)
        return template.render(None if dialect and dialect.values_function else values)
    except (gotpl.BudgetExceededError, RecursionError):
        raise UnknownOutputError("the template takes too many steps, or gives too much output") from None
    except gotpl.TemplateError as error:
        raise _cause_of(error) from None


def _with_calls_enclosed(text: str, dialect: Dialect) -> str:
    """Go reads `inputs.name` as a field of a function's result. gotpl takes only `(inputs).name`."""
    if not (name := dialect.values_function):
        return text
    start, end = map(re.escape, dialect.delimiters)
    call = re.compile(rf"{_QUOTED}|(?<![\w.$])({name})(?=\.)", re.DOTALL)

    def enclosed(action: re.Match[str]) -> str:
        return call.sub(lambda found: f"({name})" if found[1] else found[0], action[0])

    return re.sub(rf"{start}(?>{_QUOTED}|(?!{end}).)*+", enclosed, text, flags=re.DOTALL)


def _cause_of(error: BaseException) -> TemplateError | UnknownOutputError:
    """gotpl wraps whatever a function raises."""
    return error.__cause__ if isinstance(error.__cause__, UnknownOutputError) else TemplateError(str(error))


def _as_go_reads(value: Json, zero: bool) -> Json:
    """A copy, since functions such as `set` change maps, in which every number is a float."""
    if isinstance(value, TextMap):
        return _ZeroTextMap(value) if zero else TextMap(value)
    if isinstance(value, dict):
        return {key: _as_go_reads(member, zero) for key, member in value.items()}
    if isinstance(value, list):
        return [_as_go_reads(item, zero) for item in value]
    return float(value) if type(value) is int else value
