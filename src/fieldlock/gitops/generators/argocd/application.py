"""An Application, as one unit for each source that yields objects."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Final

import msgspec
from msgspec.structs import replace

from fieldlock.gitops.builds import (
    Build,
    BuildInputs,
    BuildOutput,
    Scope,
    convert_spec,
    delivered,
    failing,
    fingerprint,
    read_spec,
    unusable,
)
from fieldlock.gitops.generators.argocd.chart import ChartSource, remote_chart, tree_of
from fieldlock.gitops.generators.argocd.spec import (
    ApplicationSpec,
    DirectorySource,
    HelmSource,
    IgnoredDifference,
    KustomizeSource,
    Source,
)
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, chart_document, is_chart
from fieldlock.gitops.render.helm.template import template
from fieldlock.gitops.render.kustomize.edits import with_more, with_named, with_settings
from fieldlock.gitops.render.kustomize.folder import kustomization_unit
from fieldlock.gitops.render.kustomize.stage import kustomization_in
from fieldlock.gitops.repository import other_branches
from fieldlock.inputs.objects import manifests_of
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Entry, Tree
from fieldlock.inputs.unknown import mark_written
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import Manifest, SyncSettings, annotation_of, id_of, name_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import ABSENT, Json, JsonObject, texts_in, value_at

_CATEGORY: Final = "application"
_ADDRESS: Final = ("repoURL", "path", "chart", "targetRevision")
_SKIP_FILE: Final = b"+argocd:skip-file-rendering"


def application_units(manifest: Manifest, site: Scope) -> list[Build]:
    try:
        spec = read_spec(manifest, ApplicationSpec)
    except FieldlockError as error:
        return [unusable(_CATEGORY, error, [manifest], None)]
    sources = [source for source in spec.all_sources if source.path or source.chart or not source.ref]
    units = []
    for number, source in enumerate(sources, 1):
        try:
            unit = _synced(_source_unit(manifest, spec, source, site), manifest, spec)
            read = [source, *(each for each in spec.sources if each.ref)]
            unit = replace(unit, branches=other_branches(*(each.branch for each in read)))
        except FieldlockError as error:
            unit = unusable(_CATEGORY, error, [manifest], (source, [each for each in spec.sources if each.ref]))
        subject = f"{id_of(manifest.value)}{f' (source {number})' if number > 1 else ''}"
        units.append(
            replace(unit, category=_CATEGORY, subject=subject, causes=(manifest,), cluster=spec.destination.cluster)
        )
    # Of two sources with the same object the later wins, and of two units the earlier.
    return units[::-1]


def _synced(unit: Build, application: Manifest, spec: ApplicationSpec) -> Build:
    options = spec.sync_policy.sync_options
    sync = SyncSettings(
        applier="argocd",
        through=str(id_of(application.value)),
        force="Force=true" in options,
        replace="Replace=true" in options,
        prune=spec.sync_policy.prunes and "Prune=false" not in options,
        server_side="ServerSideApply=true" in options,
    )
    ignored = spec.ignore_differences if "RespectIgnoreDifferences=true" in options else ()

    def build(attempt: int) -> BuildOutput:
        built = unit.build(attempt)
        applied = (each for each in built.manifests if annotation_of(each.value, "argocd.argoproj.io/hook") != "Skip")
        manifests = delivered(applied, sync, spec.destination.namespace)
        return replace(built, manifests=[with_unknown(each, _kept_live(each, ignored)) for each in manifests])

    finalizers = str(value_at(application.value, ("metadata", "finalizers")))
    return replace(
        unit,
        key=(unit.key, fingerprint(sync, spec.destination.namespace, ignored)),
        build=build,
        location=None,
        cascades="resources-finalizer.argocd.argoproj.io" in finalizers,
    )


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


def _source_unit(manifest: Manifest, spec: ApplicationSpec, source: Source, site: Scope) -> Build:
    if any(path[1:2] in (("source",), ("sources",)) and path[-1] in _ADDRESS for path in manifest.unknown):
        raise UnavailableError("its source is named with a variable whose value is not known")
    if source.plugin is None and (source.chart or source.repo_url.startswith("oci://")):
        return _chart_unit(manifest, spec, source, remote_chart(source), site)
    tree = tree_of(source, source.path, site)
    folder = tree.resolve("", source.path)
    if tree.entry(folder) is not Entry.FOLDER:
        raise InputError(f"the path {source.path} is not a folder of the repository")
    source = _with_overrides(source, tree, folder, name_of(manifest.value))
    if source.plugin is not None:
        return _plugin_unit(source, tree, folder)
    # Options that are all empty do not choose a tool.
    is_helm, is_kustomize = source.helm not in (None, HelmSource()), source.kustomize not in (None, KustomizeSource())
    is_detected = not (is_helm or is_kustomize or source.directory not in (None, DirectorySource()))
    if is_kustomize or (is_detected and kustomization_in(tree, folder)):
        if kustomization_in(tree, folder) is None:
            raise InputError(f"the path {source.path} has no kustomization")
        return kustomization_unit(tree, folder, site, _editor(source.kustomize or KustomizeSource(), tree, folder))
    if is_helm or (is_detected and is_chart(tree, folder)):
        return _chart_unit(manifest, spec, source, LocalChart(tree, folder), site)
    return _directory_unit(source.directory or DirectorySource(), tree, folder)


def _with_overrides(source: Source, tree: Tree, folder: str, name: str) -> Source:
    for file in (".argocd-source.yaml", f".argocd-source-{name}.yaml"):
        if override := chart_document(tree, folder, file):
            merged = convert_spec(_merge_patched(msgspec.to_builtins(source), override), Source, file)
            source = replace(source, helm=merged.helm, kustomize=merged.kustomize, plugin=merged.plugin)
    return source


def _merge_patched(value: Json, patch: Json) -> Json:
    if not isinstance(patch, dict) or not isinstance(value, dict):
        return patch
    return {**value, **{key: _merge_patched(value.get(key, ABSENT), member) for key, member in patch.items()}}


def _chart_unit(manifest: Manifest, spec: ApplicationSpec, source: Source, chart: Chart, site: Scope) -> Build:
    chart_source = ChartSource(name_of(manifest.value), spec, source, chart, site)
    release = chart_source.release
    variables = ("${",) if manifest.unknown else ("${ARGOCD_", "${KUBE_")

    def build(attempt: int) -> BuildOutput:
        objects = template(release, site.tools, attempt, site.repository.tree.parsed, manifest.origin.locate(()))
        return BuildOutput([_with_variables(each.manifest, variables) for each in objects])

    ingredients = tuple(chart_source.ingredients)
    return Build(category=_CATEGORY, subject="", key=release.key, build=build, ingredients=ingredients, is_chart=True)


def _with_variables(manifest: Manifest, starts: tuple[str, ...]) -> Manifest:
    return with_unknown(manifest, (path for path, text in texts_in(manifest.value) if any(map(text.count, starts))))


def _plugin_unit(source: Source, tree: Tree, folder: str) -> Build:
    files = frozenset(real for _, real in tree.walk(folder))
    key = fingerprint(source), frozenset((file, tree.read(file)) for file in files)
    error = UnavailableError("it uses a config management plugin, and plugins are never run")
    return Build(
        category=_CATEGORY, subject="", key=key, build=failing(error), ingredients=(BuildInputs(tree, folder, files),)
    )


def _directory_unit(directory: DirectorySource, tree: Tree, folder: str) -> Build:
    def is_selected(path: str) -> bool:
        name = path.removeprefix(folder).lstrip("/")
        is_included = not directory.include or glob_matches(directory.include, name, star_crosses_folders=True)
        is_excluded = directory.exclude and glob_matches(directory.exclude, name, star_crosses_folders=True)
        return is_included and not is_excluded

    everything = list(tree.walk(folder, lambda below: directory.recurse))
    selected = [real for path, real in everything if path.endswith((".yaml", ".yml", ".json")) and is_selected(path)]
    files = tuple(file for file in selected if _SKIP_FILE not in tree.read(file))
    jsonnet = [real for path, real in everything if path.endswith((".jsonnet", ".libsonnet")) and is_selected(path)]

    def build(attempt: int) -> BuildOutput:
        manifests = manifests_of(each for file in files for each in tree.documents(file, ends_last_line=True))
        caveat = f"{posixpath.basename(jsonnet[0])} is Jsonnet, which is not evaluated" if jsonnet else None
        return BuildOutput(mark_written(manifests, variables=False), caveat=caveat)

    key = frozenset((file, tree.read(file)) for file in (*files, *jsonnet))
    # What it passes over is claimed too, or it would be planned as files that nothing delivers.
    ingredients = BuildInputs(tree, folder, frozenset(real for _, real in everything), files)
    return Build(category=_CATEGORY, subject="", key=key, build=build, ingredients=(ingredients,))


def _editor(options: KustomizeSource, tree: Tree, folder: str) -> Callable[[JsonObject], JsonObject]:
    def edit(top: JsonObject) -> JsonObject:
        top = with_settings(top, namePrefix=options.name_prefix, nameSuffix=options.name_suffix)
        top = with_named(with_settings(top, namespace=options.namespace), "images", [*map(_image, options.images)])
        top = with_named(top, "replicas", [{**each, "count": _count(each.get("count"))} for each in options.replicas])
        if options.common_annotations:
            top = _merge_patched(top, {"commonAnnotations": options.common_annotations})
        if options.common_labels and options.label_without_selector:
            labels = {"pairs": options.common_labels, "includeTemplates": options.label_include_templates}
            top = with_more(top, labels=[labels])
        elif options.common_labels:
            top = _merge_patched(top, {"commonLabels": options.common_labels})
        components = [
            component
            for component in options.components
            if not options.ignore_missing_components or tree.find(folder, component, Entry.FOLDER) is not None
        ]
        return with_more(top, patches=options.patches, components=components)

    return edit


def _count(count: Json) -> Json:
    return int(count) if isinstance(count, str) and re.fullmatch("[0-9]{1,9}", count) else count


def _image(text: str) -> JsonObject:
    """An argument of `kustomize edit set image`: `[name=]image[:tag][@digest]`."""
    name, _, reference = text.rpartition("=")
    reference, _, digest = reference.partition("@")
    image, tag = reference.rsplit(":", 1) if ":" in posixpath.basename(reference) else (reference, "")
    entry = {"name": name or image, "newName": image if name else "", "newTag": tag, "digest": digest}
    return {key: member for key, member in entry.items() if member not in ("", "*")}
