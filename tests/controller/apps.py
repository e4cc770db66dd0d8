"""An owner kind of the tests' own: an App embeds Parts, ConfigMaps and Secrets, and a Part's size is a Size's."""

import json

from fieldlock.model.errors import Location
from fieldlock.model.objects import FixedOrigin, GroupKind
from fieldlock.packs.load import with_packs
from fieldlock.policy.load import load_policy
from tests.controller.harness import owner_crd
from tests.objects import make

GROUP = "reconcile.example.com"
VERSION = f"{GROUP}/v1"
APP = GroupKind(GROUP, "App")
CRDS = [owner_crd(GROUP, kind, "v1") for kind in ("App", "Size", "Part")]
POLICY = {
    "apiVersion": "fieldlock.dev/v1alpha1",
    "kind": "Policy",
    "metadata": {"name": "app"},
    "spec": {
        "match": {"group": GROUP, "kind": "App"},
        "related": {"size": {"group": GROUP, "kind": "Size", "name": "object.spec.size"}},
        "embedded": {"kinds": [{"kind": "ConfigMap"}, {"kind": "Secret"}, {"kind": "Namespace"}]},
        "derive": [
            {"target": {"group": GROUP, "kind": "Part"}, "path": "spec.count", "expression": "related.size.spec.count"}
        ],
    },
}


def policies():
    return with_packs([load_policy(POLICY, FixedOrigin(Location("policy.yaml")))])


def write_policy(folder):
    (folder / "policy.json").write_text(json.dumps(POLICY))
    return folder / "policy.json"


def app(*resources, name="demo", metadata=None):
    return make(VERSION, "App", name, metadata=metadata, size="small", resources=list(resources))


def size(count):
    return make(VERSION, "Size", "small", count=count)


def part(name="part", **spec):
    return {"apiVersion": VERSION, "kind": "Part", "metadata": {"name": name}, "spec": spec}


def config(name="settings", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def secret(**body):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, **body}
