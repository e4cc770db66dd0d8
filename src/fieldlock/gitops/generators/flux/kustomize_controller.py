"""A Flux Kustomization, built as kustomize-controller builds it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Final, NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.flux import GROUP, sync_settings
from fieldlock.gitops.builds import Build, BuildOutput, Scope
from fieldlock.gitops.generators.flux import sources
from fieldlock.gitops.generators.flux.installation import FluxInstallation
from fieldlock.gitops.generators.flux.post_build import PostBuild, Substitution
from fieldlock.gitops.generators.flux.sources import Reference
from fieldlock.gitops.generators.flux.top_kustomization import KustomizeSettings, as_json, top_kustomization
from fieldlock.gitops.generators.specs import delivered, fingerprint
from fieldlock.gitops.render.kustomize.build import Output, build_stage
from fieldlock.gitops.render.kustomize.stage import Stage
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import SECRET, Manifest, annotation_of, group_kind_of, id_of, version_of
from fieldlock.model.values import JsonObject

_DECRYPT: Final = f"{GROUP}/decrypt"


class _KustomizationSpec(KustomizeSettings, frozen=True):
    source_ref: Reference = Reference()
    path: str = ""
    post_build: PostBuild = PostBuild()
    decryption: JsonObject | None = None


class _Rendering(NamedTuple):
    """Runs one Kustomization. Its argument is as for `Substitution.applied_to`."""

    run: Callable[[Callable[[str], bool]], BuildOutput]

    def unset_variables(self) -> set[str]:
        """Those that it uses with no default, though they would fail in the Flux that is presumed."""
        names: set[str] = set()

        def note(name: str) -> bool:
            names.add(name)
            return True

        with suppress(FieldlockError):
            self.run(note)
        return names


def build_of(manifest: Manifest, scope: Scope, holders: Sequence[tuple[str, str]]) -> Build:
    return sources.build_of(manifest, scope, "kustomization", _KustomizationSpec, _build, holders)


def _build(
    manifest: Manifest, spec: _KustomizationSpec, scope: Scope, flux: FluxInstallation, defined_by: list[Manifest]
) -> Build:
    if ("spec", "path") in manifest.unknown:
        raise UnavailableError("its path holds a variable whose value is not known")
    tree = sources.checkout(spec.source_ref, id_of(manifest.value).namespace, spec.path, scope, defined_by)
    location = manifest.origin.locate
    folder = tree.resolve("", spec.path.lstrip("/"), location(("spec", "path")) if ".." in spec.path else None)
    if tree.entry(folder) is not EntryType.FOLDER:
        fault = tree.absence(folder, "is not a folder of the repository")
        raise InputError(f"the path {spec.path} {fault}", location(("spec", "path")))
    if version_of(manifest.value) == "v1":
        spec = replace(spec, patches_strategic_merge=(), patches_json6902=())
    top = partial(top_kustomization, settings=spec, tree=tree, folder=folder, flux=flux)
    stage = scope.tools.once(("stage", tree, folder, fingerprint(spec), flux.version), lambda: Stage(tree, folder, top))
    substitution = Substitution(manifest, spec.post_build, scope, flux, None if stage.remotes else stage.files.values())
    sync = sync_settings(manifest.value)

    def run(is_tolerated: Callable[[str], bool]) -> BuildOutput:
        outputs, missing = build_stage(stage, scope.tools)
        for output in outputs if spec.decryption is None else ():
            _check_not_encrypted(output)
        manifests = substitution.applied_to(outputs, is_tolerated)
        missing = tuple(each.after(substitution.key, fingerprint(spec.common_metadata)) for each in missing)
        return BuildOutput(delivered(map(spec.with_common_metadata, manifests), sync), missing=missing)

    return Build(
        key=(stage.key, substitution.key, fingerprint(spec.common_metadata, spec.decryption is None, sync)),
        run=lambda attempt: run(lambda name: True),
        after=_after,
        record=_Rendering(run),
        inputs=(stage.inputs._replace(edits=as_json(spec.patches), variables=substitution.values),),
        secrets=frozenset(substitution.secrets.items()),
    )


def _after(build: Build, old: Build | None) -> Build:
    """A variable that OLD already lacks may only show that this Flux is an older one. Any other one fails."""
    rendering, before = build.record, old and old.record
    assert isinstance(rendering, _Rendering)
    already_unset = cache(before.unset_variables if isinstance(before, _Rendering) else set[str])
    key = build.key if old else (build.key, None)
    return replace(build, key=key, run=lambda attempt: rendering.run(lambda name: name in already_unset()))


def _check_not_encrypted(output: Output) -> None:
    value = output.document.value
    if (
        "sops" in value
        and group_kind_of(value) == SECRET
        and (annotation_of(value, _DECRYPT) or "").lower() != "disabled"
    ):
        cause = f"{id_of(value)} is encrypted with SOPS, and without spec.decryption Flux applies none of the objects"
        raise InputError(cause, output.origin.locate(("sops",)))
