"""What a server is asked about one object, and how."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeAlias, TypeVar

from fieldlock.cluster.client import Client
from fieldlock.cluster.dry_run import DryRun, dry_run, refusal_to_recreate
from fieldlock.cluster.errors import ApiError, ClusterError, KindNotServed
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, Json, JsonObject
from fieldlock.plan.dry_run.applying import way_to_apply

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Told of a step, how much of it is done, and its size if that is known."""

_CONCURRENT_REQUESTS = 8
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class DryRunRequest(NamedTuple):
    old: JsonObject | None
    new: JsonObject
    shape: Shape | None = None
    recreation: bool = False
    """Whether to ask if `new` could be created even when the update is accepted, since a policy refuses it."""


class Unconfirmed(NamedTuple):
    reason: str
    refusal: ApiError | None = None
    """What the server said, kept apart because it may quote sensitive values."""


Outcome: TypeAlias = DryRun | Unconfirmed


def no_progress(step: str, done: int, total: int | None) -> None:
    pass


def concurrently(
    work: Callable[[_Item], _Result], items: Sequence[_Item], step: str = "", progress: Progress = no_progress
) -> list[_Result]:
    pool = ThreadPoolExecutor(_CONCURRENT_REQUESTS)
    results: list[_Result] = []
    try:
        for result in pool.map(work, items):
            results.append(result)
            progress(step, len(results), len(items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results


def ask(client: Client, question: DryRunRequest, stored: Json = ABSENT) -> Outcome:
    """Dry runs only. `stored` is the object that the server holds, if the caller has it."""
    try:
        manager, patch = way_to_apply(question.old, question.new, question.shape)
        answer = dry_run(client, question.new, manager=manager, stored=stored, merge_patch=patch)
        if question.recreation and answer.stored is not None and not answer.action.refused:
            answer = answer._replace(create_refusal=refusal_to_recreate(client, question.new, answer.stored))
    except ClusterError as error:
        return no_answer("the dry run failed", error)
    return answer


def no_answer(reason: str, error: ClusterError) -> Unconfirmed:
    if isinstance(error, ApiError):
        return Unconfirmed(reason, error)
    return Unconfirmed(str(error) if isinstance(error, KindNotServed) else f"{reason}: {error}")
