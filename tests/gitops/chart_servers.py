"""A Helm repository and an OCI registry on loopback, filled by the real helm."""

import base64
import http.client
import re
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fieldlock.cluster.certificates import CertificateAuthority
from tests.gitops.repo import chart, helm, write_files


class ChartRepository:
    """Serves what `helm package` and `helm repo index` make, and any other `responses`."""

    def __init__(self, folder):
        self.folder = folder
        self.host = None
        self.authorization = None
        self.requests = []
        self.responses = {}

    @property
    def url(self):
        return f"http://{self.host}"

    def publish(self, version, files=None, **options):
        """Gives the archive."""
        source = self.folder / f"{options.get('name', 'web')}-{version}"
        write_files(source, {**chart(version=version, **options), **(files or {})})
        served = self.folder / "served"
        helm("package", source, "--dependency-update", "--destination", served)
        helm("repo", "index", served)
        self.responses |= {f"/{file.name}": file.read_bytes() for file in served.iterdir()}
        return served / f"{source.name}.tgz"

    def answer(self, request):
        self.requests.append(request.path)
        body = self.responses.get(request.path, b"")
        is_allowed = request.headers["Authorization"] == self.authorization
        return 401 if not is_allowed else 200 if body else 404, {"Content-Length": len(body)}, body


class Registry:
    """The registry of go-containerregistry. It has no TLS or login, so `secure_host` is a proxy that adds them."""

    user, password = "ci", "open-sesame"

    def __init__(self, host):
        self.host = host
        self.secure_host = None

    def push(self, archive):
        """Gives the digest."""
        said = helm("push", archive, f"oci://{self.host}/charts", "--plain-http")
        return re.search(r"sha256:\w+", said.stdout + said.stderr)[0]

    def log_in(self):
        helm("registry", "login", self.secure_host, f"--username={self.user}", "--password-stdin", input=self.password)

    def answer(self, request):
        if request.headers["Authorization"] != basic(self.user, self.password):
            return 401, {"WWW-Authenticate": 'Basic realm="charts"', "Content-Length": 0}, b""
        connection = http.client.HTTPConnection(self.host)
        connection.request(request.command, request.path, headers=dict(request.headers))
        with connection.getresponse() as response:
            headers, body = dict(response.headers), response.read()
        connection.close()
        return response.status, headers, body


def basic(user, password):
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


@contextmanager
def running_registry(crane, folder):
    """Its authority's certificate is `ca.crt` in the folder."""
    authority = CertificateAuthority()
    (folder / "ca.crt").write_bytes(authority.certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*authority.issue_serving().write(folder, "registry"))
    command = [crane, "registry", "serve", "--address=127.0.0.1:0"]
    with ExitStack() as cleanup:
        server = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        port = re.search(r"serving on port (\d+)", server.stderr.readline())[1]
        # It logs every request, and would stall on a full pipe.
        drain = threading.Thread(target=server.stderr.read)
        drain.start()
        cleanup.callback(drain.join)
        cleanup.callback(server.kill)
        registry = Registry(f"127.0.0.1:{port}")
        registry.secure_host = cleanup.enter_context(serving(registry.answer, tls))
        yield registry


@contextmanager
def serving(answer, tls=None):
    """Gives the host and port. `answer` turns a request into a status, headers and a body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Requests, answer)) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Requests(BaseHTTPRequestHandler):
    def __init__(self, answer, *arguments):
        self.answer = answer
        super().__init__(*arguments)

    def do_GET(self):
        status, headers, body = self.answer(self)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body if self.command != "HEAD" else b"")

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass
