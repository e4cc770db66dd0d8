"""A Flux Kustomization, built as kustomize-controller builds it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Final

from fieldlock.gitops.builds import Build, BuildOutput, CommonMetadata, Scope, delivered, fingerprint
from fieldlock.gitops.generators.flux.post_build import PostBuild, Substitution
from fieldlock.gitops.generators.flux.sources import Checkout, DeliverySpec, Reference, branches_of, checkout, unit_of
from fieldlock.gitops.render.kustomize.build import build_stage
from fieldlock.gitops.render.kustomize.edits import with_more, with_named, with_settings
from fieldlock.gitops.render.kustomize.stage import Stage, kustomization_in
from fieldlock.inputs.patterns import ignore_matcher
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Entry, Tree, ancestors
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, SyncSettings, id_of, namespace_of
from fieldlock.model.values import Json, JsonObject

# The YAML files that source-controller leaves out of every artifact.
_NEVER_FETCHED: Final = re.compile(
    r"(?:^|/)(?:\.github/|\.circleci/|(?:\.travis|\.gitlab-ci|appveyor|\.drone|\.goreleaser|codeship-\w+)\.yml$"
    r"|(?:cloudbuild|\.sops|\.flux)\.yaml$)"
)


class _KustomizationSpec(DeliverySpec, frozen=True):
    source_ref: Reference = Reference()
    path: str = ""
    target_namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False
    patches: tuple[JsonObject, ...] = ()
    patches_strategic_merge: tuple[JsonObject, ...] = ()
    patches_json6902: tuple[JsonObject, ...] = ()
    images: tuple[JsonObject, ...] = ()
    common_metadata: CommonMetadata = CommonMetadata()
    post_build: PostBuild = PostBuild()
    force: bool = False
    prune: bool = False
    deletion_policy: str = "MirrorPrune"


def flux_kustomization_units(manifest: Manifest, site: Scope) -> list[Build]:
    return [unit_of(manifest, site, "kustomization", _KustomizationSpec, _unit)]


def _unit(manifest: Manifest, spec: _KustomizationSpec, site: Scope, causes: list[Manifest]) -> Build:
    if ("spec", "path") in manifest.unknown:
        raise UnavailableError("its path holds a variable whose value is not known")
    source = checkout(spec.source_ref, namespace_of(manifest.value), spec.path, site, causes)
    tree, location = source.tree, manifest.origin.locate
    folder = tree.resolve("", spec.path.lstrip("/"), location(("spec", "path")) if ".." in spec.path else None)
    if tree.entry(folder) is not Entry.FOLDER:
        raise InputError(f"the path {spec.path} is not a folder of the repository", location(("spec", "path")))
    stage = site.tools.once(
        ("stage", source, folder, fingerprint(spec)), lambda: Stage(tree, folder, _editor(spec, source, folder))
    )
    substitution = Substitution(manifest, spec.post_build, site, None if stage.remotes else stage.files.values())
    subject = str(id_of(manifest.value))
    sync = SyncSettings(applier="flux", through=subject, force=spec.force, prune=spec.prune)

    def build(attempt: int) -> BuildOutput:
        manifests = map(substitution.applied_to, build_stage(stage, site.tools))
        return BuildOutput(delivered(map(spec.common_metadata.put_on, manifests), sync))

    variables = substitution.variables.values if substitution.variables else {}
    policy = spec.deletion_policy
    return Build(
        category="kustomization",
        subject=subject,
        key=(stage.key, fingerprint(substitution.variables, spec.common_metadata, sync)),
        build=build,
        ingredients=(stage.ingredients._replace(edits=fingerprint(spec.patches), variables=variables),),
        causes=tuple(causes),
        cluster=spec.cluster,
        secrets=frozenset(substitution.secrets.items()),
        branches=branches_of(causes),
        cascades=spec.prune if policy == "MirrorPrune" else policy != "Orphan",
    )


def _editor(spec: _KustomizationSpec, source: Checkout, folder: str) -> Callable[[JsonObject], JsonObject]:
    tree = source.tree

    def edit(top: JsonObject) -> JsonObject:
        if kustomization_in(tree, folder) is None:
            top = {"resources": [f"./{path.removeprefix(folder).lstrip('/')}" for path in _scan(source, folder)]}
        top = with_settings(top, namespace=spec.target_namespace, namePrefix=spec.name_prefix)
        top = with_more(
            with_settings(top, nameSuffix=spec.name_suffix),
            patches=[{key: patch[key] for key in ("patch", "target") if key in patch} for patch in spec.patches],
            patchesStrategicMerge=[_as_json(patch) for patch in spec.patches_strategic_merge],
            patchesJson6902=[{**patch, "patch": _as_json(patch.get("patch"))} for patch in spec.patches_json6902],
            components=[
                component
                for component in spec.components
                if not spec.ignore_missing_components or tree.find(folder, component, Entry.FOLDER) is not None
            ],
        )
        return with_named(top, "images", spec.images)

    return edit


def _as_json(value: Json) -> str:
    return fingerprint(value)[1:-1].decode()


def _scan(source: Checkout, folder: str) -> Iterator[str]:
    """The resources of a folder with no kustomization: its YAML files, and the folders below that have one."""
    tree = source.tree
    is_ignored = _ignored(tree, source.ignore)
    nested: list[str] = []

    def enter(below: str) -> bool:
        has_own = kustomization_in(tree, tree.resolve("", below)) is not None
        if has_own and not is_ignored(f"{below}/kustomization.yaml"):
            nested.append(below)
        return not has_own

    yield from (
        path for path, _ in tree.walk(folder, enter) if path.endswith((".yaml", ".yml")) and not is_ignored(path)
    )
    yield from sorted(nested)


def _ignored(tree: Tree, own_patterns: str) -> Callable[[str], bool]:
    matchers = {"": ignore_matcher([*_ignore_lines(tree, ""), *own_patterns.splitlines()])}

    def is_ignored(path: str) -> bool:
        for folder in ancestors(path):
            if folder not in matchers:
                matchers[folder] = ignore_matcher(_ignore_lines(tree, folder))
            if matchers[folder](posixpath.relpath(f"/{path}", f"/{folder}")):
                return True
        return _NEVER_FETCHED.search(path) is not None

    return is_ignored


def _ignore_lines(tree: Tree, folder: str) -> list[str]:
    file = tree.find(folder, ".sourceignore", Entry.FILE)
    return tree.read(file).decode(errors="replace").splitlines() if file else []
