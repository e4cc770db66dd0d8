"""Allow entries as people write and paste them, on repositories that are really built."""

import re

import pytest
from click.testing import CliRunner

from fieldlock.inputs.config import read_config
from fieldlock.model.errors import InputError
from tests.gitops.conftest import repo, tool_folders  # noqa: F401
from tests.gitops.repo import (
    application,
    chart,
    claim,
    command,
    deployment,
    flux_kustomization,
    flux_source,
    release,
)


@pytest.fixture
def fleet(request):
    return request.getfixturevalue("repo")


def allow(name, **more):
    return {".fieldlock.yaml": {"allow": [{"object": name, "reason": "retired", "expires": "2999-01-01", **more}]}}


def blocked(fleet):
    return sorted(change["name"] for change in fleet.plan().changes if change["blocks"])


def sync(name, path=None):
    return flux_kustomization(name, path or f"apps/{name}", targetNamespace="shop")


def two_syncs(fleet, clusters=("one",)):
    files = {"apps/db/a.yaml": [claim(name="db-0"), claim(name="db-1")], "apps/web/a.yaml": claim(name="web")}
    fleet.commit(files | {f"clusters/{each}/syncs.yaml": [sync("db"), sync("web")] for each in clusters})


def test_cascade_covers_what_its_owner_takes_down_and_no_more(fleet):
    two_syncs(fleet)
    fleet.write({"clusters/one/syncs.yaml": sync("web"), "apps/web/a.yaml": claim(name="other")})
    fleet.write(allow("Kustomization flux-system/db"))
    assert blocked(fleet) == ["db-0", "db-1", "web"]
    fleet.write(allow("Kustomization flux-system/*", cascade=True))
    assert blocked(fleet) == ["web"]


def test_cascade_does_not_cover_what_a_renamed_owner_would_lose(fleet):
    two_syncs(fleet)
    fleet.write({"clusters/one/syncs.yaml": [sync("ledger", "apps/db"), sync("web")]})
    fleet.write(allow("Kustomization flux-system/db", cascade=True))
    assert blocked(fleet) == ["db-0", "db-1"]


def test_cascade_does_not_cover_a_release_that_is_installed_anew(fleet):
    def released(**spec):
        return release(source="GitRepository", name="charts/web", **spec)

    source = flux_source("GitRepository", "flux-system", url="https://git.example.com/acme/fleet")
    files = {"cluster/sync.yaml": [source, flux_kustomization("apps", "apps")], "apps/web.yaml": released()}
    fleet.commit(files | chart("charts/web", templates=[claim(name="{{ .Release.Name }}-data")]))
    fleet.write({"apps/web.yaml": released(releaseName="site")} | allow("HelmRelease shop/web", cascade=True))
    assert blocked(fleet) == ["web-data"]
    fleet.write({"apps/web.yaml": ""})
    assert blocked(fleet) == []
    assert fleet.plan().actions["PersistentVolumeClaim web-data"] == "delete"


def test_cascade_follows_an_application_to_another_cluster(fleet):
    remote = application("db", cluster="east", path="apps/db")
    remote["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    web = application("web", path="apps/web")
    fleet.commit({"argocd/all.yaml": [remote, web], "apps/db/a.yaml": claim(), "apps/web/a.yaml": claim(name="web")})
    fleet.write({"argocd/all.yaml": web})
    assert blocked(fleet) == ["data"]
    fleet.write(allow("Application argocd/db", cascade=True))
    assert blocked(fleet) == []


def test_one_entry_is_suggested_for_an_owner_in_several_targets_and_can_be_pasted(fleet):
    two_syncs(fleet, ("one", "two", "three"))
    fleet.write({f"clusters/{each}/syncs.yaml": sync("web") for each in ("one", "two")})

    text = CliRunner().invoke(command, ["--git", "main"]).output
    fleet.write({".fieldlock.yaml": re.search(r"(?s) *allow:\n.*expires: \S+\n", text)[0]})

    (entry,) = read_config(".fieldlock.yaml").allow
    assert (entry.target, entry.cascade) == (("clusters/one", "clusters/two"), True)
    passed = fleet.plan()
    assert (passed.status, "still the placeholder" in passed.output) == (0, True)
    fleet.write({"clusters/three/syncs.yaml": sync("web")})
    assert blocked(fleet) == ["db-0", "db-1"]


@pytest.mark.parametrize(
    "day", ["31/03/2027", "2027-3-31", "2027-02-30", "20270331", "never", "2027-03-31T12:00:00Z", ""]
)
def test_a_wrong_date_shows_the_right_form(fleet, day):
    fleet.write({".fieldlock.yaml": f"allow:\n- object: Job run\n  reason: x\n  expires: {day}\n"})
    with pytest.raises(InputError, match=r"yaml:4: allow\[0\].expires: .* YYYY-MM-DD, such as \d{4}-\d\d-\d\d$"):
        read_config(".fieldlock.yaml")


def test_an_empty_list_of_targets_is_refused(fleet):
    fleet.write(allow("Job run", target=[]))
    with pytest.raises(InputError, match=r"allow\[0\].target"):
        read_config(".fieldlock.yaml")


def test_a_pattern_for_some_paths_does_not_let_objects_be_deleted(fleet):
    two_syncs(fleet)
    fleet.write({"apps/db/a.yaml": claim(name="db-0")})
    fleet.write(allow("PersistentVolumeClaim shop/*", paths=["spec.storageClassName"]))
    assert blocked(fleet) == ["db-1"]
    fleet.write(allow("PersistentVolumeClaim shop/*", paths=["spec.storageClassName"], action="delete"))
    assert blocked(fleet) == []


def entry_for(name, expires="2999-01-01"):
    return f"  - object: PersistentVolumeClaim shop/{name}\n    reason: retired\n    expires: {expires}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_blocks_that_were_pasted_one_below_the_other_all_count(fleet, line_end):
    fleet.commit({"cluster/sync.yaml": sync("db"), "apps/db/a.yaml": [claim(name=name) for name in "abcde"]})
    text = f"---\nallow:\n{entry_for('a')}applier: flux\nallow:\nallow:\n{entry_for('b')}allow:\n{entry_for('c')}"
    fleet.write({"apps/db/a.yaml": claim(name="e"), ".fieldlock.yaml": text.replace("\n", line_end)})
    assert blocked(fleet) == ["d"]
    assert "is ignored" not in fleet.plan().output


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exclude: [a]\napplier: flux\nexclude: [b]\n", ":1: this exclude is ignored, since line 3 sets it again"),
        (f"allow:\n{entry_for('a')}    reason: gone\n", ":3: this allow[0].reason is ignored, since line 5 sets"),
        (f"allow:\n{entry_for('a', 'soon')}allow: []\n", "cannot be joined: .fieldlock.yaml:4: allow[0].expires"),
        ('{"allow": [],\n "allow": []}', ":1: this allow is ignored, since line 2"),
        ("{allow: [], allow: []}", ":1: this allow is ignored, since line 1"),
        ("toolVersions: {<<: {flux: '2.6'}, flux: '2.7'}\n", None),
    ],
)
def test_a_setting_that_a_repeated_key_overrides_gets_a_notice(fleet, text, said):
    fleet.commit({".fieldlock.yaml": text})
    done = CliRunner().invoke(command, ["--git", "main"], catch_exceptions=False)
    assert done.exit_code == 0
    assert said in done.output if said else "Note:" not in done.output


@pytest.mark.parametrize("force", [False, True])
def test_an_allowed_change_says_why_it_passes_and_whether_the_apply_still_fails(fleet, force):
    syncs = flux_kustomization("web", "apps", targetNamespace="shop", force=force)
    fleet.commit({"cluster/sync.yaml": syncs, "apps/a.yaml": deployment()})
    fleet.write({"apps/a.yaml": deployment("other")} | allow("Deployment shop/web"))
    text = CliRunner().invoke(command, ["--git", "main"], catch_exceptions=False).output
    assert "but the config file allows 1 change." in text
    assert ("will keep failing until the object is deleted" in text) != force
