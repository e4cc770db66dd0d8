"""Runs `helm template` on a copy of a chart, and finds the values that differ from one run to the next."""

import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Final, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from fieldlock.documents.read import ParsedTexts, read_documents
from fieldlock.engine.secret_values import credentials_in
from fieldlock.gitops.builds import BuildInputs, BuildOutput
from fieldlock.gitops.render.helm.chart import Chart, LocalChart
from fieldlock.gitops.render.helm.pull import run_helm
from fieldlock.gitops.render.tool_errors import shown_error
from fieldlock.inputs.line_ends import values_as_written
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import Toolbox, ToolError, UnavailableError, scratch_folder
from fieldlock.inputs.tree import EntryType
from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.releases import NEWEST_MINOR, minor_of
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest, id_of
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import differences, with_value

_TEMPLATE: Final = re.compile(r"(?m)^# Source: [^/\n]+/((?:.*/)?templates/.*)$")
_VALUES: Final = re.compile(r"(?:^|/)values\.yaml$")
_UNREAD_FILE: Final = re.compile(r"cannot load (Chart\.yaml|values\.yaml):")
_REVISION: Final = re.compile(rb"(?<![\w.)$])(?:\$\w*)?(?:\.\w+)*\.Release\.Revision\b")
_UNSTABLE_API: Final = re.compile(rb'(APIVersions\.Has +)"([\w.]+/v\d+(?:alpha|beta)\d+)"')


class SetOption(NamedTuple):
    """One value in the syntax of helm's `--set`. That of a `set-file` never appears among helm's arguments."""

    option: Literal["set", "set-string", "set-file"]
    assignment: str
    content: bytes = b""


class Release(Struct, frozen=True, kw_only=True):
    chart: Chart
    name: str
    namespace: str
    kubernetes_version: str
    values: tuple[bytes, ...] = ()
    """Values files, each overriding those before it."""
    settings: tuple[SetOption, ...] = ()
    chart_values: tuple[tuple[str, bool], ...] = ()
    """Files of the chart that go before `values`, each with whether it may be missing."""
    values_read_by_applier: tuple[str, ...] = ()
    """Values files of the chart that Flux or kustomize reads itself, to give helm the result."""
    replaces_defaults: bool = False
    """The chart's own values.yaml counts only if it is named."""
    api_versions: tuple[str, ...] = ()
    includes_crds: bool = True
    includes_hooks: bool = True
    includes_tests: bool = False
    counts_revisions: bool = False
    """Whether helm itself upgrades it, so that each attempt stands for a later revision."""
    secrets: frozenset[str] = frozenset()
    """Texts among the values that came from Secrets."""

    @property
    def key(self) -> Hashable:
        return self.chart.key, *astuple(self)[1:]

    @property
    def inputs(self) -> tuple[BuildInputs, ...]:
        """The chart with the values, if it is in the repository."""
        values = b"\n".join(self.values).decode(errors="replace")
        return (self.chart.inputs._replace(edits=values),) if isinstance(self.chart, LocalChart) else ()


def template(release: Release, tools: Toolbox, attempt: int, parsed: ParsedTexts, at: Location) -> BuildOutput:
    """The objects, with the CRDs of the `crds` folder as context.

    Those of a chart in the repository point at their template, the others at `at`.
    """
    try:
        documents = list(objects_among(read_documents(template_text(release, tools, attempt), "helm", parsed)))
    except InputError as error:
        if error.location and error.location.file == "helm":
            raise ToolError(f"in the output of helm, {error.cause}") from None
        raise
    manifests: list[Manifest] = []
    crds: list[Manifest] = []
    for document in documents:
        source = _TEMPLATE.search(document.text, 0, 1000)
        if isinstance(release.chart, LocalChart):
            at = release.chart.location_of(source[1] if source else "")
        is_crd = source is None and document.value["kind"] == "CustomResourceDefinition"
        (crds if is_crd else manifests).append(Manifest(document.value, FixedOrigin(at)))
    return BuildOutput(manifests, crds)


def template_text(release: Release, tools: Toolbox, attempt: int) -> bytes:
    try:
        return tools.once(("helm", release.key, attempt), lambda: _run(release, tools, attempt))
    except ToolError as error:
        unread = _UNREAD_FILE.match(error.cause)
        if unread and isinstance(chart := release.chart, LocalChart):
            # Reading it ourselves raises an error with the file and line, where helm names only the chart.
            chart_file = chart.tree.find(chart.folder, unread[1], EntryType.FILE)
            if chart_file:
                chart.tree.documents(chart_file)
        cause = f"helm: {shown_error(error.cause, _secrets_of(release))}"
        if not isinstance(release.chart, LocalChart) and "execution error" in cause:
            # Published charts often insist on something that only a cluster can show them.
            raise UnavailableError(cause) from None
        raise ToolError(cause) from None


def with_random_unknown(first: BuildOutput, again: BuildOutput) -> BuildOutput:
    """Two runs differ only in what the chart draws at random, or takes from the clock or its revision."""
    by_identity = {id_of(each.value): each for each in again.manifests}
    manifests = []
    for position, manifest in enumerate(first.manifests):
        other = by_identity.get(id_of(manifest.value)) or (again.manifests[position : position + 1] or [manifest])[0]
        drawn = differences(manifest.value, other.value) if other.value["kind"] == manifest.value["kind"] else ()
        for path, value, _ in drawn:
            if isinstance(value, str) and "${" in value:
                # Or it would be compared as a fixed text around its variables.
                manifest = replace(manifest, value=with_value(manifest.value, path, value.replace("${", "{")))
            manifest = with_unknown(manifest, [path])
        manifests.append(manifest)
    return replace(first, manifests=manifests)


def _secrets_of(release: Release) -> Iterator[str]:
    """A password among the other values is most likely on its way into a Secret."""
    yield from release.secrets
    defaults = (part.tree.read(file) for part in release.inputs for file in part.files if _VALUES.search(file))
    for text in (*defaults, *release.values, *(each.assignment.encode(errors="replace") for each in release.settings)):
        yield from credentials_in(text)


def _run(release: Release, tools: Toolbox, attempt: int) -> bytes:
    chart = release.chart.files(tools)
    chart = chart | {name: values_as_written(chart[name]) for name in release.values_read_by_applier if name in chart}
    for name, may_be_missing in release.chart_values:
        if name not in chart and not may_be_missing:
            raise InputError(f"the chart has no values file {name}")
    values = [*(chart[name] for name, _ in release.chart_values if name in chart), *release.values]
    files = {f"chart/{name}": content for name, content in chart.items() if not name.endswith("values.schema.json")}
    apis = {*release.api_versions, *_served_apis(release.kubernetes_version)}
    revision = attempt + 2 if release.counts_revisions else 1
    files |= {name: _as_in_cluster(text, apis, revision) for name, text in files.items() if "/templates/" in name}
    if release.replaces_defaults:
        files["chart/values.yaml"] = b""
    files.update((f"values-{index}.yaml", content) for index, content in enumerate(values))
    files.update((f"setting-{index}", setting.content) for index, setting in enumerate(release.settings))
    with scratch_folder(files) as scratch:
        # Every text is joined to its option or follows `--`, so none can be taken for an option.
        options = [f"--namespace={release.namespace or 'default'}", f"--kube-version={release.kubernetes_version}"]
        options += [f"--values={scratch}/values-{index}.yaml" for index in range(len(values))]
        options += [f"--api-versions={version}" for version in sorted(apis)]
        options += [_option(setting, f"{scratch}/setting-{index}") for index, setting in enumerate(release.settings)]
        switches = {
            "--include-crds": release.includes_crds,
            "--no-hooks": not release.includes_hooks,
            "--skip-tests": not release.includes_tests,
            # A schema can refer to files and URLs. Those of packed subcharts are beyond our reach.
            "--skip-schema-validation": any(name.endswith(".tgz") for name in chart) and _can_skip(tools, scratch),
        }
        options += [switch for switch, is_on in switches.items() if is_on]
        return run_helm(["template", *options, "--", release.name, f"{scratch}/chart"], scratch)


def _served_apis(kubernetes_version: str) -> Iterator[str]:
    """As a chart asks for them: `policy/v1`, and `policy/v1/PodDisruptionBudget`."""
    minor = NEWEST_MINOR
    # A manifest's own version is for helm to judge. It may have a suffix, as in `1.30+k3s1` or `1.30-gke.1`.
    with suppress(FieldlockError):
        minor = minor_of(re.split("[-+]", kubernetes_version)[0])
    for name in facts_for(minor).kinds:
        yield from (name.partition(" ")[0], name.replace(" ", "/"))


def _as_in_cluster(template: bytes, apis: set[str], revision: int) -> bytes:
    """`helm template` always says revision 1 and claims every beta API that there ever was. No option changes that."""
    if revision > 1 and b".Release.Revision" in template:
        template = _REVISION.sub(rb"(add \g<0> %d | int)" % (revision - 1), template)
    return _UNSTABLE_API.sub(lambda asked: asked[0] if asked[2].decode() in apis else asked[1] + b'""', template)


def _can_skip(tools: Toolbox, scratch: str) -> bool:
    return b"--skip-schema-validation" in tools.once("helm help", lambda: run_helm(["template", "--help"], scratch))


def _option(setting: SetOption, file: str) -> str:
    if setting.option != "set-file":
        return f"--{setting.option}={setting.assignment}"
    if re.search(r"[=,]|\\$", setting.assignment):
        # A second assignment could name any file of this machine.
        raise InputError(f"{setting.assignment!r} is not the path of one value")
    return f"--set-file={setting.assignment}={file}"
