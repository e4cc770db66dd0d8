"""The build cache spares runs of kustomize and helm, and never changes a plan."""

import base64
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.gitops.render import cache
from fieldlock.inputs.tools import cache_folder
from fieldlock.system import programs
from tests.gitops.repo import application, chart, config_map, deployment, flux_kustomization, release, resource

PASSWORD = "correct-horse-battery"
SECRET = resource("v1", "Secret", "login", "shop", stringData={"password": PASSWORD})
OVERLAY = {
    "base/kustomization.yaml": {"resources": ["web.yaml"]},
    "base/web.yaml": deployment(),
    "prod/kustomization.yaml": {"resources": ["../base"], "configMapGenerator": [{"name": "env", "envs": ["env"]}]},
    "prod/env": "COLOUR=red\nHOME\n",
}


@pytest.fixture
def builds(repo, monkeypatch):
    """Turns the cache on. The list gets the name of the program each time that a build is really run."""
    monkeypatch.delenv("FIELDLOCK_NO_BUILD_CACHE")
    started, start = [], programs.start

    def noting(command, **options):
        if command[1] in ("build", "kustomize", "template") and "--help" not in command:
            started.append(os.path.basename(command[0]))
        return start(command, **options)

    monkeypatch.setattr(programs, "start", noting)
    return started


def entries():
    return sorted(path for path in Path(cache_folder("builds")).rglob("*") if path.is_file())


def plan_again(repo, builds, *arguments):
    """The builds that one more plan runs. That plan must be the one that is made with no cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIELDLOCK_NO_BUILD_CACHE", "1")
        expected = repo.plan("--diff", "--offline", *arguments)
    builds.clear()
    assert repo.plan("--diff", "--offline", *arguments).report == expected.report
    assert expected.changes or expected.gaps
    return list(builds)


def change_overlay(repo):
    repo.commit(OVERLAY)
    repo.write({"base/web.yaml": deployment("shop")})


def change_chart(repo, **options):
    repo.commit(chart("web", **options))
    repo.edit("web/values.yaml", "app: web", "app: shop")


@pytest.mark.parametrize("change", [change_overlay, change_chart])
def test_the_same_plan_again_builds_nothing(repo, builds, change):
    change(repo)
    assert plan_again(repo, builds)
    assert plan_again(repo, builds) == []
    assert "replace" in repo.plan().actions.values()


def test_a_second_push_builds_only_what_it_changed(repo, builds):
    folders = {f"{name}/kustomization.yaml": {"resources": ["web.yaml"]} for name in "abc"}
    repo.commit(folders | {f"{name}/web.yaml": deployment(name) for name in "abc"})
    repo.write({f"{name}/web.yaml": deployment(name, replicas=2) for name in "abc"})
    assert len(plan_again(repo, builds)) == 6
    repo.write({"b/web.yaml": deployment("b", replicas=3)})
    assert len(plan_again(repo, builds)) == 1


@pytest.mark.parametrize(
    ("change", "edit"),
    [
        (change_overlay, ("base/web.yaml", "web:1", "web:2")),
        (change_overlay, ("prod/env", "red", "tan")),
        (change_overlay, ("prod/kustomization.yaml", "name: env", "name: own")),
        (change_chart, ("web/values.yaml", "shop", "till")),
        (change_chart, ("web/templates/deployment.yaml", "web:1", "web:2")),
        (change_chart, ("web/Chart.yaml", "1.0.0", "1.0.1")),
    ],
)
def test_a_changed_file_misses(repo, builds, change, edit):
    change(repo)
    repo.plan()
    repo.edit(*edit)
    assert plan_again(repo, builds)


@pytest.mark.parametrize(
    "edit",
    [
        {"releaseName": "other"},
        {"namespace": "other"},
        {"kubeVersion": "1.33"},
        {"apiVersions": ["example.com/v1"]},
        {"skipCrds": True},
        {"valuesObject": {"more": "other"}},
        {"parameters": [{"name": "more", "value": "other"}]},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_each_setting_of_a_release_misses(repo, builds, edit):
    shown = "{{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ len .Capabilities.APIVersions }}"
    repo.write({"apps/web.yaml": application(path="web", helm={})})
    change_chart(repo, templates=[config_map("seen", seen=shown, more="is {{ .Values.more }}")])
    repo.plan()
    repo.write({"apps/web.yaml": application(path="web", helm=edit)})
    assert plan_again(repo, builds)


def test_a_changed_variable_shows_though_the_build_is_the_same(repo, builds):
    def syncing(app):
        return {"clusters/prod/web.yaml": flux_kustomization("web", "web", postBuild={"substitute": {"APP": app}})}

    repo.commit(syncing("web") | {"web/web.yaml": deployment("${APP}")})
    repo.write(syncing("shop"))
    repo.plan()
    repo.write(syncing("till"))
    assert plan_again(repo, builds) == []


@pytest.mark.parametrize(("change", "variable"), [(change_overlay, "HOME"), (change_chart, "HELM_NAMESPACE")])
def test_a_changed_environment_misses(repo, builds, monkeypatch, change, variable):
    change(repo)
    repo.plan()
    monkeypatch.setenv(variable, "other")
    assert plan_again(repo, builds)


def test_another_version_behind_the_same_shim_misses(repo, builds, monkeypatch, tmp_path):
    shim = tmp_path / "shims/helm"
    shim.parent.mkdir()
    shim.write_text('#!/bin/sh\nexec "$CHOSEN_HELM" "$@"\n')
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(shim.parent), prepend=os.pathsep)
    change_chart(repo, app="{{ .Values.app }}{{ .Capabilities.HelmVersion.Version | trunc 2 }}")
    for version in ("3", None):
        monkeypatch.setenv("CHOSEN_HELM", str(tool_path("helm", version)))
        assert plan_again(repo, builds)
        assert plan_again(repo, builds) == []


def test_another_version_of_fieldlock_misses(repo, builds, monkeypatch):
    change_overlay(repo)
    repo.plan()
    monkeypatch.setattr(cache, "version", lambda name: "99")
    assert plan_again(repo, builds)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("{{ randAlphaNum 8 }}", ""),
        ("{{ now | date `2006` }}", ""),
        ("{{ date `2006` `no date` }}", ""),
        ("{{ printf `}}%v`\n(now).Year }}", ""),
        ("{{ tpl .Values.year . }}", "year: '{{ (now).Year }}'\n"),
    ],
)
def test_a_chart_that_draws_at_random_or_asks_the_clock_is_not_kept(repo, builds, text, values):
    repo.write({"web/templates/more.yaml": f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: more}}\n# {text}\n"})
    change_chart(repo, values=f"app: web\n{values}")
    assert (repo.plan().actions, entries()) == ({"Deployment release-name": "replace"}, [])


@pytest.mark.parametrize(
    "kustomization",
    [
        {"resources": ["web.yaml", "https://git.invalid/base"]},
        {"resources": ["web.yaml"], "generators": ["apiVersion: example.com/v1\nkind: Maker\nmetadata: {name: a}"]},
        {"resources": ["web.yaml"], "patches": [{"patch": "not a patch"}]},
    ],
    ids=["remote base", "plugin", "failure"],
)
def test_a_kustomization_that_is_not_wholly_built_here_is_not_kept(repo, builds, kustomization):
    repo.commit({"web/kustomization.yaml": kustomization, "web/web.yaml": deployment()})
    repo.write({"web/web.yaml": deployment("shop")})
    assert plan_again(repo, builds)
    assert entries() == []


LOCAL_SECRET = {**SECRET, "metadata": {"name": "login", "annotations": {"config.kubernetes.io/local-config": "true"}}}
COPY = {
    "source": {"kind": "Secret", "fieldPath": "stringData.password"},
    "targets": [{"select": {"kind": "Deployment"}, "fieldPaths": ["spec.template.spec.containers.0.image"]}],
}
FROM_SECRET = [{"kind": "Secret", "name": "login", "valuesKey": "password", "targetPath": "password"}]
WITH_SECRETS = {
    "Secret": {"web/kustomization.yaml": {"resources": ["web.yaml", "login.yaml"]}, "web/login.yaml": SECRET},
    "secretGenerator": {
        "web/kustomization.yaml": {
            "resources": ["web.yaml"],
            "secretGenerator": [{"name": "login", "literals": [f"password={PASSWORD}"]}],
        }
    },
    "copy of a Secret that is left out": {
        "web/kustomization.yaml": {"resources": ["web.yaml", "login.yaml"], "replacements": [COPY]},
        "web/login.yaml": LOCAL_SECRET,
    },
    "Secret of a chart": chart("web", templates=[SECRET]),
    "valuesFrom": chart("web", templates=[config_map("copy", password="{{ .Values.password }}")])
    | {
        "clusters/prod/all.yaml": [
            flux_kustomization("flux-system", "clusters/prod"),
            SECRET,
            release(
                source="GitRepository",
                chart_spec={"chart": "./web", "reconcileStrategy": "Revision"},
                valuesFrom=FROM_SECRET,
            ),
        ]
    },
}


@pytest.mark.parametrize("name", WITH_SECRETS)
def test_a_build_with_a_secret_is_not_kept(repo, builds, name):
    file = "web/templates/deployment.yaml" if "web/Chart.yaml" in WITH_SECRETS[name] else "web/web.yaml"
    repo.commit(WITH_SECRETS[name] | {file: deployment()})
    repo.write({file: deployment(replicas=2)})
    assert (repo.plan().actions, entries()) == ({"Deployment web": "update"}, [])
    assert builds


def test_no_value_can_be_read_from_the_cache(repo, builds, monkeypatch):
    # Or compression alone would hide the values from this test.
    monkeypatch.setattr(cache.zlib, "compress", lambda data, level: data)
    post_build = {"substituteFrom": [{"kind": "Secret", "name": "login"}]}
    secret = resource("v1", "Secret", "login", "flux-system", stringData={"password": PASSWORD})
    repo.commit({"clusters/prod/all.yaml": [secret, flux_kustomization("web", "web", postBuild=post_build)]})
    repo.write({"web/all.yaml": config_map("copies", substituted="${password}", pasted=PASSWORD)})
    repo.plan()
    kept = b"".join(path.read_bytes() for path in entries())
    assert kept
    assert not any(text in kept for text in (PASSWORD.encode(), base64.b64encode(PASSWORD.encode()), b"ConfigMap"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[:-1],
        lambda own, other: own[:40] + bytes([own[40] ^ 1]) + own[41:],
        lambda own, other: other,
    ],
    ids=["emptied", "cut", "one bit", "another build's"],
)
def test_a_damaged_entry_is_built_again_and_replaced(repo, builds, damage):
    change_overlay(repo)
    first = plan_again(repo, builds)
    contents = [path.read_bytes() for path in entries()]
    for number, path in enumerate(entries()):
        path.write_bytes(damage(contents[number], contents[number - 1]))
    assert plan_again(repo, builds) == first
    assert plan_again(repo, builds) == []


def test_a_cache_that_cannot_be_written_costs_only_time(repo, builds):
    change_overlay(repo)
    Path(os.environ["FIELDLOCK_CACHE_DIR"]).write_text("A file, since root can write to any folder.")
    assert plan_again(repo, builds) == plan_again(repo, builds) != []


def test_plans_can_fill_the_cache_at_the_same_time(repo, builds):
    change_overlay(repo)
    command = [Path(sys.executable).with_name("fieldlock"), "plan", "--git=main"]
    plans = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(3)]
    assert len({(each.communicate()[0], each.returncode) for each in plans}) == 1
    assert plan_again(repo, builds) == []


def test_a_cache_inside_a_checkout_is_not_read(repo, builds, monkeypatch):
    change_overlay(repo)
    first = plan_again(repo, builds)
    Path(os.environ["FIELDLOCK_CACHE_DIR"]).rename(".cache")
    monkeypatch.setenv("FIELDLOCK_CACHE_DIR", ".cache")
    assert plan_again(repo, builds) == first


def test_it_can_be_turned_off(repo, builds, monkeypatch):
    change_overlay(repo)
    monkeypatch.setenv("FIELDLOCK_NO_BUILD_CACHE", "1")
    assert (repo.plan().actions, entries()) == ({"Deployment web": "replace"}, [])


def test_the_entries_that_were_used_longest_ago_make_room(repo, builds):
    change_overlay(repo)
    for digit in "0123456789abcdef":
        for age, name in enumerate((digit * 64, digit * 63 + ("1" if digit == "0" else "0"), "not-ours"), 1):
            path = Path(cache_folder("builds"), digit, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            os.truncate(path, 4 * 2**20)
            os.utime(path, (0, 100 - age))
    repo.plan()
    written = {path.parent for path in entries() if path.stat().st_size < 2**20}
    assert written
    for folder in written:
        large = {path.name for path in folder.iterdir() if path.stat().st_size > 2**20}
        assert large == {folder.name * 64, "not-ours"}
