import pytest

from fieldlock.model.errors import InputError
from tests.gitops.repo import claim, config_map, deployment, plan


def overlays(*names):
    files = {f"overlays/{name}/kustomization.yaml": {"resources": ["../../base"]} for name in names}
    return {"base/kustomization.yaml": {"resources": ["all.yaml"]}, "base/all.yaml": [deployment(), claim()], **files}


def test_compares_with_the_merge_base_and_leaves_the_checkout_alone(repo):
    repo.commit({"web.yaml": deployment(), "gone.yaml": config_map("gone"), ".gitignore": "ignored.yaml"})
    repo.git("branch", "topic")
    repo.commit({"later.yaml": config_map("later")})
    repo.git("switch", "--quiet", "topic")
    repo.commit({"web.yaml": deployment("shop")})
    repo.write({"gone.yaml": None, "untracked.yaml": config_map("new"), "ignored.yaml": config_map("ignored")})
    before = {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}
    assert repo.plan().actions == {"Deployment web": "replace", "ConfigMap new": "create", "ConfigMap gone": "delete"}
    assert {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()} == before


def test_moving_an_object_between_files_is_no_change(repo):
    repo.commit({"a/all.yaml": [deployment(), claim()]})
    repo.write({"a/all.yaml": None, "b/web.yaml": deployment(), "c/kustomization.yaml": {"resources": ["claim.yaml"]}})
    repo.write({"c/claim.yaml": claim()})
    planned = repo.plan()
    assert (planned.status, planned.actions, len(planned.report["changes"])) == (0, {}, 2)


def test_a_kustomization_may_be_added_to_or_taken_from_a_folder(repo):
    repo.commit({"app/claim.yaml": claim()})
    for kustomization in ({"resources": ["claim.yaml"]}, None):
        repo.write({"app/kustomization.yaml": kustomization})
        assert repo.plan().actions == {}
        repo.commit()


def test_a_renamed_overlay_is_still_compared(repo):
    patch = {"resources": ["../../base"], "commonLabels": {"env": "staging"}}
    repo.commit({**overlays("prod"), "overlays/staging/kustomization.yaml": patch})
    repo.git("mv", "overlays", "envs")
    repo.edit("envs/staging/kustomization.yaml", "env: staging", "env: test")
    planned = repo.plan()
    assert (planned.actions["Deployment web"], planned.targets) == ("replace", {"envs/staging"})


def test_removing_the_last_overlay_deletes_its_objects(repo):
    repo.commit(overlays("prod"))
    repo.write({"overlays/prod/kustomization.yaml": None})
    assert repo.plan().actions == {"Deployment web": "delete", "PersistentVolumeClaim data": "delete"}


def test_folders_that_repeat_names_are_planned_apart(repo):
    repo.commit({"envs/prod/web.yaml": deployment(), "envs/staging/web.yaml": deployment()})
    repo.write({"envs/staging/web.yaml": deployment("shop")})
    assert repo.plan().targets == {"envs/staging"}


def test_paths_are_from_the_current_folder(repo, monkeypatch):
    repo.commit({"a/web.yaml": deployment(), "b/claim.yaml": claim()})
    repo.write({"a/web.yaml": deployment("shop"), "b/claim.yaml": None})
    monkeypatch.chdir("a")
    assert repo.plan(".").line_of("Deployment") == ("web.yaml", "app: shop")
    assert repo.plan("../b").actions == {"PersistentVolumeClaim data": "delete"}
    with pytest.raises(InputError, match="typo: no such file"):
        repo.plan("typo")


def test_only_the_affected_roots_are_built(repo):
    repo.commit(overlays("a", "b", "c"))
    repo.edit("overlays/b/kustomization.yaml", "resources:", "nameSuffix: -b\nresources:")
    built = []
    assert [target.name for target in repo.inputs(progress=lambda _, *counts: built.append(counts)).targets] == [
        "overlays/b"
    ]
    assert built == [(1, 2), (2, 2)]


def test_a_broken_root_fails_alone_and_does_not_block_its_fix(repo):
    repo.commit(overlays("a", "b"))
    repo.write({"base/all.yaml": [deployment("shop"), claim()], "overlays/a/kustomization.yaml": "resourcez: [x]"})
    planned = repo.plan("--fail-on=never")
    assert (planned.targets, list(planned.gaps)) == ({"overlays/b"}, ["overlays/a"])
    assert "resourcez" in planned.gaps["overlays/a"]
    repo.commit()
    repo.write({"overlays/a/kustomization.yaml": {"resources": ["../../base"]}})
    planned = repo.plan()
    assert planned.status == 0
    assert "the old side does not build" in planned.gaps["overlays/a"]


def test_a_broken_file_fails_alone_and_only_if_it_changed(repo):
    repo.commit({"claim.yaml": claim(), "web.yaml": deployment(), "template.yaml": "apiVersion: {{ x }}: ["})
    repo.write({"claim.yaml": "apiVersion: v1\nkind: [", "web.yaml": deployment(replicas=2)})
    planned = repo.plan()
    assert (planned.actions, list(planned.gaps)) == ({"Deployment web": "update"}, ["claim.yaml"])
    assert planned.status != 0
    repo.commit()
    repo.write({"claim.yaml": claim()})
    assert repo.plan().status == 0


def test_links_are_followed_only_inside_the_repository(repo):
    repo.write({"common/web.yaml": deployment(), "app/kustomization.yaml": {"resources": ["web.yaml"]}})
    repo.write({"../beside.yaml": deployment("private")})
    (repo.root / "app/web.yaml").symlink_to("../common/web.yaml")
    (repo.root / "loop").symlink_to(".")
    repo.commit()
    repo.write({"common/web.yaml": deployment("shop")})
    assert repo.plan().targets == {"app"}
    repo.write({"app/web.yaml": None})
    (repo.root / "app/web.yaml").symlink_to(repo.root.parent / "beside.yaml")
    assert repo.plan().gaps == {"app": "web.yaml is outside the repository"}


def test_a_submodule_is_read_and_its_bump_is_named(repo):
    repo.commit({"kustomization.yaml": {"resources": ["web.yaml"]}, "web.yaml": deployment()})
    repo.git("clone", "--quiet", ".", "../library")
    repo.write({"kustomization.yaml": None, "web.yaml": None, "app/kustomization.yaml": {"resources": ["../vendor"]}})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(repo.root.parent / "library"), "vendor")
    repo.commit()
    repo.edit("app/kustomization.yaml", "resources:", "commonLabels: {a: b}\nresources:")
    repo.git("-C", "vendor", "commit", "--allow-empty", "--message=bump")
    planned = repo.plan()
    assert (planned.actions, list(planned.gaps)) == ({"Deployment web": "replace"}, ["vendor"])


def test_a_shallow_clone_is_told_what_to_do(repo, monkeypatch):
    repo.commit({"web.yaml": deployment()})
    repo.git("branch", "base")
    repo.commit()
    repo.git("clone", "--quiet", "--depth=1", "--no-single-branch", repo.root.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    with pytest.raises(InputError, match=r"too shallow.*git fetch --unshallow"):
        plan("--git", "origin/base")
    with pytest.raises(InputError, match=r"knows no commit origin/typo.*git fetch origin typo"):
        plan("--git", "origin/typo")


def test_outside_a_repository(repo, monkeypatch):
    monkeypatch.chdir("..")
    with pytest.raises(InputError, match="not a git repository"):
        repo.plan()


def test_variants_in_one_folder_do_not_stop_the_plan_but_a_new_repeat_fails_it(repo):
    repo.commit({"a.yaml": deployment("a"), "b.yaml": deployment("b"), "map.yaml": config_map("map")})
    repo.write({"b.yaml": deployment("b", replicas=2)})
    planned = repo.plan()
    assert (planned.status, planned.actions) == (0, {"Deployment web": "update"})
    repo.write({"second.yaml": config_map("map")})
    planned = repo.plan()
    assert (planned.status, planned.gaps) == (
        1,
        {"second.yaml": "ConfigMap map is given twice; the first is at map.yaml:1"},
    )
