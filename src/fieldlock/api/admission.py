"""The webhook, inside another program."""

import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from fieldlock.api.policies import PACKS_ALONE, Policies

if TYPE_CHECKING:
    import kopf

Kubeconfig = str | os.PathLike[str] | None


def webhook_app(policies: Policies = PACKS_ALONE, *, kubeconfig: Kubeconfig = None) -> Callable[..., Awaitable[None]]:
    """The webhook as an ASGI application, which can be mounted under any prefix.

    Related objects are read from the cluster of `kubeconfig`, or in a pod from its own. With neither, the rules that
    need them warn.
    """
    from fieldlock.webhook.app import WebhookApp
    from fieldlock.webhook.lookups import admission_lookup

    return WebhookApp(policies._set, admission_lookup(kubeconfig))


def add_to_kopf(
    policies: Policies, *, registry: "kopf.OperatorRegistry | None" = None, kubeconfig: Kubeconfig = None
) -> None:
    """Registers admission handlers for the kinds of your own policies. `kubeconfig` is as for `webhook_app`."""
    from fieldlock.webhook.kopf_handlers import register_handlers
    from fieldlock.webhook.lookups import admission_lookup

    kinds = {kind for policy in policies._own for kind in policy.kinds}
    register_handlers(policies._set, kinds, admission_lookup(kubeconfig), registry)
