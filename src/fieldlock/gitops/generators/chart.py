"""A chart's folder, planned as one release when nothing in the repository installs it."""

import os
from itertools import chain

from msgspec.structs import replace

from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, ChangedFile, Generator, References, Scope
from fieldlock.gitops.generators.specs import delivered, failing
from fieldlock.gitops.render.helm.chart import LocalChart, is_other_values_file
from fieldlock.gitops.render.helm.template import Release, SetOption, template, with_random_unknown
from fieldlock.inputs.archive import CHART_FILE
from fieldlock.inputs.files import read_bytes
from fieldlock.inputs.options import ValuesFile
from fieldlock.inputs.tools import ToolError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, SyncSettings, text_at
from fieldlock.model.values import JsonObject, texts_in

_UNUSED_VALUES = "no release that was templated uses these values; give them with --values, or in a target"


class ChartFolder(Generator):
    file_names = (CHART_FILE,)
    owns_subfolders = True

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        is_library = text_at(manifest.value, ("type",)) == "library"
        return [replace(_build(scope), is_library=is_library, may_lack_values=True)]

    def references(self, value: JsonObject) -> References:
        return References([text.removeprefix("file://") for _, text in texts_in(value)])

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        exists = scope.repository.tree.entry(file.path) is EntryType.FILE
        is_unused = exists and file.holds_settings and not file.is_read
        return _UNUSED_VALUES if is_unused and is_other_values_file(f"/{file.path}") else None


def _build(scope: Scope) -> Build:
    tree, folder, options = scope.repository.tree, scope.folder, scope.chart
    chart, read = LocalChart(tree, folder), set[str]()
    location = chart.location_of(CHART_FILE)
    try:
        contents = tuple(_content(file, tree, scope.base, folder, read) for file in scope.values)
    except InputError as error:
        return Build(category="chart", key=chart.key, run=failing(error), inputs=(chart.inputs,))
    release = Release(
        chart=chart,
        name=options.release_name or "release-name",
        namespace=options.namespace or "",
        kubernetes_version=scope.kubernetes_version,
        values=contents,
        settings=tuple(SetOption("set", assignment) for assignment in options.settings),
        counts_revisions=True,
    )
    sync = SyncSettings(applier="helm", through=f"chart {tree.shown(folder).rstrip('/')}", presumed=True)

    def run(attempt: int) -> BuildOutput:
        try:
            objects = template(release, scope.tools, attempt, tree.parsed, location)
        except ToolError:
            # Our own reader gives the file and line, where helm names only its working copy.
            given = map(read_documents, contents, (file.given for file in scope.values))
            for document in chain.from_iterable(chain(map(tree.documents, sorted(read)), given)):
                if not isinstance(document.value, dict):
                    raise InputError("a values file must be a map", document.locate(())) from None
            raise
        return installed(objects, sync, release.namespace, updates_crds=False)

    inputs = (*release.inputs, BuildInputs(tree, folder, frozenset(read)))
    return Build(
        category="chart", key=release.key, run=run, merge_attempts=with_random_unknown, location=location, inputs=inputs
    )


def installed(objects: BuildOutput, sync: SyncSettings, namespace: str, *, updates_crds: bool) -> BuildOutput:
    """Helm never deletes what is in a chart's `crds` folder, and by itself never updates it."""
    templated = delivered(objects.manifests, sync, namespace)
    crds = delivered(objects.context, replace(sync, prune=False))
    return BuildOutput([*crds, *templated]) if updates_crds else BuildOutput(templated, context=crds)


def _content(file: ValuesFile, tree: Tree, base: str, folder: str, read: set[str]) -> bytes:
    """A file that the change adds is empty on the old side."""
    path = tree.find(base, file.inside, EntryType.FILE) if file.inside else None
    if path is None and not os.path.exists(file.given):
        path = tree.find(folder, file.given, EntryType.FILE)
    if path is None:
        return b"" if file.inside and os.path.exists(file.given) else read_bytes(file.given)
    read.add(path)
    return tree.read(path)
