"""Other git repositories and OCI artifacts, served on loopback by the real git and a real registry."""

import gzip
import os
import subprocess

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.gitops.chart_servers import basic, serving
from tests.gitops.repo import (
    URL,
    Repo,
    application,
    chart,
    deployment,
    flux_kustomization,
    flux_source,
    release,
    resource,
    write_files,
)

SYNC = "cluster/sync.yaml"
REPLACED = {"Deployment web": "replace"}


class OtherRepository(Repo):
    """`v1.0.0` and the branch `stable` have one selector, and `v2.0.0` and `main` another."""

    def __init__(self, root):
        root.mkdir()
        super().__init__(root)
        self.requests, self.authorization, self.commits = [], None, []
        for tag, app in (("v1.0.0", "web"), ("v2.0.0", "shop")):
            files = {"deploy/web.yaml": deployment(app), ".gitattributes": "deploy export-ignore"}
            self.commit(files | chart("chart", values=f"app: {app}"))
            self.git("tag", "--annotate", "--message=release", tag)
            self.commits.append(self.git("rev-parse", "HEAD").decode().strip())
        self.git("branch", "stable", "v1.0.0")

    def answer(self, request):
        self.requests.append(request.path)
        if request.headers["Authorization"] != self.authorization:
            return 401, {"WWW-Authenticate": 'Basic realm="git"', "Content-Length": 0}, b""
        path, _, query = request.path.removeprefix("/other").partition("?")
        body = request.rfile.read(int(request.headers["Content-Length"] or 0))
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        body = gzip.decompress(body) if request.headers["Content-Encoding"] else body
        said = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True).stdout
        head, _, content = said.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().split("\r\n")), content


@pytest.fixture
def other(repo, tmp_path):
    repository = OtherRepository(tmp_path / "other")
    with serving(repository.answer) as host:
        repository.url = f"http://{host}/other"
        yield repository


def by_flux(url, kind="GitRepository", **ref):
    options = {"insecure": True} if kind == "OCIRepository" else {}
    source = flux_source(kind, "other", url=url, ref=ref, **options)
    return [source, flux_kustomization("web", "deploy", sourceRef={"kind": kind, "name": "other"})]


def by_argocd(url, revision, path="deploy"):
    return application(repoURL=url, targetRevision=revision, path=path)


def change(repo, old, new):
    repo.commit({SYNC: old})
    repo.write({SYNC: new})


def workloads(planned):
    assert planned.gaps == {}
    return {name: action for name, action in planned.actions.items() if name.startswith("Deployment")}


@pytest.mark.parametrize("field", ["tag", "branch", "commit", "semver", "name"])
def test_flux_follows_each_kind_of_revision(repo, other, field):
    revisions = {
        "tag": ("v1.0.0", "v2.0.0"),
        "branch": ("stable", "main"),
        "commit": other.commits,
        "semver": ("1.x", ">=1.0.0"),
        "name": ("refs/heads/stable", "refs/tags/v2.0.0"),
    }
    change(repo, *(by_flux(other.url, **{field: each}) for each in revisions[field]))
    assert workloads(repo.plan()) == REPLACED


@pytest.mark.parametrize("kind", ["tag", "branch", "short commit", "range"])
def test_argocd_follows_each_kind_of_revision(repo, other, kind):
    revisions = {
        "tag": ("v1.0.0", "v2.0.0"),
        "branch": ("stable", "HEAD"),
        "short commit": [each[:10] for each in other.commits],
        "range": ("1.*", "*"),
    }
    change(repo, *(by_argocd(other.url, each) for each in revisions[kind]))
    assert workloads(repo.plan()) == REPLACED


def test_offline_is_a_gap_until_the_cache_has_both_and_a_tag_is_fetched_once(repo, other, tmp_path):
    change(repo, by_argocd(other.url, "v1.0.0"), by_argocd(other.url, "v2.0.0"))
    assert "--offline" in repo.plan("--offline").gaps["Application argocd/web"]
    assert other.requests == []
    assert workloads(repo.plan()) == REPLACED
    other.requests.clear()
    assert (workloads(repo.plan("--offline")), workloads(repo.plan()), other.requests) == (REPLACED, REPLACED, [])
    for file in (tmp_path / "FIELDLOCK_CACHE_DIR/sources").iterdir():
        file.write_bytes(file.read_bytes()[:2048])
    assert "--offline" in repo.plan("--offline").gaps["Application argocd/web"]
    assert workloads(repo.plan()) == REPLACED


def test_an_unchanged_source_is_not_fetched(repo, other):
    change(repo, by_flux(other.url, tag="v1.0.0"), [*by_flux(other.url, tag="v1.0.0"), deployment(name="new")])
    assert (workloads(repo.plan()), other.requests) == ({"Deployment new": "create"}, [])


def test_a_values_file_of_this_repository_reaches_a_chart_of_another(repo, other):
    source = {"repoURL": other.url, "targetRevision": "v1.0.0", "path": "chart"}
    sources = [source | {"helm": {"valueFiles": ["$own/envs/prod.yaml"]}}, {"repoURL": URL, "ref": "own"}]
    repo.commit({SYNC: application(sources=sources), "envs/prod.yaml": "app: a"})
    repo.write({"envs/prod.yaml": "app: b"})
    assert "--offline" in repo.plan("--offline").gaps["Application argocd/web"]
    assert workloads(repo.plan()) == REPLACED


def test_a_release_of_a_chart_in_another_repository(repo, other):
    own = release(
        chart_spec={
            "chart": "chart",
            "sourceRef": {"kind": "GitRepository", "name": "other"},
            "reconcileStrategy": "Revision",
        }
    )
    change(
        repo,
        *(
            [flux_source("GitRepository", "other", "shop", url=other.url, ref={"tag": tag}), own]
            for tag in ("v1.0.0", "v2.0.0")
        ),
    )
    assert workloads(repo.plan()) == REPLACED


def test_a_git_generator_reads_another_repository(repo, other):
    def application_set(revision):
        git = {"repoURL": other.url, "revision": revision, "directories": [{"path": "dep*"}]}
        template = {"metadata": {"name": "web"}, "spec": by_argocd(other.url, revision, "{{path}}")["spec"]}
        spec = {"generators": [{"git": git}], "template": template}
        return resource("argoproj.io/v1alpha1", "ApplicationSet", "all", "argocd", spec=spec)

    change(repo, application_set("stable"), application_set("main"))
    assert workloads(repo.plan()) == REPLACED


def test_the_credentials_are_those_of_git_and_are_not_shown(repo, other, tmp_path, monkeypatch):
    other.authorization = basic("ci", "open-sesame")
    change(repo, *(by_argocd(other.url.replace("//", "//ci:wrong-word@"), each) for each in ("v1.0.0", "v2.0.0")))
    planned = repo.plan()
    assert (planned.status, "could not be fetched" in planned.output, "wrong-word" in planned.output) == (
        0,
        True,
        False,
    )
    (tmp_path / "logins").write_text(other.url.replace("//", "//ci:open-sesame@").removesuffix("/other") + "\n")
    (tmp_path / "gitconfig").write_text(f"[credential]\nhelper = store --file={tmp_path}/logins\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    change(repo, *(by_argocd(other.url, each) for each in ("v1.0.0", "v2.0.0")))
    assert workloads(repo.plan()) == REPLACED


@pytest.mark.parametrize(
    ("url", "revision"),
    [
        ("{root}", "main"),
        ("file://{root}", "main"),
        ("helper::{url}", "main"),
        ("--quiet", "main"),
        ("ssh://-v/other", "main"),
        ("{url}", "--all"),
        ("{url}", "main:refs/heads/a"),
        ("oci://--help/a", "1"),
    ],
)
def test_only_an_address_and_a_name_are_given_to_a_tool(repo, other, url, revision):
    repo.commit()
    repo.write({SYNC: by_argocd(url.format(root=other.root, url=other.url), revision)})
    planned = repo.plan()
    assert "could not be fetched: that is not" in planned.gaps["Application argocd/web"]
    assert (list(planned.actions), other.requests) == (["Application web"], [])


def test_a_link_does_not_lead_out_of_a_fetched_repository(repo, other, tmp_path):
    write_files(tmp_path, {"beside.yaml": deployment(name="beside")})
    (other.root / "deploy/beside.yaml").symlink_to(tmp_path / "beside.yaml")
    other.commit()
    repo.commit()
    repo.write({SYNC: by_argocd(other.url, "main")})
    assert workloads(repo.plan()) == {"Deployment web": "create"}


@pytest.fixture(scope="session")
def oci_tools():
    return {name: tool_path(name) for name in ("crane", "oras", "flux")}


@pytest.fixture
def artifact(oci_tools, registry, tmp_path):
    url = f"oci://{registry.host}/manifests/web"
    for tag, app in (("1.0.0", "web"), ("2.0.0", "shop")):
        write_files(tmp_path / "artifact", {"deploy/web.yaml": deployment(app)})
        options = [f"--path={tmp_path}/artifact", "--source=test", f"--revision={tag}", "--insecure-registry"]
        subprocess.run(
            [oci_tools["flux"], "push", "artifact", f"{url}:{tag}", *options], check=True, capture_output=True
        )
    return url


@pytest.fixture
def use(oci_tools, tmp_path, monkeypatch):
    def only(name):
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / name).symlink_to(oci_tools[name])
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    return only


@pytest.mark.parametrize(("tool", "field"), [("crane", "semver"), ("oras", "semver"), ("flux", "tag")])
def test_an_artifact_of_manifests(repo, artifact, use, tool, field):
    use(tool)
    change(repo, *(by_flux(artifact, "OCIRepository", **{field: each}) for each in ("1.0.0", "2.0.0")))
    assert "--offline" in repo.plan("--offline").gaps["Kustomization flux-system/web"]
    assert workloads(repo.plan()) == workloads(repo.plan("--offline")) == REPLACED


def test_argocd_takes_manifests_from_an_artifact(repo, artifact, use):
    use("crane")
    change(repo, by_argocd(artifact, "1.0.0"), by_argocd(artifact, "2.0.0"))
    assert workloads(repo.plan()) == REPLACED
    repo.write({SYNC: by_argocd(artifact, "3.0.0")})
    assert "could not be fetched" in repo.plan().gaps["Application argocd/web"]
