"""`gitops.read` returns its inputs with their last lines already read as the applier reads them."""

from collections.abc import Callable

from fieldlock.model.objects import ObjectId
from fieldlock.model.targets import Target


def as_flux_reads(target: Target, is_applied_by_flux: Callable[[ObjectId], bool]) -> Target:
    return target
