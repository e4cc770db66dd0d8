"""Parses and renders a template."""

from functools import lru_cache
from typing import Final

import gotpl
from gotpl.funcs.sprig.semver import Version
from gotpl.runtime import sync_vm
from gotpl.runtime.values import ValueAdapter

from fieldlock.gotemplate.errors import TemplateError, UnknownOutputError
from fieldlock.gotemplate.functions import MOST_SIZE, functions, size_left
from fieldlock.model.values import Json

# Steps are counted and not timed, so that a slow machine gives the same plan.
_BUDGET: Final = gotpl.ExecutionBudget(
    max_output_chars=MOST_SIZE, max_iterations=100_000, max_template_depth=50, max_function_calls=200_000
)


class _Fields(ValueAdapter):
    """How `.name` is read. gotpl's own way drops a missing key from a pipeline, and shows Python's methods."""

    def lookup(self, value: object, field: str) -> object:
        if isinstance(value, dict):
            if self.missing_key == "error" and field not in value:
                raise gotpl.TemplateExecutionError(f"the map has no key {field}")
            return value.get(field)
        if isinstance(value, Version) and field[0].isupper() and hasattr(value, field):
            return getattr(value, field)
        if value is not None:
            raise gotpl.TemplateExecutionError(f"{field} is read from something that has no fields")
        return None


sync_vm._VALUE_ADAPTERS.update({"zero": _Fields("zero"), "error": _Fields("error")})


@lru_cache(maxsize=1024)
def parse(text: str, *, sprig: bool = True, strict: bool = False) -> gotpl.Template:
    """Raises TemplateError, also for a function that Sprig's hermetic set lacks."""
    try:
        return gotpl.Template(
            text, functions=functions(sprig), missing_key="error" if strict else "zero", budget=_BUDGET
        )
    except gotpl.TemplateError as error:
        raise TemplateError(str(error)) from None
    except RecursionError:
        raise UnknownOutputError("the template is nested too deeply") from None


def render(text: str, values: Json, *, sprig: bool = True, strict: bool = False) -> str:
    """The output, as Go gives it for values that it read from JSON. Raises TemplateError or UnknownOutputError.

    `strict` is Go's option `missingkey=error`.
    """
    size_left.set(MOST_SIZE)
    try:
        return parse(text, sprig=sprig, strict=strict).render(_as_go_reads(values))
    except (gotpl.BudgetExceededError, RecursionError):
        raise UnknownOutputError("the template takes too many steps, or gives too much output") from None
    except gotpl.TemplateError as error:
        raise _cause_of(error) from None


def _cause_of(error: BaseException) -> TemplateError | UnknownOutputError:
    """gotpl wraps whatever a function raises."""
    return error.__cause__ if isinstance(error.__cause__, UnknownOutputError) else TemplateError(str(error))


def _as_go_reads(value: Json) -> Json:
    """A copy, since functions such as `set` change maps, in which every number is a float."""
    if isinstance(value, dict):
        return {key: _as_go_reads(member) for key, member in value.items()}
    if isinstance(value, list):
        return [*map(_as_go_reads, value)]
    return float(value) if type(value) is int else value
