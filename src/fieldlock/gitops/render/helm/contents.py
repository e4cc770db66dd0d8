"""The files that helm loads from a chart's folder."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Final

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.kinds import CHART_FILE
from fieldlock.gitops.render.helm.archive import IGNORE_FILE, ArchiveError, unpack
from fieldlock.gitops.render.helm.pull import run_helm
from fieldlock.inputs.tools import Toolbox, scratch_folder

_PACKED_SUBCHART: Final = re.compile(r"charts/[^/_.][^/]*\.tgz")
_ARCHIVE_OF_A_SUBCHART: Final = re.compile(r"(?:charts/[^/]+/)*charts/[^/]+\.tgz")


def has_packed_subcharts(files: Mapping[str, bytes]) -> bool:
    return any(map(_PACKED_SUBCHART.fullmatch, files))


def without_ignored(files: Mapping[str, bytes], tools: Toolbox) -> dict[str, bytes]:
    """Applies `.helmignore` and drops it, since it must not reach into the dependencies that we add as folders."""
    if IGNORE_FILE not in files:
        return dict(files)
    # Its rules differ between releases of helm, so helm is asked which files it would package, given blank ones.
    blanks = {name: _blank(name) for name in files if not _ARCHIVE_OF_A_SUBCHART.fullmatch(name)}
    blanks[IGNORE_FILE] = files[IGNORE_FILE]
    kept = tools.once(("helm package", frozenset(blanks.items())), lambda: _packaged(blanks))
    return {name: content for name, content in files.items() if name in kept or name not in blanks}


def with_subcharts_unpacked(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """So that their templates are treated as the chart's own. One that cannot be unpacked is left to helm."""
    result, size = dict(files), 0
    for name in sorted(filter(_PACKED_SUBCHART.fullmatch, files)):
        with suppress(ArchiveError):
            subchart = unpack(files[name])
            if (size := size + sum(map(len, subchart.values()))) > MAX_FILE_BYTES:
                break
            del result[name]
            result.update((f"{name}.unpacked/{path}", content) for path, content in subchart.items())
    return result


def _blank(name: str) -> bytes:
    folder, base = posixpath.split(name)
    if base != CHART_FILE:
        return b"{}"
    # A subchart is packaged under its name, and requirements.yaml only in version 1.
    return to_yaml({"apiVersion": "v1", "name": posixpath.basename(folder) or "chart", "version": "1.0.0"}).encode()


def _packaged(files: Mapping[str, bytes]) -> set[str]:
    with scratch_folder({f"chart/{name}": content for name, content in files.items()}) as scratch:
        run_helm(["package", f"--destination={scratch}", f"{scratch}/chart"], scratch)
        with open(f"{scratch}/chart-1.0.0.tgz", "rb") as stream:
            return set(unpack(stream.read()))
