"""The guard by kind on a real API server, with Flux's apply code, kubectl, and Kubernetes' own garbage collector."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from msgspec.structs import replace

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.cluster.waiting import wait_for
from fieldlock.engine.guard import PROTECT
from fieldlock.engine.kind_guard import PERMIT
from fieldlock.inputs.installed import Installed
from fieldlock.install.registration import WebhookOptions
from fieldlock.install.sandbox import webhook_in
from fieldlock.system.programs import start
from tests.admission.crds import crd
from tests.admission.rival import rival_webhook
from tests.flux import vaults
from tests.flux.appliers import Appliers
from tests.flux.test_generated import (
    CHANGES,
    PLANNER,
    POLICIES,
    copies,
    happened,
    operators_answer,
    ours_held_back,  # noqa: F401 (a fixture)
)
from tests.objects import make
from tests.plan.samples import claim, config_map, item, marked

pytestmark = pytest.mark.timeout(1800)

FLUX = "system:serviceaccount:flux-system:kustomize-controller"
CI = "ci@example.com"
TENANTS = "system:serviceaccount:*:deployer"
GUARD = "kinds.guard.fieldlock.dev"
CLAIM_SPEC = claim()["spec"]
# Each kind is known in another way: a cloud family, a pack that is for plan alone, Crossplane's shape, a claim's shape.
CUSTOM = {
    "Bucket": "s3.services.k8s.aws",
    "Cluster": "postgresql.cnpg.io",
    "Store": "platform.example.com",
    "Cache": "example.org",
}
CRDS = [*vaults.CRDS, *(crd(group, kind, {}, "v1") for kind, group in CUSTOM.items())]


def planned(old, new, applier="flux", user=None):
    installed = Installed(guard_users=(CI, TENANTS), applied_by=user or (CI if applier == "kubectl" else None))
    return item(old, new, applier, force=True, planner=replace(PLANNER, installed={None: installed})).outcome


@pytest.fixture(scope="module")
def control_plane(flux_apply):
    # No controller runs that would take the finalizer off a deleted claim.
    with ControlPlane(flags=["--disable-admission-plugins=StorageObjectInUseProtection"]) as plane:
        for definition in CRDS:
            install_crd(plane.client, definition)
        for group in ("system:serviceaccounts", "system:authenticated"):
            plane.kubectl("create", "clusterrolebinding", group, "--clusterrole=cluster-admin", f"--group={group}")
        with webhook_in(plane, POLICIES, WebhookOptions(guard_users=(CI, TENANTS), timeout_seconds=30)):
            yield plane


@pytest.fixture(scope="module")
def appliers(control_plane, flux_apply):
    return Appliers(control_plane, flux_apply, flux_user=FLUX, kubectl_user=CI)


def bind(client, stored):
    """A claim that is still pending holds no data."""
    metadata = stored["metadata"]
    path = f"/api/v1/namespaces/{metadata['namespace']}/persistentvolumeclaims/{metadata['name']}/status"
    client.request("PUT", path, {**stored, "status": {"phase": "Bound"}})


def bound_claim(appliers, plane, namespace, applier="flux", **metadata):
    obj = marked(claim(), namespace=namespace, **metadata)
    bind(plane.client, appliers.create(obj, applier))
    return obj, appliers.stored(obj)


def delete_as(plane, user, *arguments):
    return plane.kubectl("delete", f"--as={user}", "--wait=false", *arguments).stderr


def permit_in(refusal):
    """The annotation that the refusal says to set."""
    return {PERMIT: re.search(rf'{PERMIT} to \\?"([-:0-9TZ]+)', refusal)[1]}


@pytest.mark.usefixtures("ours_held_back")
def test_awkward_forced_applies_delete_nothing_that_holds_data(control_plane, appliers, namespace):
    runs = [copies(change, number, namespace, True) for number, change in enumerate(CHANGES)]
    for applier in ("flux", "kubectl"):
        olds = [change.old for changes in runs for change in changes if change.applier == applier]
        assert getattr(appliers, applier)({"apiVersion": "v1", "kind": "List", "items": olds}) == ""
    for change in (changes[0] for changes in runs if changes[0].old["kind"] == "PersistentVolumeClaim"):
        bind(control_plane.client, appliers.stored(change.old))

    def observed(changes):
        results = [happened(appliers, change) for change in changes]
        deleted = next((fate for fate, _ in results if fate != "stays"), None)
        return deleted or ("guarded" if any("guard" in error for _, error in results) else "stays")

    with rival_webhook(control_plane, namespace, vaults.GROUP, operators_answer), ThreadPoolExecutor(8) as pool:
        real = list(pool.map(observed, runs))

    holds_data = [change.old["kind"].endswith(("Vault", "Claim")) for change in CHANGES]
    assert {fate for fate, holds in zip(real, holds_data, strict=True) if holds} == {"stays", "guarded"}
    assert {"recreated", "restored", "lost"} <= set(real)
    wrong = []
    for change, fate in zip(CHANGES, real, strict=True):
        outcome = planned(change.old, change.new, change.applier)
        result = outcome.result if outcome else "applied"
        # What rests on a condition, such as a stale resourceVersion, is planned as the failed sync that it would be.
        is_conditional = result == "refused" and (outcome.message or "").startswith("if ")
        expected = {"stays", "guarded"} if is_conditional or "protected" in change.edits else {result}
        if fate not in ({"stays"} if expected <= {"applied", "refused", "ignored"} else expected):
            wrong.append(f"{change}: planned {result} ({outcome and outcome.message}), really {fate}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("applier", ["flux", "kubectl"])
def test_the_annotation_permits_one_deletion(control_plane, appliers, namespace, applier):
    apply = getattr(appliers, applier)
    obj, first = bound_claim(appliers, control_plane, namespace, applier)
    time.sleep(1)  # A creationTimestamp is in whole seconds.
    permit = permit_in(apply(marked(claim("slow"), namespace=namespace)))
    permitted, slow, slower = (marked(claim(name), permit, namespace=namespace) for name in ("fast", "slow", "slower"))

    assert GUARD in apply(slow), "set in the same change, it permits nothing"
    assert not appliers.is_gone(first)
    assert planned(obj, slow, applier).result == "guarded"

    assert apply(permitted) == ""
    assert planned(permitted, slow, applier).result == "recreated"
    assert apply(slow) == ""
    assert appliers.is_gone(first)

    bind(control_plane.client, appliers.stored(slow))
    second = appliers.stored(slow)
    assert second["metadata"]["annotations"][PERMIT] == permit[PERMIT]
    assert "which is not before the time in" in apply(slower)
    assert not appliers.is_gone(second)
    assert planned(second, slower, applier).result == "guarded"


def test_flux_prunes_only_what_holds_no_data(control_plane, appliers, namespace):
    kept, plain = (marked(obj, namespace=namespace) for obj in (claim(), config_map()))
    throwaway = marked(claim(), namespace=namespace, name="scratch", labels={PROTECT: "false"})
    everything = {"apiVersion": "v1", "kind": "List", "items": [kept, plain, throwaway]}
    assert appliers.flux(everything, "--kustomization=apps") == ""
    for obj in (kept, throwaway):
        bind(control_plane.client, appliers.stored(obj))

    assert GUARD in appliers.flux(everything, "--kustomization=apps", "--prune")

    assert [appliers.stored(obj) is not None for obj in everything["items"]] == [True, False, False]
    assert [planned(obj, None).result for obj in everything["items"]] == ["guarded", "deleted", "deleted"]


def test_a_sync_that_delivers_the_guard_and_prunes_everything_leaves_the_guard(control_plane, appliers, namespace):
    obj, stored = bound_claim(appliers, control_plane, namespace)
    (live,) = json.loads(control_plane.kubectl("get", "validatingwebhookconfigurations", "-o=json").stdout)["items"]
    configuration = {**live, "metadata": {key: live["metadata"][key] for key in ("name", "annotations")}}
    everything = {"apiVersion": "v1", "kind": "List", "items": [configuration, obj]}
    assert appliers.flux(everything, "--kustomization=apps") == ""

    assert GUARD in appliers.flux(everything, "--kustomization=apps", "--prune")
    assert not appliers.is_gone(stored)


@pytest.mark.parametrize(
    ("user", "is_guarded"),
    [
        ("system:serviceaccount:flux-system:helm-controller", True),
        ("system:serviceaccount:argocd:argocd-application-controller", True),
        ("system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller", True),
        ("system:serviceaccount:kube-system:argocd-manager", True),
        ("system:serviceaccount:team-a:deployer", True),
        ("system:serviceaccount:team-a:deployer-2", False),
        ("system:serviceaccount:kube-system:statefulset-controller", False),
        ("ci@exampleXcom", False),
    ],
)
def test_only_the_named_users_are_held_back(control_plane, appliers, namespace, user, is_guarded):
    obj, stored = bound_claim(appliers, control_plane, namespace)

    assert (GUARD in delete_as(control_plane, user, "pvc", "data", "-n", namespace)) is is_guarded
    assert appliers.is_gone(stored) is not is_guarded
    assert planned(obj, None, user=user).result == ("guarded" if is_guarded else "deleted")


def test_flux_is_seen_as_the_account_that_it_impersonates(control_plane, appliers, namespace):
    bound_claim(appliers, control_plane, namespace)

    def deletion_as(account):
        flags = (f"--kubeconfig={control_plane.kubeconfig_for(FLUX)}", "-n", namespace, "--dry-run=server")
        return delete_as(control_plane, f"system:serviceaccount:{namespace}:{account}", "pvc", "data", *flags)

    assert GUARD in deletion_as("deployer")
    assert deletion_as("other") == ""


def test_a_whole_collection_is_judged_object_by_object(control_plane, appliers, namespace):
    _, stored = bound_claim(appliers, control_plane, namespace)

    path = f"/api/v1/namespaces/{namespace}/persistentvolumeclaims"
    refusal = control_plane.kubectl("delete", f"--kubeconfig={control_plane.kubeconfig_for(FLUX)}", "--raw", path)

    assert GUARD in refusal.stderr
    assert not appliers.is_gone(stored)


@pytest.mark.parametrize(
    ("kind", "annotations", "spec", "loses"),
    [
        ("Bucket", {}, {"versioning": {}}, "the AWS resource"),
        ("Bucket", {"services.k8s.aws/deletion-policy": "retain"}, {"versioning": {}}, None),
        ("Cluster", {}, {"instances": 1}, "the PostgreSQL cluster"),
        ("Store", {}, {"compositionRef": {"name": "small"}}, "the resources that it composes"),
        ("Store", {}, {"forProvider": {}, "deletionPolicy": "Orphan"}, None),
        ("Cache", {}, {"storage": {"volumeClaimTemplate": {"spec": CLAIM_SPEC}}}, "the claims that it asks for"),
        ("Cache", {}, {"replicas": 1}, None),
    ],
)
def test_the_guard_knows_what_plan_knows(control_plane, appliers, namespace, kind, annotations, spec, loses):
    obj = make(f"{CUSTOM[kind]}/v1", kind, namespace=namespace, metadata={"annotations": annotations}, **spec)
    stored = appliers.create(obj)

    refusal = delete_as(control_plane, FLUX, f"{kind}.{CUSTOM[kind]}", "demo", "-n", namespace)

    assert appliers.is_gone(stored) is (loses is None)
    assert planned(obj, None).result == ("guarded" if loses else "deleted")
    assert loses is None or (loses in refusal and loses in planned(obj, None).message)


def test_a_deletion_policy_on_the_namespace_counts(control_plane, appliers, namespace):
    control_plane.kubectl("annotate", "namespace", namespace, "s3.services.k8s.aws/deletion-policy=retain")
    appliers.create(make("s3.services.k8s.aws/v1", "Bucket", namespace=namespace, versioning={}))

    assert delete_as(control_plane, FLUX, "buckets", "demo", "-n", namespace) == ""


def test_a_crd_is_guarded(control_plane):
    assert "every object of the kind" in delete_as(control_plane, FLUX, "crd", "caches.example.org")


def test_the_deletion_of_a_parent_takes_its_claims_along(control_plane, appliers, namespace):
    client = control_plane.client
    parent = appliers.create(marked(config_map(), namespace=namespace))
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "web", "uid": parent["metadata"]["uid"]}
    _, owned = bound_claim(appliers, control_plane, namespace, name="owned", ownerReferences=[owner])
    _, other = bound_claim(appliers, control_plane, namespace)
    controllers = [
        Path(tool_path("kube-apiserver")).with_name("kube-controller-manager"),
        f"--kubeconfig={control_plane.kubeconfig_for('system:kube-controller-manager')}",
        "--controllers=garbagecollector,namespace",
        *("--use-service-account-credentials", "--leader-elect=false", "--secure-port=0"),
    ]
    with start(controllers, stderr=subprocess.DEVNULL) as manager, ExitStack() as cleanup:
        cleanup.callback(manager.kill)
        assert delete_as(control_plane, FLUX, "configmap", "web", "-n", namespace) == ""
        wait_for(lambda: appliers.is_gone(owned), "the garbage collector to delete the claim", 120)

        time.sleep(1)  # A creationTimestamp is in whole seconds.
        refusal = delete_as(control_plane, FLUX, "namespace", namespace)
        assert "everything in the namespace" in refusal
        assert not appliers.is_gone(other)
        control_plane.kubectl(
            "patch", "namespace", namespace, "-p", json.dumps({"metadata": {"annotations": permit_in(refusal)}})
        )
        assert delete_as(control_plane, FLUX, "namespace", namespace) == ""
        wait_for(lambda: client.find("v1", "Namespace", namespace) is None, "the namespace to go", 120)
