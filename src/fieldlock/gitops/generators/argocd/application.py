"""An Argo CD Application, as its repository server renders it: one build for each source that yields objects."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Final

import msgspec
from msgspec.structs import replace

from fieldlock.appliers.argocd import APPLICATION, cascades, sync_settings
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Generator, MissingPathError, References, Scope
from fieldlock.gitops.generators import specs
from fieldlock.gitops.generators.argocd.directory import directory_build
from fieldlock.gitops.generators.argocd.environment import BuildEnvironment
from fieldlock.gitops.generators.argocd.kustomize import kustomize_build
from fieldlock.gitops.generators.argocd.sources import is_pulled_chart, tree_of
from fieldlock.gitops.generators.argocd.spec import (
    CLUSTER_VARIABLE_PREFIX,
    ApplicationSpec,
    DirectorySource,
    HelmSource,
    IgnoredDifference,
    KustomizeSource,
    Parameter,
    Source,
)
from fieldlock.gitops.render.helm.capabilities import apis_of
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, is_chart
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, SetOption, template, with_random_unknown
from fieldlock.gitops.render.kustomize.stage import kustomization_in
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import Manifest, id_of, name_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import JsonObject, describe, maps_at, merge_patched, value_at

_CATEGORY: Final = "application"
_ADDRESS: Final = ("repoURL", "path", "chart", "targetRevision")


class Application(Generator):
    kinds = (APPLICATION,)
    applies_folders = True

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        if manifest.unknown and any(CLUSTER_VARIABLE_PREFIX in text_at(manifest.value, at) for at in manifest.unknown):
            from fieldlock.gitops.generators.sets.unknown_cluster import builds_with_placeholders

            return builds_with_placeholders(manifest, scope, self._builds)
        return self._builds(manifest, scope)

    def _builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        try:
            spec = specs.read_spec(manifest, ApplicationSpec)
        except FieldlockError as error:
            return [specs.unusable(_CATEGORY, error, [manifest], None)]
        sources = [each for each in spec.all_sources if each.path or each.chart or not each.ref]
        builds, referred = [], [each for each in spec.sources if each.ref]
        for number, source in enumerate(sources, 1):
            try:
                build = _synced(_source_build(manifest, spec, source, scope), manifest, spec)
                own = (each for each in (source, *referred) if not scope.is_remote(each.repo_url))
                build = replace(build, branches=specs.other_branches(*(each.branch for each in own)))
            except FieldlockError as error:
                build = specs.unusable(_CATEGORY, error, [manifest], (source, referred, spec.destination))
                build = _with_own_values(build, manifest, spec, source, scope) if scope.sources else build
            subject = f"{id_of(manifest.value)}{f' (source {number})' if number > 1 else ''}"
            build = replace(build, category=_CATEGORY, subject=subject, defined_by=(manifest,))
            builds.append(replace(build, cluster=spec.destination.cluster))
        # Of two sources with the same object the later wins, and of two builds the earlier.
        return builds[::-1]

    def references(self, value: JsonObject) -> References:
        listed = [value_at(value, ("spec", "source")), *maps_at(value, ("spec", "sources"))]
        return References([path for each in listed if (path := text_at(each, ("path",)))])


def _with_own_values(build: Build, manifest: Manifest, spec: ApplicationSpec, source: Source, scope: Scope) -> Build:
    """A source that is not fetched has also changed if its destination has, or a values file of this repository."""
    tree, files = scope.repository.tree, set[str]()
    environment, helm = BuildEnvironment(manifest, spec, source), source.helm or HelmSource()
    for reference in (*helm.value_files, *(each.path for each in helm.file_parameters)):
        with suppress(FieldlockError):
            found, pattern = _values_path(reference, environment, spec, None, scope)
            files.update(_matching_files(tree, pattern) if found is tree else ())
    key = build.key, spec.destination.namespace, frozenset((file, tree.read(file)) for file in files)
    inputs = BuildInputs(tree, "", frozenset(files), has_unknown_parts=True)
    return replace(build, key=key, inputs=(inputs,) if files else (), cascades=cascades(manifest.value))


def _synced(build: Build, application: Manifest, spec: ApplicationSpec) -> Build:
    options = spec.sync_policy.sync_options
    sync = sync_settings(application.value)
    ignored = spec.ignore_differences if "RespectIgnoreDifferences=true" in options else ()

    def synced(built: BuildOutput) -> BuildOutput:
        manifests = specs.delivered(built.manifests, sync, spec.destination.namespace)
        manifests = [with_unknown(each, _kept_live(each, ignored)) for each in manifests]
        missing = tuple(each.after(spec.destination.namespace) for each in built.missing)
        return replace(built, manifests=manifests, missing=missing)

    key = build.key, specs.fingerprint(sync, spec.destination.namespace, ignored)
    with_crds = build.run_with_crds
    return replace(
        build,
        key=key,
        run=lambda attempt: synced(build.run(attempt)),
        run_with_crds=(lambda attempt, crds: synced(with_crds(attempt, crds))) if with_crds else None,
        location=None,
        cascades=cascades(application.value),
    )


def _kept_live(manifest: Manifest, ignored: Sequence[IgnoredDifference]) -> Iterator[FieldPath]:
    """The places where a sync sends what the cluster has, whatever the repository says."""
    for rule in ignored:
        group, kind, namespace, name = id_of(manifest.value)
        names_it = rule.name in ("", name) and rule.namespace in ("", namespace)
        if names_it and rule.group in (group, "*") and rule.kind in (kind, "*"):
            yield from rule.paths


def _source_build(manifest: Manifest, spec: ApplicationSpec, source: Source, scope: Scope) -> Build:
    if any(path[1:2] in (("source",), ("sources",)) and path[-1] in _ADDRESS for path in manifest.unknown):
        raise UnavailableError("its source is named with a variable whose value is not known")
    if source.plugin is None and is_pulled_chart(source, scope):
        _type_of(source)
        return _chart_build(manifest, spec, source, _remote_chart(source), scope)
    tree = tree_of(source, source.path, scope)
    folder = tree.resolve("", source.path)
    if tree.entry(folder) is not EntryType.FOLDER:
        raise MissingPathError(f"the path {source.path} {tree.absence(folder, 'is not a folder of the repository')}")
    source = _with_overrides(source, tree, folder, name_of(manifest.value))
    detected = "kustomize" if kustomization_in(tree, folder) else "helm" if is_chart(tree, folder) else "directory"
    match _type_of(source) or detected:
        case "plugin":
            return _plugin_build(source, tree, folder)
        case "kustomize":
            if kustomization_in(tree, folder) is None:
                raise InputError(f"the path {source.path} has no kustomization")
            environment = BuildEnvironment(manifest, spec, source)
            return kustomize_build(source.kustomize or KustomizeSource(), environment, tree, folder, scope)
        case "helm":
            return _chart_build(manifest, spec, source, LocalChart(tree, folder), scope)
    return directory_build(
        source.directory or DirectorySource(), BuildEnvironment(manifest, spec, source), tree, folder
    )


def _type_of(source: Source) -> str | None:
    if len(types := source.types) > 1:
        raise InputError(f"its source has options for {' and '.join(types)}, and Argo CD takes only one of them")
    return next(iter(types), None)


def _with_overrides(source: Source, tree: Tree, folder: str, name: str) -> Source:
    for file in (".argocd-source.yaml", f".argocd-source-{name}.yaml"):
        if override := tree.index.value(folder, file):
            merged = specs.convert_spec(merge_patched(msgspec.to_builtins(source), override), Source, file)
            source = replace(
                source, **{key: getattr(merged, key) for key in ("helm", "kustomize", "directory", "plugin")}
            )
    return source


def _chart_build(manifest: Manifest, spec: ApplicationSpec, source: Source, chart: Chart, scope: Scope) -> Build:
    helm, name = source.helm or HelmSource(), name_of(manifest.value)
    environment = BuildEnvironment(manifest, spec, source)
    inputs: list[BuildInputs] = []

    def read(references: Sequence[str], may_be_missing: bool = False) -> list[bytes]:
        """Each file once. One that is named keeps its own place, whatever glob matches it too."""
        named = [_values_path(each, environment, spec, chart, scope) for each in references]
        files: dict[tuple[Tree, str], None] = {}
        for tree, pattern in named:
            paths = _matching_files(tree, pattern)
            if not paths and not may_be_missing:
                raise MissingPathError(f"the values file {tree.shown(pattern)} does not exist")
            inputs.append(BuildInputs(tree, posixpath.dirname(pattern), frozenset(paths)))
            files.update(((tree, path), None) for path in paths if path == pattern or (tree, path) not in named)
        return [tree.read(path) for tree, path in files]

    is_pulled, is_optional = isinstance(chart, RemoteChart), helm.ignore_missing_value_files
    in_archive = [each for each in helm.value_files if is_pulled and not each.startswith("$") and "://" not in each]
    files = read([each for each in helm.value_files if each not in in_archive], is_optional)
    inline = helm.values if helm.values_object is None else helm.values_object
    release = Release(
        chart=chart,
        name=helm.release_name or name,
        namespace=helm.namespace or spec.destination.namespace,
        kubernetes_version=helm.kube_version or scope.kubernetes_version,
        values=(*files, (inline if isinstance(inline, str) else to_yaml(inline)).encode()),
        settings=(
            *(_setting(parameter, environment) for parameter in helm.parameters),
            *(SetOption("set-file", each.name, b"".join(read([each.path]))) for each in helm.file_parameters),
        ),
        chart_values=tuple((posixpath.normpath(environment.filled(each)), is_optional) for each in in_archive),
        api_versions=tuple(helm.api_versions),
        includes_crds=not helm.skip_crds,
        checks_schema=not helm.skip_schema_validation,
    )

    def rendered(own: Release, attempt: int) -> BuildOutput:
        built = template(own, scope.tools, attempt, scope.repository.tree.parsed, manifest.origin.locate(()))
        return BuildOutput([environment.marked(each) for each in (*built.context, *built.manifests)])

    def run_with_crds(attempt: int, crds: Sequence[JsonObject]) -> BuildOutput:
        known = scope.snapshot.api_versions if scope.snapshot and not spec.destination.cluster else ()
        return rendered(replace(release, api_versions=tuple(sorted(apis_of(crds).union(known)))), attempt)

    return Build(
        key=release.key,
        run=partial(rendered, release),
        # The APIs that an Application lists take the place of its cluster's.
        run_with_crds=run_with_crds if chart.may_ask_for_apis and not helm.api_versions else None,
        inputs=(*release.inputs, *inputs),
        merge_attempts=with_random_unknown,
    )


def _plugin_build(source: Source, tree: Tree, folder: str) -> Build:
    files = frozenset(real for _, real in tree.walk(folder))
    key = specs.fingerprint(source), frozenset((file, tree.read(file)) for file in files)
    error = UnavailableError("it uses a config management plugin, and plugins are never run")
    return Build(key=key, run=specs.failing(error), inputs=(BuildInputs(tree, folder, files, has_unknown_parts=True),))


def _remote_chart(source: Source) -> RemoteChart:
    """A repository written with no scheme is an OCI registry."""
    url = source.repo_url if "://" in source.repo_url else f"oci://{source.repo_url}"
    version = str(source.target_revision)
    return RemoteChart(url, source.chart, "" if version in ("*", "HEAD") else version)


def _values_path(
    reference: str, environment: BuildEnvironment, spec: ApplicationSpec, chart: Chart | None, scope: Scope
) -> tuple[Tree, str]:
    """Where a path or glob leads: beside the chart, from the root, or into the source `$name`."""
    alias, _, rest = reference.partition("/")
    other = next((source for source in spec.all_sources if f"${source.ref}" == alias), None)
    name = environment.filled(rest if other else reference)
    if other:
        tree, folder = tree_of(other, posixpath.dirname(name) or name, scope), ""
    elif isinstance(chart, LocalChart) and "://" not in name and "${" not in name:
        tree, folder = chart.tree, "" if name.startswith("/") else chart.folder
    else:
        raise UnavailableError(f"its values file {without_credentials(reference)} is not in the repository")
    return tree, tree.resolve(folder, name.lstrip("/"))


def _matching_files(tree: Tree, pattern: str) -> list[str]:
    if tree.entry(pattern) is EntryType.FILE:
        return [pattern]
    wildcard = re.search(r"[*?\[]", pattern)
    below = tree.walk(posixpath.dirname(pattern[: wildcard.start()])) if wildcard else ()
    return [real for reached, real in sorted(below) if glob_matches(pattern, reached)]


def _setting(parameter: Parameter, environment: BuildEnvironment) -> SetOption:
    text = parameter.value if isinstance(parameter.value, str) else describe(parameter.value)
    text = environment.filled(text)
    if not (text.startswith("{") and text.endswith("}")):
        text = re.sub(r"(?<!\\),", r"\\,", text)
    return SetOption("set-string" if parameter.force_string else "set", f"{parameter.name}={text}")
