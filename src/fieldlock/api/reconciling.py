"""The controller's reconcile, inside another operator."""

import os
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from fieldlock.api.judging import Object
from fieldlock.api.policies import Policies
from fieldlock.api.values import plain_object

if TYPE_CHECKING:
    from fieldlock.controller.on_demand import OnDemandController


@dataclass(frozen=True, kw_only=True)
class Reconciled:
    """How a reconcile ended, in the words of the owner's Ready condition."""

    reason: str
    """`Ready`, `ResourcesNotReady`, `Paused`, `Deleting`, `Deleted`, `Conflict`, `RelatedObjectMissing` or `Failed`."""
    message: str


class Reconciler:
    """Does for one owner at a time what `fieldlock reconcile` does. Make one, and share it between handlers.

    It connects on first use: to the cluster of `kubeconfig`, or else as kubectl would, or else to the pod's own.
    It needs the controller's permissions, less `watch` and the Lease, and `get` on related kinds.

    kopf calls no handler for an owner that was deleted before kopf first saw it. So take over from the controller only
    while no owner is being deleted.
    """

    def __init__(self, policies: Policies, *, kubeconfig: str | os.PathLike[str] | None = None) -> None:
        self._policies = policies._set
        self._kubeconfig = kubeconfig
        self._connecting = threading.Lock()

    def reconcile(self, owner: Object) -> Reconciled:
        """Looks up, derives, applies, prunes and writes the status, once. Call it for a deleted owner too.

        It blocks until that is done. Raises FieldlockError if the owner cannot be read or its status written.
        """
        # Two first calls at once must not each make a controller, with its own locks on the owners.
        with self._connecting:
            controller = self._controller
        result = controller.reconcile(plain_object(owner))
        return Reconciled(reason=result.reason, message=result.message)

    @cached_property
    def _controller(self) -> "OnDemandController":
        from fieldlock.cluster.client import connect
        from fieldlock.controller.on_demand import OnDemandController

        return OnDemandController(connect(self._kubeconfig), self._policies)
