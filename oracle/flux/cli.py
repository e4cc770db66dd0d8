"""The real `flux` command, from conda-forge."""

import re
import subprocess
from functools import cache
from pathlib import Path

from fieldlock.cluster.sandbox.tools import tool_path


@cache
def flux_path() -> Path:
    return tool_path("flux")


def run_flux(*arguments: object, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """It reaches a cluster only if the arguments name a kubeconfig."""
    environment = {"KUBECONFIG": "/dev/null", "HOME": "/nonexistent"}
    command = [flux_path(), *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@cache
def flux_version() -> str:
    return re.search(r"\d+\.\d+\.\d+", run_flux("--version").stdout)[0]
