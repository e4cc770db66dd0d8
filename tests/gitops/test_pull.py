"""Pulling what the real helm packaged, indexed and pushed."""

import ctypes
import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.inputs.tools import cache_folder
from tests.gitops.chart_servers import basic
from tests.gitops.repo import application, flux_source, helm, plan, release

pytestmark = pytest.mark.usefixtures("each_helm")
SUBJECT = "HelmRelease shop/web"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def write_bump(repo, source, old="1.0.0", new="2.0.0"):
    repo.write({"old.yaml": [source, release(old)], "new.yaml": [source, release(new)]})


def selectors(*flags):
    planned = plan("old.yaml", "new.yaml", *flags)
    assert planned.gaps == {}
    (finding,) = next(change for change in planned.changes if change["kind"] == "Deployment")["findings"]
    return finding["old"], finding["new"]


@pytest.fixture
def archives(repo, charts):
    write_bump(repo, flux_source("HelmRepository", "charts", url=charts.url))
    return [charts.publish("1.0.0", app="one"), charts.publish("2.0.0", app="two")]


def test_every_kind_of_damage_in_the_cache_is_a_gap_offline_and_is_pulled_again(repo, charts, archives):
    assert selectors() == ("one", "two")
    good = archives[1].read_bytes()
    (entry,) = (file for file in Path(cache_folder("charts")).iterdir() if file.read_bytes() == good)
    damages = {
        "empty": b"",
        "cut in the middle": good[: len(good) // 2],
        "cut in the checksum": good[:-6],
        "wrong checksum": good[:-8] + bytes(4) + good[-4:],
        "no tar": gzip.compress(b"<html>" * 200),
        "no chart": subprocess.check_output(["tar", "-cz", "old.yaml", "new.yaml"]),
    }
    for damage, content in damages.items():
        entry.write_bytes(content)
        assert "2.0.0 is damaged, and --offline" in plan("old.yaml", "new.yaml", "--offline").gaps[SUBJECT], damage
        assert (selectors(), entry.read_bytes()) == (("one", "two"), good), damage


def test_a_damaged_download_is_a_gap_and_is_not_kept(charts, archives):
    charts.responses["/web-2.0.0.tgz"] = archives[1].read_bytes()[:-30]
    assert "2.0.0" in plan("old.yaml", "new.yaml").gaps[SUBJECT]
    assert "2.0.0 is not in the cache" in plan("old.yaml", "new.yaml", "--offline").gaps[SUBJECT]


def test_an_index_with_full_urls_and_unusual_versions(repo, charts):
    charts.publish("v1.0.0", app="one")
    charts.publish("3.0.0-rc.1", app="unreleased")
    served = charts.publish("2.0.0+build.7", app="two").parent
    helm("repo", "index", served, f"--url={charts.url}/")
    charts.responses["/index.yaml"] = (served / "index.yaml").read_bytes()
    for new in ("2.0.0+build.7", "2.0.0", "*"):
        write_bump(repo, flux_source("HelmRepository", "charts", url=charts.url), "1.0.0", new)
        assert selectors() == ("one", "two"), new


def test_every_way_to_name_a_version_in_an_oci_repository(repo, charts, registry):
    registry.push(charts.publish("1.0.0", app="one"))
    digests = [
        registry.push(charts.publish(*each, app=app)) for *each, app in (("2.0.0", "two"), ("2.1.0+b.7", "plus"))
    ]

    def side(ref):
        source = flux_source(
            "OCIRepository", "web", "shop", url=f"oci://{registry.host}/charts/web", insecure=True, ref=ref
        )
        return [source, release(chartRef={"kind": "OCIRepository", "name": "web"})]

    for ref, app in (
        ({"tag": "2.0.0"}, "two"),
        ({"tag": "2.1.0_b.7"}, "plus"),
        ({"semver": "~2.0"}, "two"),
        ({"semver": ">=2.0.0"}, "plus"),
        ({"digest": digests[0], "tag": "1.0.0"}, "two"),
        ({"tag": f"2.1.0_b.7@{digests[1]}"}, "plus"),
    ):
        repo.write({"old.yaml": side({"tag": "1.0.0"}), "new.yaml": side(ref)})
        assert selectors() == selectors("--offline") == ("one", app), ref
    source = flux_source("HelmRepository", "charts", type="oci", url=f"oci://{registry.host}/charts", insecure=True)
    write_bump(repo, source, "1.x", "2.1.0+b.7")
    assert selectors() == ("one", "plus")


def test_a_registry_that_needs_a_login(repo, archives, registry):
    for archive in archives:
        registry.push(archive)
    for file, version in (("old.yaml", "1.0.0"), ("new.yaml", "2.0.0")):
        repo.write({file: application(repoURL=f"{registry.secure_host}/charts", chart="web", targetRevision=version)})
    assert "could not be pulled" in plan("old.yaml", "new.yaml").gaps["Application argocd/web"]
    registry.log_in()
    assert selectors() == ("one", "two")


def bind_root_by_permissions():
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, ctypes.c_ulong(CAP_DAC_OVERRIDE))


@pytest.mark.parametrize("kind", ["public", "added", "oci"])
def test_pulls_with_a_read_only_home(repo, charts, archives, registry, tmp_path, monkeypatch, kind):
    home = tmp_path / "home"
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(("HELM_", "XDG_", "FIELDLOCK_", "DOCKER_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    if kind == "added":
        charts.authorization = basic("ci", "pass")
        helm("repo", "add", "own", charts.url, "--username=ci", "--password=pass")
    elif kind == "oci":
        for archive in archives:
            registry.push(archive)
        registry.log_in()
        write_bump(
            repo, flux_source("HelmRepository", "charts", type="oci", url=f"oci://{registry.secure_host}/charts")
        )

    def run(*command):
        return subprocess.run(command, preexec_fn=bind_root_by_permissions, capture_output=True, text=True)

    run("chmod", "-R", "a-w", home)
    try:
        assert run("touch", home / "probe").returncode != 0
        done = run(sys.executable, "-m", "fieldlock", "plan", "old.yaml", "new.yaml")
    finally:
        run("chmod", "-R", "u+w", home)
    assert (done.returncode, done.stderr) == (1, "")
    assert "spec.selector" in done.stdout
