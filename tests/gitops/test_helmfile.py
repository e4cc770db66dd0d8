import os

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.gitops.repo import chart

FILE = "deploy/helmfile.yaml.gotmpl"
HELMFILE = """environments:
  staging: {}
  prod: {}
---
releases:
  - name: web
    namespace: shop
    chart: ../charts/web
    values: ["values/{{ .Environment.Name }}.yaml"]
"""


@pytest.fixture(scope="session")
def helmfile():
    return tool_path("helmfile")


@pytest.fixture
def fleet(helmfile, repo, monkeypatch):
    monkeypatch.setenv("PATH", str(helmfile.parent), prepend=os.pathsep)
    values = {f"deploy/values/{name}.yaml": f"app: {name}" for name in ("staging", "prod")}
    repo.commit({FILE: HELMFILE, **values, **chart("charts/web")})
    return repo


def test_each_environment_is_a_target(fleet):
    fleet.write({"deploy/values/prod.yaml": "app: shop"})
    planned = fleet.plan("--helmfile")
    found = [(each["target"], each["namespace"], each["name"], each["action"]) for each in planned.changes]
    assert (found, planned.gaps) == ([(f"{FILE} (prod)", "shop", "web", "replace")], {})


def test_nothing_is_run_without_the_flag_or_offline(fleet):
    fleet.write({FILE: f'{HELMFILE}# {{{{ exec "touch" (list "{fleet.root}/ran") }}}}\n'})
    assert fleet.plan().gaps == {FILE: "a Helmfile is templated only by plan --helmfile"}
    assert "--offline" in fleet.plan("--helmfile", "--offline").gaps[FILE]
    assert not (fleet.root / "ran").exists()


def test_a_helmfile_that_no_longer_builds_blocks(fleet, monkeypatch):
    monkeypatch.setenv("HELMFILE_ENVIRONMENT", "prod")
    fleet.write({"deploy/values/prod.yaml": None})
    planned = fleet.plan("--helmfile")
    assert (planned.status, "values/prod.yaml" in planned.gaps[FILE]) == (1, True)
