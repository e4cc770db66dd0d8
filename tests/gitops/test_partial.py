"""A part of a kustomization that cannot be had hides neither the other objects, nor that a change may reach its own."""

import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import application, chart, claim, config_map, deployment, flux_kustomization, resource

TOP = "app/kustomization.yaml"
REMOTE = "https://downloads.example.com/install.yaml"
KSOPS = resource("viaduct.ai/v1", "ksops", "secrets", files=["token.yaml"])
CHART = {"name": "cache", "repo": "https://charts.example.com", "version": "1.0.0"}
PARTS = {
    "remote": {"resources": ["web.yaml", "claim.yaml", REMOTE]},
    "ksops": {"generators": ["ksops.yaml"]},
    "chart": {"helmCharts": [CHART]},
}


def token(cipher):
    return resource("v1", "Secret", "token", stringData={"a": f"ENC[AES256_GCM,data:{cipher},type:str]"})


def patch(name, replicas):
    return resource("apps/v1", "Deployment", name, spec={"replicas": replicas})


def replacement(kind):
    targets = [{"select": {"kind": kind}, "fieldPaths": ["metadata.annotations.app"], "options": {"create": True}}]
    return {
        "source": {"kind": "Deployment", "name": "web", "fieldPath": "spec.selector.matchLabels.app"},
        "targets": targets,
    }


def start(repo, part, **fields):
    top = {"resources": ["web.yaml", "claim.yaml"], **PARTS[part], **fields}
    files = {"web": deployment(), "claim": claim(), "ksops": KSOPS, "token": token("AA")}
    repo.commit({TOP: top, **{f"app/{name}.yaml": content for name, content in files.items()}})
    return top


@pytest.mark.parametrize("part", PARTS)
def test_the_other_objects_are_planned(repo, part):
    top = start(repo, part)
    repo.write({"app/web.yaml": deployment("shop")})
    repo.write({TOP: {**top, "resources": [each for each in top["resources"] if each != "claim.yaml"]}})
    planned = repo.plan("--offline")
    assert (planned.actions, planned.gaps) == (
        {"Deployment web": "replace", "PersistentVolumeClaim data": "delete"},
        {},
    )


@pytest.mark.parametrize(
    ("part", "edit", "is_gap"),
    [
        ("remote", {"namespace": "shop"}, True),
        ("ksops", {"labels": [{"pairs": {"a": "b"}}]}, True),
        ("chart", {"images": [{"name": "web", "newTag": "2"}]}, True),
        ("ksops", {"images": [{"name": "web", "newTag": "2"}]}, False),
        ("remote", {"patches": [{"patch": to_yaml(patch("web", 2))}]}, False),
        ("remote", {"patches": [{"patch": to_yaml(patch("web-server", 2))}]}, True),
        ("remote", {"patches": [{"patch": to_yaml(patch("any", 2)), "target": {"kind": "Deployment"}}]}, True),
        ("ksops", {"patches": [{"patch": to_yaml(patch("any", 2)), "target": {"kind": "Deployment"}}]}, False),
        ("remote", {"replicas": [{"name": "theirs", "count": 2}]}, True),
        ("remote", {"configMapGenerator": [{"name": "theirs", "behavior": "merge", "literals": ["a=b"]}]}, True),
        ("chart", {"configMapGenerator": [{"name": "hashed", "literals": ["a=b"]}]}, True),
    ],
)
def test_an_edit_is_a_gap_if_it_may_reach_the_missing_objects(repo, part, edit, is_gap):
    repo.write({TOP: start(repo, part) | edit})
    planned = repo.plan("--offline")
    assert list(planned.gaps) == (["app"] if is_gap else [])
    assert all("may reach objects that were not built" in reason for reason in planned.gaps.values())


@pytest.mark.parametrize("field", ["patches", "patchesStrategicMerge"])
def test_a_file_that_patches_both_is_applied_to_what_was_built(repo, field):
    repo.write({"app/patch.yaml": [patch("web", 2), patch("theirs", 2)]})
    start(repo, "remote", **{field: [{"path": "patch.yaml"} if field == "patches" else "patch.yaml"]})
    repo.write({"app/patch.yaml": [patch("web", 3), patch("theirs", 3)]})
    planned = repo.plan("--offline")
    assert (planned.actions, list(planned.gaps)) == ({"Deployment web": "update"}, ["app"])


@pytest.mark.parametrize(("part", "is_gap"), [("remote", True), ("ksops", False)])
def test_a_replacement_carries_a_change_to_the_missing_objects(repo, part, is_gap):
    start(repo, part, replacements=[replacement("Job")])
    repo.write({"app/web.yaml": deployment("shop")})
    planned = repo.plan("--offline")
    assert (planned.actions, bool(planned.gaps)) == ({"Deployment web": "replace"}, is_gap)


@pytest.mark.parametrize(
    "fields",
    [
        {"components": ["https://git.example.com/acme/parts//labels"]},
        {"transformers": ["ksops.yaml"]},
        {"replacements": [{**replacement("Deployment"), "source": {"kind": "ConfigMap", "name": "theirs"}}]},
    ],
)
def test_nothing_is_planned_if_the_missing_part_could_change_the_rest(repo, fields):
    start(repo, "remote", **fields)
    repo.write({"app/web.yaml": deployment("shop")})
    planned = repo.plan("--offline")
    assert (planned.status, planned.actions, list(planned.gaps)) == (0, {}, ["app"])


def test_only_the_kustomizations_above_a_part_and_their_components_reach_it(repo):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "namePrefix": "a-"}
    repo.write({"theirs/kustomization.yaml": {"resources": [REMOTE]}, "part/kustomization.yaml": component})
    repo.write({"ours/kustomization.yaml": {"resources": ["a.yaml"]}, "ours/a.yaml": config_map("a")})
    repo.commit({TOP: {"resources": ["../theirs", "../ours"], "components": ["../part"]}})
    repo.edit("ours/kustomization.yaml", "resources:", "commonLabels: {a: b}\nresources:")
    planned = repo.plan("--offline")
    assert (planned.actions, planned.gaps) == ({"ConfigMap a-a": "update"}, {})
    repo.edit("part/kustomization.yaml", "a-", "b-")
    assert list(repo.plan("--offline").gaps) == ["app"]


def test_a_file_that_ksops_decrypts_changes(repo):
    start(repo, "ksops")
    repo.write({"app/token.yaml": token("BB")})
    assert "plugin ksops" in repo.plan("--offline").gaps["app"]


def test_only_the_kinds_that_ksops_yields_may_have_moved_into_its_files(repo):
    top = start(repo, "ksops", secretGenerator=[{"name": "plain", "literals": ["a=b"]}])
    repo.write({TOP: {"resources": ["web.yaml"], "generators": top["generators"]}, "app/token.yaml": token("BB")})
    planned = repo.plan("--offline")
    assert (planned.status, planned.actions) == (1, {"PersistentVolumeClaim data": "delete"})


def test_what_may_have_moved_into_a_changed_part_is_not_deleted(repo):
    start(repo, "chart")
    repo.write({TOP: {"resources": ["web.yaml"], "helmCharts": [CHART | {"version": "2.0.0"}]}})
    repo.write({"app/web.yaml": deployment("shop")})
    planned = repo.plan("--offline")
    assert planned.actions == {"Deployment web": "replace"}
    assert "cache 2.0.0 is not in the cache" in planned.gaps["app"]


@pytest.mark.parametrize(
    "sync",
    [flux_kustomization("app", "app"), application(path="app", spec={"syncPolicy": {"automated": {"prune": True}}})],
    ids=["flux", "argocd"],
)
def test_the_last_built_object_is_pruned_since_the_sync_is_not_left_empty(repo, sync):
    repo.commit({"cluster/sync.yaml": sync, TOP: {"resources": ["claim.yaml", REMOTE]}, "app/claim.yaml": claim()})
    repo.write({TOP: {"resources": [REMOTE]}})
    planned = repo.plan("--offline")
    assert (planned.status, planned.actions, planned.gaps) == (1, {"PersistentVolumeClaim data": "delete"}, {})


@pytest.mark.parametrize(
    ("sync", "value"),
    [
        (flux_kustomization("app", "app", postBuild={"substitute": {"A": "shop"}}), "A: shop"),
        (application(path="app"), "namespace: shop"),
    ],
    ids=["a variable", "the destination"],
)
def test_the_settings_of_a_sync_reach_the_missing_objects(repo, sync, value):
    repo.commit({"cluster/sync.yaml": sync, TOP: {"resources": [REMOTE]}})
    repo.edit("cluster/sync.yaml", value, f"{value}-2")
    (reason,) = repo.plan("--offline").gaps.values()
    assert "may reach objects that were not built" in reason


def test_only_the_remote_that_fails_is_left_out(repo, charts):
    charts.responses["/there.yaml"] = to_yaml(config_map("there")).encode()
    resources = ["web.yaml", f"{charts.url}/gone.yaml", f"{charts.url}/there.yaml"]
    repo.commit({TOP: {"resources": resources}, "app/web.yaml": deployment()})
    repo.write({"app/web.yaml": deployment("shop")})
    planned = repo.plan()
    actions = {each["name"]: each["action"] for each in planned.report["changes"]}
    assert (actions, planned.gaps) == ({"web": "replace", "there": "unchanged"}, {})


@pytest.mark.parametrize(
    "top",
    [{"generators": ["helm.yaml"]}, {"helmChartInflationGenerator": [{"chartName": "web", "releaseName": "own"}]}],
)
def test_the_built_in_helm_generator_is_no_plugin(repo, top):
    generator = {**resource("builtin", "HelmChartInflationGenerator", "any"), "name": "web", "releaseName": "own"}
    repo.commit({TOP: top, "app/helm.yaml": generator, **chart("app/charts/web")})
    repo.write({"app/charts/web/values.yaml": "app: shop"})
    planned = repo.plan("--offline")
    assert (planned.actions, planned.gaps) == ({"Deployment own": "replace"}, {})


def test_a_change_below_the_limit_on_nested_charts_is_a_gap(repo):
    for level in range(14):
        below = [{"name": "web", "version": "1.0.0", "repository": f"file://../l{level + 1}"}] if level < 13 else []
        repo.write(chart(f"l{level}", dependencies=below))
    repo.commit()
    repo.write({"l13/values.yaml": "app: shop"})
    assert repo.plan("--offline").gaps == {"l0": "its charts are nested more than 10 deep"}


def test_running_out_of_rounds_is_a_gap(repo, monkeypatch):
    monkeypatch.setattr("fieldlock.gitops.select._MAX_ROUNDS", 2)
    repo.commit({f"l{level}/sync.yaml": application(f"l{level}", path=f"l{level + 1}") for level in range(5)})
    repo.write({"l5/a.yaml": config_map("a")})
    assert "what it delivers is nested too deeply" in repo.plan("--offline").gaps.values()
