"""How text and Markdown show the objects of a renamed sync."""

import pytest
from click.testing import CliRunner

from tests.gitops.conftest import repo, tool_folders  # noqa: F401
from tests.gitops.repo import claim, command, config_map, deployment, flux_kustomization


@pytest.fixture
def renamed(request):
    fleet = request.getfixturevalue("repo")
    objects = [claim(name="a"), claim(name="b"), *(config_map(f"c{number}") for number in range(20))]
    sync = flux_kustomization("apps", "apps", targetNamespace="shop")
    fleet.commit({"cluster/sync.yaml": sync, "apps/a.yaml": objects, "apps/web.yaml": deployment()})
    fleet.edit("cluster/sync.yaml", "name: apps", "name: shop")
    return fleet


def report(*flags):
    return CliRunner().invoke(command, ["--git", "main", *flags], catch_exceptions=False).output


@pytest.mark.parametrize("flags", [[], ["--diff"], ["--output=markdown"]])
def test_the_cause_and_the_remedy_come_once_with_each_object_that_loses_data(renamed, flags):
    text = report(*flags)
    once = ["23 objects", "may be deleted and created again", "prune: false", "DESTROYS", "lost with 21 of them"]
    once += ["PersistentVolumeClaim shop/a (apps/a.yaml:1)", "PersistentVolumeClaim shop/b (apps/a.yaml:"]
    assert [words for words in once if text.count(words) != 1] == []
    assert [words for words in ("# warning", "does not block", "Not blocking") if words in text] == []


def test_what_is_said_of_one_object_alone_is_kept(renamed):
    allow = [{"object": "PersistentVolumeClaim shop/a", "reason": "a cache", "expires": "2999-01-01"}]
    renamed.write({".fieldlock.yaml": {"allow": allow}, "apps/web.yaml": deployment("other")})
    renamed.edit("apps/a.yaml", "name: c19", "name: c19\n  labels: {tier: gold}")
    text = report("--diff")
    assert "shop/a (apps/a.yaml:1)\n          Allowed until 2999-01-01: a cache\n" in text
    assert text.count("DESTROYS") == 1
    assert "Deployment shop/web must be replaced" in text
    assert "tier: gold" in text
