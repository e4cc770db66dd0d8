import json
import socket

import pytest
from click.testing import CliRunner

from fieldlock.appliers.applier import ApplierFlags
from fieldlock.cli.plan import command
from fieldlock.cluster.client import Client, connect
from fieldlock.cluster.crds import install_crd, remove_crd
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.kubeconfig import Access, AuthInfo, find_access
from fieldlock.cluster.waiting import wait_for
from tests.cluster.objects import LOCKED_TEXT, config_map, deployment, job, new_group, service, widget, widget_crd
from tests.plan.dry_run.plans import (
    admission_policy,
    claim,
    error_paths,
    messages,
    plan_live,
    secret,
    storage_class,
    webhook_configuration,
)


@pytest.fixture
def client(control_plane):
    return control_plane.client


@pytest.fixture
def plan(client):
    return lambda *new: plan_live(client, new).changes


@pytest.fixture
def install(client):
    """Applies cluster-wide objects for the length of one test."""
    installed = []
    yield lambda *objects: installed.extend(client.apply(obj) for obj in objects)
    for obj in installed:
        client.delete(obj["apiVersion"], obj["kind"], obj["metadata"]["name"])


def actions(changes):
    return [change.verdict.action for change in changes]


def test_it_plans_against_the_cluster_and_changes_nothing(client, plan, namespace):
    for name in ("same", "scaled", "relabelled", "left-out"):
        client.apply(deployment(namespace, name=name), manager="kustomize-controller")
    before = client.list("apps/v1", "Deployment", namespace).items
    changes = plan(
        deployment(namespace, name="same"),
        deployment(namespace, name="scaled", replicas=3),
        deployment(namespace, name="relabelled", app="api"),
        deployment(namespace, name="fresh"),
    )
    assert actions(changes) == ["unchanged", "update", "replace", "create"]
    assert error_paths(changes[2]) == ["spec.selector.matchLabels.app"]
    assert client.list("apps/v1", "Deployment", namespace).items == before


@pytest.mark.parametrize("how", [["apply"], ["apply", "--server-side"], ["create", "--field-manager=helm"]])
def test_a_field_that_the_applier_stops_sending_goes(control_plane, plan, namespace, how):
    applied = [job(namespace, env=[{"name": "A", "value": "1"}]), service(namespace, type="NodePort")]
    assert control_plane.kubectl(*how, "-f", "-", input="\n".join(map(json.dumps, applied))).returncode == 0
    assert actions(plan(*applied)) == ["unchanged", "unchanged"]
    [change] = plan(job(namespace))
    assert (change.verdict.action, change.verdict.warnings) == ("replace", ())


@pytest.mark.parametrize(("how", "action"), [([], "update"), (["--server-side"], "replace")])
def test_the_answer_is_that_of_the_applier_in_use(control_plane, plan, namespace, how, action):
    control_plane.kubectl("apply", *how, "-f", "-", input=json.dumps(deployment(namespace)))
    new = deployment(namespace, strategy={"type": "Recreate"})
    assert actions(plan(new)) == [action]
    assert (control_plane.kubectl("apply", *how, "-f", "-", input=json.dumps(new)).returncode == 0) == (
        action == "update"
    )


@pytest.mark.parametrize("stored_server_side", [True, False])
@pytest.mark.parametrize("server_side", [True, False])
def test_the_flags_say_how_the_dry_run_is_sent(control_plane, client, namespace, stored_server_side, server_side):
    def apply(obj, server_side):
        return control_plane.kubectl("apply", f"--server-side={server_side}", "-f", "-", input=json.dumps(obj))

    apply(deployment(namespace), stored_server_side)
    new = deployment(namespace, strategy={"type": "Recreate"})

    [change] = plan_live(client, [new], flags=ApplierFlags(applier="kubectl", server_side=server_side)).changes

    assert change.outcome.result == ("applied" if apply(new, server_side).returncode == 0 else "refused")
    assert change.verdict == change.applied_verdict


def test_crds_come_from_the_cluster_unless_new_changes_them(client, plan, namespace):
    group, fresh = new_group(), new_group()
    install_crd(client, widget_crd(group, zone=LOCKED_TEXT))
    client.apply(widget(group, namespace, zone="a"))
    moved = widget(group, namespace, zone="b")
    [change] = plan(moved)
    assert (change.verdict.action, error_paths(change)) == ("replace", ["spec.zone"])
    assert actions(plan(widget_crd(group, zone=LOCKED_TEXT), moved)) == ["unchanged", "replace"]
    assert actions(plan(widget_crd(group, zone={"type": "string"}), moved)) == ["update", "update"]
    assert actions(plan(widget_crd(fresh), widget(fresh, namespace, size="big"))) == ["create", "invalid"]
    remove_crd(client, f"widgets.{group}")


def test_what_the_same_change_brings_is_no_reason_to_refuse(client, plan, namespace, install):
    [change] = plan(deployment(f"{namespace}-new"))
    assert (change.verdict.action, "does not exist yet" in messages(change)) == ("create", True)
    install(storage_class(False, namespace))
    client.apply(claim(namespace, "1Gi", namespace))
    status = {"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}
    client.patch("v1", "PersistentVolumeClaim", "data", namespace, status, subresource="status")
    grown = claim(namespace, "2Gi", namespace)
    assert actions(plan(grown)) == ["reject"]
    assert actions(plan(grown, storage_class(True, namespace))) == ["update", "update"]


def test_an_account_with_few_rights(control_plane, client, plan, namespace):
    client.apply(deployment(namespace))
    for args in (["role", "--verb=get", "--resource=deployments"], ["rolebinding", "--role=ci", "--user=ci"]):
        assert control_plane.kubectl("create", args[0], "ci", *args[1:], "-n", namespace).returncode == 0
    wait_for(
        lambda: "yes" in control_plane.kubectl("auth", "can-i", "get", "deploy", "--as=ci", "-n", namespace).stdout,
        "RBAC",
    )
    limited = connect(control_plane.kubeconfig_for("ci"))
    result = plan_live(limited, [secret(namespace), deployment(namespace, app="api")])
    unread, read = result.changes
    assert (unread.verdict.checked, 'cannot get resource "secrets"' in messages(unread)) == (False, True)
    assert (read.verdict.action, 'cannot patch resource "deployments"' in messages(read)) == ("replace", True)
    assert len(result.gaps) == 1


@pytest.mark.parametrize(("reason", "action"), [("Forbidden", "reject"), ("Invalid", "replace")])
def test_the_clusters_own_admission_counts(client, plan, namespace, install, reason, action):
    client.apply(config_map(namespace, data={"a": "1"}))
    expression = "oldObject == null || object.data == oldObject.data"
    install(*admission_policy(namespace, expression, namespace, reason=reason, message="data is frozen"))
    new = config_map(namespace, data={"a": "2"})
    wait_for(lambda: actions(plan(new)) != ["update"], "the policy")
    [change] = plan(new)
    assert (change.verdict.action, "data is frozen" in messages(change)) == (action, True)


def test_a_webhook_that_is_down_is_no_verdict(plan, namespace, install):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}/"
        only_here = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
        rules = [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}]
        install(
            webhook_configuration(
                "ValidatingWebhookConfiguration", namespace, url, namespaceSelector=only_here, rules=rules
            )
        )
        wait_for(lambda: plan(config_map(namespace))[0].verdict.findings, "the webhook")
        [change] = plan(config_map(namespace))
    assert (change.verdict.action, "failed calling webhook" in messages(change)) == ("create", True)


def test_the_command_puts_objects_in_the_given_namespace(control_plane, client, namespace):
    client.apply(deployment(namespace))
    new = deployment(namespace, app="api") | {"metadata": {"name": "web"}}
    args = ["--live", "-", "--kubeconfig", str(control_plane.kubeconfig), "-n", namespace, "-o", "json"]
    result = CliRunner().invoke(command, args, input=json.dumps(new))
    assert (result.exit_code, [change["action"] for change in json.loads(result.stdout)["changes"]]) == (1, ["replace"])


def test_refused_credentials_stop_the_plan(control_plane):
    access = find_access(control_plane.kubeconfig)
    with pytest.raises(ApiError, match="401"):
        plan_live(Client(Access(access.cluster, AuthInfo(token="revoked"))), [job("a")])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--live", "old", "new"], "give NEW alone"),
        (["--live", "--sandbox", "new"], "does not go with --live"),
        (["--live", "--staged", "new"], "--staged needs --git"),
        (["--context", "prod", "old", "new"], "--context needs --live"),
    ],
)
def test_options_that_do_not_go_together(args, message):
    result = CliRunner().invoke(command, args)
    assert (result.exit_code, message in result.stderr) == (2, True)
