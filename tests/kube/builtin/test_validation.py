import pytest

from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import ABSENT
from tests.kube.builtin.samples import edited, paths, plan, plan_edit, sample

DEPLOYMENT = sample("Deployment", "web")
APP = "spec.template.spec.containers[0]"


@pytest.mark.parametrize(
    ("obj", "path", "value"),
    [
        (DEPLOYMENT, "spec.replicas", "3"),
        (DEPLOYMENT, "spec.replica", 3),
        (DEPLOYMENT, f"{APP}.env[0].value", 8080),
        (DEPLOYMENT, f"{APP}.env[1].name", "MODE"),
        (DEPLOYMENT, f"{APP}.image", ABSENT),
        (DEPLOYMENT, f"{APP}.imagePullPolicy", "always"),
        (DEPLOYMENT, f"{APP}.livenessProbe.httpGet.port", "8080"),
        (DEPLOYMENT, f"{APP}.resources.limits.memory", "1GB"),
        (DEPLOYMENT, f"{APP}.resources.requests.memory", "2Gi"),
        (DEPLOYMENT, f"{APP}.volumeMounts[0].name", "missing"),
        (DEPLOYMENT, "spec.template.metadata.labels", {"app": "other"}),
        (DEPLOYMENT, "spec.template.spec.volumes[0].configMap.defaultMode", 644),
        (sample("CronJob", "backup"), "spec.schedule", "0 0 * * 7"),
        (sample("CronJob", "backup"), "spec.schedule", "TZ=UTC 0 0 * * *"),
        (sample("CronJob", "backup"), "spec.timeZone", "Local"),
        (DEPLOYMENT, "spec.progressDeadlineSeconds", 0),
        (DEPLOYMENT, "spec.template.spec.restartPolicy", "Never"),
        (sample("Service", "web"), "spec.ports[1].name", ABSENT),
        (sample("Ingress", "web"), "spec.rules[0].http.paths[0].pathType", ABSENT),
        (sample("NetworkPolicy", "web"), "spec.egress[0].to[0].ipBlock.except[0]", "192.0.2.0/24"),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) and "kind" in value else str(value),
)
def test_an_ordinary_mistake_is_invalid_at_its_place(obj, path, value):
    for verdict in (plan_edit(obj, {path: value}), plan(None, edited(obj, {path: value}))):
        assert (verdict.action, paths(verdict.findings)) == ("invalid", [path])


def test_a_misspelt_field_gets_a_suggestion():
    assert "did you mean replicas?" in plan_edit(DEPLOYMENT, {"spec.replica": 3}).findings[0].hint


@pytest.mark.parametrize("fault", [{f"{APP}.misspelt": 1}, {f"{APP}.env[1].name": "MODE"}, {"spec.replicas": "${N}"}])
def test_a_fault_that_the_old_object_has_too_does_not_block_an_update(fault):
    verdict = plan_edit(edited(DEPLOYMENT, fault), {f"{APP}.image": "web:2"})
    assert (verdict.action, paths(verdict.warnings)) == ("update", [*fault])


def test_a_gated_field_is_a_warning_and_breaks_no_lock():
    verdict = plan_edit(sample("Job", "once"), {"spec.template.spec.hostnameOverride": "a"})
    assert (verdict.action, [it.rule for it in verdict.findings]) == ("update", ["kubernetes/feature-gate"])


@pytest.mark.parametrize(("version", "action"), [("1.32", "update"), ("1.34", "invalid")])
def test_a_stateful_sets_pods_are_validated_only_since_1_34(version, action):
    assert plan_edit(sample("StatefulSet", "db"), {f"{APP}.name": "Not valid"}, version=version).action == action


@pytest.mark.parametrize(
    ("api_version", "kind", "version", "hint"),
    [
        ("policy/v1beta1", "PodDisruptionBudget", "1.34", "use policy/v1"),
        ("extensions/v1beta1", "Ingress", "1.34", "use networking.k8s.io/v1"),
        ("v1", "Deployment", "1.34", "use apps/v1"),
        ("policy/v1beta1", "PodSecurityPolicy", "1.34", "Kubernetes 1.34 has no stable PodSecurityPolicy"),
        ("networking.k8s.io/v1beta1", "ServiceCIDR", "1.37", "use networking.k8s.io/v1"),
        ("storage.k8s.io/v1beta1", "VolumeAttributesClass", "1.37", "use storage.k8s.io/v1"),
    ],
)
def test_an_api_version_that_is_not_served_is_invalid(api_version, kind, version, hint):
    verdict = plan(None, {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}}, version=version)
    assert (verdict.action, verdict.findings[0].hint) == ("invalid", hint)


@pytest.mark.parametrize(
    ("group", "kind", "version", "kubernetes_version"),
    [
        ("resource.k8s.io", "DeviceClass", "v1beta1", "1.34"),
        ("policy", "PodDisruptionBudget", "v1beta1", "1.24"),
        ("gateway.networking.k8s.io", "Gateway", "v1", "1.34"),
        ("serving.knative.dev", "Service", "v1", "1.34"),
        *(("", kind, "v1", "1.34") for kind in ("DeploymentConfig", "Template", "Config", "Route", "Binding")),
        ("networking.k8s.io", "Ingres", "v1", "1.34"),
        ("widgets", "Pods", "v1", "1.34"),
    ],
)
def test_a_kind_that_some_cluster_may_have_is_left_unchecked(group, kind, version, kubernetes_version):
    assert BuiltinKinds(kubernetes_version).rules_for(GroupKind(group, kind), version) is None


@pytest.mark.parametrize(
    ("api_version", "kind", "meant"),
    [
        ("apps/v1", "deployment", "Deployment"),
        ("apps/v1", "StatefullSet", "StatefulSet"),
        ("v1", "Configmap", "ConfigMap"),
        ("v1", "Secrets", "Secret"),
        ("v1", "Secert", "Secret"),
        ("batch/v1", "Cronjob", "CronJob"),
    ],
)
def test_a_misspelt_kind_in_a_group_that_no_crd_can_use_is_invalid(api_version, kind, meant):
    verdict = plan(None, {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}})
    assert (verdict.action, paths(verdict.errors)) == ("invalid", ["kind"])
    assert verdict.errors[0].hint == f"did you mean {meant}?"


def test_a_misspelt_secret_is_still_sensitive():
    assert {("data",), ("stringData",)} <= set(BuiltinKinds().rules_for(GroupKind("", "secret"), "v1").sensitive)


def test_moving_to_a_newer_api_version_is_a_quiet_update():
    old = sample("HorizontalPodAutoscaler", "api")
    new = edited(old, {"apiVersion": "autoscaling/v2", "spec.targetCPUUtilizationPercentage": ABSENT})
    assert [plan(*sides).findings for sides in ((old, new), (new, old))] == [(), ()]


@pytest.mark.parametrize("text", ["", "latest", "1", "2.0", "1.x"])
def test_a_version_that_is_none_is_a_clear_error(text):
    with pytest.raises(FieldlockError, match="is not a Kubernetes version"):
        BuiltinKinds(text)


def test_the_errors_of_a_limit_range_come_in_one_order():
    names = ["cpu", "ephemeral-storage", *(f"example.com/{letter}" for letter in "abcdef"), "memory"]
    limit = {"type": "Pod", "min": dict.fromkeys(names, "2"), "max": dict.fromkeys(names, "1")}
    limits = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a"}, "spec": {"limits": [limit]}}
    assert [finding.path[-1] for finding in plan(None, limits).errors] == names


@pytest.mark.parametrize(("system", "refused"), [("linux", []), ("windows", ["", "containers[0]."])])
def test_a_check_runs_at_each_of_its_paths_when_its_condition_holds(system, refused):
    context = {"runAsUser": 1000}
    containers = [{"name": "app", "image": "app:1", "securityContext": context}]
    spec = {"os": {"name": system}, "securityContext": context, "containers": containers}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec}
    assert paths(plan(None, pod).errors) == [f"spec.{place}securityContext.runAsUser" for place in refused]
