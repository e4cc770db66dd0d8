import subprocess

import pytest

from fieldlock.model.tool_versions import ToolVersions
from tests.gitops.repo import URL, claim, config_map, deployment, flux_kustomization, flux_source, job, resource

SYNC = "clusters/prod/apps.yaml"


def bootstrap(cluster):
    folder = f"clusters/{cluster}/flux-system"
    sync = [
        flux_source("GitRepository", "flux-system", url=URL),
        flux_kustomization("flux-system", f"./clusters/{cluster}"),
    ]
    return {f"{folder}/gotk-sync.yaml": sync, f"{folder}/kustomization.yaml": {"resources": ["gotk-sync.yaml"]}}


def test_a_claim_shrunk_through_one_variable_is_caught(repo):
    sync = flux_kustomization("apps", "./apps", postBuild={"substitute": {"SIZE": "10Gi"}})
    repo.commit({SYNC: sync, "apps/claim.yaml": claim("${SIZE}")})
    repo.edit(SYNC, "10Gi", "5Gi")
    planned = repo.plan()
    assert planned.actions == {"Kustomization apps": "update", "PersistentVolumeClaim data": "replace"}
    assert planned.line_of("PersistentVolumeClaim") == (SYNC, "SIZE: 5Gi")
    assert (planned.status, planned.targets) == (1, {"clusters/prod"})


def test_a_variable_from_a_config_map_of_another_kustomization(repo):
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
    repo.commit(
        {
            SYNC: [
                flux_kustomization("apps", "./apps", postBuild=post_build),
                flux_kustomization("settings", "./settings"),
            ],
            "settings/map.yaml": config_map("settings", "flux-system", SIZE="10Gi", APP="web"),
            "apps/all.yaml": [claim("${SIZE}"), deployment("${APP}")],
        }
    )
    repo.edit("settings/map.yaml", "10Gi", "5Gi")
    assert repo.plan().actions == {"ConfigMap settings": "update", "PersistentVolumeClaim data": "replace"}
    repo.commit()
    repo.edit("apps/all.yaml", "${SIZE}", "4Gi")
    assert repo.plan().actions == {"PersistentVolumeClaim data": "replace"}


def test_builds_with_every_setting(repo):
    sync = flux_kustomization(
        "apps",
        "./apps",
        force=True,
        targetNamespace="shop",
        namePrefix="a-",
        nameSuffix="-z",
        components=["../extra", "../absent"],
        ignoreMissingComponents=True,
        images=[{"name": "web", "newTag": "2"}],
        patches=[{"patch": "- {op: add, path: /spec/paused, value: true}", "target": {"kind": "Deployment"}}],
        commonMetadata={"labels": {"team": "shop"}},
        postBuild={"substitute": {"COUNT": "3"}},
    )
    top = {
        "namespace": "own",
        "resources": ["../common/web.yaml"],
        "images": [{"name": "web", "newName": "mirror/web"}],
    }
    repo.commit()
    repo.write(
        {
            SYNC: sync,
            "apps/kustomization.yaml": top,
            "common/web.yaml": deployment(replicas="${COUNT}"),
            "extra/kustomization.yaml": {"kind": "Component", "resources": ["c.yaml"]},
            "extra/c.yaml": config_map("extra", kept="$${COUNT} $COUNT", fallback="${NONE:=x}"),
        }
    )
    objects = repo.objects()
    web = objects["Deployment shop/a-web-z"]
    assert web.value["metadata"] == {"name": "a-web-z", "namespace": "shop", "labels": {"team": "shop"}}
    assert (web.value["spec"]["replicas"], web.value["spec"]["paused"]) == (3, True)
    assert web.value["spec"]["selector"] == {"matchLabels": {"app": "web"}}
    assert web.value["spec"]["template"]["spec"]["containers"][0]["image"] == "mirror/web:2"
    assert (web.sync.applier, web.sync.force, web.sync.through) == (
        "flux",
        True,
        "Kustomization flux-system/apps",
    )
    assert web.origin.locate(("spec", "selector")) == ("common/web.yaml", 6)
    assert objects["ConfigMap shop/a-extra-z"].value["data"] == {"kept": "${COUNT} $COUNT", "fallback": "x"}
    assert objects["ConfigMap shop/a-extra-z"].unknown == frozenset()
    assert len(objects) == 3


def test_a_folder_without_a_kustomization_is_scanned(repo):
    repo.commit()
    repo.write(
        {
            SYNC: flux_kustomization("apps", "apps", targetNamespace="shop"),
            ".sourceignore": "notes.yaml\n",
            "apps/notes.yaml": "replicas: 1\n",
            "apps/deep/er/a.yml": config_map("a"),
            "apps/built/kustomization.yaml": {"resources": ["b.yaml"]},
            "apps/built/b.yaml": config_map("b"),
            "apps/built/unlisted.yaml": config_map("c"),
        }
    )
    assert sorted(repo.objects()) == ["ConfigMap shop/a", "ConfigMap shop/b", "Kustomization flux-system/apps"]


def test_a_parent_patches_a_nested_kustomization(repo):
    patch = {"patch": "- {op: add, path: /spec/postBuild, value: {substitute: {APP: web}}}", "target": {"name": "web"}}
    repo.commit(
        {
            SYNC: flux_kustomization("apps", "./apps", patches=[patch]),
            "apps/kustomization.yaml": {"resources": ["web/sync.yaml"]},
            "apps/web/sync.yaml": flux_kustomization("web", "./apps/web/app"),
            "apps/web/app/web.yaml": deployment("${APP}"),
        }
    )
    repo.edit(SYNC, "APP: web", "APP: shop")
    planned = repo.plan()
    assert (planned.actions["Deployment web"], planned.targets) == ("replace", {"clusters/prod"})


def test_each_cluster_is_a_target_and_paths_narrow_them(repo):
    for cluster in ("prod", "staging"):
        repo.write({**bootstrap(cluster), f"clusters/{cluster}/apps.yaml": flux_kustomization("apps", "./apps")})
    repo.commit({"apps/web.yaml": deployment()})
    repo.write({"apps/web.yaml": deployment("shop")})
    planned = repo.plan()
    assert [(each["target"], each["action"]) for each in planned.changes] == [
        ("clusters/prod", "replace"),
        ("clusters/staging", "replace"),
    ]
    assert repo.plan("clusters/staging").targets == {"clusters/staging"}
    assert repo.plan("apps").targets == planned.targets
    assert repo.plan("--exclude", "clusters/prod").targets == {"clusters/staging"}
    assert repo.plan("--exclude", "apps/").targets == set()


def test_builds_only_what_the_change_can_affect(repo):
    repo.write({f"apps/{name}/map.yaml": config_map(name, key="1") for name in "abcde"})
    repo.commit({SYNC: [flux_kustomization(name, f"./apps/{name}") for name in "abcde"]})
    repo.write({"apps/c/map.yaml": config_map("c", key="2")})
    assert [name for name in repo.objects() if name.startswith("ConfigMap")] == ["ConfigMap c"]


def test_a_broken_parent_does_not_show_its_children_as_deleted(repo):
    repo.commit(
        {
            SYNC: [flux_kustomization("apps", "./apps"), flux_kustomization("other", "./other")],
            "apps/kustomization.yaml": {"resources": ["sync.yaml"]},
            "apps/sync.yaml": flux_kustomization("data", "./data"),
            "data/claim.yaml": claim(),
            "other/web.yaml": deployment(),
        }
    )
    repo.write(
        {"apps/kustomization.yaml": {"resources": ["sync.yaml", "typo.yaml"]}, "other/web.yaml": deployment("b")}
    )
    planned = repo.plan()
    assert planned.actions == {"Deployment web": "replace"}
    assert planned.gaps == {"Kustomization flux-system/apps": "typo.yaml does not exist"}


def test_variables_that_cannot_be_resolved_are_unknown(repo):
    post_build = {"substituteFrom": [{"kind": "Secret", "name": "in-the-cluster"}]}
    sync = flux_kustomization("apps", "./apps", postBuild=post_build, targetNamespace="shop")
    repo.commit({SYNC: sync, "apps/claim.yaml": claim()})
    repo.write({"apps/claim.yaml": claim("${SIZE:=1Gi}"), "apps/web.yaml": deployment("${APP}", replicas="${COUNT}")})
    planned = repo.plan()
    assert (planned.status, planned.actions) == (0, {"Deployment web": "create"})
    assert "holds a variable" in planned.gaps["PersistentVolumeClaim shop/data"]
    assert repo.plan("--strict").status == 1


def test_a_variable_from_a_secret_is_never_shown(repo):
    secret = resource("v1", "Secret", "vars", "flux-system", stringData={"TOKEN": "hunter2"})
    post_build = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
    repo.commit(
        {SYNC: [secret, flux_kustomization("apps", "apps", postBuild=post_build)], "apps/j.yaml": job("a ${TOKEN}")}
    )
    repo.edit(SYNC, "hunter2", "hunter3")
    repo.write({"apps/j.yaml": job("b ${TOKEN}")})
    planned = repo.plan()
    assert planned.actions["Job run"] == "replace"
    assert "from a Secret changed" in planned.gaps["Kustomization flux-system/apps"]
    assert "hunter" not in planned.output


def test_substitution_can_be_turned_off_for_an_object(repo):
    script = config_map("script", run="echo ${HOME-x} ${A}")
    script["metadata"]["annotations"] = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
    repo.commit()
    repo.write({SYNC: flux_kustomization("apps", "apps", postBuild={"substitute": {"A": "1"}}), "apps/s.yaml": script})
    assert repo.objects()["ConfigMap script"].value == script


def test_another_repository_is_a_gap_only_when_its_revision_changes(repo):
    other = flux_source("GitRepository", "other", url="https://git.example.com/x/other", ref={"tag": "v1"})
    sync = flux_kustomization("other", "./apps", interval="1m", sourceRef={"kind": "GitRepository", "name": "other"})
    repo.commit({**bootstrap("prod"), SYNC: [other, sync], "apps/web.yaml": deployment()})
    repo.edit(SYNC, "1m", "5m")
    assert repo.plan().gaps == {}
    repo.edit(SYNC, "tag: v1", "tag: v2")
    assert "not this repository" in repo.plan().gaps["Kustomization flux-system/other"]


def test_a_source_pinned_to_a_tag_is_read_at_that_tag(repo):
    for tag, app in (("v1", "web"), ("v2", "shop")):
        repo.commit({"apps/web.yaml": deployment(app)})
        repo.git("tag", tag)
    sync = flux_kustomization("apps", "./apps", sourceRef={"kind": "GitRepository", "name": "released"})
    repo.commit({SYNC: [flux_source("GitRepository", "released", url=URL, ref={"tag": "v1"}), sync]})
    repo.edit(SYNC, "tag: v1", "tag: v2")
    assert repo.plan().actions["Deployment web"] == "replace"


def test_follows_an_artifact_generator(repo):
    copies = [{"from": f"@repo/apps/{name}/**", "to": f"@artifact/{name}/"} for name in ("base", "prod")]
    spec = {
        "sources": [{"alias": "repo", "kind": "GitRepository", "name": "flux-system"}],
        "artifacts": [{"name": "apps", "copy": copies}],
    }
    repo.commit(
        {
            "clusters/prod/artifacts.yaml": resource(
                "source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", spec=spec
            ),
            SYNC: flux_kustomization("apps", "./prod", sourceRef={"kind": "ExternalArtifact", "name": "apps"}),
            "apps/prod/kustomization.yaml": {"resources": ["../base/web.yaml"]},
            "apps/base/web.yaml": deployment(),
        }
    )
    repo.write({"apps/base/web.yaml": deployment("shop")})
    planned = repo.plan()
    assert (planned.targets, planned.line_of("Deployment")) == ({"clusters/prod"}, ("apps/base/web.yaml", "app: shop"))


def test_a_kube_config_makes_a_target_of_its_own(repo):
    syncs = [flux_kustomization(name, "./apps", kubeConfig={"secretRef": {"name": name}}) for name in ("east", "west")]
    repo.commit({SYNC: syncs, "apps/web.yaml": deployment()})
    repo.write({"apps/web.yaml": deployment("shop")})
    assert repo.plan().targets == {"clusters/prod (east)", "clusters/prod (west)"}


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"path": "../beside"}, "outside the repository"),
        ({"path": "./typo"}, "is not a folder"),
        ({"components": ["../../beside"]}, "outside the repository"),
        ({"patches": "text"}, "spec.patches"),
    ],
)
def test_a_bad_spec_fails_with_its_cause(repo, spec, reason):
    repo.commit({SYNC: flux_kustomization("apps", "./apps"), "apps/claim.yaml": claim()})
    repo.write({SYNC: flux_kustomization("apps", **{"path": "./apps", **spec}), "../beside/kustomization.yaml": "{}"})
    planned = repo.plan()
    assert reason in planned.gaps["Kustomization flux-system/apps"]
    assert planned.status != 0
    assert "PersistentVolumeClaim data" not in planned.actions


@pytest.mark.parametrize("text", ["", "# Nothing.\n", "kind: Kustomization\nresources:\n", "resources: []\n"])
def test_an_empty_kustomization_fails_where_kustomize_fails_and_prunes_under_flux(repo, text):
    repo.commit({"apps/kustomization.yaml": {"resources": ["claim.yaml"]}, "apps/claim.yaml": claim()})
    repo.write({"apps/kustomization.yaml": text})
    is_refused = subprocess.run(["kustomize", "build", "apps"], capture_output=True).returncode != 0
    planned, pruned = repo.plan(), {"PersistentVolumeClaim data": "delete"}
    assert (planned.status, planned.actions, bool(planned.gaps)) == (1, {} if is_refused else pruned, is_refused)
    repo.git("checkout", "apps")
    repo.commit({SYNC: flux_kustomization("apps", "./apps", targetNamespace="shop")})
    repo.write({"apps/kustomization.yaml": text})
    assert repo.plan().actions == pruned


@pytest.mark.parametrize(("version", "image"), [("2.9.2", "web:2"), ("2.9", "mirror/web:2")])
def test_an_image_amends_that_of_the_file_from_flux_2_9_3_on(repo, version, image):
    top = {"resources": ["web.yaml"], "images": [{"name": "web", "newName": "mirror/web"}]}
    repo.commit({"apps/kustomization.yaml": top, "apps/web.yaml": deployment()})
    repo.write({SYNC: flux_kustomization("apps", "./apps", images=[{"name": "web", "newTag": "2"}])})
    objects = [
        each.value for target in repo.inputs(tool_versions=ToolVersions(flux=version)).targets for each in target.new
    ]
    (web,) = (each for each in objects if each["kind"] == "Deployment")
    assert web["spec"]["template"]["spec"]["containers"][0]["image"] == image
