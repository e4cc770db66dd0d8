"""A generator that yields other generators needs nothing of its own for ownership to be followed through it."""

import pytest
from click.testing import CliRunner

from fieldlock.gitops.builds import Build, BuildOutput, Generator
from fieldlock.gitops.generators.registry import BY_KIND
from fieldlock.gitops.generators.specs import fingerprint
from fieldlock.model.objects import GroupKind, Manifest, id_of
from tests.gitops.repo import application, claim, command, flux_kustomization, resource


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
