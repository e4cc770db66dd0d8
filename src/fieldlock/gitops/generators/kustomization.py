"""A folder with a kustomization, and the charts that it names."""

import posixpath
from collections.abc import Sequence
from typing import Literal

from msgspec import field
from msgspec.structs import replace

from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Generator, References, Scope
from fieldlock.gitops.generators.specs import PartialSpec, convert_spec, failing, fingerprint
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, values_file
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, template_text, with_random_unknown
from fieldlock.gitops.render.kustomize.build import build_stage
from fieldlock.gitops.render.kustomize.edit import edited
from fieldlock.gitops.render.kustomize.stage import (
    InlineChart,
    OmittedPart,
    Stage,
    kustomization_in,
)
from fieldlock.inputs.files import KUSTOMIZATION_NAMES
from fieldlock.inputs.line_ends import values_as_written
from fieldlock.inputs.tools import MissingToolError, UnavailableError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.inputs.unknown import mark_variables
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import Manifest, text_at
from fieldlock.model.values import JsonObject, texts_in


class _ChartEntry(PartialSpec, frozen=True):
    name: str
    version: str = ""
    repo: str = ""
    release_name: str = "release-name"
    namespace: str = ""
    values_file: str = ""
    additional_values_files: tuple[str, ...] = ()
    values_inline: JsonObject = field(default_factory=dict)
    values_merge: Literal["override", "merge", "replace", ""] = "override"
    include_crds: bool = field(default=False, name="includeCRDs")
    skip_hooks: bool = False
    skip_tests: bool = False
    api_versions: tuple[str, ...] = ()
    kube_version: str = ""


class KustomizationFolder(Generator):
    file_names = KUSTOMIZATION_NAMES

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        """Whatever applies a kustomization that nothing here names may substitute its variables."""
        build = kustomization_build(scope.repository.tree, scope.folder, scope, {})

        def run(attempt: int) -> BuildOutput:
            built = build.run(attempt)
            if not any("${" in part.tree.index.text(file) for part in build.inputs for file in part.files):
                return built
            return replace(built, manifests=[*map(mark_variables, built.manifests)])

        return [replace(build, run=run, is_library=text_at(manifest.value, ("kind",)) == "Component")]

    def references(self, value: JsonObject) -> References:
        """Any text may be a path, and a generator's file may follow a key."""
        return References([text.rpartition("=")[2] for _, text in texts_in(value)])


def kustomization_build(
    tree: Tree,
    folder: str,
    scope: Scope,
    edits: JsonObject,
    *,
    kube_version: str = "",
    api_versions: Sequence[str] = (),
) -> Build:
    """The last two are as kustomize's `--helm-kube-version` and `--helm-api-versions`. They win over an entry's."""
    stage = _stage_of(tree, folder, scope, {field: each for field, each in edits.items() if each})
    read: set[str] = set()
    releases: dict[str, Release] = {}

    def run(attempt: int) -> BuildOutput:
        charts, omitted = {}, []
        for chart in stage.charts:
            try:
                charts[chart.file] = template_text(releases[chart.file], scope.tools, attempt)
            except MissingToolError:
                raise
            except UnavailableError as error:
                entry, key = posixpath.basename(chart.file), releases[chart.file].key
                omitted.append(OmittedPart(chart.folder, entry, str(error), key, location=chart.location))
        outputs, missing = build_stage(stage, scope.tools, charts, omitted)
        return BuildOutput([output.as_manifest() for output in outputs], missing=missing)

    problem = None
    try:
        for chart in stage.charts:
            release = _release(chart, tree, scope, read)
            version, apis = kube_version or release.kubernetes_version, tuple(api_versions) or release.api_versions
            releases[chart.file] = replace(release, kubernetes_version=version, api_versions=apis)
    except FieldlockError as error:
        problem = error
    charts = (part for release in releases.values() for part in release.inputs)
    return Build(
        category="kustomization",
        key=(stage.key, problem is None, *(release.key for release in releases.values())),
        run=failing(problem) if problem else run,
        location=Location(tree.shown(kustomization_in(tree, folder) or folder)),
        inputs=(stage.inputs, *charts, BuildInputs(tree, folder, frozenset(read))),
        merge_attempts=with_random_unknown if stage.charts else None,
    )


def _stage_of(tree: Tree, folder: str, scope: Scope, edits: JsonObject) -> Stage:
    """Most folders are the same on both sides, and most bases are in many overlays. Neither is gone through twice."""

    def unedited_in(side: Tree) -> dict[str, Stage]:
        return scope.tools.once(("unedited stages", side), dict[str, Stage])

    def staged() -> Stage:
        unedited, old = unedited_in(tree), None if edits else unedited_in(scope.repository.sides[0]).get(folder)
        stage = old and old.carried_over(tree)
        stage = stage or Stage(tree, folder, lambda written: edited(written, edits), unedited)
        return stage if edits else unedited.setdefault(folder, stage)

    return scope.tools.once(("stage", tree, folder, fingerprint(edits)), staged)


def _release(inline: InlineChart, tree: Tree, scope: Scope, read: set[str]) -> Release:
    entry = convert_spec(inline.entry, _ChartEntry, "helmCharts[]", inline.location)
    chart: Chart
    homes = [f"{inline.home}/{entry.name}-{entry.version}/{entry.name}", f"{inline.home}/{entry.name}"]
    pinned, plain = (tree.find(inline.folder, home, EntryType.FOLDER) for home in homes)
    if folder := pinned if entry.repo and entry.version else plain:
        chart = LocalChart(tree, folder)
    elif entry.repo:
        chart = RemoteChart(entry.repo, entry.name, entry.version)
    else:
        raise InputError(f"the chart {entry.name} has no repo and is not in {inline.home}", inline.location)
    own = [values_file(tree, inline.folder, entry.values_file, read)] if entry.values_file else []
    # kustomize itself merges the inline values with the values file, which by default is the chart's.
    merges = bool(entry.values_inline) and entry.values_merge != "replace"
    own = [*map(values_as_written, own)] if merges else own
    inline_values = to_yaml(entry.values_inline).encode()
    yields_to_defaults = merges and entry.values_merge == "merge" and not own
    by_merge = {
        "merge": [inline_values, *own] if own else [],
        "replace": [inline_values] if entry.values_inline else own,
    }
    more = [values_file(tree, inline.folder, name, read) for name in entry.additional_values_files]
    return Release(
        chart=chart,
        name=entry.release_name,
        namespace=entry.namespace,
        kubernetes_version=entry.kube_version or scope.kubernetes_version,
        values=(*by_merge.get(entry.values_merge, [*own, inline_values]), *more),
        values_read_by_applier=("values.yaml",) if merges and not own else (),
        values_below_defaults=inline_values if yields_to_defaults else b"",
        api_versions=tuple(entry.api_versions),
        includes_crds=entry.include_crds,
        includes_hooks=not entry.skip_hooks,
        includes_tests=not entry.skip_tests,
    )
