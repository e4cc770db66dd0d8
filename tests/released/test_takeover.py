"""`controller/stored.json` has objects as the API server held them once that release's controller had come to rest."""

import json
from base64 import b64encode
from pathlib import Path

import psutil
import pytest
import urllib3

import fieldlock
from fieldlock.cluster.client import address_of
from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.controller.records import FINALIZER, finalizers_of
from fieldlock.inputs.policies import read_policies
from fieldlock.model.objects import group_kind_of
from fieldlock.model.values import ABSENT, with_value
from tests.controller.harness import Space, running

FOLDERS = sorted(Path(__file__).parent.glob("*/controller"))


def restore(plane, objects):
    """Writes to the sandbox's etcd, as restoring a backup does. Through the API each object would get a new UID."""
    (etcd,) = (
        child
        for child in psutil.Process().children()
        if child.name() == "etcd" and Path(child.cwd()) == plane.folder.resolve()
    )
    url = next(flag for flag in etcd.cmdline() if flag.startswith("--listen-client-urls=")).partition("=")[2]
    files = {"cert_file": "etcd.crt", "key_file": "etcd.key", "ca_certs": "etcd-ca.crt"}
    with urllib3.PoolManager(**{option: str(plane.folder / name) for option, name in files.items()}) as pool:
        for obj in objects:
            api_version, kind, name, namespace = address_of(obj)
            group, plural = group_kind_of(obj).group, plane.client.discovery.resource(api_version, kind).plural
            key = "/".join(["/registry", *([group] if "." in group else []), plural, namespace, name])
            value = json.dumps(with_value(obj, ("metadata", "resourceVersion"), ABSENT))
            body = {"key": b64encode(key.encode()).decode(), "value": b64encode(value.encode()).decode()}
            assert pool.request("POST", f"{url}/v3/kv/put", json=body).status == 200


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.parent.name)
def folder(request):
    return request.param


@pytest.fixture(scope="module")
def stored(folder):
    return json.loads((folder / "stored.json").read_text())


@pytest.fixture(scope="module")
def plane(folder, stored):
    """A server of its own, since the providers' groups would affect other tests."""
    with ControlPlane() as plane:
        for crd in json.loads((folder / "crds.json").read_text()):
            install_crd(plane.client, crd)
        for name in {obj["metadata"]["namespace"] for obj in stored}:
            plane.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        restore(plane, stored)
        yield plane


def owners_among(objects):
    return [obj for obj in objects if FINALIZER in finalizers_of(obj)]


def test_the_library_changes_nothing(plane, folder, stored):
    reconciler = fieldlock.Reconciler(fieldlock.load_policies(folder / "policy.yaml"), kubeconfig=plane.kubeconfig)
    before = [plane.client.get(*address_of(obj)) for obj in stored]

    reasons = {reconciler.reconcile(owner).reason for owner in owners_among(stored)}

    assert reasons == {"Ready", "ResourcesNotReady", "Paused"}
    assert [plane.client.get(*address_of(obj)) for obj in stored] == before


def test_the_controller_sends_no_write_until_something_changes(plane, folder, stored):
    kinds = set(map(group_kind_of, owners_among(stored)))
    size, deployment = (next(obj for obj in stored if obj["kind"] == kind) for kind in ("Size", "Deployment"))
    shop = Space(plane.client, "shop")

    with running(plane.kubeconfig, read_policies([str(folder / "policy.yaml")]), kinds, None) as run:
        run.settle()
        assert run.client.writes == []

        shop.patch(size, {"spec": {"replicas": 5}})
        wait_for(lambda: shop.get(deployment, "spec.replicas") == 5, "the Deployment to follow")
    assert shop.get(deployment, "metadata.uid") == deployment["metadata"]["uid"]
