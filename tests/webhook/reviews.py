"""Small policies, and reviews of the objects that they are about."""

import json
import re

from fieldlock.documents.read import read_documents
from fieldlock.engine.guard import PROTECT
from fieldlock.packs.load import with_packs
from fieldlock.policy.load import load_policies
from tests.objects import make

FLUX_DELETES = re.compile(r"is\simmutable|immutable\sfield")
PROTECTED = {"labels": {PROTECT: "true"}}


def policy(kind="Database", group="example.com", **spec):
    spec = {"match": {"group": group, "kind": kind}, **spec}
    metadata = {"name": kind.lower()}
    return json.dumps({"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": metadata, "spec": spec})


def policies(*texts):
    return with_packs(load_policies(read_documents("\n---\n".join(texts).encode(), "policy.yaml")))


def database(**more):
    return make("example.com/v1", "Database", **more)


def review(old, new, **more):
    operation = "CREATE" if old is None else "DELETE" if new is None else "UPDATE"
    request = {"uid": "1", "operation": operation, "object": new, "oldObject": old, **more}
    return json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).encode()
