"""The chart of a HelmRelease, as source-controller packages it: with other default values, and a longer version."""

import posixpath
import re
from collections.abc import Hashable
from functools import reduce
from typing import Final

from msgspec import Struct

from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import BuildInputs, Scope
from fieldlock.gitops.generators.flux import sources
from fieldlock.gitops.generators.flux.installation import FluxInstallation
from fieldlock.gitops.generators.flux.sources import Reference, SourceSpec
from fieldlock.gitops.generators.specs import PartialSpec, fingerprint, read_spec
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, values_file
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.values import merged_values, read_values
from fieldlock.inputs.archive import CHART_FILE
from fieldlock.inputs.tools import Toolbox, UnavailableError
from fieldlock.inputs.tree import EntryType
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, namespace_of
from fieldlock.model.unknown import VARIABLE
from fieldlock.model.values import JsonObject, value_at

# They stand for the 12 digits of a commit or a digest, which are not known before the merge.
_REVISIONS: Final = ("old-revision", "new-revision")
_VERSION: Final = re.compile(r"v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[^+]+)?(?:\+.*)?")


class HelmChartSpec(PartialSpec, frozen=True):
    chart: str = ""
    version: str = ""
    source_ref: Reference = Reference()
    reconcile_strategy: str = "ChartVersion"
    values_files: tuple[str, ...] = ()
    ignore_missing_values_files: bool = False


class PackagedChart(Struct, frozen=True, kw_only=True):
    """A chart with what its HelmChart or OCIRepository changes in it."""

    chart: Chart
    spec: HelmChartSpec = HelmChartSpec()
    written: bytes = b""
    """The whole spec of the HelmChart. Any change to it raises that object's generation."""
    values: tuple[tuple[str, bytes], ...] = ()
    """The `valuesFiles` of a chart in the repository."""
    inputs: tuple[BuildInputs, ...] = ()
    has_digest: bool = False
    """Whether its version gets the digest of the artifact."""
    pinned_to: str = ""
    """The tag or commit of its source."""

    @property
    def key(self) -> Hashable:
        generation = self.written if self.spec.values_files else None
        return self.chart.key, self.values, generation, self.has_digest, self._has_commit

    @property
    def _has_commit(self) -> bool:
        return isinstance(self.chart, LocalChart) and self.spec.reconcile_strategy == "Revision"

    def version(self, old: "PackagedChart | None", tools: Toolbox) -> str:
        """`old` is the chart before the change, if there is a change."""
        additions = []
        if self._has_commit:
            additions.append(_REVISIONS[old is not None and not (self.pinned_to and self.pinned_to == old.pinned_to)])
        if self.has_digest:
            additions.append(_REVISIONS[old is not None and old.chart.files(tools) != self.chart.files(tools)])
        if self.spec.values_files:
            additions.append("2" if old is not None and old.written != self.written else "1")
        version = str(chart_metadata(self.chart, tools).get("version"))
        if not additions or not (parts := _VERSION.fullmatch(version)):
            return version
        return f"{parts[1]}.{parts[2] or 0}.{parts[3] or 0}{parts[4] or ''}+{'.'.join(additions)}"

    def changed_files(self, old: "PackagedChart | None", tools: Toolbox) -> dict[str, bytes]:
        """Those that differ from the chart's own."""
        metadata, version = chart_metadata(self.chart, tools), self.version(old, tools)
        files = {CHART_FILE: {**metadata, "version": version}} if version != str(metadata.get("version")) else {}
        if self.spec.values_files:
            files["values.yaml"] = reduce(merged_values, self._defaults(tools), {})
        return {name: to_yaml(value).encode() for name, value in files.items()}

    def is_kept_in_place_of(self, new: "PackagedChart", tools: Toolbox) -> bool:
        """Whether `new` has other files under the same name and version, by which alone Flux tells charts apart."""
        if not (isinstance(self.chart, LocalChart) and isinstance(new.chart, LocalChart)) or self.key == new.key:
            return False
        names = (chart_metadata(each.chart, tools).get("name") for each in (self, new))
        return next(names) == next(names) and self.version(None, tools) == new.version(self, tools)

    def _defaults(self, tools: Toolbox) -> list[JsonObject]:
        if isinstance(self.chart, LocalChart):
            return [read_values(content, name) for name, content in self.values]
        files, names = self.chart.files(tools), [*map(posixpath.normpath, self.spec.values_files)]
        for name in names:
            if name not in files and name != "values.yaml" and not self.spec.ignore_missing_values_files:
                raise InputError(f"the chart has no values file {name}")
        return [read_values(files.get(name, b""), name) for name in names]


def chart_metadata(chart: Chart, tools: Toolbox) -> JsonObject:
    name = chart.location_of(CHART_FILE).file if isinstance(chart, LocalChart) else CHART_FILE
    return read_values(chart.files(tools)[CHART_FILE], name, ends_last_line=True)


def packaged_chart(
    release: Manifest,
    spec: HelmChartSpec,
    reference: Reference | None,
    scope: Scope,
    flux: FluxInstallation,
    defined_by: list[Manifest],
) -> PackagedChart:
    """`spec` and `reference` are the release's `chart.spec` and `chartRef`."""
    namespace = namespace_of(release.value)
    if reference is None:
        interval = value_at(release.value, ("spec", "interval"), None)
        written = {"interval": interval, **value_at(release.value, ("spec", "chart", "spec"), {})}
        return _of_helm_chart(spec, written, namespace, scope, defined_by)
    if spec.chart:
        raise InputError("it has both spec.chart and spec.chartRef", release.origin.locate(("spec", "chartRef")))
    has_digest = not flux.gates.get("DisableChartDigestTracking")
    if reference.kind == "ExternalArtifact":
        tree = sources.checkout(reference, namespace, "", scope, defined_by)
        return PackagedChart(chart=LocalChart(tree, ""), has_digest=has_digest)
    source = _required_source(reference, namespace, scope, defined_by)
    if reference.kind == "HelmChart":
        own, written = read_spec(source, HelmChartSpec), source.value.get("spec", {})
        return _of_helm_chart(own, written, namespace_of(source.value) or namespace, scope, defined_by)
    oci = read_spec(source, SourceSpec)
    chart = _remote(oci, "", oci.ref.digest or oci.ref.semver or oci.ref.tag or "latest")
    return PackagedChart(chart=chart, has_digest=has_digest)


def _of_helm_chart(
    spec: HelmChartSpec, written: JsonObject, namespace: str, scope: Scope, defined_by: list[Manifest]
) -> PackagedChart:
    if not spec.chart:
        raise InputError("it has neither spec.chart nor spec.chartRef")
    if spec.source_ref.kind == "HelmRepository":
        repository = read_spec(_required_source(spec.source_ref, namespace, scope, defined_by), SourceSpec)
        remote = _remote(repository, spec.chart, "" if spec.version == "*" else spec.version)
        return PackagedChart(chart=remote, spec=spec, written=fingerprint(written))
    tree = sources.checkout(spec.source_ref, namespace, spec.chart, scope, defined_by)
    if spec.chart.endswith(".tgz"):
        raise UnavailableError("its chart is an archive in the repository")
    chart, read = LocalChart(tree, tree.resolve("", spec.chart.lstrip("/")), obeys_lock=True), set[str]()
    values = tuple(
        (name, values_file(tree, "", name.lstrip("/"), read))
        for name in spec.values_files
        if not spec.ignore_missing_values_files or tree.find("", name.lstrip("/"), EntryType.FILE)
    )
    is_pinned = sources.whole_of(tree) is not scope.repository.tree
    return PackagedChart(
        chart=chart,
        spec=spec,
        written=fingerprint(written),
        values=values,
        inputs=(BuildInputs(tree, chart.folder, frozenset(read)),),
        pinned_to=str(value_at(defined_by[-1].value, ("spec", "ref"))) if is_pinned else "",
    )


def _required_source(reference: Reference, namespace: str, scope: Scope, defined_by: list[Manifest]) -> Manifest:
    if source := sources.find_source(reference, namespace, scope, defined_by):
        return source
    raise UnavailableError(f"its source, {reference.kind} {reference.name}, is not in the inputs")


def _remote(source: SourceSpec, name: str, version: str) -> RemoteChart:
    chart = RemoteChart(source.url, name, version, source.insecure)
    if VARIABLE.search(str(chart)):
        raise UnavailableError(f"the chart {chart} is named with a variable whose value is not known")
    return chart
