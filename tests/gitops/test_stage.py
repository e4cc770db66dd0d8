"""Taking over the stage of a base gives what going through its files again does."""

import random

import pytest

from fieldlock.gitops.render.kustomize.stage import Stage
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
