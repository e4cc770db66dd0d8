"""Runs `helm template` on a copy of a chart, and finds the values that differ from one run to the next."""

import os
import re
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Final, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from fieldlock.documents.read import ParsedTexts, read_documents
from fieldlock.engine.secret_values import credentials_in
from fieldlock.gitops.builds import BuildInputs, BuildOutput
from fieldlock.gitops.render.cache import cached_output
from fieldlock.gitops.render.helm.capabilities import apis_of, as_in_cluster, asks_about, built_in_apis
from fieldlock.gitops.render.helm.chart import Chart, LocalChart
from fieldlock.gitops.render.helm.pull import run_helm
from fieldlock.gitops.render.helm.schema import self_contained
from fieldlock.gitops.render.tool_errors import shown_error
from fieldlock.inputs.line_ends import values_as_written
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import Toolbox, ToolError, UnavailableError, find_program, scratch_folder
from fieldlock.inputs.tree import EntryType
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest, id_of, is_crd
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import differences, with_value

_TEMPLATE: Final = re.compile(r"(?m)^# Source: [^/\n]+/((?:.*/)?templates/.*)$")
_VALUES: Final = re.compile(r"(?:^|/)values\.yaml$")
_UNREAD_FILE: Final = re.compile(r"cannot load (Chart\.yaml|values\.yaml):")
_SCHEMA: Final = re.compile(r"chart/(?:charts/[^/]+/)*values\.schema\.json")
_LOOKUP: Final = re.compile(rb"""\blookup\s+["`$.(]""")
_ACTION: Final = re.compile(rb"""(?s)\{\{(?:[^"`}]++|"(?:[^"\\\n]|\\.)*+"|`[^`]*+`|(?!\}\}).)*+""")
# The functions that draw at random, or ask the clock or the network. A date function uses the clock for a bad date.
_UNSTEADY: Final = re.compile(
    rb"(?<![\w.$])(?:rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|getHostByName"
    rb"|now|ago|date(?:InZone|_in_zone)?|htmlDate\w*|toDate|mustToDate|durationRound)\b"
)
_AGAINST_SCHEMA: Final = "values don't meet the specifications"


class ValuesSchemaError(ToolError):
    """The values do not fit the chart's `values.schema.json`."""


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
    """Values files of the chart that kustomize reads itself, to give helm the result."""
    values_below_defaults: bytes = b""
    """Values that count only where the chart's values.yaml has none."""
    changed_files: tuple[tuple[str, bytes], ...] = ()
    """Files that take the place of the chart's own."""
    api_versions: tuple[str, ...] = ()
    includes_crds: bool = True
    includes_hooks: bool = True
    includes_tests: bool = False
    is_upgrade: bool = False
    """Whether helm itself upgrades it. Each attempt then stands for a later revision."""
    checks_schema: bool = True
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
    """The objects, with those of the `crds` folder as context.

    Those of a chart in the repository point at their template, the others at `at`.
    """
    objects = _objects(release, tools, attempt, parsed, at)
    # The `crds` folder is applied before the chart is templated, and an upgrade finds the templated CRDs there too.
    present = (*objects.context, *(objects.manifests if release.is_upgrade else ()))
    own = apis_of(each.value for each in present if is_crd(each.value)).difference(release.api_versions)
    if own and asks_about(own, release.chart.files(tools)):
        return _objects(
            replace(release, api_versions=(*release.api_versions, *sorted(own))), tools, attempt, parsed, at
        )
    return objects


def _objects(release: Release, tools: Toolbox, attempt: int, parsed: ParsedTexts, at: Location) -> BuildOutput:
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
        # Helm prints the `crds` folder first.
        is_templated = source is not None or bool(manifests)
        (manifests if is_templated else crds).append(Manifest(document.value, FixedOrigin(at)))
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
        raise (ValuesSchemaError if _AGAINST_SCHEMA in error.cause else ToolError)(cause) from None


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
    settings = (each.assignment.encode(errors="replace") for each in release.settings)
    for text in (*defaults, *dict(release.changed_files).values(), *release.values, *settings):
        yield from credentials_in(text)


def _run(release: Release, tools: Toolbox, attempt: int) -> bytes:
    chart = release.chart.files(tools) | dict(release.changed_files)
    chart = chart | {name: values_as_written(chart[name]) for name in release.values_read_by_applier if name in chart}
    for name, may_be_missing in release.chart_values:
        if name not in chart and not may_be_missing:
            raise InputError(f"the chart has no values file {name}")
    values = [*(chart[name] for name, _ in release.chart_values if name in chart), *release.values]
    if release.values_below_defaults:
        values = [release.values_below_defaults, chart.get("values.yaml", b""), *values]
    apis = {*release.api_versions, *built_in_apis(release.kubernetes_version)}
    revision = attempt + 2 if release.is_upgrade else 1
    # A schema can refer to files and URLs. Those of subcharts that are still packed are beyond our reach.
    has_archives = any(name.endswith(".tgz") for name in chart)
    files = {f"chart/{name}": content for name, content in chart.items()}
    for name, content in files.items():
        if "/templates/" in name:
            files[name] = as_in_cluster(content, apis, revision)
        elif _SCHEMA.fullmatch(name):
            files[name] = self_contained(content) if release.checks_schema else b"{}"
    files.update((f"values-{index}.yaml", content) for index, content in enumerate(values))
    files.update((f"setting-{index}", setting.content) for index, setting in enumerate(release.settings))
    is_cached = not release.secrets and not has_archives and _is_steady(files, release.settings)
    with scratch_folder(files) as scratch:
        helm = partial(_cached, files, scratch, tools, attempt) if is_cached else partial(run_helm, scratch=scratch)
        # Every text is joined to its option or follows `--`, so none can be taken for an option.
        options = [f"--namespace={release.namespace or 'default'}", f"--kube-version={release.kubernetes_version}"]
        options += [f"--values={scratch}/values-{index}.yaml" for index in range(len(values))]
        options += [f"--api-versions={version}" for version in sorted(apis)]
        options += [_option(setting, f"{scratch}/setting-{index}") for index, setting in enumerate(release.settings)]
        switches = {
            "--include-crds": release.includes_crds,
            "--no-hooks": not release.includes_hooks,
            "--skip-tests": not release.includes_tests,
            "--skip-schema-validation": has_archives and _can_skip(tools, scratch),
        }
        options += [switch for switch, is_on in switches.items() if is_on]
        arguments = [*options, "--", release.name, f"{scratch}/chart"]
        if release.is_upgrade:
            try:
                return helm(["template", "--is-upgrade", *arguments])
            except ToolError:
                # On an upgrade many charts insist on what `lookup` finds of the install, such as a password.
                if not any(_LOOKUP.search(content) for name, content in files.items() if "/templates/" in name):
                    raise
        return helm(["template", *arguments])


def _is_steady(files: Mapping[str, bytes], settings: tuple[SetOption, ...]) -> bool:
    """Whether the same inputs give the same output on any day. Through `tpl`, any text can be a template."""
    texts = (*files.values(), *(each.assignment.encode(errors="replace") for each in settings))
    return not any(_UNSTEADY.search(b" ".join(_ACTION.findall(text))) for text in texts)


def _cached(files: Mapping[str, bytes], scratch: str, tools: Toolbox, attempt: int, arguments: list[str]) -> bytes:
    """Each attempt has its own entry, so that what varies for a reason that we do not know of still shows."""
    variables = sorted(each for each in os.environ.items() if each[0].startswith("HELM_"))
    return cached_output(
        lambda: run_helm(arguments, scratch),
        tools,
        program=find_program("helm", purpose="template a chart"),
        ask_version=lambda: run_helm(["version"], scratch),
        files=files,
        settings=([each.replace(scratch, "") for each in arguments], variables, attempt),
    )


def _can_skip(tools: Toolbox, scratch: str) -> bool:
    return b"--skip-schema-validation" in tools.once("helm help", lambda: run_helm(["template", "--help"], scratch))


def _option(setting: SetOption, file: str) -> str:
    if setting.option != "set-file":
        return f"--{setting.option}={setting.assignment}"
    if re.search(r"[=,]|\\$", setting.assignment):
        # A second assignment could name any file of this machine.
        raise InputError(f"{setting.assignment!r} is not the path of one value")
    return f"--set-file={setting.assignment}={file}"
