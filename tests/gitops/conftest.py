import os

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.gitops.chart_servers import ChartRepository, running_registry, serving
from tests.gitops.repo import Repo


@pytest.fixture(scope="session")
def tool_folders():
    return [str(tool_path(name).parent) for name in ("helm", "kustomize")]


@pytest.fixture(scope="session", params=["3", None], ids=["helm 3", "newest helm"])
def helm_folder(request):
    return tool_path("helm", request.param).parent


@pytest.fixture
def each_helm(repo, helm_folder, monkeypatch):
    """Runs the test with Helm 3, and with the newest."""
    monkeypatch.setenv("PATH", str(helm_folder), prepend=os.pathsep)


@pytest.fixture
def repo(tmp_path, monkeypatch, tool_folders):
    """An empty git repository as the current folder, with real tools on PATH and none of the user's settings."""
    monkeypatch.setenv("PATH", os.pathsep.join([*tool_folders, os.environ["PATH"]]))
    for name in ("FIELDLOCK_CACHE_DIR", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "DOCKER_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    # The made-up hosts of the tests are never asked.
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "url.refused://.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://")
    (tmp_path / "fleet").mkdir()
    monkeypatch.chdir(tmp_path / "fleet")
    return Repo(tmp_path / "fleet")


@pytest.fixture
def charts(repo, tmp_path):
    repository = ChartRepository(tmp_path / "published")
    with serving(repository.answer) as repository.host:
        yield repository


@pytest.fixture(scope="session")
def crane():
    return tool_path("crane")


@pytest.fixture
def registry(repo, crane, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
    with running_registry(crane, tmp_path) as running:
        yield running
