"""The webhook, inside another program."""

import os
from collections.abc import Awaitable, Callable, Sequence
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
    from fieldlock.webhook.cluster_access import admission_lookup

    return WebhookApp(policies._set, admission_lookup(kubeconfig))


def add_to_kopf(
    policies: Policies,
    *,
    registry: "kopf.OperatorRegistry | None" = None,
    kubeconfig: Kubeconfig = None,
    guard_kinds: bool = False,
    guard_users: Sequence[str] = (),
    kubernetes_version: str | None = None,
) -> None:
    """Registers admission handlers and the delete guard for the kinds of your own policies.

    `kubeconfig` is as for `webhook_app`, and the arguments after it are the flags of `serve`.
    """
    from fieldlock.engine.kind_guard import guarded_users
    from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
    from fieldlock.webhook.cluster_access import admission_lookup
    from fieldlock.webhook.kopf_handlers import register_handlers
    from fieldlock.webhook.rulebook import AdmissionRulebook

    kinds = {kind for policy in policies._own for kind in policy.kinds}
    users = guarded_users(guard_kinds, [guard_users] if isinstance(guard_users, str) else guard_users)
    rulebook = AdmissionRulebook(policies._set, users, kubernetes_version or DEFAULT_KUBERNETES_VERSION)
    register_handlers(rulebook, kinds, admission_lookup(kubeconfig), registry)
