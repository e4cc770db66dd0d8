"""What `plan` reads. Plain files take a short way, which imports nothing that builds."""

import os
from collections.abc import Sequence

from fieldlock.documents.read import Document, ParsedTexts
from fieldlock.gitops.hidden_changes import with_hidden_changes
from fieldlock.gitops.kinds import CHART_FILE, DELIVERERS, KUSTOMIZATION_NAMES
from fieldlock.inputs.files import STANDARD_INPUT, files_below, no_objects, read_side
from fieldlock.inputs.objects import repeats_across_folders
from fieldlock.inputs.options import SourceOptions
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, group_kind_of
from fieldlock.model.targets import Inputs, Target

_BUILT_FROM = (*KUSTOMIZATION_NAMES, CHART_FILE)
_CHART_ARCHIVES = (".tgz", ".tar.gz")
_DELIVERING_KINDS = frozenset(kind.kind for kind in DELIVERERS)


def read_branch(ref: str, paths: Sequence[str], options: SourceOptions) -> Inputs:
    """The working tree against its merge base with `ref`."""
    from fieldlock.gitops.compare import compare_branch

    return compare_branch(ref, paths, options)


def read_paths(old: str, new: str, options: SourceOptions) -> Inputs:
    """Two files or folders. Kustomizations are built, charts templated, and what Flux or Argo CD delivers is added."""
    if old == new == STANDARD_INPUT:
        raise InputError("only one of OLD and NEW can be standard input")
    parsed: ParsedTexts = {}
    paths = [_folder_of_root(old), _folder_of_root(new)]
    sides = [path if _needs_survey(path, options) else mark_written(read_side(path, parsed)) for path in paths]
    before, after = sides
    if isinstance(before, list) and isinstance(after, list):
        if not before and not after:
            raise no_objects(old, new)
        if not any(map(_needs_more, paths, (before, after))):
            if options.chart.values or options.chart.settings:
                raise InputError(f"--values and --set need a chart, and neither {old} nor {new} has a {CHART_FILE}")
            return with_hidden_changes([Target(old=before, new=after, applier=options.applier)])

    from fieldlock.gitops.compare import compare_paths

    sides = [path if _is_folder(path) else side for path, side in zip(paths, sides, strict=True)]
    return compare_paths(sides, options, parsed)


def _folder_of_root(path: str) -> str:
    """Naming a kustomization's or a chart's own file means its folder."""
    return (
        (os.path.dirname(path) or os.curdir) if os.path.basename(path) in _BUILT_FROM and os.path.isfile(path) else path
    )


def _is_folder(path: str) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)


def _needs_survey(path: str, options: SourceOptions) -> bool:
    if not _is_folder(path):
        return path.endswith(_CHART_ARCHIVES)
    names = (os.path.basename(file) for file in files_below(path))
    return (
        bool(options.exclude)
        or os.path.isfile(os.path.join(path, "Kustomization"))
        or any(map(_BUILT_FROM.count, names))
    )


def _needs_more(path: str, manifests: list[Manifest]) -> bool:
    if any(each.value["kind"] in _DELIVERING_KINDS and group_kind_of(each.value) in DELIVERERS for each in manifests):
        return True
    files = ((each.origin.file, each) for each in manifests if isinstance(each.origin, Document))
    return _is_folder(path) and repeats_across_folders(files)
