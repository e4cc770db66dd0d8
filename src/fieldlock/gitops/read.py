"""Reads the two paths of `plan OLD NEW`."""

import os

from fieldlock.documents.read import Document, ParsedTexts
from fieldlock.gitops.finish import inputs_of, with_settings
from fieldlock.gitops.generators.names import GENERATOR_FILES, GENERATOR_KINDS, is_generator_folder
from fieldlock.inputs.archive import ARCHIVE_ENDINGS, CHART_FILE
from fieldlock.inputs.files import STANDARD_INPUT, files_below, read_side
from fieldlock.inputs.objects import repeats_across_folders
from fieldlock.inputs.options import SourceOptions
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, group_kind_of
from fieldlock.model.targets import Inputs, Target

_KIND_NAMES = frozenset(each.kind for each in GENERATOR_KINDS)


def read_paths(old: str | list[Manifest], new: str | list[Manifest], options: SourceOptions) -> Inputs:
    """Two files or folders, with what the generators in them yield. A list stands for the objects of one file."""
    if old == new == STANDARD_INPUT:
        raise InputError("only one of OLD and NEW can be standard input")
    parsed: ParsedTexts = {}
    paths = [_folder_if_generator(each) if isinstance(each, str) else STANDARD_INPUT for each in (old, new)]

    def objects_of(side: str | list[Manifest], path: str) -> list[Manifest] | None:
        if isinstance(side, list):
            return mark_written(side)
        return None if _needs_tree(path, options) else mark_written(read_side(path, parsed))

    before, after = sides = [*map(objects_of, (old, new), paths)]
    if before is not None and after is not None:
        if not before and not after and isinstance(old, str) and isinstance(new, str):
            cause = f"no Kubernetes objects in {old} or in {new}; folders are searched for .yaml, .yml and .json"
            raise InputError(cause)
        if all(map(_is_one_plain_target, paths, (before, after))):
            if options.chart.values or options.chart.settings:
                cause = f"--values and --set need a chart, and neither {paths[0]} nor {paths[1]} has a {CHART_FILE}"
                raise InputError(cause)
            return inputs_of([with_settings(Target(old=before, new=after), options)], [])
    # Imported late, as a plan of plain files needs no generator.
    from fieldlock.gitops.trees import read_folders

    files = [None if _is_folder(path) else side for path, side in zip(paths, sides, strict=True)]
    return read_folders(paths, files, parsed, options)


def _folder_if_generator(path: str) -> str:
    """Naming the file that makes a folder a generator means the folder."""
    is_generator = os.path.basename(path) in GENERATOR_FILES and os.path.isfile(path)
    return os.path.dirname(path) or os.curdir if is_generator else path


def _is_folder(path: str) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)


def _needs_tree(path: str, options: SourceOptions) -> bool:
    if not _is_folder(path):
        return path.endswith(ARCHIVE_ENDINGS)
    names = map(os.path.basename, files_below(path, GENERATOR_FILES))
    return (
        bool(options.exclude)
        or options.runs_helmfile
        or is_generator_folder(path)
        or not GENERATOR_FILES.isdisjoint(names)
    )


def _is_one_plain_target(path: str, manifests: list[Manifest]) -> bool:
    if any(each.value["kind"] in _KIND_NAMES and group_kind_of(each.value) in GENERATOR_KINDS for each in manifests):
        return False
    files = ((each.origin.file, each) for each in manifests if isinstance(each.origin, Document))
    return not (_is_folder(path) and repeats_across_folders(files))
