import base64
import json

import pytest
from click.testing import CliRunner
from cryptography import x509

from fieldlock.cli.manifests import command
from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.documents.read import read_documents
from fieldlock.inputs.policies import read_policies
from fieldlock.model.errors import FieldlockError
from tests.admission.crds import crd
from tests.webhook.reviews import policy
from tests.webhook.served import Volume

LOCKED = policy(fields=[{"path": "spec.engine"}])


class Printed:
    def __init__(self, *flags):
        result = CliRunner().invoke(command, ["--image=fieldlock:1", *flags], catch_exceptions=False)
        self.text, self.notes = result.stdout, result.stderr
        self.objects = [document.value for document in read_documents(result.stdout_bytes, "printed")]
        self.webhooks = {hook["name"]: hook for obj in self.objects for hook in obj.get("webhooks", ())}

    def all(self, kind):
        return [obj for obj in self.objects if obj["kind"] == kind]

    def matched(self, name):
        rules = self.webhooks[f"{name}.fieldlock.dev"]["rules"]
        return {resource: rule["operations"] for rule in rules for resource in rule["resources"]}

    def allowed(self):
        rules = (rule for role in self.all("ClusterRole") for rule in role["rules"])
        return {(*rule["apiGroups"], *rule["resources"], verb) for rule in rules for verb in rule["verbs"]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "policy.yaml").write_text(LOCKED)
    (tmp_path / "crd.json").write_text(json.dumps(crd("example.com", "Database", {})))
    authority = CertificateAuthority()
    (tmp_path / "ca.crt").write_bytes(authority.certificate + authority.issue_serving().key)
    return tmp_path


def test_by_default_it_fails_closed_and_matches_only_what_rules_need():
    printed = Printed()

    assert {(hook["failurePolicy"], hook["sideEffects"]) for hook in printed.webhooks.values()} == {("Fail", "None")}
    assert printed.matched("validate")["azuremanagedcontrolplanes"] == ["CREATE", "UPDATE"]
    assert printed.matched("validate")["azuremanagedmachinepools"] == ["CREATE", "UPDATE", "DELETE"]
    assert printed.matched("early")["azuremanagedmachinepools"] == ["UPDATE"]
    assert not any("*" in resource or "/" in resource for resource in printed.matched("validate"))
    assert [deployment["spec"]["replicas"] for deployment in printed.all("Deployment")] == [2]
    assert [obj["kind"] for obj in printed.objects[-2:]] == [
        "MutatingWebhookConfiguration",
        "ValidatingWebhookConfiguration",
    ]


def test_a_trial_run():
    printed = Printed("--mode=warn", "--failure-policy=Ignore", "--exclude-namespace=kube-system")

    assert "--mode=warn" in printed.all("Deployment")[0]["spec"]["template"]["spec"]["containers"][0]["args"]
    for hook in printed.webhooks.values():
        assert hook["failurePolicy"] == "Ignore"
        assert hook["namespaceSelector"]["matchExpressions"][0]["values"] == ["fieldlock-system", "kube-system"]


def test_only_the_guard_of_holders_needs_a_wildcard():
    everything, objects = Printed(), Printed("--guard=objects")

    assert everything.allowed() - objects.allowed() == {("*", "*", "list")}
    assert "Secrets too" in everything.notes
    assert {verb for *_, verb in objects.allowed()} == {"get", "list"}
    assert not any("*" in permission for permission in objects.allowed())
    assert [name for name in objects.webhooks if "guard" in name] == ["guard.fieldlock.dev"]
    assert not any("guard" in name for name in Printed("--guard=off").webhooks)


def test_a_crd_narrows_the_match_and_the_rights():
    wide, narrow = Printed("--policy=policy.yaml"), Printed("--policy=policy.yaml", "--crds=crd.json")

    assert {"*", "*/scale"} <= wide.matched("validate").keys()
    assert "the CRD of Database.example.com was not given" in wide.notes
    assert narrow.matched("validate")["databases"] == ["UPDATE"]
    assert narrow.allowed() == Printed().allowed()
    assert "matchConditions" not in narrow.webhooks["validate.fieldlock.dev"]


def test_the_config_map_holds_the_policies_in_order_and_nothing_else(folder):
    def override(name, enabled):
        spec = {"overrides": [{"policy": "database", "enabled": enabled}]}
        return json.dumps({**json.loads(LOCKED), "metadata": {"name": name}, "spec": spec})

    secret = json.dumps({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": "hunter2"}})
    (folder / "all.yaml").write_text("\n---\n".join([LOCKED, secret, override("z", False), override("a", True)]))

    printed = Printed("--policy=all.yaml")
    mounted = Volume(folder / "mounted", printed.all("ConfigMap")[0]["data"])

    assert "hunter2" not in printed.text
    written, loaded = (
        [(each.name, each.spec) for each in read_policies([path]).own] for path in ("all.yaml", "mounted")
    )
    assert loaded == written
    assert len(list(mounted.folder.glob("*.yaml"))) == 3


def bundle_of(printed):
    (bundle,) = {hook["clientConfig"]["caBundle"] for hook in printed.webhooks.values()}
    return base64.b64decode(bundle)


def test_a_second_run_can_keep_or_overlap_the_certificate(folder):
    kept, rotated = Printed("--tls=existing", "--ca-bundle=ca.crt"), Printed("--ca-bundle=ca.crt")
    (old,) = x509.load_pem_x509_certificates((folder / "ca.crt").read_bytes())
    (new,) = x509.load_pem_x509_certificates(base64.b64decode(rotated.all("Secret")[0]["data"]["ca.crt"]))

    assert kept.all("Secret") == []
    assert kept.text == Printed("--tls=existing", "--ca-bundle=ca.crt").text
    assert x509.load_pem_x509_certificates(bundle_of(kept)) == [old]
    assert x509.load_pem_x509_certificates(bundle_of(rotated)) == [new, old]
    assert b"PRIVATE" not in bundle_of(kept)


def test_cert_manager_fills_the_secret_that_is_mounted_for_the_service_that_is_called():
    printed = Printed("--tls=cert-manager", "--namespace=locks", "--client-ca=ca.crt")
    injected = printed.objects[-1]["metadata"]["annotations"]["cert-manager.io/inject-ca-from"]
    (spec,) = [obj["spec"] for obj in printed.all("Certificate") if f"locks/{obj['metadata']['name']}" == injected]
    service = printed.webhooks["early.fieldlock.dev"]["clientConfig"]["service"]
    volumes = printed.all("Deployment")[0]["spec"]["template"]["spec"]["volumes"]

    assert spec["dnsNames"] == [f"{service['name']}.{service['namespace']}.svc"]
    assert spec["secretName"] == volumes[0]["secret"]["secretName"]
    assert spec["issuerRef"]["name"] in [issuer["metadata"]["name"] for issuer in printed.all("Issuer")]
    assert volumes[-1]["configMap"]["name"] == printed.all("ConfigMap")[0]["metadata"]["name"]
    assert "caBundle" not in printed.text
    assert "PRIVATE" not in printed.text


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--namespace=kube-system"], "a namespace of its own"),
        (["--exclude-namespace=Not_One"], "is not a namespace"),
        (["--image=two words"], "not an image"),
        (["--tls=existing"], "needs --ca-bundle"),
        (["--tls=cert-manager", "--ca-bundle=ca.crt"], "does not go with"),
        (["--ca-bundle=policy.yaml"], "policy.yaml: there is no PEM certificate"),
        (["--reconcile=Database"], "no policy says that Database embeds"),
    ],
)
def test_what_could_not_work_is_refused(flags, cause):
    with pytest.raises(FieldlockError, match=cause):
        Printed(*flags)


def test_the_guard_by_kind_is_opt_in():
    plain, guarded = Printed("--guard=off"), Printed("--guard=off", "--guard-user=a$(B)")

    assert set(guarded.webhooks) - set(plain.webhooks) == {"kinds.guard.fieldlock.dev"}
    assert guarded.allowed() - plain.allowed() == {("", "namespaces", "get"), ("", "namespaces", "list")}
    (container,) = guarded.all("Deployment")[0]["spec"]["template"]["spec"]["containers"]
    assert {"--guard-kinds", "--guard-user=a$$(B)", "--host="} <= set(container["args"])


def test_with_the_guard_by_kind_no_sync_prunes_its_configuration():
    plain, guarded = (
        Printed("--tls=cert-manager", *flags).all("ValidatingWebhookConfiguration")[0]["metadata"]["annotations"]
        for flags in ((), ("--guard-kinds",))
    )

    assert list(plain) == ["cert-manager.io/inject-ca-from"]
    assert guarded == plain | {
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
        "fluxcd.controlplane.io/prune": "disabled",
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
        "helm.sh/resource-policy": "keep",
    }


@pytest.mark.parametrize(("converted", "is_noted"), [([], True), (["v1"], False)])
def test_a_lock_that_another_version_gets_past_is_noted(folder, converted, is_noted):
    written = json.loads(policy(fields=[{"path": "spec.engine", "versions": ["v1"]}]))
    written["spec"]["match"]["versions"] = converted
    (folder / "policy.yaml").write_text(json.dumps(written))

    assert ("spec.engine sees only writes through v1" in Printed("--policy=policy.yaml").notes) is is_noted


def test_known_groups_use_no_wildcard_and_cover_the_catalogue():
    printed = Printed("--guard-kinds", "--guard-groups=known", "--crds=crd.json")

    assert not any("*" in rule["apiGroups"] for hook in printed.webhooks.values() for rule in hook["rules"])
    for name in ("guard", "kinds.guard"):
        *built_in, custom = printed.webhooks[f"{name}.fieldlock.dev"]["rules"]
        resources = {resource for rule in built_in for resource in rule["resources"]}
        assert {"persistentvolumeclaims", "statefulsets", "customresourcedefinitions"} <= resources
        assert resources.isdisjoint({"*", "nodes", "pods"})
        assert set(custom["apiGroups"]) >= {
            *("rds.services.k8s.aws", "sql.cnrm.cloud.google.com", "storage.azure.com", "rds.aws.m.upbound.io"),
            *("postgresql.cnpg.io", "cluster.x-k8s.io", "apiextensions.crossplane.io", "example.com"),
        }
