"""How far above a given folder its bases, charts and Flux paths may lie."""

import os
from collections.abc import Iterator

from fieldlock.gitops.clues import delivered_paths, leads_on
from fieldlock.gitops.kinds import CHART_FILE, KUSTOMIZATION_NAMES
from fieldlock.inputs.config import repository_root
from fieldlock.inputs.files import documents_in, files_below, read_bytes
from fieldlock.model.errors import InputError
from fieldlock.model.objects import text_at
from fieldlock.model.values import Json, texts_in, value_at

_MARKERS = (*KUSTOMIZATION_NAMES, CHART_FILE)


def bound_of(folder: str) -> str:
    """The lowest folder that holds `folder` and what it refers to, as a real path.

    It is never above a git repository's root. Outside a repository, only other kustomizations and charts count, and
    the paths of Flux and Argo CD only as far up as the current folder.
    """
    folder = os.path.realpath(folder)
    limit = repository_root(folder)
    files = list(files_below(folder))
    reached = {folder}
    pending = [folder, *(os.path.dirname(file) for file in files if os.path.basename(file) in _MARKERS)]
    entered = set()
    while pending:
        if (current := pending.pop()) in entered:
            continue
        entered.add(current)
        for path in _references(current):
            is_root = any(os.path.isfile(os.path.join(path, name)) for name in _MARKERS)
            if (limit and _holds(limit, path) and os.path.exists(path)) or (is_root and not limit):
                reached.add(path)
                pending.extend([path] if is_root else [])
    bound = os.path.commonpath(list(reached))
    return _with_delivered(bound, files, limit or os.path.realpath(os.curdir))


def _with_delivered(bound: str, files: list[str], limit: str) -> str:
    values = (value for file in files if leads_on(read_bytes(file)) for value in _values(file))
    paths = {os.path.normpath(f"/{path}").lstrip("/") for value in values for path in delivered_paths(value)} - {""}
    candidate = bound
    while paths and _holds(limit, candidate):
        if any(os.path.isdir(os.path.join(candidate, path)) for path in paths):
            return candidate
        if candidate == limit:
            break
        candidate = os.path.dirname(candidate)
    return bound


def _references(folder: str) -> Iterator[str]:
    for file in (os.path.join(folder, name) for name in _MARKERS):
        for value in _values(file) if os.path.isfile(file) else ():
            dependencies = value_at(value, ("dependencies",))
            local = [text_at(each, ("repository",)) for each in dependencies] if isinstance(dependencies, list) else []
            for text in (*(text for _, text in texts_in(value)), *(text.removeprefix("file://") for text in local)):
                reference = text.rpartition("=")[2]
                if reference.startswith(("..", "./..")) and reference.isprintable():
                    yield os.path.realpath(os.path.join(folder, reference))


def _values(file: str) -> list[Json]:
    try:
        return [document.value for document in documents_in(file)]
    except InputError:
        return []


def _holds(folder: str, path: str) -> bool:
    return os.path.commonpath([folder, path]) == folder
