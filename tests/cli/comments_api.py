"""A stand-in on loopback for GitHub's API for the comments of pull request 7 in acme/fleet.

The token `workflow` is an app's, `read-only` that of a fork's run, and `outage` gets 502. Any other is a login.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

ISSUES = "/repos/acme/fleet/issues"
APPS = ("workflow", "read-only")


class CommentsApi(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []

    def add(self, login, body):
        user = {"login": login, "type": "Bot" if login in APPS else "User"}
        self.comments.append({"id": len(self.comments), "user": user, "body": body})

    def bodies(self, login):
        return [each["body"] for each in self.comments if each["user"]["login"] == login]

    def answer(self, method, path, query, token, body):
        if token == "outage":
            return 502, {}
        if path == "/user":
            return (403, {}) if token in APPS else (200, {"login": token})
        if (method, path) == ("GET", f"{ISSUES}/7/comments"):
            size, page = int(query["per_page"][0]), int(query["page"][0])
            return 200, self.comments[(page - 1) * size : page * size]
        if token == "read-only":
            return 403, {}
        if len(body) > 65_536:
            return 422, {}
        if (method, path) == ("POST", f"{ISSUES}/7/comments"):
            self.add(token, body)
            return 201, {}
        if method == "PATCH" and path.startswith(f"{ISSUES}/comments/"):
            self.comments[int(path.rpartition("/")[2])]["body"] = body
            return 200, {}
        return 404, {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        token = self.headers["Authorization"].removeprefix("Bearer ")
        status, answer = self.server.answer(self.command, path, parse_qs(query), token, sent.get("body"))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def comments_api():
    with CommentsApi() as api:
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()
