"""What the real `kubectl get` prints, as OLD."""

import re

import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import claim, config_map, deployment, job, plan, resource

TEXTS = {"long": "word " * 60, "lines": "one\n  two \n\n", "odd": "é\t\u2028😀", "yes": "no", "1e3": "010", "e": ""}


def manifests(app="web", size="10Gi"):
    return [
        deployment(app),
        {**deployment(app), "kind": "DaemonSet"},
        resource("apps/v1", "StatefulSet", "db", spec={**deployment()["spec"], "volumeClaimTemplates": [claim(size)]}),
        resource(
            "v1", "Service", "web", spec={"type": "NodePort", "selector": {"app": "web"}, "ports": [{"port": 80}]}
        ),
        resource("v1", "Secret", "token", immutable=True, stringData={"token": "hunter2"}),
        {**config_map("texts", **TEXTS), "immutable": True},
        claim(),
        job("migrate"),
    ]


@pytest.mark.parametrize("how", ["apply", "apply --server-side", "create"])
def test_every_form_of_a_dump_gets_the_servers_verdicts(control_plane, namespace, tmp_path, how):
    def kubectl(line):
        return control_plane.kubectl(*line.split(), f"--namespace={namespace}")

    same, changed, dump = tmp_path / "same.yaml", tmp_path / "changed.yaml", tmp_path / "dump"
    same.write_text("---\n".join(map(to_yaml, manifests())))
    changed.write_text("---\n".join(map(to_yaml, manifests("shop", "20Gi"))))
    assert kubectl(f"{how} -f {same}").returncode == 0
    tried = kubectl(f"apply --server-side --force-conflicts --dry-run=server -f {changed}")
    accepted = re.findall(r"(?m)^\w+", tried.stdout)
    objects = (each for each in manifests() if each["kind"].lower() not in accepted)
    refused = {f"{each['kind']} {each['metadata']['name']}" for each in objects}
    assert len(refused) == 3
    for form in (
        f"-o {output} --show-managed-fields={shown}" for output in ("yaml", "json") for shown in (True, False)
    ):
        dump.write_text(kubectl(f"get -f {same} {form}").stdout)
        unchanged = plan(dump, same, f"--namespace={namespace}")
        assert (unchanged.actions, unchanged.gaps, unchanged.status) == ({}, {}, 0), form
        assert plan(dump, changed, f"--namespace={namespace}").actions == dict.fromkeys(refused, "replace"), form


def test_one_object_an_empty_list_and_a_raw_list(control_plane, namespace, tmp_path, monkeypatch):
    def planned(line):
        done = control_plane.kubectl(*line.split(), f"--namespace={namespace}")
        assert done.returncode == 0, done.stderr
        (tmp_path / "dump").write_text(done.stdout)
        return plan(tmp_path / "dump", tmp_path / "new.yaml", f"--namespace={namespace}").actions

    (tmp_path / "new.yaml").write_text(to_yaml(deployment("shop")))
    monkeypatch.setenv("KUBECTL_KYAML", "true")
    raw = f"get --raw /apis/apps/v1/namespaces/{namespace}/deployments"
    for line in ("get deployments -o yaml", "get deployments -o json", raw):
        assert planned(line) == {"Deployment web": "create"}, line
    control_plane.kubectl("create", "deployment", "web", "--image=web:1", f"--namespace={namespace}")
    for line in ("get deployment web -o yaml", "get deployment web -o json", "get deployment web -o kyaml", raw):
        assert planned(line) == {"Deployment web": "replace"}, line
