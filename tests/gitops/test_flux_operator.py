"""ResourceSets, FluxInstances and the folder of a cluster. It follows the source of the Flux Operator."""

import pytest

from tests.gitops.repo import URL, claim, config_map, deployment, flux_kustomization, resource

API = "fluxcd.controlplane.io/v1"
SET = "sets/set.yaml"


def resource_set(*resources, annotations=None, **spec):
    value = resource(API, "ResourceSet", "my-set", "flux-system", spec={"resources": list(resources), **spec})
    value["metadata"]["annotations"] = {f"fluxcd.controlplane.io/{k}": v for k, v in (annotations or {}).items()}
    return value


def provider(name, sort="Static", **values):
    value = resource(API, "ResourceSetInputProvider", name, "flux-system", spec={"type": sort, "defaultValues": values})
    value["metadata"]["labels"] = {"team": name[0]}
    return value


def in_shop(value, **annotations):
    marks = {f"fluxcd.controlplane.io/{key}": text for key, text in annotations.items()}
    return {**value, "metadata": {**value["metadata"], "namespace": "shop", "annotations": marks}}


def made_by(repo, *written):
    repo.commit()
    repo.write({SET: list(written)})
    return {each.value["metadata"]["name"]: each.value for each in repo.objects().values() if each.sync}


def test_a_template_runs_on_yaml_text_and_the_first_object_of_a_name_counts(repo):
    web = in_shop(deployment("<< inputs.tag | quote >>", replicas="<< inputs.count | int >>"))
    made = made_by(repo, resource_set(web, inputs=[{"tag": "1", "count": "2"}, {"tag": "3", "count": "4"}]))
    assert (made["web"]["spec"]["replicas"], made["web"]["spec"]["selector"]["matchLabels"]) == (2, {"app": "1"})


def test_providers_are_selected_and_permuted(repo):
    name = "<< inputs.my_set.env >>-<< inputs.a_one.zone >>-<< inputs.a_one.provider.name >>"
    spec = {"inputStrategy": {"name": "Permute"}, "inputsFrom": [{"selector": {"matchLabels": {"team": "a"}}}]}
    written = resource_set(config_map(name, "shop"), inputs=[{"env": "prod"}, {"env": "test"}], **spec)
    assert set(made_by(repo, written, provider("a-one", zone="x"), provider("b", "GitHubTag"))) == {
        "prod-x-a-one",
        "test-x-a-one",
    }


def test_a_selected_provider_that_is_applied_by_hand_counts(repo):
    written = resource_set(in_shop(deployment("<< inputs.app >>")), inputsFrom=[{"selector": {}}])
    repo.commit({SET: written, "by-hand/a.yaml": provider("a", app="old")})
    repo.edit("by-hand/a.yaml", "app: old", "app: new")
    planned = repo.plan()
    assert (planned.actions["Deployment web"], planned.gaps) == ("replace", {})


def test_a_provider_that_its_kustomization_drops_is_a_gap(repo):
    repo.write({SET: resource_set(in_shop(claim()), inputsFrom=[{"selector": {}}]), "sets/a.yaml": provider("a")})
    repo.commit({"sets/kustomization.yaml": {"resources": ["set.yaml", "a.yaml"]}})
    repo.write({"sets/kustomization.yaml": {"resources": ["set.yaml"]}})
    assert "no longer in its target" in repo.plan().gaps["ResourceSet flux-system/my-set"]


def test_steps_objects_that_are_turned_off_and_copied_data(repo):
    steps = [
        {"name": "one", "resources": [in_shop(config_map("off"), reconcile="<< print `disabled` >>")]},
        {"name": "two", "resources": [in_shop(config_map("copy"), copyFrom="flux-system/original")]},
    ]
    made = made_by(repo, resource_set(steps=steps), config_map("original", "flux-system", a="b"))
    assert {name: each["data"] for name, each in made.items()} == {"copy": {"a": "b"}}


def test_the_data_and_type_of_a_secret_that_is_copied_from_the_cluster_are_unknown(repo):
    secret = in_shop(resource("v1", "Secret", "auth"), copyFrom="flux-system/auth")
    repo.commit({SET: resource_set(secret)})
    repo.write({SET: resource_set({**secret, "type": "kubernetes.io/dockerconfigjson"})})
    planned = repo.plan()
    assert (planned.status, [*planned.gaps]) == (0, ["Secret shop/auth"])


@pytest.mark.parametrize(
    ("written", "status", "reason"),
    [
        ([resource_set(in_shop(claim("<< inputs.typo >>")), inputs=[{"size": "1Gi"}])], 1, "no key typo"),
        ([resource_set(inputsFrom=[{"name": "a"}]), provider("a", "GitHubPullRequest")], 0, "needs an API"),
        ([resource_set(inputsFrom=[{"name": "a"}])], 0, "is not in the repository"),
    ],
)
def test_a_set_that_does_not_expand_deletes_nothing(repo, written, status, reason):
    repo.commit({SET: resource_set(in_shop(claim()))})
    repo.write({SET: written})
    planned = repo.plan()
    assert (planned.status, "PersistentVolumeClaim data" in planned.actions) == (status, False)
    assert reason in planned.gaps["ResourceSet flux-system/my-set"]


@pytest.mark.parametrize(
    ("on_set", "on_object", "result"),
    [
        ({}, {}, "deleted"),
        ({"reconcile": "disabled"}, {}, "kept"),
        ({}, {"fluxcd.controlplane.io/prune": "disabled"}, "kept"),
        ({}, {"kustomize.toolkit.fluxcd.io/prune": "disabled"}, "deleted"),
    ],
)
def test_what_goes_with_a_set(repo, on_set, on_object, result):
    repo.commit({SET: resource_set(in_shop(claim()), annotations=on_set, commonMetadata={"annotations": on_object})})
    repo.write({SET: None})
    assert [each["outcome"]["result"] for each in repo.plan().changes if each["name"] == "data"] == [result]


def test_force_on_a_set_recreates_its_objects_and_blocks(repo):
    repo.commit({SET: resource_set(in_shop(deployment("old")), annotations={"force": "enabled"})})
    repo.edit(SET, "app: old", "app: new")
    planned = repo.plan()
    outcome = next(each["outcome"] for each in planned.changes if each["kind"] == "Deployment")
    assert (planned.status, outcome["applier"], outcome["result"]) == (1, "flux-operator", "recreated")
    assert planned.line_of("Deployment") == (SET, "app: new")


def test_an_instance_patches_its_kustomization_and_leaves_the_objects_when_it_is_deleted(repo):
    patch = {"target": {"kind": "Kustomization"}, "patch": "- {op: add, path: /spec/force, value: true}"}
    sync = {"kind": "GitRepository", "url": URL, "ref": "refs/heads/main", "path": "prod"}
    spec = {
        "distribution": {"version": "2.x", "registry": "ghcr.io/fluxcd"},
        "sync": sync,
        "kustomize": {"patches": [patch]},
    }
    repo.commit(
        {SET: resource(API, "FluxInstance", "flux", "flux-system", spec=spec), "prod/a.yaml": in_shop(deployment())}
    )
    repo.write({"prod/a.yaml": in_shop(deployment("new"))})
    assert [each["outcome"]["result"] for each in repo.plan().changes] == ["recreated"]
    repo.write({SET: None})
    assert [each["outcome"]["result"] for each in repo.plan().changes if each["kind"] == "Deployment"] == ["kept"]


@pytest.mark.parametrize("top", ["clusters", "clusters/europe"])
def test_the_subfolders_of_each_cluster_are_one_target(repo, top):
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    for name in ("prod", "test"):
        repo.write({f"{top}/{name}/apps.yaml": flux_kustomization("web", "./web", postBuild=post_build)})
        repo.write({f"{top}/{name}/config/vars.yaml": config_map("vars", "flux-system", APP="old")})
    repo.commit({"web/a.yaml": in_shop(deployment("${APP}"))})
    repo.edit(f"{top}/prod/config/vars.yaml", "old", "new")
    planned = repo.plan()
    assert (planned.targets, planned.actions.get("Deployment web")) == ({f"{top}/prod"}, "replace")
