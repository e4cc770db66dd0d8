"""Taking over the stage of a base, or that of OLD, gives what going through the files again does."""

import random

import pytest

from fieldlock.gitops.render.kustomize.stage import Stage
from fieldlock.inputs.git import GitRepository
from fieldlock.inputs.tree import DiskTree
from tests.gitops.repo import config_map, write_files

FOLDERS = ["a", "a/b", "c", "d", "d/e", "f", "g"]
PLUGIN = "apiVersion: example.com/v1\nkind: Maker\nmetadata: {name: maker}"


def files_of(folder, draw):
    """Its bases may be shared, missing or in a circle."""
    top = "../" * (folder.count("/") + 1)
    others = draw.sample(FOLDERS, draw.choice([0, 0, 1, 1, 2]))
    bases = [top + other + draw.choice(["", "", "", "/own.yaml"]) for other in others]
    more = draw.choice([[], [], [], [], ["https://git.invalid/base"], ["missing.yaml"]])
    extras = {
        "configMapGenerator": [{"name": folder}],
        "generators": [PLUGIN],
        "helmCharts": [{"name": "web"}],
        "patches": [{"path": "own.yaml"}],
    }
    kustomization = {"resources": ["own.yaml", *bases, *more], **dict(draw.sample([*extras.items()], 2))}
    return {f"{folder}/kustomization.yaml": kustomization, f"{folder}/own.yaml": config_map("own")}


def contents(stage):
    """With the order of each map, which decides the file that a finding points at."""
    public = {name: each for name, each in vars(stage).items() if not name.startswith("_")}
    return {name: repr(each) for name, each in public.items()}


@pytest.mark.parametrize("seed", range(30))
def test_the_stages_of_bases_change_nothing(tmp_path, seed):
    draw, tree, unedited = random.Random(seed), DiskTree(str(tmp_path), {}), {}
    for folder in FOLDERS:
        write_files(tmp_path, files_of(folder, draw))
    for folder in FOLDERS * 2:
        unedited[folder] = Stage(tree, folder, dict, unedited)
        assert contents(unedited[folder]) == contents(Stage(tree, folder, dict))


def relink(repo):
    (repo.root / "link").unlink()
    (repo.root / "link").symlink_to("other")


CHANGES = {
    "a file of its own": lambda repo: repo.write({"prod/own.yaml": config_map("changed")}),
    "a file from elsewhere": lambda repo: repo.write({"shared/one.yaml": config_map("changed")}),
    "a file that is gone": lambda repo: repo.write({"shared/one.yaml": None}),
    "a base": lambda repo: repo.write({"base/kustomization.yaml": {"resources": [], "namespace": "shop"}}),
    "a second kustomization in a base": lambda repo: repo.write({"base/Kustomization": {"namespace": "shop"}}),
    "a link on the way": relink,
}


@pytest.mark.parametrize("change", [*CHANGES, None])
def test_a_stage_is_carried_over_to_new_only_if_it_is_the_same(repo, change):
    (repo.root / "link").symlink_to("shared")
    repo.commit(
        {name: config_map(name) for name in ("prod/own.yaml", "shared/one.yaml", "other/one.yaml", "base/own.yaml")}
        | {
            "prod/kustomization.yaml": {"resources": ["own.yaml", "../link/one.yaml", "../base"]},
            "base/kustomization.yaml": {"resources": ["own.yaml"]},
        }
    )
    repo.write({"other/one.yaml": config_map("unrelated")})
    CHANGES.get(change, lambda repo: None)(repo)
    with GitRepository() as git:
        trees = git.compare("main")
        old, new = (Stage(tree, "prod", dict) for tree in (trees.old, trees.new))
        assert (old.inputs.tree, old.key == new.key) == (trees.old, change is None)
        carried = old.carried_over(trees.new)
    assert carried is None if change else (carried.key, carried.inputs) == (new.key, new.inputs)
    assert change or contents(carried) == contents(new)


@pytest.mark.parametrize(
    "kustomization", [{"resources": ["../more/new.yaml"]}, {"generators": [f"{PLUGIN}\nfolder: ../more"]}]
)
def test_a_stage_that_a_new_file_elsewhere_can_change_is_not_carried_over(repo, kustomization):
    repo.commit({"prod/kustomization.yaml": kustomization, "more/old.yaml": config_map("old")})
    repo.write({"more/new.yaml": config_map("new")})
    with GitRepository() as git:
        trees = git.compare("main")
        old, new = (Stage(tree, "prod", dict) for tree in (trees.old, trees.new))
    assert (old.key == new.key, old.carried_over(trees.new)) == (False, None)
