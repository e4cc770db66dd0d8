"""TargetGroupBindings under forced Flux, beside webhooks that act as the controller's do for two target groups."""

import base64
import json
from contextlib import nullcontext

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.install.sandbox import webhook_in
from fieldlock.packs.load import with_packs
from tests.admission.crds import BINDING_CRD
from tests.admission.rival import rival_webhook
from tests.flux.appliers import Appliers
from tests.objects import arn, binding
from tests.plan.samples import item

pytestmark = pytest.mark.timeout(1800)

VPC, OTHER_VPC = "vpc-0000000a", "vpc-0000000b"
NAMESPACE = "default"


def in_aws(spec):
    return {"vpcID": OTHER_VPC if "/moved" in spec["targetGroupARN"] else VPC, "ipAddressType": "ipv4"}


def fill_in(request):
    spec = request["object"]["spec"]
    lacking = {key: value for key, value in in_aws(spec).items() if not spec.get(key) and not request["oldObject"]}
    patch = [{"op": "add", "path": f"/spec/{key}", "value": value} for key, value in lacking.items()]
    return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}


def validate(request):
    spec, old = request["object"]["spec"], request["oldObject"]
    locked = ("targetGroupARN", "targetType", "ipAddressType", "vpcID")
    if old and any(spec.get(key) != old["spec"].get(key) for key in locked):
        return {"allowed": False, "status": {"code": 403, "message": "immutable fields differ"}}
    if not old and not in_aws(spec).items() <= spec.items():
        return {"allowed": False, "status": {"code": 403, "message": "the target group has other values"}}
    return {"allowed": True}


@pytest.fixture(scope="module")
def control_plane(flux_apply):
    with ControlPlane() as plane:
        install_crd(plane.client, BINDING_CRD)
        with (
            rival_webhook(plane, NAMESPACE, "elbv2.k8s.aws", fill_in, "Mutating"),
            rival_webhook(plane, NAMESPACE, "elbv2.k8s.aws", validate),
        ):
            yield plane


CHANGES = {
    "other-vpc": ({"vpcID": VPC}, {"vpcID": OTHER_VPC}, "lost"),
    "other-address-type": ({"ipAddressType": "ipv4"}, {"ipAddressType": "ipv6"}, "lost"),
    "other-group": ({"vpcID": VPC}, {"vpcID": OTHER_VPC, "targetGroupARN": arn("moved")}, "recreated"),
    "other-type": ({}, {"targetType": "instance"}, "recreated"),
    "empty-vpc-added": ({}, {"vpcID": ""}, "recreated"),
    "empty-vpc-kept": ({"vpcID": ""}, {"vpcID": "", "networking": {}}, "recreated"),
    "empty-vpc-dropped": ({"vpcID": ""}, {}, "recreated"),
    "empty-vpc-written-out": ({"vpcID": ""}, {"vpcID": VPC}, "applied"),
}


@pytest.mark.parametrize("with_webhook", [False, True], ids=["without our webhook", "with our webhook"])
def test_flux_does_what_is_planned(control_plane, flux_apply, with_webhook):
    apply, planned, real = Appliers(control_plane, flux_apply), {}, {}

    with webhook_in(control_plane, with_packs()) if with_webhook else nullcontext():
        for name, (before, after, _) in CHANGES.items():
            old, new = (binding(namespace=NAMESPACE, **side) for side in (before, after))
            outcome = item(old, new, "flux", force=True).outcome
            planned[name] = "refused" if with_webhook and "unless" in (outcome.message or "") else outcome.result
            stored = apply.create(old)
            error = apply.flux(new)
            if apply.is_gone(stored):
                real[name] = "lost" if error else "recreated"
            else:
                real[name] = "refused" if error else "applied"
            if real[name] != "lost":
                control_plane.client.delete(old["apiVersion"], old["kind"], "demo", NAMESPACE)

    expected = {name: "refused" if with_webhook and fate == "lost" else fate for name, (*_, fate) in CHANGES.items()}
    assert planned == real == expected
