import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldlock.cluster.sandbox import tools
from fieldlock.cluster.sandbox.tools import ToolUnavailable, tool_path


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FIELDLOCK_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)


def test_kubebuilder_assets_supplies_the_server(tmp_path, monkeypatch):
    (tmp_path / "etcd").touch(mode=0o755)
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path))
    assert tool_path("etcd") == tmp_path / "etcd"
    with pytest.raises(ToolUnavailable, match="holds no executable kube-apiserver"):
        tool_path("kube-apiserver")


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(ToolUnavailable, match=r"\[sandbox\]. in a clone.*KUBEBUILDER_ASSETS"):
        tool_path("etcd")


@pytest.mark.parametrize(("name", "version", "message"), [("helm", "../x", "not a version"), ("hlem", None, "'helm'")])
def test_bad_requests(name, version, message):
    with pytest.raises(ToolUnavailable, match=message):
        tool_path(name, version)


def test_an_interrupted_install_is_redone_once_however_many_ask(monkeypatch):
    runs = []

    def install(spec, program, lock):
        program.parent.mkdir(parents=True)
        program.write_text(f"run {len(runs)}")
        runs.append(spec)
        if len(runs) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(tools, "_run_installer", install)
    with pytest.raises(KeyboardInterrupt):
        tool_path("kubectl", "v1.33")
    with ThreadPoolExecutor(4) as pool:
        [program] = set(pool.map(tool_path, ["kubectl"] * 4, ["1.33"] * 4))
    assert (program.read_text(), runs) == ("run 1", ["kubernetes-client 1.33.*"] * 2)
