"""An Argo CD Application, as its repository server renders it: one build for each source that yields objects."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace

from fieldlock.appliers.argocd import cascades, sync_settings
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Generator, References, Scope
from fieldlock.gitops.generators import specs
from fieldlock.gitops.generators.argocd.spec import (
    ApplicationSpec,
    DirectorySource,
    HelmSource,
    IgnoredDifference,
    KustomizeSource,
    Parameter,
    Source,
    with_environment,
)
from fieldlock.gitops.generators.kustomization import kustomization_build
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, is_chart
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, SetOption, template, with_random_unknown
from fieldlock.gitops.render.kustomize.stage import existing_folders, kustomization_in
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.objects import manifests_of
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import GroupKind, Manifest, id_of, name_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import Json, JsonObject, describe, maps_at, merge_patched, texts_in, value_at

_CATEGORY: Final = "application"
_ADDRESS: Final = ("repoURL", "path", "chart", "targetRevision")
_SKIP_FILE: Final = b"+argocd:skip-file-rendering"


class Application(Generator):
    kinds = (GroupKind("argoproj.io", "Application"),)
    applies_folders = True

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        try:
            spec = specs.read_spec(manifest, ApplicationSpec)
        except FieldlockError as error:
            return [specs.unusable(_CATEGORY, error, [manifest], None)]
        sources = [each for each in spec.all_sources if each.path or each.chart or not each.ref]
        builds, referred = [], [each for each in spec.sources if each.ref]
        for number, source in enumerate(sources, 1):
            try:
                build = _synced(_source_build(manifest, spec, source, scope), manifest, spec)
                build = replace(build, branches=specs.other_branches(*(each.branch for each in (source, *referred))))
            except FieldlockError as error:
                build = specs.unusable(_CATEGORY, error, [manifest], (source, referred))
            subject = f"{id_of(manifest.value)}{f' (source {number})' if number > 1 else ''}"
            build = replace(build, category=_CATEGORY, subject=subject, defined_by=(manifest,))
            builds.append(replace(build, cluster=spec.destination.cluster))
        # Of two sources with the same object the later wins, and of two builds the earlier.
        return builds[::-1]

    def references(self, value: JsonObject) -> References:
        listed = [value_at(value, ("spec", "source")), *maps_at(value, ("spec", "sources"))]
        return References([path for each in listed if (path := text_at(each, ("path",)))])


def _synced(build: Build, application: Manifest, spec: ApplicationSpec) -> Build:
    options = spec.sync_policy.sync_options
    sync = sync_settings(str(id_of(application.value)), options, spec.sync_policy.prunes)
    ignored = spec.ignore_differences if "RespectIgnoreDifferences=true" in options else ()

    def run(attempt: int) -> BuildOutput:
        built = build.run(attempt)
        manifests = specs.delivered(built.manifests, sync, spec.destination.namespace)
        return replace(built, manifests=[with_unknown(each, _kept_live(each, ignored)) for each in manifests])

    key = build.key, specs.fingerprint(sync, spec.destination.namespace, ignored)
    return replace(build, key=key, run=run, location=None, cascades=cascades(application.value))


def _kept_live(manifest: Manifest, ignored: Sequence[IgnoredDifference]) -> Iterator[FieldPath]:
    """The places where a sync sends what the cluster has, whatever the repository says."""
    for rule in ignored:
        group, kind, namespace, name = id_of(manifest.value)
        names_it = rule.name in ("", name) and rule.namespace in ("", namespace)
        if names_it and rule.group in (group, "*") and rule.kind in (kind, "*"):
            plain = [text.replace(".", "/") for text in rule.jq_path_expressions if re.fullmatch(r"(\.\w+)+", text)]
            for pointer in (*rule.json_pointers, *plain):
                steps = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
                yield tuple(int(step) if re.fullmatch("[0-9]{1,9}", step) else step for step in steps)


def _source_build(manifest: Manifest, spec: ApplicationSpec, source: Source, scope: Scope) -> Build:
    if any(path[1:2] in (("source",), ("sources",)) and path[-1] in _ADDRESS for path in manifest.unknown):
        raise UnavailableError("its source is named with a variable whose value is not known")
    if source.plugin is None and (source.chart or source.repo_url.startswith("oci://")):
        return _chart_build(manifest, spec, source, _remote_chart(source), scope)
    tree = _tree_of(source, source.path, scope)
    folder = tree.resolve("", source.path)
    if tree.entry(folder) is not EntryType.FOLDER:
        raise InputError(f"the path {source.path} is not a folder of the repository")
    source = _with_overrides(source, tree, folder, name_of(manifest.value))
    if source.plugin is not None:
        return _plugin_build(source, tree, folder)
    # Options that are all empty do not choose a tool.
    is_helm, is_kustomize = source.helm not in (None, HelmSource()), source.kustomize not in (None, KustomizeSource())
    is_detected = not (is_helm or is_kustomize or source.directory not in (None, DirectorySource()))
    if is_kustomize or (is_detected and kustomization_in(tree, folder)):
        if kustomization_in(tree, folder) is None:
            raise InputError(f"the path {source.path} has no kustomization")
        return kustomization_build(tree, folder, scope, _edits(source.kustomize or KustomizeSource(), tree, folder))
    if is_helm or (is_detected and is_chart(tree, folder)):
        return _chart_build(manifest, spec, source, LocalChart(tree, folder), scope)
    return _directory_build(source.directory or DirectorySource(), tree, folder)


def _with_overrides(source: Source, tree: Tree, folder: str, name: str) -> Source:
    for file in (".argocd-source.yaml", f".argocd-source-{name}.yaml"):
        if override := tree.index.value(folder, file):
            merged = specs.convert_spec(merge_patched(msgspec.to_builtins(source), override), Source, file)
            source = replace(source, helm=merged.helm, kustomize=merged.kustomize, plugin=merged.plugin)
    return source


def _chart_build(manifest: Manifest, spec: ApplicationSpec, source: Source, chart: Chart, scope: Scope) -> Build:
    helm, name = source.helm or HelmSource(), name_of(manifest.value)
    environment = {
        "ARGOCD_APP_NAME": name,
        "ARGOCD_APP_NAMESPACE": spec.destination.namespace,
        "ARGOCD_APP_SOURCE_PATH": source.path,
        "ARGOCD_APP_SOURCE_REPO_URL": source.repo_url,
        "ARGOCD_APP_SOURCE_TARGET_REVISION": str(source.target_revision),
    }
    inputs: list[BuildInputs] = []

    def read(reference: str, may_be_missing: bool = False) -> list[bytes]:
        tree, path = _values_path(reference, environment, spec, chart, scope)
        paths = _matching_files(tree, path)
        if not paths and not may_be_missing:
            raise InputError(f"the values file {tree.shown(path)} does not exist")
        inputs.append(BuildInputs(tree, posixpath.dirname(path), frozenset(paths)))
        return [tree.read(each) for each in paths]

    is_pulled, is_optional = isinstance(chart, RemoteChart), helm.ignore_missing_value_files
    in_archive = [each for each in helm.value_files if is_pulled and not each.startswith("$") and "://" not in each]
    files = [content for each in helm.value_files if each not in in_archive for content in read(each, is_optional)]
    inline = helm.values if helm.values_object is None else helm.values_object
    release = Release(
        chart=chart,
        name=helm.release_name or name,
        namespace=helm.namespace or spec.destination.namespace,
        kubernetes_version=helm.kube_version or scope.kubernetes_version,
        values=(*files, (inline if isinstance(inline, str) else to_yaml(inline)).encode()),
        settings=(
            *(_setting(parameter, environment) for parameter in helm.parameters),
            *(SetOption("set-file", each.name, b"".join(read(each.path))) for each in helm.file_parameters),
        ),
        chart_values=tuple((posixpath.normpath(each), is_optional) for each in in_archive),
        api_versions=tuple(helm.api_versions),
        includes_crds=not helm.skip_crds,
    )
    variables = ("${",) if manifest.unknown else ("${ARGOCD_", "${KUBE_")

    def run(attempt: int) -> BuildOutput:
        built = template(release, scope.tools, attempt, scope.repository.tree.parsed, manifest.origin.locate(()))
        return BuildOutput([_with_variables(each, variables) for each in (*built.context, *built.manifests)])

    return Build(key=release.key, run=run, inputs=(*release.inputs, *inputs), merge_attempts=with_random_unknown)


def _with_variables(manifest: Manifest, starts: tuple[str, ...]) -> Manifest:
    return with_unknown(manifest, (path for path, text in texts_in(manifest.value) if any(map(text.count, starts))))


def _plugin_build(source: Source, tree: Tree, folder: str) -> Build:
    files = frozenset(real for _, real in tree.walk(folder))
    key = specs.fingerprint(source), frozenset((file, tree.read(file)) for file in files)
    error = UnavailableError("it uses a config management plugin, and plugins are never run")
    return Build(key=key, run=specs.failing(error), inputs=(BuildInputs(tree, folder, files),))


def _directory_build(directory: DirectorySource, tree: Tree, folder: str) -> Build:
    def is_selected(path: str) -> bool:
        name = path.removeprefix(folder).lstrip("/")
        is_included = not directory.include or glob_matches(directory.include, name, star_crosses_folders=True)
        is_excluded = directory.exclude and glob_matches(directory.exclude, name, star_crosses_folders=True)
        return is_included and not is_excluded

    everything = list(tree.walk(folder, lambda below: directory.recurse))
    selected = [real for path, real in everything if path.endswith((".yaml", ".yml", ".json")) and is_selected(path)]
    files = tuple(file for file in selected if _SKIP_FILE not in tree.read(file))
    jsonnet = [real for path, real in everything if path.endswith((".jsonnet", ".libsonnet")) and is_selected(path)]

    def run(attempt: int) -> BuildOutput:
        manifests = manifests_of(each for file in files for each in tree.documents(file, ends_last_line=True))
        caveat = f"{posixpath.basename(jsonnet[0])} is Jsonnet, which is not evaluated" if jsonnet else None
        return BuildOutput(mark_written(manifests, variables=False), caveat=caveat)

    key = frozenset((file, tree.read(file)) for file in (*files, *jsonnet))
    # What it passes over is claimed too, or it would be planned as files that nothing delivers.
    inputs = BuildInputs(tree, folder, frozenset(real for _, real in everything), files)
    return Build(key=key, run=run, inputs=(inputs,))


def _edits(options: KustomizeSource, tree: Tree, folder: str) -> JsonObject:
    labels = {"pairs": options.common_labels, "includeTemplates": options.label_include_templates}
    existing = existing_folders(tree, folder, options.components)
    return {
        "namePrefix": options.name_prefix,
        "nameSuffix": options.name_suffix,
        "namespace": options.namespace,
        "images": [*map(_image, options.images)],
        "replicas": [{**each, "count": _count(each.get("count"))} for each in options.replicas],
        "commonAnnotations": options.common_annotations,
        "commonLabels": {} if options.label_without_selector else options.common_labels,
        "labels": [labels] if options.label_without_selector and options.common_labels else [],
        "patches": options.patches,
        "components": existing if options.ignore_missing_components else options.components,
    }


def _count(count: Json) -> Json:
    return int(count) if isinstance(count, str) and re.fullmatch("[0-9]{1,9}", count) else count


def _image(text: str) -> JsonObject:
    """An argument of `kustomize edit set image`: `[name=]image[:tag][@digest]`."""
    name, _, reference = text.rpartition("=")
    reference, _, digest = reference.partition("@")
    image, tag = reference.rsplit(":", 1) if ":" in posixpath.basename(reference) else (reference, "")
    entry = {"name": name or image, "newName": image if name else "", "newTag": tag, "digest": digest}
    return {key: member for key, member in entry.items() if member not in ("", "*")}


def _tree_of(source: Source, path: str, scope: Scope) -> Tree:
    if not scope.repository.may_be(source.repo_url, path):
        raise UnavailableError(f"its source is {without_credentials(source.repo_url)}, not this repository")
    return scope.repository.at(source.pinned_revision)


def _remote_chart(source: Source) -> RemoteChart:
    """A repository written with no scheme is an OCI registry."""
    url = source.repo_url if "://" in source.repo_url else f"oci://{source.repo_url}"
    version = str(source.target_revision)
    return RemoteChart(url, source.chart, "" if version in ("*", "HEAD") else version)


def _values_path(
    reference: str, environment: Mapping[str, str], spec: ApplicationSpec, chart: Chart, scope: Scope
) -> tuple[Tree, str]:
    """Where a path or glob leads: beside the chart, from the root, or into the source `$name`."""
    alias, _, rest = reference.partition("/")
    other = next((source for source in spec.all_sources if f"${source.ref}" == alias), None)
    name = with_environment(rest if other else reference, environment)
    if other:
        tree, folder = _tree_of(other, posixpath.dirname(name) or name, scope), ""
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


def _setting(parameter: Parameter, environment: Mapping[str, str]) -> SetOption:
    text = parameter.value if isinstance(parameter.value, str) else describe(parameter.value)
    text = with_environment(text, environment)
    if not (text.startswith("{") and text.endswith("}")):
        text = re.sub(r"(?<!\\),", r"\\,", text)
    return SetOption("set-string" if parameter.force_string else "set", f"{parameter.name}={text}")
