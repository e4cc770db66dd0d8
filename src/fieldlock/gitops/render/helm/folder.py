"""A chart that nothing else installs, as a unit."""

import os
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Scope, delivered, failing
from fieldlock.gitops.kinds import CHART_FILE
from fieldlock.gitops.render.helm.chart import LocalChart
from fieldlock.gitops.render.helm.template import Release, Setting, Templated, template
from fieldlock.inputs.files import read_bytes
from fieldlock.inputs.options import ChartOptions
from fieldlock.inputs.tools import ToolError
from fieldlock.inputs.tree import Entry, Tree
from fieldlock.model.errors import InputError
from fieldlock.model.objects import SyncSettings

DEFAULT_RELEASE_NAME = "release-name"


class ValuesFile(NamedTuple):
    """A values file that the user named. One that is inside the inputs is read from each side in turn."""

    given: str
    inside: str | None
    """Its path from the top of a side."""


def chart_unit(
    tree: Tree, base: str, folder: str, site: Scope, options: ChartOptions, values: Sequence[ValuesFile]
) -> Build:
    chart, read = LocalChart(tree, folder), set[str]()
    location = chart.location_of(CHART_FILE)
    try:
        contents = tuple(_content(file, tree, base, folder, read) for file in values)
    except InputError as error:
        return Build(
            category="chart", subject="", key=chart.key, build=failing(error), ingredients=(chart.ingredients,)
        )
    release = Release(
        chart=chart,
        name=options.release_name or DEFAULT_RELEASE_NAME,
        namespace=options.namespace or "",
        kubernetes_version=site.kubernetes_version,
        values=contents,
        settings=tuple(Setting("set", assignment) for assignment in options.settings),
        counts_revisions=True,
    )
    sync = SyncSettings(applier="helm", through=f"chart {tree.shown(folder).rstrip('/')}", presumed=True)

    def build(attempt: int) -> BuildOutput:
        try:
            objects = template(release, site.tools, attempt, tree.parsed, location)
        except ToolError:
            # Our own reader gives the file and line, where helm names only its working copy.
            inside = (each for path in sorted(read) for each in tree.documents(path))
            given = (
                each for file, text in zip(values, contents, strict=True) for each in read_documents(text, file.given)
            )
            for document in chain(inside, given):
                if not isinstance(document.value, dict):
                    raise InputError("a values file must be a map", document.locate(())) from None
            raise
        return installed(objects, sync, release.namespace, updates_crds=False)

    return Build(
        category="chart",
        subject=folder or ".",
        key=release.key,
        build=build,
        location=location,
        ingredients=(chart.ingredients, BuildInputs(tree, folder, frozenset(read))),
        is_chart=True,
    )


def installed(objects: Sequence[Templated], sync: SyncSettings, namespace: str, *, updates_crds: bool) -> BuildOutput:
    """Helm never deletes what is in a chart's `crds` folder, and by itself never updates it."""
    templated = delivered((each.manifest for each in objects if not each.is_from_crds_folder), sync, namespace)
    crds = delivered((each.manifest for each in objects if each.is_from_crds_folder), replace(sync, prune=False))
    return BuildOutput([*crds, *templated]) if updates_crds else BuildOutput(templated, context=crds)


def _content(file: ValuesFile, tree: Tree, base: str, folder: str, read: set[str]) -> bytes:
    """A file that the change adds is empty on the old side."""
    path = tree.find(base, file.inside, Entry.FILE) if file.inside else None
    if path is None and not os.path.exists(file.given):
        path = tree.find(folder, file.given, Entry.FILE)
    if path is None:
        return b"" if file.inside and os.path.exists(file.given) else read_bytes(file.given)
    read.add(path)
    return tree.read(path)
