import pytest

from tests.gitops.repo import URL, application, chart, claim, config_map, deployment, resource

APP = "argocd/web.yaml"


def test_a_bump_that_changes_a_selector_points_at_the_revision(repo, charts):
    charts.publish("1.0.0")
    charts.publish("2.0.0", app="renamed")
    repo.commit({APP: application(repoURL=charts.url, chart="web", targetRevision="1.0.0")})
    repo.edit(APP, "1.0.0", "2.0.0")
    planned = repo.plan()
    assert planned.actions == {"Application web": "update", "Deployment web": "replace"}
    assert planned.line_of("Deployment") == (APP, 'targetRevision: "2.0.0"')


def test_values_from_a_second_source(repo, charts):
    charts.publish("1.0.0")
    helm = {"valueFiles": ["$own/values/$ARGOCD_APP_NAME.yaml"]}
    sources = [
        {"repoURL": charts.url, "chart": "web", "targetRevision": "1.0.0", "helm": helm},
        {"repoURL": URL, "ref": "own"},
    ]
    repo.commit({APP: application(sources=sources), "values/web.yaml": "app: one\n"})
    repo.write({"values/web.yaml": "app: two\n"})
    assert repo.plan().actions == {"Deployment web": "replace"}


def test_helm_settings_in_order(repo):
    shown = config_map("shown", text="{{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ .Values.d }} {{ .Values.e }}")
    helm = {
        "releaseName": "own",
        "valueFiles": ["prod.yaml", "absent.yaml"],
        "ignoreMissingValueFiles": True,
        "values": "a: overruled by valuesObject",
        "valuesObject": {"b": "object", "c": "object"},
        "parameters": [{"name": "c", "value": "x,y"}, {"name": "d", "value": "$ARGOCD_APP_NAMESPACE"}],
        "fileParameters": [{"name": "e", "path": "e.txt"}],
    }
    options = {"syncPolicy": {"syncOptions": ["ServerSideApply=true", "Replace=true"], "automated": {}}}
    repo.commit()
    repo.write({**chart("web", templates=[shown]), "web/prod.yaml": "{a: file, b: file}", "web/e.txt": "text"})
    repo.write({APP: application(path="web", helm=helm, spec=options)})
    objects = repo.objects()
    assert objects["ConfigMap shop/shown"].value["data"] == {"text": "file object x,y shop text"}
    sync = objects["Deployment shop/own"].sync
    assert (sync.applier, sync.server_side, sync.replace, sync.prune) == ("argocd", True, True, False)


def test_kustomize_settings_and_the_override_file(repo):
    kustomize = {"namePrefix": "a-", "replicas": [{"name": "web", "count": "4"}], "commonLabels": {"team": "x"}}
    repo.commit()
    repo.write(
        {
            APP: application(path="web", kustomize=kustomize),
            "web/kustomization.yaml": {"resources": ["web.yaml"]},
            "web/web.yaml": deployment(),
            "web/.argocd-source-web.yaml": {"kustomize": {"images": ["web=mirror:5000/web:2"]}},
        }
    )
    spec = repo.objects()["Deployment shop/a-web"].value["spec"]
    assert (spec["replicas"], spec["selector"]["matchLabels"]) == (4, {"app": "web", "team": "x"})
    assert spec["template"]["spec"]["containers"][0]["image"] == "mirror:5000/web:2"


@pytest.mark.parametrize(
    ("directory", "names"),
    [({}, "ab"), ({"recurse": True}, "abc"), ({"recurse": True, "include": "*.yaml", "exclude": "{a.*,x/*}"}, "c")],
)
def test_a_directory(repo, directory, names):
    repo.commit()
    repo.write({"web/a.yaml": config_map("a"), "web/b.yml": config_map("b"), "web/deep/c.yaml": config_map("c")})
    repo.write({APP: application(path="web", directory=directory), "web/d.yaml": "# +argocd:skip-file-rendering\n{{"})
    assert [name[-1] for name in repo.objects() if name.startswith("ConfigMap shop/")] == list(names)


def test_an_app_of_apps_with_a_target_for_each_destination(repo):
    children = [application(name, cluster=name, path="web") for name in ("east", "west")]
    repo.commit({"root.yaml": application("root", path="argocd"), APP: children, "web/web.yaml": deployment()})
    repo.write({"web/web.yaml": deployment("shop")})
    assert sorted((each["target"], each["action"]) for each in repo.plan().changes) == [
        ("east", "replace"),
        ("west", "replace"),
    ]


def test_two_applications_may_share_an_object_that_has_no_namespace(repo):
    other = application("other", path="web")
    other["spec"]["destination"]["namespace"] = "other"
    role = resource("rbac.authorization.k8s.io/v1", "ClusterRole", "reader")
    repo.commit({APP: [application(path="web"), other], "web/role.yaml": role})
    repo.write({"web/role.yaml": {**role, "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}})
    planned = repo.plan()
    assert (planned.actions, planned.gaps) == ({"ClusterRole reader": "update"}, {})


def test_a_difference_that_syncs_respect_is_no_change(repo):
    spec = {
        "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
        "ignoreDifferences": [{"kind": "PersistentVolumeClaim", "jsonPointers": ["/spec/resources"]}],
    }
    repo.commit({APP: application(path="web", spec=spec), "web/claim.yaml": claim()})
    repo.write({"web/claim.yaml": claim("1Gi")})
    assert repo.plan().actions == {}


def test_what_is_not_expanded_is_named_when_it_changes(repo):
    generated = resource("argoproj.io/v1alpha1", "ApplicationSet", "all", "argocd", spec={"generators": []})
    apps = [application(path="web", plugin={}), generated]
    repo.commit({APP: apps, "web/input.txt": "1", "README.md": "1"})
    repo.write({"README.md": "2"})
    assert repo.plan().gaps == {}
    repo.write({"web/input.txt": "2"})
    repo.edit(APP, "generators: []", "generators: [{scmProvider: {}}]")
    assert repo.plan().gaps == {
        "Application argocd/web": "it uses a config management plugin, and plugins are never run",
        "ApplicationSet argocd/all": "its scmProvider generator needs an API",
    }


@pytest.mark.parametrize(
    ("helm", "reason"),
    [
        ({"valueFiles": ["../../beside.yaml"]}, "outside the repository"),
        ({"fileParameters": [{"name": "app", "path": "../../beside.yaml"}]}, "outside the repository"),
        ({"fileParameters": [{"name": "app=../beside.yaml,b", "path": "values.yaml"}]}, "not the path of one value"),
    ],
)
def test_reads_nothing_outside_the_repository(repo, helm, reason):
    repo.commit({**chart("web"), APP: application(path="web"), "../beside.yaml": "app: private"})
    repo.write({APP: application(path="web", helm=helm)})
    planned = repo.plan()
    assert reason in planned.gaps["Application argocd/web"]
    assert "private" not in planned.output


def test_pointing_an_application_at_another_cluster_is_no_mere_move(repo):
    repo.commit({APP: application(cluster="east", path="web"), "web/claim.yaml": claim()})
    repo.edit(APP, "east", "west")
    claims = {each["target"]: each["action"] for each in repo.plan().changes if each["name"] == "data"}
    assert claims == {"argocd (east)": "delete", "argocd (west)": "create"}
