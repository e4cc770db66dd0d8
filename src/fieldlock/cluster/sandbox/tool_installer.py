"""Installs one conda-forge package: `python -m fieldlock.cluster.sandbox.tool_installer SPEC PREFIX CACHE`.

It is a process of its own so that rattler's threads and event loop stay out of the caller's. The progress bar goes
to standard error, and the cause of a failure to standard output.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def _install(spec: str, prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())


def _main(spec: str, prefix: str, cache: str) -> int:
    try:
        asyncio.run(_install(spec, Path(prefix), Path(cache)))
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # rattler's errors have no common base
        print(str(error).strip() or type(error).__name__, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads can crash an interpreter that shuts down in the usual way.
    os._exit(_main(*sys.argv[1:]))
