"""The generated manifests in a real API server, with both servers running under their generated accounts.

The one change is that the Service leads to loopback.
"""

import json
import urllib.request
from contextlib import ExitStack, contextmanager

import pytest
from click.testing import CliRunner

from fieldlock.cli.manifests import command
from fieldlock.cluster.client import connect
from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.cluster.waiting import wait_for
from fieldlock.documents.read import read_documents
from fieldlock.engine.guard import PROTECT
from fieldlock.engine.resources import regular_plural
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import with_value
from tests.admission.crds import PROVIDER_CRDS, crd
from tests.controller import apps
from tests.install.pods import kubeconfig_of, start_pod
from tests.objects import arn, binding, make
from tests.webhook.reviews import PROTECTED, database, policy

HOME = "fieldlock-system"
REGISTRATIONS = "mutatingwebhookconfigurations,validatingwebhookconfigurations"
POLICIES = [
    policy("Deployment", "apps", onChange="replace", fields=[{"path": "spec.replicas", "rule": "noDecrease"}]),
    policy("ConfigMap", "", fields=[{"path": "data"}]),
    policy("Mouse", fields=[{"path": "spec.size"}, {"path": "status.id", "rule": "setOnce"}]),
    json.dumps(apps.POLICY),
]


def mouse_crd():
    """No rule gives this plural, and the CRD is kept from `manifests`."""
    definition = crd("example.com", "Mouse", {"size": {"type": "integer"}}, "v1")
    scale = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
    definition = with_value(definition, ("spec", "versions", 0, "subresources", "scale"), scale)
    definition = with_value(definition, ("spec", "names", "plural"), "mice")
    return with_value(definition, ("metadata", "name"), "mice.example.com")


@pytest.fixture(scope="module")
def control_plane():
    with ControlPlane() as plane:
        for definition in (*PROVIDER_CRDS, *apps.CRDS, mouse_crd(), crd("example.com", "Database", {}, "v1")):
            install_crd(plane.client, definition)
        yield plane


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "policies.yaml").write_text("\n---\n".join(POLICIES))
    (folder / "crds.yaml").write_text("\n---\n".join(map(json.dumps, apps.CRDS)))
    flags = ["--image=example.com/fieldlock:1", f"--policy={folder}/policies.yaml", f"--crds={folder}/crds.yaml"]
    return CliRunner().invoke(command, [*flags, "--reconcile=App"], catch_exceptions=False).stdout


def refusal(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except ApiError as error:
        return str(error)
    return ""


def kubectl(plane, *arguments, input=None):
    done = plane.kubectl(*arguments, input=input)
    assert done.returncode == 0, done.stderr
    return done


@contextmanager
def installation(plane, generated, folder):
    client, objects = plane.client, [document.value for document in read_documents(generated.encode(), "generated")]
    *parts, early, validating = objects
    for part in parts:
        warnings = []
        client.apply(part, force=True, field_validation="Strict", warnings=warnings)
        assert warnings == []
    client.delete("v1", "Service", "fieldlock-webhook", HOME)
    client.create(make("v1", "Service", "fieldlock-webhook", HOME, type="ExternalName", externalName="localhost"))
    with ExitStack() as cleanup:
        pod = cleanup.enter_context(start_pod(plane, HOME, "fieldlock-webhook", folder))
        for configuration in (early, validating):
            for index in range(len(configuration["webhooks"])):
                port = ("webhooks", index, "clientConfig", "service", "port")
                configuration = with_value(configuration, port, pod.port)
            client.apply(configuration, field_validation="Strict")
        cleanup.callback(plane.kubectl, "delete", REGISTRATIONS, "fieldlock", "--ignore-not-found")
        canary = client.apply(config("canary", "default", PROTECTED))
        wait_for(lambda: 'early.fieldlock.dev" denied' in edit(client, canary, dry_run=True), "the early webhook")
        wait_for(lambda: "protected" in delete(client, canary, dry_run=True), "the guard")
        yield pod


def config(name, namespace, metadata=None):
    identity = {"name": name, "namespace": namespace, **(metadata or {})}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": identity, "data": {"a": "1"}}


def edit(client, stored, **options):
    return refusal(client.update, {**stored, "data": {"a": "2"}}, **options)


def delete(client, obj, **options):
    metadata = obj["metadata"]
    return refusal(
        client.delete, obj["apiVersion"], obj["kind"], metadata["name"], metadata.get("namespace"), **options
    )


def unprotect(client, obj):
    metadata, patch = obj["metadata"], {"metadata": {"labels": {PROTECT: None}}}
    client.patch(obj["apiVersion"], obj["kind"], metadata["name"], metadata["namespace"], patch)


def pod_spec():
    return {"containers": [{"name": "web", "image": "web"}]}


class TestRunning:
    @pytest.fixture(scope="class")
    @classmethod
    def client(cls, control_plane, generated, tmp_path_factory):
        with installation(control_plane, generated, tmp_path_factory.mktemp("pod")):
            yield control_plane.client

    def test_the_server_accepts_all_of_it_as_printed(self, client, control_plane, generated):
        without_service = "---\n".join(part for part in generated.split("---\n") if "\nkind: Service\n" not in part)
        flags = ("--server-side", "--force-conflicts", "--dry-run=server", "--warnings-as-errors")

        done = kubectl(control_plane, "apply", *flags, "-f", "-", input=without_service)

        assert "validatingwebhookconfiguration.admissionregistration.k8s.io/fieldlock" in done.stdout

    @pytest.mark.parametrize("name", ["fieldlock-webhook", "fieldlock-controller"])
    def test_the_pods_meet_the_restricted_level(self, client, name):
        template = client.get("apps/v1", "Deployment", name, HOME)["spec"]["template"]

        assert refusal(client.create, make("v1", "Pod", name, HOME, **template["spec"]), dry_run=True) == ""
        assert "restricted" in refusal(client.create, make("v1", "Pod", name, HOME, **pod_spec()), dry_run=True)

    def test_the_webhook_reads_related_objects_and_can_write_nothing(self, client, control_plane, namespace, tmp_path):
        client.create(binding(name="first", namespace=namespace, targetGroupARN=arn(namespace)))
        second = binding(name="second", namespace=namespace, targetGroupARN=arn(namespace))
        its_own = connect(kubeconfig_of(control_plane, HOME, "fieldlock-webhook", tmp_path / "kubeconfig"))

        assert f"shared with {namespace}/first" in refusal(client.create, second)
        assert "cannot create" in refusal(its_own.create, config("written", HOME))

    def test_its_own_namespace_is_not_covered(self, client, namespace):
        assert "cannot be changed" in edit(client, client.create(config("locked", namespace)))
        assert edit(client, client.create(config("free", HOME, PROTECTED))) == ""
        assert delete(client, config("free", HOME)) == ""

    def test_a_lock_on_replicas_holds_against_kubectl_scale(self, client, control_plane, namespace):
        labels = {"app": "web"}
        template = {"metadata": {"labels": labels}, "spec": pod_spec()}
        spec = {"replicas": 3, "selector": {"matchLabels": labels}, "template": template}
        client.create(make("apps/v1", "Deployment", "web", namespace, **spec))

        kubectl(control_plane, "scale", "deployment/web", "-n", namespace, "--replicas=4")
        lowered = control_plane.kubectl("scale", "deployment/web", "-n", namespace, "--replicas=0")

        assert "(Forbidden)" in lowered.stderr
        assert "4 -> 0" in lowered.stderr
        assert client.get("apps/v1", "Deployment", "web", namespace)["spec"]["replicas"] == 4

    def test_locks_hold_on_a_kind_whose_plural_and_scale_field_are_unknown(self, client, control_plane, namespace):
        client.create(make("example.com/v1", "Mouse", "jerry", namespace, size=1))

        def patch(body, **options):
            return refusal(client.patch, "example.com/v1", "Mouse", "jerry", namespace, body, **options)

        scaled = control_plane.kubectl("scale", "mice/jerry", "-n", namespace, "--replicas=2")
        assert "spec.size: cannot be changed" in scaled.stderr
        assert "spec.size: cannot be changed" in patch({"spec": {"size": 2}})
        assert patch({"status": {"id": "a"}, "spec": {"size": 9}}, subresource="status") == ""
        assert "status.id: cannot be changed" in patch({"status": {"id": "b"}}, subresource="status")

    def test_a_namespace_is_kept_until_nothing_in_it_is_protected(self, client, namespace):
        held = client.create(database(namespace=namespace, metadata=PROTECTED))
        pod = client.create(make("v1", "Pod", "web", namespace, PROTECTED, **pod_spec()))
        holder = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}

        assert f"holds the protected Database {namespace}/demo (" in delete(client, holder)
        all_at_once = f"/apis/example.com/v1/namespaces/{namespace}/databases"
        assert "protected from deletion" in refusal(client.request, "DELETE", all_at_once)
        assert delete(client, pod, dry_run=True) == ""
        unprotect(client, held)
        assert delete(client, holder) == ""

    def test_an_aggregated_api_that_is_down_is_warned_of(self, client, control_plane, namespace):
        spec = {"group": "down.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
        spec["service"] = {"name": "missing", "namespace": namespace}
        api = client.create(make("apiregistration.k8s.io/v1", "APIService", "v1.down.example.com", "", **spec))

        def warnings():
            return kubectl(control_plane, "delete", "namespace", namespace, "--dry-run=server").stderr

        wait_for(lambda: "down.example.com/v1, whose server is down" in warnings(), "the warning")
        assert delete(client, api) == ""

    def test_a_crd_is_kept_until_none_of_its_objects_is_protected(self, client, namespace):
        definition = crd("guarded.example.com", "Vault", {}, "v1")
        install_crd(client, definition)
        held = client.create(make("guarded.example.com/v1", "Vault", "keys", namespace, PROTECTED))

        assert f"holds the protected Vault {namespace}/keys" in delete(client, definition)
        unprotect(client, held)
        assert delete(client, definition) == ""

    def test_the_controller_works_under_its_account(self, client, control_plane, namespace, tmp_path):
        for obj in (apps.size(3), apps.app(apps.part())):
            client.create(with_value(obj, ("metadata", "namespace"), namespace))

        with start_pod(control_plane, HOME, "fieldlock-controller", tmp_path) as pod:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(f"http://127.0.0.1:{pod.port}/healthz").status == 200
            wait_for(lambda: client.find(apps.VERSION, "Part", "part", namespace), "the controller to apply the part")

        assert client.get(apps.VERSION, "Part", "part", namespace)["spec"] == {"count": 3}
        assert "forbidden" not in pod.log.read_text().lower()


def test_every_built_in_kind_has_the_regular_plural(control_plane):
    request = control_plane.client.request
    versions = [
        (group["name"], each["groupVersion"])
        for group in request("GET", "/apis")["groups"]
        for each in group["versions"]
    ]
    served = [
        resource
        for group, path in (("", "/api/v1"), *((group, f"/apis/{version}") for group, version in versions))
        for resource in request("GET", path)["resources"]
        if "/" not in resource["name"] and is_builtin(GroupKind(group, resource["kind"]))
    ]

    assert len(served) > 50
    assert [resource["name"] for resource in served] == [regular_plural(resource["kind"]) for resource in served]


def test_the_guard_by_kind_with_no_wildcard_for_groups_and_when_its_pods_are_dead(control_plane, namespace, tmp_path):
    (tmp_path / "policies.yaml").write_text(POLICIES[1])
    flags = ["--image=fieldlock:1", f"--policy={tmp_path}/policies.yaml", "--guard-user=ci", "--guard-groups=known"]
    generated = CliRunner().invoke(command, [*flags, "--guard=objects"], catch_exceptions=False).stdout
    client, api_version = control_plane.client, "s3.services.k8s.aws/v1"
    install_crd(client, crd("s3.services.k8s.aws", "Bucket", {}, "v1"))
    client.create(make(api_version, "Bucket", "first", namespace))
    client.create(config("first", namespace))

    def deletion(*target, user="ci"):
        flags = (f"--as={user}", "--as-group=system:masters", "-n", namespace, "--dry-run=server")
        return control_plane.kubectl("delete", *target, *flags).stderr

    with installation(control_plane, generated, tmp_path) as pod:
        assert "would delete the AWS resource" in deletion("bucket/first")
        assert "everything in the namespace" in deletion("namespace", namespace)
        kubectl(control_plane, "annotate", "namespace", namespace, "s3.services.k8s.aws/deletion-policy=retain")
        assert deletion("bucket/first") == ""

        pod.process.kill()
        pod.process.wait()
        assert "failed calling webhook" in deletion("bucket/first")
        assert deletion("bucket/first", user="ann") == deletion("configmap/first") == ""


def test_the_way_out_when_the_pods_are_dead_and_then_removal(control_plane, generated, namespace, tmp_path):
    client = control_plane.client
    with installation(control_plane, generated, tmp_path) as pod:
        stored = client.create(config("locked", namespace, PROTECTED))
        unmatched = client.create(database(namespace=namespace))
        labelled_pod = client.create(make("v1", "Pod", "web", namespace, PROTECTED, **pod_spec()))
        pod.process.kill()
        pod.process.wait()

        assert "500 InternalError" in edit(client, stored)
        assert "500 InternalError" in delete(client, stored)
        forced = control_plane.kubectl("apply", "--force", "-f", "-", input=json.dumps({**stored, "data": {}}))
        assert "failed calling webhook" in forced.stderr
        assert refusal(client.update, with_value(unmatched, ("spec", "a"), 1)) == ""
        assert delete(client, labelled_pod) == ""

        kubectl(control_plane, "delete", REGISTRATIONS, "fieldlock")
        wait_for(lambda: edit(client, stored) == "", "writes to pass again")
        wait_for(lambda: delete(client, stored) == "", "deletions to pass again")

    ours = "--selector=app.kubernetes.io/name=fieldlock"
    kubectl(control_plane, "delete", "clusterrolebindings,clusterroles,namespaces", ours, "--wait=false")
    assert "fieldlock" not in kubectl(control_plane, "get", f"clusterrolebindings,clusterroles,{REGISTRATIONS}").stdout
    assert client.get("v1", "Namespace", HOME)["status"]["phase"] == "Terminating"
