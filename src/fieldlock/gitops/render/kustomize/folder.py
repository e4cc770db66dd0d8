"""A folder with a kustomization as a unit, with the charts that it names."""

from collections.abc import Callable, Hashable

from msgspec import field

from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Scope, Spec, convert_spec, failing
from fieldlock.gitops.line_ends import values_as_written
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, values_file
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, template_text
from fieldlock.gitops.render.kustomize.build import build_stage
from fieldlock.gitops.render.kustomize.stage import InlineChart, Stage, kustomization_in
from fieldlock.inputs.tree import Entry, Tree
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.values import JsonObject


class _ChartEntry(Spec, frozen=True):
    name: str
    version: str = ""
    repo: str = ""
    release_name: str = "release-name"
    namespace: str = ""
    values_file: str = ""
    additional_values_files: tuple[str, ...] = ()
    values_inline: JsonObject = field(default_factory=dict)
    values_merge: str = "override"
    include_crds: bool = field(default=False, name="includeCRDs")
    skip_hooks: bool = False
    skip_tests: bool = False
    api_versions: tuple[str, ...] = ()
    kube_version: str = ""


def kustomization_unit(
    tree: Tree,
    folder: str,
    site: Scope,
    edit: Callable[[JsonObject], JsonObject] = dict,
) -> Build:
    stage = Stage(tree, folder, edit)
    read: set[str] = set()
    releases: dict[str, Release] = {}

    def build(attempt: int) -> BuildOutput:
        charts = {file: template_text(release, site.tools, attempt) for file, release in releases.items()}
        return BuildOutput([output.as_manifest() for output in build_stage(stage, site.tools, charts)])

    problem = None
    try:
        releases = {chart.file: _release(chart, tree, site, read) for chart in stage.charts}
    except FieldlockError as error:
        problem = error
    key: Hashable = (stage.key, problem is None, *(release.key for release in releases.values()))
    return Build(
        category="kustomization",
        subject=folder or ".",
        key=key,
        build=failing(problem) if problem else build,
        location=Location(tree.shown(kustomization_in(tree, folder) or folder)),
        ingredients=(stage.ingredients, BuildInputs(tree, folder, frozenset(read))),
        is_chart=bool(stage.charts),
    )


def _release(inline: InlineChart, tree: Tree, site: Scope, read: set[str]) -> Release:
    entry = convert_spec(inline.entry, _ChartEntry, "helmCharts[]", inline.location)
    chart: Chart
    homes = [f"{inline.home}/{entry.name}-{entry.version}/{entry.name}", f"{inline.home}/{entry.name}"]
    pinned, plain = (tree.find(inline.folder, home, Entry.FOLDER) for home in homes)
    if folder := pinned if entry.repo and entry.version else plain:
        chart = LocalChart(tree, folder)
        read.update(chart.ingredients.files)
    elif entry.repo:
        chart = RemoteChart(entry.repo, entry.name, entry.version)
    else:
        raise InputError(f"the chart {entry.name} has no repo and is not in {inline.home}", inline.location)
    own = [values_file(tree, inline.folder, entry.values_file, read)] if entry.values_file else []
    # kustomize itself merges the inline values with the values file, which by default is the chart's.
    merges = bool(entry.values_inline) and entry.values_merge != "replace"
    own = [*map(values_as_written, own)] if merges else own
    inline_values = to_yaml(entry.values_inline).encode()
    by_merge = {"merge": [inline_values, *own], "replace": [inline_values] if entry.values_inline else own}
    more = [values_file(tree, inline.folder, name, read) for name in entry.additional_values_files]
    return Release(
        chart=chart,
        name=entry.release_name,
        namespace=entry.namespace,
        kubernetes_version=entry.kube_version or site.kubernetes_version,
        values=(*by_merge.get(entry.values_merge, [*own, inline_values]), *more),
        values_read_by_applier=("values.yaml",) if merges and not own else (),
        api_versions=tuple(entry.api_versions),
        includes_crds=entry.include_crds,
        includes_hooks=not entry.skip_hooks,
        includes_tests=not entry.skip_tests,
    )
