"""A second webhook, in the place of an operator's own."""

import base64
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fieldlock.install.sandbox import registered


def refuse_any_change_of_spec(request):
    if request["oldObject"] is None or request["object"]["spec"] == request["oldObject"]["spec"]:
        return {"allowed": True}
    return {"allowed": False, "status": {"code": 422, "reason": "Invalid", "message": "spec: field is immutable"}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["request"]
        response = {"uid": request["uid"], **self.server.answer(request)}
        body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def rival_webhook(
    plane, namespace, group="infrastructure.cluster.x-k8s.io", answer=refuse_any_change_of_spec, phase="Validating"
):
    """Called for creates and updates in one namespace. `answer` turns a request into a response."""
    name = f"rival-{namespace}-{phase.lower()}"
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*plane.authority.issue_serving().write(plane.folder, name))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.answer = answer
    threading.Thread(target=server.serve_forever, daemon=True).start()
    webhook = {
        "name": "rival.example.com",
        "clientConfig": {
            "url": f"https://127.0.0.1:{server.server_port}/",
            "caBundle": base64.b64encode(plane.authority.certificate).decode(),
        },
        "rules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE", "UPDATE"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
    }
    configuration = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": f"{phase}WebhookConfiguration"}
    try:
        with registered(plane, {**configuration, "metadata": {"name": name}, "webhooks": [webhook]}):
            yield
    finally:
        server.shutdown()
        server.server_close()
