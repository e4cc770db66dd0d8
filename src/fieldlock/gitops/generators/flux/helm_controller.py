"""A HelmRelease, templated as helm-controller installs or upgrades it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Final

from msgspec import Struct, field
from msgspec.structs import replace

from fieldlock.appliers.helm import is_hook, sync_settings
from fieldlock.documents.write import to_yaml
from fieldlock.engine.secret_values import SHORTEST, SecretValues
from fieldlock.gitops.builds import Build, BuildOutput, Scope
from fieldlock.gitops.generators.chart import installed, templated_build
from fieldlock.gitops.generators.flux import sources
from fieldlock.gitops.generators.flux.helm_chart import HelmChartSpec, PackagedChart, chart_metadata, packaged_chart
from fieldlock.gitops.generators.flux.installation import FluxInstallation
from fieldlock.gitops.generators.flux.post_render import PostRenderer
from fieldlock.gitops.generators.flux.sources import ApplyingSpec, Reference
from fieldlock.gitops.generators.flux.values import FROM_SECRET, ReleaseValues, ValuesReference
from fieldlock.gitops.generators.specs import PartialSpec, fingerprint
from fieldlock.gitops.render.helm.chart import LocalChart
from fieldlock.gitops.render.helm.template import Release, template
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import Manifest, SyncSettings, name_of, namespace_of, text_at
from fieldlock.model.values import JsonObject, same

_LONGEST_NAME: Final = 53
_HELM_3_GATE: Final = "UseHelm3Defaults"
_CHART_IS_KEPT: Final = (
    "its chart changed and has no new version, so Flux does not apply that change yet; "
    "raise the version in Chart.yaml, or set reconcileStrategy: Revision"
)


class _ChartTemplate(PartialSpec, frozen=True):
    spec: HelmChartSpec = HelmChartSpec()


class _Install(PartialSpec, frozen=True):
    crds: str = "Create"
    disable_hooks: bool = False
    disable_schema_validation: bool = False


class _Upgrade(_Install, frozen=True):
    preserve_values: bool = False
    chart_name_change_strategy: str = "Reinstall"


class _ReleaseSpec(ApplyingSpec, frozen=True):
    chart: _ChartTemplate = _ChartTemplate()
    chart_ref: Reference | None = None
    release_name: str = ""
    target_namespace: str = ""
    storage_namespace: str = ""
    values: JsonObject = field(default_factory=dict)
    values_from: tuple[ValuesReference, ...] = ()
    install: _Install = _Install()
    upgrade: _Upgrade = _Upgrade()
    post_renderers: tuple[PostRenderer, ...] = ()
    post_render_strategy: str = ""


class _DesiredRelease(Struct, frozen=True, kw_only=True):
    """What one side's HelmRelease asks for."""

    manifest: Manifest
    spec: _ReleaseSpec
    scope: Scope
    packaged: PackagedChart
    values: ReleaseValues
    name: str
    namespace: str
    sync: SyncSettings
    patches_hooks: bool

    @property
    def settings(self) -> bytes:
        """All that makes Flux upgrade a release, apart from a new version of its chart."""
        return fingerprint(
            self.values.merged, self.values.settings, self.spec.post_renderers, self.spec.common_metadata
        )

    @property
    def place(self) -> dict[str, str]:
        storage = self.spec.storage_namespace or namespace_of(self.manifest.value)
        return {"name": self.name, "namespace": self.namespace, "storage": storage}

    @property
    def installed_as(self) -> dict[str, str]:
        if self.spec.upgrade.chart_name_change_strategy != "Reinstall":
            return self.place
        return {**self.place, "chart": self._chart_name}

    @property
    def _chart_name(self) -> str:
        return text_at(chart_metadata(self.packaged.chart, self.scope.tools), ("name",))

    def run(self, attempt: int, apis: Sequence[str]) -> BuildOutput:
        """As it stands in the cluster, where it has most likely been upgraded before."""
        return self._rendered(self.spec.upgrade, self.packaged.changed_files(None, self.scope.tools), attempt, apis)

    def run_after(self, old: object, attempt: int, apis: Sequence[str]) -> BuildOutput:
        tools = self.scope.tools
        if old is None:
            return self._rendered(self.spec.install, self.packaged.changed_files(None, tools), attempt, apis)
        if not isinstance(old, _DesiredRelease) or not old._has_chart():
            return self.run(attempt, apis)
        if not self.installed_as.items() <= {**old.place, "chart": old._chart_name}.items():
            return self._rendered(self.spec.install, self.packaged.changed_files(old.packaged, tools), attempt, apis)
        # A HelmChart whose spec changed is packaged anew, but that alone starts no upgrade.
        is_packaged_anew = old.packaged.written != self.packaged.written and old.settings != self.settings
        if is_packaged_anew or not old.packaged.is_kept_in_place_of(self.packaged, tools):
            return self._upgraded(old, attempt, apis)
        return self._with_chart_kept(old, attempt, apis)

    def _has_chart(self) -> bool:
        with suppress(FieldlockError):
            self.packaged.changed_files(None, self.scope.tools)
            return True
        return False

    def _upgraded(self, old: "_DesiredRelease", attempt: int, apis: Sequence[str]) -> BuildOutput:
        tools = self.scope.tools
        files = self.packaged.changed_files(old.packaged, tools)
        if not self.spec.upgrade.preserve_values:
            return self._rendered(self.spec.upgrade, files, attempt, apis)
        # Helm keeps the old chart's defaults too, though not those of its subcharts.
        before = old.packaged.chart.files(tools) | old.packaged.changed_files(None, tools)
        files["values.yaml"] = before.get("values.yaml", b"")
        preserved = replace(self, values=self.values.preserving(old.values))
        return preserved._rendered(self.spec.upgrade, files, attempt, apis)

    def _with_chart_kept(self, old: "_DesiredRelease", attempt: int, apis: Sequence[str]) -> BuildOutput:
        """It is a gap if the new files matter, since the change that later raises the version will not show them."""
        try:
            built = replace(self, packaged=old.packaged)._upgraded(old, attempt, apis)
        except InputError as error:
            if old.settings == self.settings:
                raise UnavailableError(_CHART_IS_KEPT) from None
            raise InputError(f"{_CHART_IS_KEPT}. With the old chart, {error.cause}", error.location) from None
        with suppress(FieldlockError):
            fresh = self._upgraded(old, attempt, apis)
            if same(*([each.value for each in output.manifests] for output in (built, fresh))):
                return built
        return replace(built, caveat="; ".join(filter(None, (_CHART_IS_KEPT, built.caveat))))

    def _rendered(self, action: _Install, files: dict[str, bytes], attempt: int, apis: Sequence[str]) -> BuildOutput:
        values, scope, location = self.values, self.scope, self.manifest.origin.locate(())
        is_partial = bool(values.missing or values.placeholders)
        release = Release(
            chart=self.packaged.chart,
            name=self.name,
            namespace=self.namespace,
            kubernetes_version=scope.kubernetes_version,
            values=(to_yaml(values.merged).encode(),),
            settings=values.settings,
            changed_files=tuple(sorted(files.items())),
            api_versions=tuple(apis),
            includes_hooks=not action.disable_hooks,
            is_upgrade=action is self.spec.upgrade,
            checks_schema=not action.disable_schema_validation and not is_partial,
            secrets=frozenset(values.secrets),
        )
        try:
            objects = template(release, scope.tools, attempt, scope.repository.tree.parsed, location)
            objects = replace(objects, manifests=self._post_rendered(objects.manifests))
        except InputError as error:
            if is_partial:
                raise UnavailableError(f"some of its values are not known, and without them {error.cause}") from None
            raise
        built = installed(objects, self.sync, self.namespace, action.crds)
        search = partial(SecretValues, release.secrets, shortest=SHORTEST, placeholder=FROM_SECRET)
        # Both sides and both attempts give mostly the same texts, and it remembers those that it has searched.
        secrets = scope.tools.once(("secrets", release.secrets), search)
        return replace(
            built,
            manifests=[values.concealed(each, secrets) for each in built.manifests],
            caveat=f"it was templated without the values of {', '.join(values.missing)}" if values.missing else None,
            installed_as=self.installed_as,
        )

    def _post_rendered(self, objects: list[Manifest]) -> list[Manifest]:
        def is_passed(each: Manifest) -> bool:
            return (is_hook(each.value) and not self.patches_hooks) or not name_of(each.value)

        if not self.spec.post_renderers and not self.spec.common_metadata:
            return objects
        patched = [each for each in objects if not is_passed(each)]
        for renderer in self.spec.post_renderers:
            patched = renderer.applied_to(patched, self.scope, self.values.secrets, self.manifest.origin.locate(()))
        return [*filter(is_passed, objects), *map(self.spec.with_common_metadata, patched)]


def build_of(manifest: Manifest, scope: Scope, holders: Sequence[tuple[str, str]]) -> Build:
    return sources.build_of(manifest, scope, "release", _ReleaseSpec, _build, holders)


def _build(
    manifest: Manifest, spec: _ReleaseSpec, scope: Scope, flux: FluxInstallation, defined_by: list[Manifest]
) -> Build:
    packaged = packaged_chart(manifest, spec.chart.spec, spec.chart_ref, scope, flux, defined_by)
    values = ReleaseValues(manifest, spec.values_from, spec.values, scope)
    defined_by += values.holders
    name, namespace = (
        _release_name(spec, name_of(manifest.value)),
        spec.target_namespace or namespace_of(manifest.value),
    )
    sync = sync_settings(manifest.value, name, namespace)
    if flux.gates.get(_HELM_3_GATE) and sync.release and sync.release.installs_server_side is None:
        sync = replace(sync, release=replace(sync.release, installs_server_side=False))
    acts_as_helm_3 = flux.is_before("2.8") or flux.gates.get(_HELM_3_GATE, False)
    desired = _DesiredRelease(
        manifest=manifest,
        spec=spec,
        scope=scope,
        packaged=packaged,
        values=values,
        name=name,
        namespace=namespace,
        sync=sync,
        patches_hooks=spec.post_render_strategy != "nohooks" if spec.post_render_strategy else not acts_as_helm_3,
    )
    patches_hooks = desired.patches_hooks and bool(spec.post_renderers or spec.common_metadata)
    others = fingerprint(desired.place, spec.upgrade, sync, patches_hooks, values.missing)
    build = templated_build(packaged.chart, scope, desired.run, desired.run_after, desired)
    texts = (to_yaml(values.merged), *(content.decode(errors="replace") for _, content in packaged.values))
    own = [packaged.chart.inputs._replace(edits="\n".join(texts))] if isinstance(packaged.chart, LocalChart) else []
    secrets = frozenset(values.secrets)
    key = packaged.key, desired.settings, others, secrets
    return replace(build, key=key, inputs=(*own, *packaged.inputs), secrets=secrets)


def _release_name(spec: _ReleaseSpec, own_name: str) -> str:
    import hashlib

    name = spec.release_name or "-".join(filter(None, (spec.target_namespace, own_name)))
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
