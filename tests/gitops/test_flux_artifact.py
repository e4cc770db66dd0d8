"""Flux builds from the artifact of a source, which lacks some of the repository's files."""

import random
import tarfile

import pytest

from fieldlock.gitops.generators.flux.artifact import ArtifactTree
from fieldlock.inputs.tree import DiskTree
from oracle.flux.cli import run_flux
from oracle.flux.repositories import IGNORE_RULES
from tests.gitops.repo import URL, chart, claim, config_map, flux_kustomization, flux_source, release, write_files

SUBJECT = "Kustomization flux-system/apps"
BRAND = {"configMapGenerator": [{"name": "brand", "files": ["logo.png"]}], "resources": ["../base"]}
FILES = {
    "apps/kustomization.yaml": {"resources": ["../base"]},
    "base/kustomization.yaml": {"resources": ["claim.yaml"]},
    "base/claim.yaml": claim(),
}


def cluster(**source):
    own = flux_source("GitRepository", "flux-system", url=URL, **source)
    return {"clusters/prod/sync.yaml": [own, flux_kustomization("apps", "./apps", targetNamespace="shop")]}


@pytest.mark.parametrize("seed", range(12))
def test_the_same_files_are_left_out_as_by_flux(tmp_path, seed):
    names = ("notes.yaml", "map-1.yaml", "web-2.yaml", "web-3.yml", "logo.png")
    folders = ("", "deep/", "deep/er/", "er/", "other/deep/", "other/er/deep/")
    write_files(tmp_path / "source", {folder + name: "text" for folder in folders for name in names})
    (tmp_path / "source/link.yaml").symlink_to("notes.yaml")
    (tmp_path / "source/linked").symlink_to("deep")
    chance = random.Random(seed)
    rules = chance.sample([*filter(None, IGNORE_RULES), "/*", "!/deep", "!*.yaml", "**/deep/er", "*/deep/"], 4)
    options = [f"--path={tmp_path}/source", f"--output={tmp_path}/a.tgz", f"--ignore-paths={','.join(rules)}"]
    assert run_flux("build", "artifact", *options).returncode == 0
    with tarfile.open(tmp_path / "a.tgz") as archive:
        expected = {member.name for member in archive if not member.isdir()}
    artifact = ArtifactTree(DiskTree(str(tmp_path / "source"), {}), "\n".join(rules), ())
    assert {path for path, _ in artifact.walk("")} == expected, rules


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({".sourceignore": "/base/\r\n"}, "../base is not in the source's artifact, since a rule"),
        ({"base/.sourceignore": "/claim.yaml"}, "claim.yaml is not in the source's artifact"),
        ({"base/.sourceignore": "kustomization.yaml"}, "the kustomization of ../base is not in"),
        (cluster(ignore="/*\n!/apps\n"), "since a rule in .sourceignore or in its spec.ignore covers it"),
        (cluster(ignore="apps/"), "the path ./apps is not in the source's artifact"),
        (cluster(sparseCheckout=["./apps", "clusters"]), "since its sparseCheckout does not cover it"),
        (cluster(sparseCheckout=["apps", "base", "typo"]), "names typo, which does not exist"),
        ({"apps/kustomization.yaml": BRAND, "apps/logo.png": "picture"}, "Flux leaves out such files unless"),
    ],
)
def test_a_file_that_the_artifact_lacks_fails_the_build(repo, change, reason):
    repo.commit(cluster() | FILES)
    repo.write(change)
    planned = repo.plan()
    assert (planned.status, reason in planned.gaps[SUBJECT]) == (1, True), planned.gaps


def test_a_link_is_not_in_the_artifact(repo):
    repo.commit(cluster() | FILES)
    (repo.root / "common").symlink_to("base")
    repo.edit("apps/kustomization.yaml", "../base", "../common")
    assert "Flux leaves out symbolic links" in repo.plan().gaps[SUBJECT]


@pytest.mark.parametrize(
    "rules", [{"docs/.sourceignore": "*.md"}, cluster(ignore="*.md"), cluster(ignore="/*\n!/apps/\n!/base/\n")]
)
def test_any_rule_turns_the_default_ones_off(repo, rules):
    repo.commit(cluster() | FILES)
    repo.write({"apps/kustomization.yaml": BRAND, "apps/logo.png": "picture", **rules})
    assert any(name.startswith("ConfigMap shop/brand-") for name in repo.objects())


def test_a_first_rule_brings_back_a_file_that_is_no_manifest(repo):
    repo.commit({**cluster(), "apps/map.yaml": config_map("map"), "apps/.sops.yaml": "creation_rules: []\n"})
    repo.write({".sourceignore": "# None yet.\n"})
    assert repo.plan().gaps == {}
    repo.write({".sourceignore": "*.md\n"})
    planned = repo.plan()
    assert (planned.status, "apps/.sops.yaml is among the resources" in planned.gaps[SUBJECT]) == (1, True)


def test_a_sparse_checkout_has_no_ignore_file_of_the_root(repo):
    repo.commit(cluster(sparseCheckout=["apps", "base", "clusters"]) | FILES)
    repo.write({".sourceignore": "/base/\n"})
    planned = repo.plan()
    assert (planned.actions, planned.gaps) == ({}, {})


def test_a_new_rule_reaches_a_release_that_names_no_changed_file(repo):
    own = release(source="GitRepository", name="./charts/web", chart_spec={"reconcileStrategy": "Revision"})
    repo.commit({**cluster(), "apps/release.yaml": own, **chart("charts/web", templates=[claim()])})
    repo.write({".sourceignore": "extra-*\n"})
    assert repo.plan().actions == {"PersistentVolumeClaim data": "delete"}
