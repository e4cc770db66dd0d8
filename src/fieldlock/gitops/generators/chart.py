"""A chart's folder, planned as one release when nothing in the repository installs it."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from msgspec.structs import replace

from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import (
    Build,
    BuildInputs,
    BuildOutput,
    BuildPair,
    ChangedFile,
    Generator,
    References,
    Scope,
)
from fieldlock.gitops.generators.specs import delivered, failing
from fieldlock.gitops.render.helm.capabilities import apis_of
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, is_other_values_file
from fieldlock.gitops.render.helm.template import (
    Release,
    SetOption,
    ValuesSchemaError,
    template,
    template_text,
    with_random_unknown,
)
from fieldlock.inputs.archive import CHART_FILE
from fieldlock.inputs.files import read_bytes
from fieldlock.inputs.options import ValuesFile
from fieldlock.inputs.tools import ToolError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import Manifest, ReleaseSettings, SyncSettings, id_of, is_crd, text_at
from fieldlock.model.values import JsonObject, texts_in

_USES_VERSION = re.compile(rb"\.Chart\.(?:App)?Version")
_UNUSED_VALUES = "no release that was templated uses these values; give them with --values, or in a target"


class ChartFolder(Generator):
    file_names = (CHART_FILE,)
    owns_subfolders = True

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        is_library = text_at(manifest.value, ("type",)) == "library"
        chart = LocalChart(scope.repository.tree, scope.folder)
        subject = posixpath.relpath(f"/{scope.folder}", f"/{scope.base}")

        def with_values(name: str, content: bytes) -> Build:
            return replace(_build(chart, scope, (content,)), subject=subject, cluster=name, may_lack_values=True)

        def variants(old: Build | None) -> list[BuildPair]:
            from fieldlock.gitops.generators.chart_testing import ChartSide, planned_with_tests

            new = ChartSide(chart, replace(build, subject=subject), with_values)
            if old is None:
                return planned_with_tests(None, new)
            if old.with_values and isinstance(old.record, Release) and isinstance(old.record.chart, LocalChart):
                return planned_with_tests(ChartSide(old.record.chart, old, old.with_values), new)
            return [(old, new.build)]

        build = replace(_build(chart, scope, ()), is_library=is_library, may_lack_values=True, with_values=with_values)
        return [build if scope.values or scope.chart.settings else replace(build, variants=variants)]

    def references(self, value: JsonObject) -> References:
        return References([text.removeprefix("file://") for _, text in texts_in(value)])

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        exists = scope.repository.tree.entry(file.path) is EntryType.FILE
        is_unused = exists and file.holds_settings and not file.is_read
        return _UNUSED_VALUES if is_unused and is_other_values_file(f"/{file.path}") else None


def _build(chart: LocalChart, scope: Scope, test_values: tuple[bytes, ...]) -> Build:
    tree, folder, options = scope.repository.tree, scope.folder, scope.chart
    read: set[str] = set()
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
        values=(*contents, *test_values),
        settings=tuple(SetOption("set", assignment) for assignment in options.settings),
        is_upgrade=True,
    )
    owner = ReleaseSettings(
        name=options.release_name or "", namespace=release.namespace, adopts_on_install=False, adopts_on_upgrade=False
    )
    sync = SyncSettings(applier="helm", through=f"chart {tree.shown(folder).rstrip('/')}", presumed=True, release=owner)

    def rendered(own: Release, attempt: int, apis: Sequence[str]) -> BuildOutput:
        try:
            objects = template(replace(own, api_versions=tuple(apis)), scope.tools, attempt, tree.parsed, location)
        except ToolError:
            # Our own reader gives the file and line, where helm names only its working copy.
            given = map(read_documents, contents, (file.given for file in scope.values))
            for document in chain.from_iterable(chain(map(tree.documents, sorted(read)), given)):
                if not isinstance(document.value, dict):
                    raise InputError("a values file must be a map", document.locate(())) from None
            raise
        return installed(objects, sync, own.namespace, "Skip")

    def with_next_version(own: Release, output: BuildOutput, apis: Sequence[str]) -> BuildOutput:
        with suppress(FieldlockError):
            bumped = replace(own, changed_files=((CHART_FILE, _next_version(tree.index.value(folder, CHART_FILE))),))
            later = {id_of(each.value): each.value for each in rendered(bumped, 0, apis).manifests}
            manifests = [replace(each, next_version=later.get(id_of(each.value))) for each in output.manifests]
            return replace(output, manifests=manifests)
        return output

    def run_after(old: object, attempt: int, apis: Sequence[str]) -> BuildOutput:
        own = replace(release, is_upgrade=old is not None)
        try:
            output = rendered(own, attempt, apis)
            is_first = old is None and not test_values and any(map(_USES_VERSION.search, chart.contents.values()))
            return with_next_version(own, output, apis) if is_first else output
        except ValuesSchemaError:
            # Defaults that never met the schema are meant to be added to by whoever installs the chart.
            if own.values or own.settings or (isinstance(old, Release) and old != own and _builds(old, scope)):
                raise
            return rendered(replace(own, checks_schema=False), attempt, apis)

    build = templated_build(chart, scope, partial(run_after, release), run_after, release)
    inputs = (*release.inputs, BuildInputs(tree, folder, frozenset(read)))
    return replace(build, category="chart", key=release.key, location=location, inputs=inputs)


def _next_version(metadata: JsonObject) -> bytes:
    """The chart's file, with the last number of both its versions raised."""
    raised = {
        key: re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), str(metadata[key]))
        for key in ("version", "appVersion")
        if key in metadata
    }
    return to_yaml(metadata | raised).encode()


def _builds(release: Release, scope: Scope) -> bool:
    with suppress(FieldlockError):
        template_text(release, scope.tools, 0)
        return True
    return False


def templated_build(
    chart: Chart,
    scope: Scope,
    run: Callable[[int, Sequence[str]], BuildOutput],
    run_after: Callable[[object, int, Sequence[str]], BuildOutput],
    record: object,
) -> Build:
    """The build of a chart that helm installs and upgrades. Its key is left to the caller.

    `run` is for OLD, and for NEW if nothing changed. It takes the attempt and the custom APIs that the cluster serves.
    `run_after` first takes the `record` of OLD: None if there is no such release, and something else if it has none.
    """

    def running(build: Build, render: Callable[[int, Sequence[str]], BuildOutput]) -> Build:
        def run_with_crds(attempt: int, crds: Sequence[JsonObject]) -> BuildOutput:
            return render(attempt, sorted(apis_of(crds).union(scope.snapshot.api_versions if scope.snapshot else ())))

        asks = chart.may_ask_for_apis
        return replace(build, run=lambda attempt: render(attempt, ()), run_with_crds=run_with_crds if asks else None)

    def after(build: Build, old: Build | None) -> Build:
        if old and old.key == build.key:
            return build
        build = replace(build, key=(build.key, old and old.key))
        return running(build, partial(run_after, old and (old.record or old)))

    build = Build(key=None, run=lambda attempt: run(attempt, ()), merge_attempts=with_random_unknown)
    return running(replace(build, after=after, record=record), run)


def installed(objects: BuildOutput, sync: SyncSettings, namespace: str, crds_policy: str) -> BuildOutput:
    """Helm never deletes what is in a chart's `crds` folder, and by itself never updates it. Flux takes only CRDs."""
    templated = delivered(objects.manifests, sync, namespace)
    own = (each for each in objects.context if is_crd(each.value))
    crds = delivered(own, replace(sync, prune=False, crds=crds_policy))
    return BuildOutput(templated, context=crds) if crds_policy == "Skip" else BuildOutput([*crds, *templated])


def _content(file: ValuesFile, tree: Tree, base: str, folder: str, read: set[str]) -> bytes:
    """A file that the change adds is empty on the old side."""
    path = tree.find(base, file.inside, EntryType.FILE) if file.inside else None
    if path is None and not os.path.exists(file.given):
        path = tree.find(folder, file.given, EntryType.FILE)
    if path is None:
        return b"" if file.inside and os.path.exists(file.given) else read_bytes(file.given)
    read.add(path)
    return tree.read(path)
