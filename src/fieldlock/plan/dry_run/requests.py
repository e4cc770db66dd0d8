"""Sends the dry runs for one object, the way that its applier would send it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeAlias, TypeVar

from fieldlock.appliers.applier import Method
from fieldlock.cluster.client import DEFAULT_MANAGER, Client
from fieldlock.cluster.dry_run import DryRun, dry_run, refusal_to_recreate
from fieldlock.cluster.errors import ApiError, ClusterError, KindNotServed
from fieldlock.engine.simulate import as_manifest, merged
from fieldlock.inputs.options import Progress, no_progress
from fieldlock.kube.ownership import appliers_of, ownership_of
from fieldlock.model.objects import is_stored
from fieldlock.model.rules import Shape
from fieldlock.model.values import ABSENT, Json, JsonObject, same

_CONCURRENT_REQUESTS = 8
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class DryRunRequest(NamedTuple):
    """One create or update to try."""

    old: JsonObject | None
    new: JsonObject
    shape: Shape | None = None
    method: Method = Method.SERVER_SIDE
    recreation: bool = False
    """Whether to ask if `new` could be created even when the update is accepted, since a policy refuses it."""


class Unconfirmed(NamedTuple):
    """Why there is no dry run to go by."""

    reason: str
    refusal: ApiError | None = None
    """What the server said, kept apart because it may quote sensitive values."""


DryRunResult: TypeAlias = DryRun | Unconfirmed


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


def send(client: Client, request: DryRunRequest, stored: Json = ABSENT) -> DryRunResult:
    """Dry runs only. `stored` is the object that the server holds, if the caller has it."""
    try:
        for manager, patch in _writes(request):
            tried = dry_run(client, request.new, manager=manager, stored=stored, merge_patch=patch)
            if tried.action.refused:
                break
        if request.recreation and tried.stored is not None and not tried.action.refused:
            tried = tried._replace(create_refusal=refusal_to_recreate(client, request.new, tried.stored))
    except ClusterError as error:
        return failed("the dry run failed", error)
    return tried


def failed(reason: str, error: ClusterError) -> Unconfirmed:
    if isinstance(error, ApiError):
        return Unconfirmed(reason, error)
    return Unconfirmed(str(error) if isinstance(error, KindNotServed) else f"{reason}: {error}")


def _writes(request: DryRunRequest) -> Iterator[tuple[str, JsonObject | None]]:
    """The field manager of each write to try, with its merge patch, or None for a server-side apply."""
    old, new, shape, method, _ = request
    if old is None or not is_stored(old):
        yield DEFAULT_MANAGER, None
        return
    if method is Method.SERVER_SIDE:
        # A field goes only when its owner stops sending it, so the apply must come from whoever applied before.
        applying = [entry for entry in appliers_of(old) if entry.get("operation") == "Apply"]
        latest = max(applying, key=lambda entry: str(entry.get("time")), default=None)
        yield str(latest.get("manager")) if latest else DEFAULT_MANAGER, None
        if latest or ownership_of(old).applier is ABSENT:
            return
        # It was written client-side. The applier next takes those fields over, and drops the ones that NEW lacks.
    yield DEFAULT_MANAGER, _merge_patch_between(old, merged(method, old, old, as_manifest(new), shape))


def _merge_patch_between(before: JsonObject, after: JsonObject) -> JsonObject:
    patch: JsonObject = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if not same(before.get(key), value):
            both_maps = isinstance(value, dict) and isinstance(before.get(key), dict)
            patch[key] = _merge_patch_between(before[key], value) if both_maps else value
    return patch
