"""A changed manifest that is not planned is named, though it fails nothing."""

from tests.gitops.repo import application, claim, deployment

FILES = {
    "argocd/web.yaml": application(path="apps/web"),
    "apps/web/kustomization.yaml": {"resources": ["web.yaml"]},
    "apps/web/web.yaml": deployment(),
    "apps/web/unused.yaml": claim(name="unused"),
}


def test_a_manifest_that_no_kustomization_lists(repo):
    repo.commit(FILES)
    repo.write({"apps/web/claim.yaml": claim(), "apps/web/notes.yaml": {"owner": "shop"}})
    planned = repo.plan("--strict")
    notice = "Not included by any target's kustomizations, and so left out of the plan: apps/web/claim.yaml."
    assert (planned.status, planned.report["notices"]) == (0, [notice])
    repo.write({"apps/web/kustomization.yaml": {"resources": ["claim.yaml"]}, "apps/web/unused.yaml": None})
    assert repo.plan().report["notices"] == []


def test_an_excluded_file_unless_it_is_planned_anyway(repo):
    repo.commit(FILES)
    repo.write({"apps/web/web.yaml": deployment("shop"), "apps/web/README.md": "text"})
    planned = repo.plan("--exclude=apps/")
    assert (planned.status, planned.report["notices"]) == (
        0,
        ["Excluded, and so left out of the plan: apps/web/web.yaml."],
    )
    planned = repo.plan("--exclude=apps/web/web.yaml")
    assert (planned.status, planned.report["notices"]) == (1, [])


def test_an_excluded_file_that_is_not_for_kubernetes_gets_no_notice(repo):
    repo.commit(FILES)
    repo.write({"site/package.json": '{"name": "site"}', "site/ci.yaml": {"stages": []}, "site/claim.yaml": claim()})
    assert repo.plan("--exclude=site/").report["notices"] == ["Excluded, and so left out of the plan: site/claim.yaml."]


def test_a_file_that_only_an_excluded_kustomization_lists(repo):
    repo.commit({**FILES, "trial/kustomization.yaml": {"resources": ["../apps/web/unused.yaml"]}})
    repo.write({"apps/web/unused.yaml": claim(name="renamed")})
    notice = "Not included by any target's kustomizations, and so left out of the plan: apps/web/unused.yaml."
    assert repo.plan("--exclude=trial/").report["notices"] == [notice]
