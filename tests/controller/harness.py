"""Runs the controller against a real API server, and looks at what it did."""

import time
from contextlib import contextmanager

from fieldlock.cluster.client import Client
from fieldlock.cluster.kubeconfig import find_access
from fieldlock.cluster.waiting import Backoff, wait_for
from fieldlock.controller.loop import Controller
from fieldlock.model.objects import name_of
from fieldlock.model.paths import parse_path
from fieldlock.model.values import value_at, with_value
from tests.admission.crds import crd

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
QUICK = Backoff(0.05, 1)


def owner_crd(group, kind, version, status=ANYTHING):
    definition = crd(group, kind, {}, version)
    return with_value(definition, ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "status"), status)


class RecordingClient(Client):
    """A real client that notes each write that it sends."""

    def __init__(self, kubeconfig):
        super().__init__(find_access(kubeconfig, None))
        self.writes = []

    def request(self, method, path, *args, **options):
        if method != "GET":
            self.writes.append((method, path))
        return super().request(method, path, *args, **options)


class Running:
    def __init__(self, controller, client):
        self.controller = controller
        self.client = client

    def settle(self):
        """Waits until the controller has been idle, with no write, for longer than a watch event takes."""
        quiet = [time.monotonic(), -1]

        def is_quiet():
            if not self.controller.is_idle or len(self.client.writes) != quiet[1]:
                quiet[:] = time.monotonic(), len(self.client.writes)
            return time.monotonic() - quiet[0] > 0.5

        wait_for(is_quiet, "the controller to rest", 60)


@contextmanager
def running(kubeconfig, policies, kinds, namespace, client_type=RecordingClient, **options):
    with (
        client_type(kubeconfig) as client,
        Controller(client, policies, kinds, namespace, backoff=QUICK, **options) as controller,
    ):
        yield Running(controller, client)


class Space:
    """One namespace, as its user sees it. Any object stands for the live one of its kind and name."""

    def __init__(self, client, name):
        self.client = client
        self.name = name

    def apply(self, *objects):
        for obj in objects:
            self.client.apply(with_value(obj, ("metadata", "namespace"), self.name), force=True, manager="user")

    def get(self, obj, path=None):
        live = self.client.find(*self._where(obj))
        return value_at(live, parse_path(path), None) if path else live

    def patch(self, obj, patch, **options):
        self.client.patch(*self._where(obj), patch, manager="user", **options)

    def delete(self, obj, **options):
        self.client.delete(*self._where(obj), **options)

    def names(self, api_version, kind):
        return sorted(map(name_of, self.client.list(api_version, kind, self.name).items))

    def events(self, reason):
        return [event for event in self.client.list("v1", "Event", self.name).items if event["reason"] == reason]

    def until(self, obj, path, value):
        wait_for(lambda: self.get(obj, path) == value, f"{path} of {obj['kind']} {name_of(obj)} to be {value}", 60)

    def until_there(self, obj):
        self.until(obj, "metadata.name", name_of(obj))

    def until_gone(self, obj):
        self.until(obj, "metadata.name", None)

    def until_event(self, reason):
        wait_for(lambda: self.events(reason), f"a {reason} Event", 60)
        return self.events(reason)[0]["message"]

    def _where(self, obj):
        return obj["apiVersion"], obj["kind"], name_of(obj), self.name
