"""Builds a Go program, with the machine's Go if that is new enough and otherwise with one from conda-forge."""

import os
import re
import shutil
import subprocess

from fieldlock.cluster.sandbox.tools import ToolUnavailable, tool_path


class GoUnavailable(Exception):
    """There is no Go, or the modules cannot be downloaded. Code that does not compile is another matter."""


def build_go(module, program):
    go = _go_for(module)
    environment = {**os.environ, "CGO_ENABLED": "0", "GOWORK": "off"}

    def run(*arguments):
        return subprocess.run([go, *arguments], cwd=module, env=environment, capture_output=True, text=True)

    if (fetched := run("list", "-buildvcs=false", "-deps", ".")).returncode != 0:
        raise GoUnavailable(f"the Go modules could not be downloaded: {fetched.stderr.strip()[-300:]}")
    if (built := run("build", "-buildvcs=false", "-trimpath", "-o", str(program), ".")).returncode != 0:
        raise RuntimeError(built.stderr)
    return program


def _go_for(module):
    wanted = int(re.search(r"^go 1\.(\d+)", (module / "go.mod").read_text(), re.MULTILINE)[1])
    if own := shutil.which("go"):
        found = re.search(r"go1\.(\d+)", subprocess.run([own, "version"], capture_output=True, text=True).stdout)
        if found and int(found[1]) >= wanted:
            return own
    try:
        return tool_path("go", f"1.{wanted}")
    except ToolUnavailable as error:
        raise GoUnavailable(str(error)) from error
