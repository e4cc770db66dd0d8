"""The programs that fieldlock runs but does not ship, installed from conda-forge on first use."""

import asyncio
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.errors import FieldlockError, suggest
from fieldlock.system import programs, temporary

_PACKAGES = {
    "etcd": "etcd",
    "kube-apiserver": "kubernetes-server",
    "kubectl": "kubernetes-client",
    "helm": "kubernetes-helm",
    "kustomize": "kustomize",
    "flux": "flux",
    "go": "go-nocgo",
    "crane": "crane",
    "oras": "oras",
    "helmfile": "helmfile",
    "sops": "go-sops",
    "actionlint": "actionlint",
    "python": "python",
}
_KUBEBUILDER_ASSETS = ("etcd", "kube-apiserver", "kubectl")
_VERSION = re.compile(r"v?[0-9]+(?:\.[0-9]+){0,2}")
_COMPLETE = ".fieldlock-complete"


class ToolUnavailable(FieldlockError):
    """A program is not there and cannot be installed."""


def tool_path(name: str, version: str | None = None) -> Path:
    """The program `name` in the newest release that starts with `version`, such as `1.33`.

    KUBEBUILDER_ASSETS, when set, supplies etcd, kube-apiserver and kubectl, whatever their version.
    """
    if name not in _PACKAGES:
        raise ToolUnavailable(f"{name!r} is not a program that fieldlock installs; {suggest(name, _PACKAGES)}")
    if name in _KUBEBUILDER_ASSETS and (assets := os.environ.get("KUBEBUILDER_ASSETS")):
        if found := shutil.which(name, path=assets):
            return Path(found).absolute()
        raise ToolUnavailable(f"KUBEBUILDER_ASSETS is {assets}, which holds no executable {name}")
    if version and not _VERSION.fullmatch(version):
        raise ToolUnavailable(f"{version!r} is not a version of {name}; write it like 1.34")
    package, default = _PACKAGES[name], DEFAULT_KUBERNETES_VERSION if name.startswith("kube") else ""
    version = (version or default).removeprefix("v")
    program = _cache_folder() / "tools" / f"{package}-{version or 'latest'}" / "bin" / name
    if not _is_installed(program):
        _install_once(f"{package} {version}.*" if version else package, program)
    return program


def _cache_folder() -> Path:
    return Path(os.environ.get("FIELDLOCK_CACHE_DIR") or platformdirs.user_cache_dir("fieldlock")).absolute()


def _is_installed(program: Path) -> bool:
    return (program.parents[1] / _COMPLETE).exists() and program.exists()


def _install_once(spec: str, program: Path) -> None:
    if importlib.util.find_spec("rattler") is None:
        raise ToolUnavailable(
            f"{program.name} is not installed, and fetching it needs the extra `sandbox`: run "
            f"pip install '.[sandbox]' in a clone of fieldlock{_other_way(program.name)}"
        )
    if sys.platform == "win32":
        raise ToolUnavailable(f"{program.name} cannot be installed on Windows; use WSL")
    import fcntl

    prefix = program.parents[1]
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{prefix}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_installed(program):
                # Whatever is here was left by an install that did not finish.
                shutil.rmtree(prefix, ignore_errors=True)
                _run_installer(spec, program, lock.fileno())
                (prefix / _COMPLETE).touch()
    except OSError as error:
        raise ToolUnavailable(
            f"cannot install {program.name} in {prefix}: {error.strerror}; FIELDLOCK_CACHE_DIR picks another folder"
        ) from error


def _run_installer(spec: str, program: Path, lock: int) -> None:
    """Runs `_install` in a process of its own, so that rattler's threads and event loop stay out of the caller's.

    That process holds the lock too, so that it is never joined by a second one if this one is killed.
    """
    command = [sys.executable, "-P", "-m", __name__, spec, str(program.parents[1])]
    with temporary.folder() as own:
        print(f"fieldlock: installing {spec} from conda-forge into {program.parents[1]}", file=sys.stderr, flush=True)
        done = programs.run(
            [*command, str(_cache_folder())],
            env={**os.environ, "TMPDIR": own},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            pass_fds=[lock],
        )
    if done.returncode != 0 or not program.exists():
        said = done.stdout.decode(errors="replace").strip()
        cause = said or f"the installer ended with status {done.returncode} and left no {program.name}"
        raise ToolUnavailable(f"cannot install {spec}: {cause}\nTry again{_other_way(program.name)}.")


def _other_way(name: str) -> str:
    if name in _KUBEBUILDER_ASSETS:
        return ", or point KUBEBUILDER_ASSETS at a folder with etcd, kube-apiserver and kubectl"
    return ""


async def _install(spec: str, prefix: str, cache: str) -> int:
    """Gives the exit status. The progress bar goes to standard error, and the cause of a failure to standard output."""
    try:
        import rattler

        gateway, machine = rattler.Gateway(cache_dir=Path(cache, "repodata")), rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=sys.stderr.isatty())
    except Exception as error:  # rattler's errors have no common base
        print(str(error).strip() or type(error).__name__, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    try:
        # rattler's threads can crash an interpreter that shuts down in the usual way.
        os._exit(asyncio.run(_install(*sys.argv[1:])))
    except KeyboardInterrupt:
        os._exit(130)
