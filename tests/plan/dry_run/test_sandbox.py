import base64
import select
import socket

import pytest
from msgspec.structs import replace

from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.inputs.policies import read_policies
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.model.findings import Action, Finding
from fieldlock.model.rules import KindRules
from fieldlock.model.targets import Inputs
from fieldlock.model.values import with_value
from fieldlock.plan.run import run
from oracle.planner import Planner
from tests.cluster.objects import LOCKED_TEXT, config_map, deployment, job, service, widget, widget_crd
from tests.plan.dry_run.plans import (
    admission_policy,
    claim,
    error_paths,
    messages,
    secret,
    storage_class,
    target,
    webhook_configuration,
)

GROUP = "shop.example.com"
POLICY = """
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: widget}
spec:
  match: {group: shop.example.com, kind: Widget}
  fields: [{path: spec.size, onChange: replace}]
"""


@pytest.fixture
def plan(sandbox):
    return lambda old, new, planner=None: run(Inputs([target(old, new)]), planner or Planner(), sandbox).changes


def actions(changes):
    return [change.verdict.action for change in changes]


def test_a_confirmed_finding_is_the_offline_one(plan):
    old, new = [deployment("shop")], [deployment("shop", app="api")]
    [change] = plan(old, new)
    assert change.verdict == Planner().plan(target(old, new))[0].verdict
    assert error_paths(change) == ["spec.selector.matchLabels.app"]
    assert change.verdict.errors[0].hint


def test_a_finding_survives_when_the_server_names_an_internal_field(plan):
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "nfs": {"server": "nas", "path": "/a"}}
    old = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec}
    [change] = plan([old], [with_value(old, ("spec", "nfs", "path"), "/b")])
    assert error_paths(change) == ["spec.nfs.path"]


def test_the_server_overrules_offline_rules_both_ways(plan, monkeypatch):
    class Mistaken:
        def check(self, change):
            return [Finding(path=("spec", "replicas"), rule="mistaken", message="", action=Action.REPLACE)]

    monkeypatch.setattr(BuiltinKinds, "rules_for", lambda *_: KindRules(rules=(Mistaken(),)))
    old = [deployment("shop"), deployment("shop", name="other")]
    scaled, relabelled = plan(old, [deployment("shop", replicas=2), deployment("shop", name="other", app="api")])
    assert (scaled.verdict.action, scaled.verdict.findings) == ("update", ())
    [finding] = relabelled.verdict.findings
    assert (finding.path, finding.old, finding.new) == (("spec", "selector", "matchLabels", "app"), "web", "api")
    assert (finding.action, finding.location.file) == ("replace", "new.yaml")


def test_creates_deletes_and_namespaces_that_nobody_declares(plan):
    typo = deployment("fresh", name="typo", container={"imagePullPolicy": "Sometimes"})
    changes = plan([config_map("gone")], [deployment("fresh"), typo])
    assert actions(changes) == ["create", "invalid", "delete"]
    assert error_paths(changes[1]) == ["spec.template.spec.containers[0].imagePullPolicy"]


def test_objects_that_share_a_generate_name_are_said_to_be_unconfirmed(plan):
    metadata = {"generateName": "run-", "namespace": "shop"}
    changes = plan([], [{**config_map("shop"), "metadata": metadata, "data": {key: ""}} for key in ("a", "b/c")])
    assert actions(changes) == ["create", "invalid"]
    assert all("another object has the same generateName" in messages(change) for change in changes)


def test_custom_resources_are_stored_under_the_old_crd_and_judged_under_the_new(plan):
    old = [widget_crd(GROUP, zone={"type": "string"}), widget(GROUP, "shop", zone="a")]
    new = [widget_crd(GROUP, zone=LOCKED_TEXT), widget(GROUP, "shop", zone="b")]
    changes = plan(old, new)
    assert actions(changes) == ["update", "replace"]
    assert "not confirmed" not in messages(changes[1])
    untouched = plan(old, [widget_crd(GROUP), old[1]])[1]
    assert (untouched.verdict.action, untouched.affected) == ("invalid", True)


def test_a_custom_resource_can_move_off_a_version_that_goes(plan):
    old = [widget_crd(GROUP, ("v1alpha1",)), widget(GROUP, "shop", version="v1alpha1", size=1)]
    changes = plan(old, [widget_crd(GROUP), widget(GROUP, "shop", size=2)])
    assert (actions(changes), messages(changes[1])) == (["replace", "update"], "")


def test_a_policy_replaces_only_what_the_server_would_create(plan, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    crd = widget_crd(GROUP, size={"type": "integer", "maximum": 5})
    planner = Planner(read_policies([str(tmp_path / "policy.yaml")]), crds=[crd])
    old = [widget(GROUP, "shop", name, size=1) for name in "ab"]
    changes = plan(old, [widget(GROUP, "shop", "a", size=2), widget(GROUP, "shop", "b", size=9)], planner)
    assert actions(changes) == ["replace", "invalid"]


def test_a_kind_that_is_not_served_stays_unchecked(plan):
    [change] = plan([widget(GROUP, "shop", size=1)], [widget(GROUP, "shop", size=2)])
    assert (change.verdict.action, change.verdict.checked) == ("update", False)
    assert "does not serve Widget" in messages(change)


def test_an_old_object_that_cannot_be_stored_leaves_the_offline_verdict(plan):
    [change] = plan([deployment("shop", container={"imagePullPolicy": "Sometimes"})], [deployment("shop", app="api")])
    assert change.verdict.action == "replace"
    assert "would not store the old object" in messages(change)


@pytest.mark.parametrize(
    ("old_classes", "new_classes", "action", "confirmed"),
    [([False], [False], "reject", True), ([False], [True], "update", True), ([], [], "update", False)],
)
def test_a_claim_is_taken_to_be_bound(plan, old_classes, new_classes, action, confirmed):
    old = [claim("shop", "1Gi"), *map(storage_class, old_classes)]
    change = plan(old, [claim("shop", "2Gi"), *map(storage_class, new_classes)])[0]
    assert (change.verdict.action, "not confirmed" not in messages(change)) == (action, confirmed)


def test_addresses_of_another_cluster(plan):
    old = [service("shop", name, clusterIP=f"172.20.0.{host}") for host, name in enumerate("ab", 10)]
    new = [service("shop", "a", clusterIP="172.20.0.10", type="NodePort"), service("shop", "b", clusterIP="172.20.0.9")]
    changes = plan(old, new)
    assert actions(changes) == ["update", "replace"]
    assert not any(change.verdict.warnings for change in changes)
    [dual] = plan([], [service("shop", ipFamilyPolicy="RequireDualStack")])
    assert (dual.verdict.action, "IPv4 only" in messages(dual)) == ("create", True)


def test_a_dump_keeps_what_its_applier_does_not_own(plan, control_plane, namespace):
    applied = [job(namespace, env=[{"name": "A", "value": "1"}]), service(namespace)]
    dump = [control_plane.client.apply(obj, manager="kustomize-controller") for obj in applied]
    assert actions(plan(dump, applied)) == ["unchanged", "unchanged"]
    for old, action in ((dump[0], "replace"), (with_value(dump[0], ("metadata", "managedFields"), []), "unchanged")):
        [change] = plan([old], [job(namespace)])
        assert (change.verdict.action, change.verdict.warnings) == (action, ())


def test_objects_that_govern_a_cluster_do_not_govern_the_sandbox(plan):
    quota = {**config_map("shop"), "kind": "ResourceQuota", "spec": {"hard": {"configmaps": "0"}}}
    old = [quota, *admission_policy("deny", "false", "shop")]
    new = [with_value(obj, ("metadata", "labels"), {"a": "b"}) for obj in old]
    assert actions(plan(old, [*new, config_map("shop")])) == ["update", "update", "update", "create"]


def test_one_target_leaves_nothing_for_the_next(plan):
    plan([widget_crd(GROUP), widget(GROUP, "shop"), deployment("shop")], [widget(GROUP, "shop", size=1), job("shop")])
    plan([deployment("shop")], [deployment("shop", replicas=3)])
    changes = plan([], [deployment("shop", app="api"), widget(GROUP, "shop")])
    assert [(change.verdict.action, change.verdict.checked) for change in changes] == [
        ("create", True),
        ("create", False),
    ]


@pytest.mark.parametrize(
    "content",
    [
        {"stringData": {"password": 8675309}},
        {"stringData": "8675309"},
        {"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "8675309"}},
    ],
)
def test_secret_values_stay_out_of_messages(plan, content):
    [refused] = plan([], [secret("shop", **content)])
    [mended] = plan([secret("shop", **content)], [secret("shop")])
    assert refused.verdict.action == "invalid"
    assert "not confirmed" in messages(mended)
    assert "8675309" not in repr((refused.verdict, mended.verdict))


def test_an_unknown_value_is_never_invalid(sandbox):
    inputs = target([], [deployment("shop", container={"imagePullPolicy": "${POLICY}"})])
    place = ("spec", "template", "spec", "containers", 0, "imagePullPolicy")
    inputs = replace(inputs, new=[replace(inputs.new[0], unknown=frozenset({place}))])
    [change] = run(Inputs([inputs]), Planner(), sandbox).changes
    assert (change.verdict.action, "cannot be known" in messages(change)) == ("create", True)


def test_the_sandbox_never_calls_out(plan):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        url, bundle = f"https://127.0.0.1:{port}/", base64.b64encode(CertificateAuthority().certificate).decode()
        webhook = {"clientConfig": {"url": url, "caBundle": bundle}, "conversionReviewVersions": ["v1"]}
        backend = {"service": {"namespace": "shop", "name": "web", "port": port}, "insecureSkipTLSVerify": True}
        priorities = {"group": "apps", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
        old = [
            webhook_configuration("ValidatingWebhookConfiguration", "hook", url),
            webhook_configuration("MutatingWebhookConfiguration", "hook", url),
            widget_crd(GROUP, ("v1", "v2"), {"strategy": "Webhook", "webhook": webhook}),
            {
                "apiVersion": "apiregistration.k8s.io/v1",
                "kind": "APIService",
                "metadata": {"name": "v1.apps"},
                "spec": backend | priorities,
            },
            service("shop", type="ExternalName", externalName="localhost"),
            deployment("shop"),
            widget(GROUP, "shop", version="v2"),
        ]
        new = [with_value(obj, ("metadata", "labels"), {"a": "b"}) for obj in old]
        broken = webhook_configuration("ValidatingWebhookConfiguration", "broken", url, timeoutSeconds=99)
        moved = [widget(GROUP, "shop", "moved", version) for version in ("v1", "v2")]
        changes = plan([*old, moved[0]], [*new, broken, moved[1]])
        assert select.select([listener], [], [], 0)[0] == []
    assert actions(changes) == ["update"] * len(old) + ["invalid", "update"]
    assert ["not confirmed" in messages(change) for change in changes] == [False] * (len(old) + 1) + [True]
