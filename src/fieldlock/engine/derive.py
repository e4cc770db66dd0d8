"""What is to be applied for one owner. `render` and the controller both call this."""

from msgspec.structs import replace

from fieldlock.embedded.embedding import Embedding
from fieldlock.embedded.outcome import Conflict, Derivation, Fault
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import group_kind_of, is_terminating
from fieldlock.model.paths import FieldPath, Pattern, format_path
from fieldlock.model.values import JsonObject


def derive(owner: JsonObject, embedding: Embedding, related: Lookup) -> Derivation:
    """A pause outranks deletion, and deletion needs no related object. The owner is left alone."""
    pause = embedding.pause(owner, related)
    if pause.paused_by:
        return pause
    if is_terminating(owner):
        return Derivation(faults=tuple(fault for fault in pause.faults if fault.category == "unanswered"))
    derivation = embedding.mutate(owner, related)
    return replace(derivation, faults=merged_faults(derivation.faults, pause.faults))


def merged_faults(faults: tuple[Fault, ...], more: tuple[Fault, ...]) -> tuple[Fault, ...]:
    said = {fault.message for fault in faults}
    return (*faults, *(fault for fault in more if fault.message not in said))


def place_of(problem: Conflict | Fault, embedding: Embedding) -> FieldPath:
    """Where a problem is in the owner that holds it."""
    return embedding.path if problem.index is None else (*embedding.path, problem.index, *problem.path)


def sentence_for(problem: Conflict | Fault, embedding: Embedding) -> str:
    """The whole problem, for a reader who has nothing else in view."""
    if problem.within:
        place = "" if problem.index is None else f", embedded object {problem.index}, {format_path(problem.path)}"
        return f"in {problem.within}{place}: {problem.message}"
    return (
        problem.message if problem.index is None else f"{format_path(place_of(problem, embedding))}: {problem.message}"
    )


def sensitive_places(embedding: Embedding, derivation: Derivation, index: int) -> tuple[Pattern, ...]:
    """The places in one derived resource whose values may appear in no output."""
    derived = (field.path for field in derivation.derived if field.index == index and field.sensitive)
    return (*embedding.sensitive_in(index, group_kind_of(derivation.drafts[index])), *derived)
