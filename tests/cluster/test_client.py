import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldlock.cluster.client import Client
from fieldlock.cluster.crds import install_crd, remove_crd
from fieldlock.cluster.errors import ApiError, KindNotServed, Unreachable, WatchExpired
from fieldlock.cluster.kubeconfig import Access, Cluster
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.model.objects import GroupKind, name_of
from tests.cluster.objects import config_map, deployment, new_group, widget, widget_crd


@pytest.fixture
def client(control_plane):
    return control_plane.client


def test_an_object_goes_through_its_whole_life(client, namespace):
    created = client.create(config_map(namespace, data={"a": "é"}))
    client.update({**created, "data": {"a": "2", "b": "3"}})
    client.patch("v1", "ConfigMap", "settings", namespace, {"data": {"b": None}})
    client.patch("v1", "ConfigMap", "settings", namespace, [{"op": "add", "path": "/data/c", "value": "4"}])
    assert created["data"] == {"a": "é"}
    assert client.get("v1", "ConfigMap", "settings", namespace)["data"] == {"a": "2", "c": "4"}
    client.delete("v1", "ConfigMap", "settings", namespace)
    client.delete("v1", "ConfigMap", "settings", namespace, missing_ok=True)
    assert client.find("v1", "ConfigMap", "settings", namespace) is None


def test_apply_conflicts_unless_forced_and_a_dry_run_stores_nothing(client, namespace):
    client.apply(config_map(namespace, data={"a": "1"}), manager="first")
    changed = config_map(namespace, data={"a": "2"})
    with pytest.raises(ApiError) as refusal:
        client.apply(changed, manager="second")
    assert (refusal.value.code, refusal.value.reason, refusal.value.causes[0].field) == (409, "Conflict", ".data.a")
    assert client.apply(changed, manager="second", force=True, dry_run=True)["data"] == {"a": "2"}
    client.delete("v1", "ConfigMap", "settings", namespace, dry_run=True)
    assert client.get("v1", "ConfigMap", "settings", namespace)["data"] == {"a": "1"}


def test_a_failed_precondition_stops_a_delete(client, namespace):
    uid = client.create(config_map(namespace))["metadata"]["uid"]
    with pytest.raises(ApiError, match="409"):
        client.delete("v1", "ConfigMap", "settings", namespace, uid="another")
    client.delete("v1", "ConfigMap", "settings", namespace, uid=uid)


@pytest.mark.parametrize("name", ["", "..", "a/b", "%2e%2e"])
def test_a_name_cannot_reach_another_url(client, namespace, name):
    client.create(config_map(namespace))
    with pytest.raises(ApiError, match="400"):
        client.delete("v1", "ConfigMap", name, namespace)
    assert client.find("v1", "ConfigMap", "settings", namespace)


def test_subresources(client, namespace):
    client.create(deployment(namespace))
    client.patch("apps/v1", "Deployment", "web", namespace, {"spec": {"replicas": 4}}, subresource="scale")
    assert client.get("apps/v1", "Deployment", "web", namespace, subresource="scale")["spec"] == {"replicas": 4}


def test_warnings_are_collected(client, namespace):
    warnings = []
    client.create(config_map(namespace, colour="red"), warnings=warnings)
    assert warnings == ['unknown field "colour"']


def test_threads_share_a_client_and_a_list_is_paged(client, namespace):
    names = [f"map-{number:02}" for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: client.create(config_map(namespace, name, {"last": name[-1]})), names))
    items = client.list("v1", "ConfigMap", namespace, page_size=5).items
    assert [(item["kind"], name_of(item)) for item in items] == [("ConfigMap", name) for name in names]
    assert len(client.list("v1", "ConfigMap", namespace, labels="last=1").items) == 2


def test_a_list_starts_again_when_etcd_is_compacted_between_two_pages(monkeypatch):
    with ControlPlane(flags=["--etcd-compaction-interval=200ms", "--watch-cache=false"]) as plane:
        client, request = plane.client, plane.client.request
        for name in "abcd":
            client.create(config_map("default", name))

        def is_expired(path, query):
            try:
                request("GET", path, query=query)
            except WatchExpired:
                return True

        def late(method, path, *body, query=None, **options):
            if query and query.get("continue"):
                client.delete("v1", "ConfigMap", "a", "default")
                wait_for(lambda: is_expired(path, query), "the compaction")
            return request(method, path, *body, query=query, **options)

        monkeypatch.setattr(client, "request", late)
        listing = client.list("v1", "ConfigMap", "default", page_size=2)

    assert [name_of(item) for item in listing.items] == ["b", "c", "d"]


def test_a_watch_has_tcp_keep_alive(client, namespace):
    with client.watch("v1", "ConfigMap", namespace) as watch:
        connection = watch._response.connection.sock
        assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 10


def test_a_watch_resumes_from_a_list_and_can_be_stopped_from_another_thread(client, namespace):
    version = client.list("v1", "ConfigMap", namespace).resource_version
    client.create(config_map(namespace))
    client.delete("v1", "ConfigMap", "settings", namespace)
    seen = []
    with client.watch("v1", "ConfigMap", namespace, resource_version=version) as watch:
        for event in watch:
            seen.append(event.type)
            if event.type == "DELETED":
                threading.Timer(0.05, watch.stop).start()
    assert [sort for sort in seen if sort != "BOOKMARK"] == ["ADDED", "DELETED"]
    assert int(watch.resource_version) > int(version)


def test_a_watch_from_too_long_ago_expires(client):
    group = new_group()
    install_crd(client, widget_crd(group))
    with pytest.raises(WatchExpired):
        list(client.watch(f"{group}/v1", "Widget", resource_version="1", seconds=60))
    remove_crd(client, f"widgets.{group}")


def test_discovery_notices_a_new_kind(client, namespace):
    group = new_group()
    with pytest.raises(KindNotServed):
        client.create(widget(group, namespace))
    install_crd(client, widget_crd(group, ("v1beta1", "v1")))
    assert client.discovery.preferred(GroupKind(group, "Widget")).api_version == f"{group}/v1"
    assert client.apply(widget(group, namespace, size=1))["spec"] == {"size": 1}
    remove_crd(client, f"widgets.{group}")


def test_a_server_that_never_answers_meets_the_deadline():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = Client(Access(Cluster(f"http://127.0.0.1:{silent.getsockname()[1]}")))
        with pytest.raises(Unreachable, match="timed out"):
            client.request("GET", "/version", timeout=0.2)
