"""A signal ends a run at once, with its programs and its temporary files."""

import os
import pty
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.cluster.waiting import wait_for
from fieldlock.inputs import tools
from tests.gitops.chart_servers import serving
from tests.gitops.repo import chart, config_map, flux_source, plan, release, resource

FIELDLOCK = (sys.executable, "-m", "fieldlock")
ENDLESS = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"
# Its child ignores every signal that can be ignored, as a shell's background job does Ctrl-C.
STUBBORN = "#!/bin/sh\n(trap '' INT TERM HUP; exec sleep 500) &\nwait\n"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


@pytest.fixture
def silent_server():
    """Its URL, and the requests that it never answers."""
    requests, over = [], threading.Event()

    def answer(request):
        # Kustomize tries the URL of a base as a file before it clones.
        if "?ref=" not in request.path:
            requests.append(request.path)
            over.wait()
        return 404, {}, b""

    with serving(answer) as host:
        yield f"http://{host}", requests
        over.set()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def names_below(run):
    with suppress(psutil.NoSuchProcess):
        return [child.name() for child in run.children(recursive=True)]
    return []


def default_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(*command, until, stderr=subprocess.PIPE):
    """Gives the run once the program `until` is among its `family`."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": stderr, "text": True}
    with psutil.Popen(command, start_new_session=True, preexec_fn=default_signals, **options) as run:
        run.family = []
        try:
            wait_for(lambda: until in names_below(run) or run.poll() is not None, until)
            assert run.poll() is None, run.communicate()
            run.family = run.children(recursive=True)
            yield run
        finally:
            for process in filter(is_running, (run, *run.family)):
                process.kill()


def assert_ends_cleanly(run, number, temporary):
    output, errors = run.communicate(timeout=60)
    assert (run.returncode, output) == (128 + number, "")
    assert errors == f"fieldlock: interrupted by {number.name}; there is no result\n"
    assert (list(filter(is_running, run.family)), list(temporary.iterdir())) == ([], [])


def install(repo, monkeypatch, name, script=STUBBORN):
    program = repo.root.parent / "bin" / name
    program.parent.mkdir()
    program.write_text(script)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_helm_is_stopped_and_the_values_of_a_secret_are_removed(repo, temporary, number, send):
    secret = resource("v1", "Secret", "values", "shop", stringData={"values.yaml": "token: hunter2"})
    own = release(source="GitRepository", name="./web", valuesFrom=[{"kind": "Secret", "name": "values"}])
    repo.commit({**chart("web"), "web/templates/endless.yaml": ENDLESS})
    repo.write({"release.yaml": [secret, own]})
    with started(*FIELDLOCK, "plan", "--git=main", until="helm") as run:
        assert any(b"hunter2" in file.read_bytes() for file in temporary.rglob("*.yaml"))
        send(run.pid, number)
        assert_ends_cleanly(run, number, temporary)


def test_queued_builds_do_not_start(repo, temporary, silent_server):
    url, requests = silent_server
    releases = [{**release(f"1.0.{n}"), "metadata": {"name": f"web-{n}", "namespace": "shop"}} for n in range(40)]
    repo.write({"new.yaml": [flux_source("HelmRepository", "charts", url=url), *releases]})
    with started(*FIELDLOCK, "plan", os.devnull, "new.yaml", until="helm") as run:
        wait_for(lambda: requests, "a pull")
        run.terminate()
        assert_ends_cleanly(run, signal.SIGTERM, temporary)
    assert len(requests) <= 16


def test_the_git_that_kustomize_runs_is_stopped_and_its_clone_is_removed(repo, temporary, silent_server):
    url, requests = silent_server
    repo.write({"app/kustomization.yaml": {"resources": [f"{url}/acme/base.git//app?ref=main&timeout=500"]}})
    with started(*FIELDLOCK, "plan", os.devnull, "app", until="git-remote-http") as run:
        wait_for(lambda: requests, "the clone")
        assert list(temporary.rglob(".git"))
        run.terminate()
        assert_ends_cleanly(run, signal.SIGTERM, temporary)


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)])
@pytest.mark.parametrize("program", ["git", "kustomize", "sign-in"])
def test_a_stubborn_grandchild_goes_however_many_signals_follow(repo, temporary, monkeypatch, program, send, number):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sign-in"}
    kubeconfig = {
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"exec": plugin}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
    }
    repo.write({"app/kustomization.yaml": {"resources": ["a.yaml"]}, "app/a.yaml": config_map("a"), "kube": kubeconfig})
    install(repo, monkeypatch, program)
    arguments = {
        "git": ["--git=main"],
        "kustomize": [os.devnull, "app"],
        "sign-in": ["--live", "--kubeconfig=kube", "--context=c", "app"],
    }
    with started(*FIELDLOCK, "plan", *arguments[program], until="sleep") as run:
        send(run.pid, number)
        wait_for(lambda: not is_running(run.family[0]), "the clean-up to begin")
        wait_for(lambda: os.kill(run.pid, number) or not is_running(run), "the end")
        assert_ends_cleanly(run, number, temporary)


def test_the_servers_of_a_sandbox_are_gone_before_the_run_ends(repo, temporary, monkeypatch):
    monkeypatch.delenv("FIELDLOCK_CACHE_DIR")
    for name in ("etcd", "kube-apiserver"):
        tool_path(name)
    repo.write({"new.yaml": config_map("a")})
    with started(*FIELDLOCK, "plan", "--sandbox", os.devnull, "new.yaml", until="kube-apiserver") as run:
        run.terminate()
        assert_ends_cleanly(run, signal.SIGTERM, temporary)


def test_for_the_sandbox_command_signals_are_the_normal_way_to_stop(temporary):
    with started(*FIELDLOCK, "sandbox", until="kube-apiserver") as run:
        assert any("Ctrl-C stops it" in line for line in run.stdout)
        wait_for(lambda: run.send_signal(signal.SIGINT) or not list(temporary.iterdir()), "the clean-up")
        assert (run.communicate(timeout=60)[1], list(filter(is_running, run.family))) == ("", [])
        assert run.returncode == 0


def test_what_the_shell_started_is_left_alone_and_an_ignored_signal_stays_ignored(repo, temporary):
    repo.write({**chart("web"), "web/templates/endless.yaml": ENDLESS})
    script = "trap '' HUP; sleep 500 >/dev/null 2>&1 & exec \"$@\""
    with started("sh", "-c", script, "sh", *FIELDLOCK, "plan", os.devnull, "web", until="helm") as run:
        run.send_signal(signal.SIGHUP)
        run.terminate()
        run.communicate(timeout=60)
        assert (run.returncode, [each.name() for each in filter(is_running, run.family)]) == (143, ["sleep"])


def test_a_terminal_gets_its_cursor_back(repo, temporary):
    repo.write({**chart("web"), "web/templates/endless.yaml": ENDLESS})
    terminal, stderr = pty.openpty()
    with open(terminal, "rb", 0) as screen, open(stderr, "wb"):
        with started(*FIELDLOCK, "plan", os.devnull, "web", until="helm", stderr=stderr) as run:
            run.terminate()
            run.communicate(timeout=60)
        assert b"\x1b[?25hfieldlock: interrupted" in screen.read(65536)


def test_a_program_that_takes_too_long_goes_with_its_children(repo, monkeypatch):
    install(repo, monkeypatch, "kustomize", STUBBORN.replace("wait", "echo $! >pid\nwait"))
    monkeypatch.setattr(tools, "_TIME_LIMIT_SECONDS", 2)
    repo.write({"app/kustomization.yaml": {"resources": ["a.yaml"]}, "app/a.yaml": config_map("a")})
    assert list(plan(os.devnull, "app").gaps.values()) == ["kustomize did not finish in 2 seconds"]
    with suppress(psutil.NoSuchProcess):
        assert not is_running(psutil.Process(int((repo.root / "pid").read_text())))


def test_importing_installs_no_handler():
    script = (
        "import signal; handlers = lambda: [signal.getsignal(n) for n in signal.valid_signals()]; before = handlers()\n"
        "from fieldlock import *; import fieldlock.cli.main, fieldlock.inputs.tools\n"
        "import fieldlock.cluster.sandbox.control_plane\n"
        "assert handlers() == before"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
