"""A HelmRelease, templated as helm-controller installs it."""

import posixpath
from collections.abc import Collection, Sequence
from functools import partial
from typing import Final, NamedTuple

from msgspec import field
from msgspec.structs import replace

from fieldlock.appliers.helm import is_hook, is_kept
from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.engine.secret_values import SHORTEST, SecretValues
from fieldlock.engine.sensitive import SECRET_FIELDS, value_in_key
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, Generator, References, Scope
from fieldlock.gitops.generators.chart import installed
from fieldlock.gitops.generators.flux import sources
from fieldlock.gitops.generators.flux.sources import ApplyingSpec, Reference, SourceSpec
from fieldlock.gitops.generators.specs import PartialSpec, fingerprint, read_spec
from fieldlock.gitops.render.helm.chart import Chart, LocalChart, chart_name, is_chart, values_file
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, SetOption, template, with_random_unknown
from fieldlock.gitops.render.kustomize.build import kustomize
from fieldlock.gitops.repository import Repository
from fieldlock.inputs.line_ends import values_as_written
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, ancestors
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, GroupKind, Manifest, SyncSettings, id_of, name_of, namespace_of
from fieldlock.model.unknown import ENCRYPTED, VARIABLE, with_unknown
from fieldlock.model.values import Json, JsonObject, leaves_in, texts_in, value_at, with_texts

_LONGEST_NAME: Final = 53
_HOLDER_KINDS: Final = ("ConfigMap", "Secret")
_SOURCE_KINDS: Final = ("GitRepository", "HelmRepository", "OCIRepository", "Bucket", "HelmChart", "ExternalArtifact")
_UNKNOWN = "${SECRET}"


class _ChartSpec(PartialSpec, frozen=True):
    chart: str = ""
    version: str = ""
    source_ref: Reference = Reference()
    values_files: tuple[str, ...] = ()
    ignore_missing_values_files: bool = False


class _ChartTemplate(PartialSpec, frozen=True):
    spec: _ChartSpec = _ChartSpec()


class _Upgrade(PartialSpec, frozen=True):
    force: bool = False
    crds: str = "Skip"
    disable_hooks: bool = False
    server_side_apply: str = "auto"
    chart_name_change_strategy: str = "Reinstall"


class _Kustomize(PartialSpec, frozen=True):
    patches: tuple[JsonObject, ...] = ()
    patches_strategic_merge: tuple[JsonObject, ...] = ()
    patches_json6902: tuple[JsonObject, ...] = ()
    images: tuple[JsonObject, ...] = ()


class _PostRenderer(PartialSpec, frozen=True):
    kustomize: _Kustomize = _Kustomize()


class _ValuesReference(Reference, frozen=True):
    values_key: str = "values.yaml"
    target_path: str = ""
    optional: bool = False
    literal: bool = False


class _ReleaseSpec(ApplyingSpec, frozen=True):
    chart: _ChartTemplate = _ChartTemplate()
    chart_ref: Reference | None = None
    release_name: str = ""
    target_namespace: str = ""
    storage_namespace: str = ""
    values: JsonObject = field(default_factory=dict)
    values_from: tuple[_ValuesReference, ...] = ()
    upgrade: _Upgrade = _Upgrade()
    post_renderers: tuple[_PostRenderer, ...] = ()
    post_render_strategy: str = "combined"


class _Located(NamedTuple):
    """A chart, and the files that take the place of its default values."""

    chart: Chart
    inputs: tuple[BuildInputs, ...] = ()
    repository_values: tuple[bytes, ...] = ()
    chart_values: tuple[tuple[str, bool], ...] = ()


class HelmRelease(Generator):
    kinds = (GroupKind("helm.toolkit.fluxcd.io", "HelmRelease"),)
    input_kinds = (
        *(GroupKind("", kind) for kind in _HOLDER_KINDS),
        *(GroupKind(sources.SOURCE_GROUP, kind) for kind in _SOURCE_KINDS),
    )

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        return [sources.build_of(manifest, scope, "release", _ReleaseSpec, _build)]

    def references(self, value: JsonObject) -> References:
        return References(values_from=sources.holders_named(value, "valuesFrom"))

    def names_for(self, paths: Collection[str], repository: Repository) -> set[str]:
        """The files, and the charts that hold them or depend on one that does."""
        tree = repository.tree
        charts = {folder for path in paths for folder in ancestors(path) if is_chart(tree, folder)}
        for folder in map(posixpath.dirname, tree.index.mentioning("file://") if charts else ()):
            if is_chart(tree, folder) and not LocalChart(tree, folder).inputs.files.isdisjoint(paths):
                charts.add(folder)
        # Behind these two, a release names neither its chart nor that chart's source.
        is_hidden = charts or not set(paths).isdisjoint(tree.index.mentioning(sources.SOURCE_GROUP))
        return {*paths, *map(posixpath.basename, charts), *(("HelmChart", "ExternalArtifact") if is_hidden else ())}


def _build(manifest: Manifest, spec: _ReleaseSpec, scope: Scope, defined_by: list[Manifest]) -> Build:
    located = _locate_chart(spec, namespace_of(manifest.value), scope, defined_by)
    values = _ReleaseValues(manifest, spec.values_from, spec.values, scope)
    release = Release(
        chart=located.chart,
        name=_release_name(spec, name_of(manifest.value)),
        namespace=spec.target_namespace or namespace_of(manifest.value),
        kubernetes_version=scope.kubernetes_version,
        values=(*map(values_as_written, located.repository_values), *values.files),
        settings=tuple(values.settings),
        chart_values=located.chart_values,
        values_read_by_applier=tuple(name for name, _ in located.chart_values),
        replaces_defaults=bool(located.repository_values or located.chart_values),
        includes_hooks=not spec.upgrade.disable_hooks,
        counts_revisions=True,
        secrets=frozenset(values.secrets),
    )
    defined_by += values.holders
    subject = str(id_of(manifest.value))
    server_side = {"enabled": True, "disabled": False}.get(spec.upgrade.server_side_apply)
    sync = SyncSettings(applier="helm", through=subject, force=spec.upgrade.force, server_side=server_side)
    storage = spec.storage_namespace or namespace_of(manifest.value)
    caveat = f"it was templated without the values of {', '.join(values.missing)}" if values.missing else None

    def run(attempt: int) -> BuildOutput:
        parsed, location = scope.repository.tree.parsed, manifest.origin.locate(())
        try:
            objects = template(release, scope.tools, attempt, parsed, location)
            for renderer in spec.post_renderers:
                patched = _post_rendered(objects.manifests, renderer.kustomize, spec, scope, release, location)
                objects = replace(objects, manifests=patched)
        except InputError as error:
            if values.missing or values.placeholders:
                raise UnavailableError(f"some of its values are not known, and without them {error.cause}") from None
            raise
        built = installed(objects, sync, release.namespace, updates_crds=spec.upgrade.crds == "CreateReplace")
        search = partial(SecretValues, release.secrets, shortest=SHORTEST, placeholder=_UNKNOWN)
        # Both sides and both attempts give mostly the same texts, and it remembers those that it has searched.
        secrets = scope.tools.once(("secrets", release.secrets), search)
        manifests = [_concealed(spec.with_common_metadata(each), secrets, values) for each in built.manifests]
        installed_as = {"name": release.name, "namespace": release.namespace, "storage": storage}
        if spec.upgrade.chart_name_change_strategy == "Reinstall":
            installed_as["chart"] = chart_name(release.chart, scope.tools)
        return BuildOutput(manifests, built.context, caveat, installed_as, _survives_uninstall)

    settings = (spec.post_renderers, spec.post_render_strategy, spec.common_metadata, spec.upgrade, storage, caveat)
    return Build(
        key=(release.key, fingerprint(settings)),
        run=run,
        inputs=(*release.inputs, *located.inputs),
        merge_attempts=with_random_unknown,
        secrets=release.secrets,
    )


def _survives_uninstall(manifest: Manifest) -> bool:
    return is_kept(manifest.value) or is_hook(manifest.value) or (manifest.sync is not None and not manifest.sync.prune)


def _release_name(spec: _ReleaseSpec, own_name: str) -> str:
    import hashlib

    name = spec.release_name or "-".join(filter(None, (spec.target_namespace, own_name)))
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _locate_chart(spec: _ReleaseSpec, namespace: str, scope: Scope, defined_by: list[Manifest]) -> _Located:
    if spec.chart_ref is None:
        return _chart_of(spec.chart.spec, namespace, scope, defined_by)
    if spec.chart_ref.kind == "ExternalArtifact":
        return _Located(LocalChart(sources.checkout(spec.chart_ref, namespace, "", scope, defined_by).tree, ""))
    source = _required_source(spec.chart_ref, namespace, scope, defined_by)
    if spec.chart_ref.kind == "HelmChart":
        return _chart_of(read_spec(source, _ChartSpec), namespace_of(source.value) or namespace, scope, defined_by)
    oci = read_spec(source, SourceSpec)
    return _Located(_remote(oci, "", oci.ref.digest or oci.ref.semver or oci.ref.tag or "latest"))


def _chart_of(spec: _ChartSpec, namespace: str, scope: Scope, defined_by: list[Manifest]) -> _Located:
    if not spec.chart:
        raise InputError("it has neither spec.chart nor spec.chartRef")
    if spec.source_ref.kind == "HelmRepository":
        repository = read_spec(_required_source(spec.source_ref, namespace, scope, defined_by), SourceSpec)
        own = tuple((posixpath.normpath(name), spec.ignore_missing_values_files) for name in spec.values_files)
        return _Located(_remote(repository, spec.chart, "" if spec.version == "*" else spec.version), chart_values=own)
    tree = sources.checkout(spec.source_ref, namespace, spec.chart, scope, defined_by).tree
    if spec.chart.endswith(".tgz"):
        raise UnavailableError("its chart is an archive in the repository")
    chart, read = LocalChart(tree, tree.resolve("", spec.chart.lstrip("/"))), set[str]()
    contents = tuple(
        values_file(tree, "", name.lstrip("/"), read)
        for name in spec.values_files
        if not spec.ignore_missing_values_files or tree.find("", name.lstrip("/"), EntryType.FILE)
    )
    return _Located(chart, (BuildInputs(tree, chart.folder, frozenset(read)),), contents)


def _required_source(reference: Reference, namespace: str, scope: Scope, defined_by: list[Manifest]) -> Manifest:
    if source := sources.find_source(reference, namespace, scope, defined_by):
        return source
    raise UnavailableError(f"its source, {reference.kind} {reference.name}, is not in the inputs")


def _remote(source: SourceSpec, name: str, version: str) -> RemoteChart:
    chart = RemoteChart(source.url, name, version, source.insecure)
    if VARIABLE.search(str(chart)):
        raise UnavailableError(f"the chart {chart} is named with a variable whose value is not known")
    return chart


def _post_rendered(
    objects: list[Manifest], edits: _Kustomize, spec: _ReleaseSpec, scope: Scope, release: Release, at: Location
) -> list[Manifest]:
    def is_passed(each: Manifest) -> bool:
        return (spec.post_render_strategy == "nohooks" and is_hook(each.value)) or not name_of(each.value)

    patches = [*edits.patches, *edits.patches_json6902, *({"patch": patch} for patch in edits.patches_strategic_merge)]
    kustomization = {
        "resources": ["chart.yaml"],
        "images": edits.images,
        "patches": [_inline_patch(patch) for patch in patches],
    }
    chart = "---\n".join(to_yaml(each.value) for each in objects if not is_passed(each))
    files = {"kustomization.yaml": to_yaml(kustomization).encode(), "chart.yaml": chart.encode()}
    origins = {id_of(each.value): each.origin for each in objects}
    documents = kustomize(files, "", scope.tools, scope.repository.tree.parsed, secrets=release.secrets)
    patched = (Manifest(each.value, origins.get(id_of(each.value), FixedOrigin(at))) for each in documents)
    return [*filter(is_passed, objects), *patched]


def _inline_patch(patch: JsonObject) -> JsonObject:
    text = patch.get("patch")
    target = {"target": patch["target"]} if "target" in patch else {}
    return {"patch": text if isinstance(text, str) else to_yaml(text), **target}


class _ReleaseValues:
    """The values of a release: `valuesFrom` in order, then `values`."""

    def __init__(
        self, release: Manifest, references: Sequence[_ValuesReference], inline: JsonObject, scope: Scope
    ) -> None:
        self.files: list[bytes] = []
        self.settings: list[SetOption] = []
        self.holders: list[Manifest] = []
        self.secrets: set[str] = set()
        self.missing: list[str] = []
        """The ConfigMaps and Secrets whose values cannot be read."""
        self.placeholders = _placeholders(release)
        """What stands in the values for something that is not known."""
        for reference in references:
            self._add(reference, scope.find(GroupKind("", reference.kind), namespace_of(release.value), reference.name))
        self.files.append(to_yaml(self._without_ciphertext(inline)).encode())

    def _add(self, reference: _ValuesReference, holder: Manifest | None) -> None:
        text = sources.data_of(holder).get(reference.values_key) if holder else None
        if holder:
            self.holders.append(holder)
            self.placeholders |= _placeholders(holder)
        if text is not None and text.startswith(ENCRYPTED):
            self.secrets.add(text)
            text = None
        if text is None and reference.optional and not (holder and holder.unknown):
            return
        if reference.target_path:
            self._set(reference, text)
        elif text is None:
            self.missing.append(f"{reference.kind} {reference.name}")
        else:
            self._add_file(reference, text)

    def _set(self, reference: _ValuesReference, text: str | None) -> None:
        if text is None:
            text = _UNKNOWN
            self.placeholders.add(_UNKNOWN)
        is_quoted = not reference.literal and len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        text = text.strip("'\"") if is_quoted else text
        is_secret = reference.kind == "Secret" and text not in ("true", "false", _UNKNOWN)
        self.secrets.update([text] if is_secret else [])
        if is_secret or is_quoted or reference.literal or VARIABLE.search(text):
            self.settings.append(SetOption("set-file", reference.target_path, text.encode()))
        else:
            self.settings.append(SetOption("set", f"{reference.target_path}={text}"))

    def _add_file(self, reference: _ValuesReference, text: str) -> None:
        name = f"{reference.values_key} of {reference.kind} {reference.name}"
        documents = read_documents(text.encode(), name, ends_last_line=False)
        values = documents[0].value if documents else {}
        if not isinstance(values, dict):
            raise InputError(f"{name} is not a map of values")
        if ENCRYPTED in text:
            values = {key: member for key, member in values.items() if key != "sops"}
        for path, leaf in leaves_in(values) if reference.kind == "Secret" else ():
            if type(leaf) in (str, int):
                self.secrets.add(str(leaf))
            elif leaf is None and (inside := value_in_key(str(path[-1]), leaf)):
                self.secrets.add(inside)
        self.files.append(to_yaml(self._without_ciphertext(values)).encode())

    def _without_ciphertext(self, values: Json) -> Json:
        def hide(text: str) -> str:
            if not text.startswith(ENCRYPTED):
                return text
            self.secrets.add(text)
            self.placeholders.add(_UNKNOWN)
            return _UNKNOWN

        return with_texts(values, hide)


def _placeholders(manifest: Manifest) -> set[str]:
    texts = (value_at(manifest.value, path) for path in manifest.unknown)
    return {variable for text in texts if isinstance(text, str) for variable in VARIABLE.findall(text)}


def _concealed(manifest: Manifest, secrets: SecretValues, values: _ReleaseValues) -> Manifest:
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
    placeholders = values.placeholders | ({_UNKNOWN} if values.secrets else set())
    if not placeholders:
        return manifest
    # A chart may have changed their case.
    marks = [placeholder.lower() for placeholder in placeholders]
    unknown = (path for path, text in texts_in(value) if any(mark in text.lower() for mark in marks))
    return with_unknown(replace(manifest, value=value), unknown)
