import asyncio
import json
import subprocess
import sys

import fieldlock
from tests.objects import aks_pool


def test_the_webhook_answers_under_the_prefix_that_it_is_mounted_at(monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    request = {"uid": "1", "operation": "UPDATE", "oldObject": aks_pool(), "object": aks_pool(maxPods=30)}
    body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).encode()
    scope = {"type": "http", "method": "POST", "root_path": "/hooks", "path": "/hooks/validate", "headers": []}
    sent = []

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        sent.append(message)

    asyncio.run(fieldlock.webhook_app()(scope, receive, send))

    assert json.loads(sent[1]["body"])["response"]["status"]["code"] == 403


def test_the_packs_are_compiled_before_the_first_review():
    program = "import sys, fieldlock; fieldlock.webhook_app(); print('fieldlock.cel.program' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "True\n"
