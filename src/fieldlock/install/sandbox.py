"""Runs the webhook beside a throwaway API server, and registers it there."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.install.registration import WebhookOptions, fill, webhook_configurations
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet
from fieldlock.webhook.app import WebhookApp
from fieldlock.webhook.cluster_access import AdmissionLookup
from fieldlock.webhook.rulebook import AdmissionRulebook
from fieldlock.webhook.server import ServingContext, TlsFiles, WebhookServer, listen

# On a busy machine, and with packs that compile on first use, a cluster's limits would be too tight.
TIMEOUT_SECONDS = 30
_LOOKUP_SECONDS = 20
_OPTIONS = WebhookOptions(timeout_seconds=TIMEOUT_SECONDS)


@contextmanager
def webhook_in(plane: ControlPlane, policies: PolicySet, options: WebhookOptions = _OPTIONS) -> Iterator[str]:
    """Gives the webhook's URL once the API server calls it. On leaving, it is unregistered and stopped."""
    name = f"fieldlock-{secrets.token_hex(3)}"
    tls = ServingContext(TlsFiles(*map(str, plane.authority.issue_serving().write(plane.folder, name))))
    rulebook = partial(
        AdmissionRulebook, guarded_users=options.guarded_users, kubernetes_version=plane.client.server_version()
    )
    server = WebhookServer(WebhookApp(policies, AdmissionLookup(plane.client, _LOOKUP_SECONDS), rulebook=rulebook), tls)
    with ExitStack() as cleanup:
        listener = cleanup.enter_context(listen("127.0.0.1", 0))
        url = f"https://127.0.0.1:{listener.getsockname()[1]}"
        # The server owns a copy, which it closes when it has stopped.
        thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        # If the event loop still ran while the interpreter exits, the process could crash.
        cleanup.callback(thread.join)
        cleanup.callback(server.stop)
        wait_for(lambda: server.started, "the webhook to start", 60)

        def client_config(path: str) -> JsonObject:
            return {"url": url + path, "caBundle": plane.authority.certificate}

        for configuration in webhook_configurations(name, policies, (), client_config, options):
            cleanup.enter_context(registered(plane, configuration))
        yield url


@contextmanager
def registered(plane: ControlPlane, configuration: JsonObject) -> Iterator[None]:
    """Applies a webhook configuration and later deletes it, each time waiting until the API server has noticed."""
    client, name = plane.client, f"probe-{secrets.token_hex(4)}"

    def is_in_force() -> bool:
        try:
            client.delete("v1", "PodTemplate", name, "default", dry_run=True)
        except ApiError as error:
            return name in error.message
        return False

    client.create(fill("probe-object", name=name))
    probe = fill("probe-webhook", name=name, url=plane.url)
    client.apply({**configuration, "webhooks": [probe, *configuration["webhooks"]]}, force=True)
    try:
        wait_for(is_in_force, "the API server to take up the webhook")
        yield
    finally:
        client.delete(configuration["apiVersion"], configuration["kind"], configuration["metadata"]["name"])
        wait_for(lambda: not is_in_force(), "the API server to drop the webhook")
        client.delete("v1", "PodTemplate", name, "default")
