"""A HelmRelease, templated as helm-controller installs it."""

import hashlib
import posixpath
from functools import partial
from typing import Final, NamedTuple

from msgspec import field
from msgspec.structs import replace

from fieldlock.documents.write import to_yaml
from fieldlock.engine.known_secrets import SECRET_FIELDS
from fieldlock.engine.secret_values import SHORTEST, SecretValues
from fieldlock.gitops.builds import (
    Build,
    BuildInputs,
    BuildOutput,
    CommonMetadata,
    Scope,
    Spec,
    fingerprint,
    read_spec,
)
from fieldlock.gitops.generators.flux.sources import (
    DeliverySpec,
    Reference,
    SourceSpec,
    branches_of,
    checkout,
    find_source,
    unit_of,
)
from fieldlock.gitops.generators.flux.values import Values, ValuesReference
from fieldlock.gitops.line_ends import values_as_written
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, chart_name, values_file
from fieldlock.gitops.render.helm.folder import installed
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, Templated, template
from fieldlock.gitops.render.kustomize.build import kustomize
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Entry
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest, SyncSettings, annotation_of, id_of, name_of, namespace_of
from fieldlock.model.unknown import VARIABLE, with_unknown
from fieldlock.model.values import JsonObject, leaves_in, texts_in, with_texts

_LONGEST_NAME: Final = 53


class _ChartSpec(Spec, frozen=True):
    chart: str = ""
    version: str = ""
    source_ref: Reference = Reference()
    values_files: tuple[str, ...] = ()
    ignore_missing_values_files: bool = False


class _ChartTemplate(Spec, frozen=True):
    spec: _ChartSpec = _ChartSpec()


class _Upgrade(Spec, frozen=True):
    force: bool = False
    crds: str = "Skip"
    disable_hooks: bool = False
    server_side_apply: str = "auto"
    chart_name_change_strategy: str = "Reinstall"


class _Kustomize(Spec, frozen=True):
    patches: tuple[JsonObject, ...] = ()
    patches_strategic_merge: tuple[JsonObject, ...] = ()
    patches_json6902: tuple[JsonObject, ...] = ()
    images: tuple[JsonObject, ...] = ()


class _PostRenderer(Spec, frozen=True):
    kustomize: _Kustomize = _Kustomize()


class _ReleaseSpec(DeliverySpec, frozen=True):
    chart: _ChartTemplate = _ChartTemplate()
    chart_ref: Reference | None = None
    release_name: str = ""
    target_namespace: str = ""
    storage_namespace: str = ""
    values: JsonObject = field(default_factory=dict)
    values_from: tuple[ValuesReference, ...] = ()
    upgrade: _Upgrade = _Upgrade()
    post_renderers: tuple[_PostRenderer, ...] = ()
    post_render_strategy: str = "combined"
    common_metadata: CommonMetadata = CommonMetadata()


class _Located(NamedTuple):
    """A chart, and the files that take the place of its default values."""

    chart: Chart
    ingredients: tuple[BuildInputs, ...] = ()
    repository_values: tuple[bytes, ...] = ()
    chart_values: tuple[tuple[str, bool], ...] = ()


def helm_release_units(manifest: Manifest, site: Scope) -> list[Build]:
    return [unit_of(manifest, site, "release", _ReleaseSpec, _unit)]


def _unit(manifest: Manifest, spec: _ReleaseSpec, site: Scope, causes: list[Manifest]) -> Build:
    located = _locate_chart(spec, namespace_of(manifest.value), site, causes)
    values = Values(manifest, spec.values_from, spec.values, site)
    release = Release(
        chart=located.chart,
        name=_release_name(spec, name_of(manifest.value)),
        namespace=spec.target_namespace or namespace_of(manifest.value),
        kubernetes_version=site.kubernetes_version,
        values=(*map(values_as_written, located.repository_values), *values.files),
        settings=tuple(values.settings),
        chart_values=located.chart_values,
        values_read_by_applier=tuple(name for name, _ in located.chart_values),
        replaces_defaults=bool(located.repository_values or located.chart_values),
        includes_hooks=not spec.upgrade.disable_hooks,
        counts_revisions=True,
        secrets=frozenset(values.secrets),
    )
    subject = str(id_of(manifest.value))
    server_side = {"enabled": True, "disabled": False}.get(spec.upgrade.server_side_apply)
    sync = SyncSettings(applier="helm", through=subject, force=spec.upgrade.force, server_side=server_side)
    storage = spec.storage_namespace or namespace_of(manifest.value)
    caveat = f"it was templated without the values of {', '.join(values.missing)}" if values.missing else None

    def build(attempt: int) -> BuildOutput:
        parsed, location = site.repository.tree.parsed, manifest.origin.locate(())
        try:
            objects = template(release, site.tools, attempt, parsed, location)
            for renderer in spec.post_renderers:
                objects = _post_rendered(objects, renderer.kustomize, spec, site, release, location)
        except InputError as error:
            if values.missing or values.placeholders:
                raise UnavailableError(f"some of its values are not known, and without them {error.cause}") from None
            raise
        built = installed(objects, sync, release.namespace, updates_crds=spec.upgrade.crds == "CreateReplace")
        search = partial(SecretValues, release.secrets, shortest=SHORTEST, placeholder="${SECRET}")
        # Both sides and both attempts give mostly the same texts, and it remembers those that it has searched.
        secrets = site.tools.once(("secrets", release.secrets), search)
        manifests = [_concealed(spec.common_metadata.put_on(each), secrets, values) for each in built.manifests]
        installed_as = {"name": release.name, "namespace": release.namespace, "storage": storage}
        if spec.upgrade.chart_name_change_strategy == "Reinstall":
            installed_as["chart"] = chart_name(release.chart, site.tools)
        return BuildOutput(manifests, built.context, caveat, installed_as)

    steering = (spec.post_renderers, spec.post_render_strategy, spec.common_metadata, spec.upgrade, storage, caveat)
    return Build(
        category="release",
        subject=subject,
        key=(release.key, fingerprint(steering)),
        build=build,
        ingredients=located.ingredients,
        causes=(*causes, *values.holders),
        cluster=spec.cluster,
        is_chart=True,
        secrets=release.secrets,
        branches=branches_of(causes),
    )


def _release_name(spec: _ReleaseSpec, own_name: str) -> str:
    name = spec.release_name or "-".join(filter(None, (spec.target_namespace, own_name)))
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _locate_chart(spec: _ReleaseSpec, namespace: str, site: Scope, causes: list[Manifest]) -> _Located:
    if spec.chart_ref is None:
        return _chart_of(spec.chart.spec, namespace, site, causes)
    if spec.chart_ref.kind == "ExternalArtifact":
        chart = LocalChart(checkout(spec.chart_ref, namespace, "", site, causes).tree, "")
        return _Located(chart, (chart.ingredients,))
    source = _required_source(spec.chart_ref, namespace, site, causes)
    if spec.chart_ref.kind == "HelmChart":
        return _chart_of(read_spec(source, _ChartSpec), namespace_of(source.value) or namespace, site, causes)
    oci = read_spec(source, SourceSpec)
    return _Located(_remote(oci, "", oci.ref.digest or oci.ref.semver or oci.ref.tag or "latest"))


def _chart_of(spec: _ChartSpec, namespace: str, site: Scope, causes: list[Manifest]) -> _Located:
    if not spec.chart:
        raise InputError("it has neither spec.chart nor spec.chartRef")
    if spec.source_ref.kind == "HelmRepository":
        repository = read_spec(_required_source(spec.source_ref, namespace, site, causes), SourceSpec)
        own = tuple((posixpath.normpath(name), spec.ignore_missing_values_files) for name in spec.values_files)
        return _Located(_remote(repository, spec.chart, "" if spec.version == "*" else spec.version), chart_values=own)
    tree = checkout(spec.source_ref, namespace, spec.chart, site, causes).tree
    if spec.chart.endswith(".tgz"):
        raise UnavailableError("its chart is an archive in the repository")
    chart, read = LocalChart(tree, tree.resolve("", spec.chart.lstrip("/"))), set[str]()
    contents = tuple(
        values_file(tree, "", name.lstrip("/"), read)
        for name in spec.values_files
        if not spec.ignore_missing_values_files or tree.find("", name.lstrip("/"), Entry.FILE)
    )
    return _Located(chart, (chart.ingredients, BuildInputs(tree, chart.folder, frozenset(read))), contents)


def _required_source(reference: Reference, namespace: str, site: Scope, causes: list[Manifest]) -> Manifest:
    if source := find_source(reference, namespace, site, causes):
        return source
    raise UnavailableError(f"its source, {reference.kind} {reference.name}, is not in the inputs")


def _remote(source: SourceSpec, name: str, version: str) -> RemoteChart:
    chart = RemoteChart(source.url, name, version, source.insecure)
    if VARIABLE.search(str(chart)):
        raise UnavailableError(f"the chart {chart} is named with a variable whose value is not known")
    return chart


def _post_rendered(
    objects: list[Templated], edits: _Kustomize, spec: _ReleaseSpec, site: Scope, release: Release, at: Location
) -> list[Templated]:
    def is_passed(each: Templated) -> bool:
        is_hook = annotation_of(each.manifest.value, "helm.sh/hook") is not None
        is_nameless = not name_of(each.manifest.value)
        return each.is_from_crds_folder or is_nameless or (is_hook and spec.post_render_strategy == "nohooks")

    patches = [*edits.patches, *edits.patches_json6902, *({"patch": patch} for patch in edits.patches_strategic_merge)]
    kustomization = {
        "resources": ["chart.yaml"],
        "images": edits.images,
        "patches": [_inline_patch(patch) for patch in patches],
    }
    chart = "---\n".join(to_yaml(each.manifest.value) for each in objects if not is_passed(each))
    files = {"kustomization.yaml": to_yaml(kustomization).encode(), "chart.yaml": chart.encode()}
    origins = {id_of(each.manifest.value): each.manifest.origin for each in objects}
    patched = (
        Templated(Manifest(document.value, origins.get(id_of(document.value), FixedOrigin(at))), False)
        for document in kustomize(files, "", site.tools, site.repository.tree.parsed, secrets=release.secrets)
    )
    return [*filter(is_passed, objects), *patched]


def _inline_patch(patch: JsonObject) -> JsonObject:
    text = patch.get("patch")
    target = {"target": patch["target"]} if "target" in patch else {}
    return {"patch": text if isinstance(text, str) else to_yaml(text), **target}


def _concealed(manifest: Manifest, secrets: SecretValues, values: Values) -> Manifest:
    """Takes out what came from Secrets. That, placeholders and what missing values leave blank are unknown."""
    value = manifest.value
    if values.missing:
        manifest = with_unknown(manifest, (path for path, leaf in leaves_in(value) if leaf in (None, "")))
    if values.secrets:
        identity = {key: value["metadata"][key] for key in ("name", "namespace") if key in value["metadata"]}
        kept = ("apiVersion", "kind", *(("type", *SECRET_FIELDS) if value["kind"] == "Secret" else ()))
        # Keys stay, since a changed key would change the verdict. The report hides what they hold.
        hidden = with_texts({**value, **dict.fromkeys(value.keys() & kept)}, secrets.hidden_in, keys=False)
        manifest = replace(manifest, secrets=frozenset(values.secrets))
        value = {**hidden, **{key: value[key] for key in kept if key in value}}
        value["metadata"] = {**hidden["metadata"], **identity}
    placeholders = values.placeholders | ({"${SECRET}"} if values.secrets else set())
    if not placeholders:
        return manifest
    # A chart may have changed their case.
    marks = [placeholder.lower() for placeholder in placeholders]
    unknown = (path for path, text in texts_in(value) if any(mark in text.lower() for mark in marks))
    return with_unknown(replace(manifest, value=value), unknown)
