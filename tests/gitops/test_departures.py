"""A generator that yields other generators needs nothing of its own for ownership to be followed through it."""

import pytest
import yaml
from click.testing import CliRunner

from fieldlock.gitops.builds import Build, BuildOutput, Generator
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.generators.specs import fingerprint
from fieldlock.model.objects import GroupKind, Manifest, id_of
from tests.gitops.repo import (
    application,
    claim,
    command,
    deployment,
    flux_kustomization,
    flux_source,
    release,
    resource,
)


class Bundle(Generator):
    """Yields the objects that it lists."""

    def builds(self, manifest, scope):
        spec = manifest.value["spec"]
        output = BuildOutput([Manifest(each, manifest.origin) for each in spec["objects"]])
        subject = str(id_of(manifest.value))
        return [Build(subject=subject, key=fingerprint(spec), run=lambda attempt: output, cascades=spec["cascades"])]


def bundle(name, *applications, cascades=True):
    objects = [application(each, path="apps") for each in applications]
    for each in objects:
        each["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    return resource("example.com/v1", "Bundle", name, spec={"objects": objects, "cascades": cascades})


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ([bundle("a", "db")], [bundle("a")], "deleted"),
        ([bundle("a", "db")], [bundle("a", "ledger")], "recreated"),
        ([bundle("a", "db"), bundle("b")], [bundle("a"), bundle("b", "db")], "recreated"),
        ([bundle("a", "db")], [bundle("b", "db")], "recreated"),
        ([bundle("a", "db", cascades=False)], [bundle("b", "db")], None),
        ([bundle("a", "db", cascades=False)], [bundle("b")], "kept"),
    ],
)
def test_the_chain_is_followed_through_any_generator(repo, monkeypatch, old, new, result):
    monkeypatch.setitem(BY_KIND, GroupKind("example.com", "Bundle"), Bundle())
    repo.commit(
        {"argocd/root.yaml": application("root", path="bundles"), "bundles/all.yaml": old, "apps/a.yaml": claim()}
    )
    repo.write({"bundles/all.yaml": new})

    changes = repo.plan().report["changes"]

    outcomes = [change["outcome"] for change in changes if change["kind"] == "PersistentVolumeClaim"]
    assert [outcome["result"] for outcome in outcomes if outcome] == ([result] if result else [])


def test_the_text_does_not_call_an_object_of_a_renamed_sync_an_update(repo):
    repo.commit({"cluster/sync.yaml": flux_kustomization("apps", "apps"), "apps/a.yaml": claim()})
    repo.write({"cluster/sync.yaml": flux_kustomization("shop", "apps")})

    text = CliRunner().invoke(command, ["--git", "main"], catch_exceptions=False).output

    assert "may be deleted and created again" in text
    assert "will be updated" not in text


def hints_for(planned, kind):
    changes = (change for change in planned.changes if change["kind"] == kind)
    return [finding.get("hint") for change in changes for finding in change["findings"]]


@pytest.mark.parametrize(
    ("spec", "setting"), [({}, "prune: false"), ({"deletionPolicy": "Delete"}, "deletionPolicy: Orphan")]
)
def test_the_advice_on_a_rename_names_the_one_setting_that_makes_it_safe(repo, spec, setting):
    repo.commit({"cluster/sync.yaml": flux_kustomization("apps", "apps", **spec), "apps/a.yaml": claim()})
    repo.edit("cluster/sync.yaml", "name: apps", "name: shop")

    [hint] = hints_for(repo.plan(), "PersistentVolumeClaim")
    assert hint.startswith(f"first set {setting} on Kustomization flux-system/apps; merge that")

    repo.commit({"cluster/sync.yaml": flux_kustomization("apps", "apps", **spec | yaml.safe_load(setting))})
    repo.edit("cluster/sync.yaml", "name: apps", "name: shop")
    assert repo.plan().status == 0


@pytest.mark.parametrize("preserves", [True, False])
def test_a_renamed_set_is_not_told_to_preserve_what_it_already_does(repo, preserves):
    template = {"metadata": {"name": "{{app}}"}, "spec": application(path="apps")["spec"]}
    spec = {"generators": [{"list": {"elements": [{"app": "db"}]}}], "template": template}
    spec["syncPolicy"] = {"preserveResourcesOnDeletion": preserves}
    own = resource("argoproj.io/v1alpha1", "ApplicationSet", "first", "argocd", spec=spec)
    repo.commit({"argocd/set.yaml": own, "apps/a.yaml": claim()})
    repo.edit("argocd/set.yaml", "name: first", "name: second")

    planned = repo.plan()

    assert ("preserveResourcesOnDeletion" in planned.output, planned.status) == (not preserves, int(not preserves))


@pytest.mark.parametrize(
    ("instead", "sequel"),
    [
        (claim() | {"kind": "PersistentVolumeclaim"}, "only if that is removed instead of corrected"),
        (claim() | {"apiVersion": "core/v1"}, "only if that is removed instead of corrected"),
        (deployment(name="data") | {"kind": "Deploymnet"}, "once that is mended"),
        (deployment(replicas=-1), "once that is mended"),
    ],
)
def test_flux_prunes_nothing_while_its_apply_fails(repo, instead, sequel):
    repo.commit(
        {"cluster/sync.yaml": flux_kustomization("apps", "apps", targetNamespace="shop"), "apps/a.yaml": claim()}
    )
    repo.write({"apps/a.yaml": instead})

    [pruned] = (change for change in repo.plan().changes if change["action"] == "delete")

    assert pruned["outcome"]["message"].startswith("Flux prunes nothing while ")
    assert pruned["outcome"]["message"].endswith(sequel)
    assert pruned["blocks"]


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_release_that_cannot_be_built_is_not_deleted_by_renaming_its_clusters_folder(repo, is_kept):
    def cluster(folder, *objects):
        sync = flux_kustomization("flux-system", folder)
        charts = flux_source("HelmRepository", "charts", url="https://charts.example.com")
        return {f"{folder}/flux-system/gotk-sync.yaml": sync, f"{folder}/web.yaml": [charts, *objects]}

    before = cluster("clusters/old", release())
    repo.commit(before)
    repo.write(dict.fromkeys(before) | cluster("clusters/new", *[release()] * is_kept))

    reasons = [gap["reason"] for gap in repo.plan("--offline").report["gaps"]]

    assert reasons
    assert any("deleted with it" in reason for reason in reasons) is not is_kept


@pytest.mark.parametrize("removed", [["apps/a.yaml"], ["apps/a.yaml", "apps/namespace.yaml"]])
def test_the_advice_on_keeping_a_claim_names_its_namespace_if_that_goes_too(repo, removed):
    sync = flux_kustomization("apps", "apps", targetNamespace="shop")
    files = {"apps/a.yaml": claim(), "apps/namespace.yaml": resource("v1", "Namespace", "shop")}
    repo.commit({"cluster/sync.yaml": sync, "apps/web.yaml": deployment(), **files})
    repo.write(dict.fromkeys(removed))

    [notes] = (each["outcome"]["notes"] for each in repo.plan().changes if each["kind"] == "PersistentVolumeClaim")

    assert notes[0].startswith("To keep it, first ")
    assert any("Keep the Namespace shop too" in note for note in notes) is (len(removed) == 2)
