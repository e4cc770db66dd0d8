"""An operator for Brokers. policy.yaml says what a Broker consists of, and which of its fields cannot change.

    kopf run --standalone --all-namespaces broker_operator.py

To refuse bad changes at admission too, set WEBHOOK_HOST and WEBHOOK_PORT to where the API server can reach the
operator, and WEBHOOK_TLS to a folder with tls.crt, tls.key and ca.crt. It listens on WEBHOOK_ADDRESS, or on all.
"""

import os
from pathlib import Path
from typing import Any

import kopf

import fieldlock

BROKERS = "brokers.example.com"
RETRY_SECONDS = float(os.environ.get("RETRY_SECONDS", "10"))

policies = fieldlock.load_policies(Path(__file__).with_name("policy.yaml"))
reconciler = fieldlock.Reconciler(policies)


@kopf.on.create(BROKERS)
@kopf.on.update(BROKERS)
def apply(body: kopf.Body, name: str, namespace: str, patch: kopf.Patch, **_: Any) -> None:
    result = reconciler.reconcile(body)
    if result.reason == "Failed":
        raise kopf.TemporaryError(result.message, delay=RETRY_SECONDS)
    patch.status["address"] = f"{name}.{namespace}.svc:4222"


# kopf watches only the Brokers. This notices a pod that becomes ready, an edit by hand, or a new StorageClass.
@kopf.timer(BROKERS, interval=RETRY_SECONDS)
def resync(body: kopf.Body, **_: Any) -> None:
    reconciler.reconcile(body)


@kopf.on.delete(BROKERS)
def delete(body: kopf.Body, **_: Any) -> None:
    result = reconciler.reconcile(body)
    if result.reason != "Deleted":
        raise kopf.TemporaryError(result.message, delay=RETRY_SECONDS)


if "WEBHOOK_HOST" in os.environ:
    fieldlock.add_to_kopf(policies, kubeconfig=os.environ.get("KUBECONFIG"))

    @kopf.on.startup()
    def serve_admission(settings: kopf.OperatorSettings, **_: Any) -> None:
        tls = Path(os.environ["WEBHOOK_TLS"])
        settings.admission.managed = BROKERS
        settings.admission.server = kopf.WebhookServer(
            addr=os.environ.get("WEBHOOK_ADDRESS"),
            host=os.environ["WEBHOOK_HOST"],
            port=int(os.environ["WEBHOOK_PORT"]),
            certfile=tls / "tls.crt",
            pkeyfile=tls / "tls.key",
            cafile=tls / "ca.crt",
        )
