"""What Flux's generators share, above all following a `sourceRef` to the files behind it."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Final, TypeVar

from msgspec import field
from msgspec.structs import replace

from fieldlock.appliers.flux import cascades
from fieldlock.gitops.builds import Build, Scope
from fieldlock.gitops.generators.flux.artifact import ArtifactTree
from fieldlock.gitops.generators.flux.installation import FluxInstallation, installation_in
from fieldlock.gitops.generators.flux.names import BOOTSTRAP_NAME, SOURCE_GROUP
from fieldlock.gitops.generators.specs import PartialSpec, data_of, fingerprint, other_branches, read_spec, unusable
from fieldlock.gitops.remote import RemoteSource
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import CopiedTree, Tree
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import GroupKind, Manifest, id_of, namespace_of, text_at
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import with_value

ARTIFACT_GENERATOR: Final = GroupKind("source.extensions.fluxcd.io", "ArtifactGenerator")


class Reference(PartialSpec, frozen=True):
    name: str = ""
    kind: str = ""
    namespace: str = ""


class Revision(PartialSpec, frozen=True):
    branch: str = ""
    tag: str = ""
    semver: str = ""
    semver_filter: str = ""
    name: str = ""
    commit: str = ""
    digest: str = ""


class _Included(PartialSpec, frozen=True):
    repository: Reference


class _LayerSelector(PartialSpec, frozen=True):
    media_type: str = ""


class SourceSpec(PartialSpec, frozen=True):
    url: str = ""
    ref: Revision = Revision()
    insecure: bool = False
    ignore: str = ""
    sparse_checkout: tuple[str, ...] = ()
    layer_selector: _LayerSelector = _LayerSelector()
    include: tuple[_Included, ...] = ()


class _KubeConfig(PartialSpec, frozen=True):
    secret_ref: Reference = Reference()
    config_map_ref: Reference = Reference()


class ApplyingSpec(PartialSpec, frozen=True):
    """What a Kustomization and a HelmRelease have in common."""

    kube_config: _KubeConfig = _KubeConfig()
    common_metadata: dict[str, dict[str, str]] = field(default_factory=dict)

    def with_common_metadata(self, manifest: Manifest) -> Manifest:
        value = manifest.value
        for section in ("labels", "annotations"):
            for key, text in self.common_metadata.get(section, {}).items():
                value = with_value(value, ("metadata", section, key), text)
        return replace(manifest, value=value)

    @property
    def cluster(self) -> str:
        return self.kube_config.secret_ref.name or self.kube_config.config_map_ref.name


class _Copy(PartialSpec, frozen=True):
    source: str = field(name="from")
    to: str
    exclude: tuple[str, ...] = ()
    strategy: str = "Overwrite"


class _Artifact(PartialSpec, frozen=True):
    name: str
    copy: tuple[_Copy, ...] = ()


class _Aliased(Reference, frozen=True):
    alias: str = ""


class _GeneratorSpec(PartialSpec, frozen=True):
    sources: tuple[_Aliased, ...] = ()
    artifacts: tuple[_Artifact, ...] = ()


_Applying = TypeVar("_Applying", bound=ApplyingSpec)


def build_of(
    manifest: Manifest,
    scope: Scope,
    category: str,
    shape: type[_Applying],
    follow: Callable[[Manifest, _Applying, Scope, FluxInstallation, list[Manifest]], Build],
    holders: Sequence[tuple[str, str]],
) -> Build:
    """`follow` adds the objects that it finds to its last argument, so that they are known even if it fails.

    `holders` are the ConfigMaps and Secrets that it takes values from, by kind and name.
    """
    defined_by, spec, flux = [manifest], None, installation_in(scope)
    try:
        spec = read_spec(manifest, shape)
        build = replace(follow(manifest, spec, scope, flux, defined_by), branches=_branches_of(defined_by, scope))
    except FieldlockError as error:
        build = unusable(category, error, defined_by, spec)
        found = (scope.find(GroupKind("", kind), namespace_of(manifest.value), name) for kind, name in holders)
        build = replace(build, key=(build.key, fingerprint([each and data_of(each) for each in found])))
    return replace(
        build,
        category=category,
        subject=str(id_of(manifest.value)),
        defined_by=tuple(defined_by),
        cluster=spec.cluster if spec else "",
        cascades=cascades(manifest.value),
        tool_versions=ToolVersions(flux=flux.stated),
        # The rest of `gitops` tells the sides apart by their trees.
        inputs=tuple(each._replace(tree=whole_of(each.tree)) for each in build.inputs),
    )


def whole_of(tree: Tree) -> Tree:
    return tree.whole if isinstance(tree, ArtifactTree) else tree


def find_source(reference: Reference, namespace: str, scope: Scope, defined_by: list[Manifest]) -> Manifest | None:
    """The source object, which is added to `defined_by`. It is often installed by hand, outside any Kustomization."""
    address = GroupKind(SOURCE_GROUP, reference.kind), reference.namespace or namespace, reference.name
    source = scope.find(*address) or scope.repository.only_definition(*address)
    defined_by.extend([source] if source else [])
    return source


def checkout(reference: Reference, namespace: str, path: str, scope: Scope, defined_by: list[Manifest]) -> Tree:
    """The artifact of a source. `path` is what is wanted from it."""
    if reference.kind == "ExternalArtifact":
        return _generated(reference, namespace, scope, defined_by)
    source = find_source(reference, namespace, scope, defined_by)
    spec = read_spec(source, SourceSpec) if source else SourceSpec()
    is_git = reference.kind == "GitRepository"
    is_own = reference.name == BOOTSTRAP_NAME or ((is_git or not source) and scope.repository.may_be(spec.url, path))
    if not is_own and not (source and reference.kind in ("GitRepository", "OCIRepository")):
        place = f"is {without_credentials(spec.url)}, not" if spec.url else "is not in"
        raise UnavailableError(f"its source, {reference.kind} {reference.name}, {place} this repository")
    if spec.include:
        raise UnavailableError(f"its source, {reference.kind} {reference.name}, includes other repositories")
    if not is_own:
        tree = scope.fetched(_remote_repository(spec) if is_git else _remote_artifact(spec))
    elif is_git and spec.ref.semver and not spec.ref.commit and not spec.ref.name:
        raise UnavailableError(f"its source follows the tags {spec.ref.semver}, not a branch")
    else:
        named_tag = spec.ref.name if spec.ref.name.startswith("refs/tags/") else ""
        tree = scope.repository.at((spec.ref.commit or named_tag or spec.ref.tag or None) if is_git else None)
    for index, wanted in enumerate(spec.sparse_checkout):
        if source and tree.entry(tree.resolve("", wanted.lstrip("/"))) is None:
            cause = f"the sparseCheckout of {id_of(source.value)} names {wanted}, which does not exist"
            raise InputError(cause, source.origin.locate(("spec", "sparseCheckout", index)))
    rules = spec.ignore, spec.sparse_checkout
    return scope.tools.once(("artifact", tree, rules), lambda: ArtifactTree(tree, *rules))


def _remote_repository(spec: SourceSpec) -> RemoteSource:
    ref = spec.ref
    named = f"refs/tags/{ref.tag}" if ref.tag else f"refs/heads/{ref.branch or 'master'}"
    exact = ref.commit or ref.name
    return RemoteSource("git", spec.url, exact or ref.semver or named, is_range=bool(ref.semver and not exact))


def _remote_artifact(spec: SourceSpec) -> RemoteSource:
    ref = spec.ref
    is_range = bool(ref.semver and not ref.digest)
    if is_range and ref.semver_filter:
        raise UnavailableError("its source picks its tag with a semverFilter, which is not followed")
    revision = ref.digest or ref.semver or ref.tag or "latest"
    return RemoteSource("oci", spec.url, revision, is_range, spec.insecure, spec.layer_selector.media_type)


def _branches_of(defined_by: list[Manifest], scope: Scope) -> frozenset[str]:
    sources = (each.value for each in defined_by if each.value["kind"] == "GitRepository")
    sources = (each for each in sources if not scope.is_remote(text_at(each, ("spec", "url"))))
    names = (text_at(each, ("spec", "ref", key)) for each in sources for key in ("branch", "name"))
    return other_branches(*(name for name in names if not name.startswith("refs/tags/")))


def _generated(reference: Reference, namespace: str, scope: Scope, defined_by: list[Manifest]) -> Tree:
    for generator in scope.find_all(ARTIFACT_GENERATOR):
        if namespace_of(generator.value) not in ("", reference.namespace or namespace):
            continue
        spec = read_spec(generator, _GeneratorSpec)
        for artifact in spec.artifacts:
            if artifact.name == reference.name:
                return _assembled(generator, spec, artifact, scope, defined_by)
    raise UnavailableError(f"no ArtifactGenerator here makes its source, ExternalArtifact {reference.name}")


def _assembled(
    generator: Manifest, spec: _GeneratorSpec, artifact: _Artifact, scope: Scope, defined_by: list[Manifest]
) -> Tree:
    copied: dict[str, str] = {}
    for copy in artifact.copy:
        alias, _, pattern = copy.source.removeprefix("@").partition("/")
        source = next((source for source in spec.sources if source.alias == alias), Reference())
        fixed = re.split(r"[*?\[{]", pattern)[0]
        base = posixpath.dirname(fixed.rstrip("/") if fixed == pattern else fixed)
        is_plain = copy.strategy == "Overwrite" and source.kind != "ExternalArtifact"
        tree = checkout(source, namespace_of(generator.value), fixed, scope, defined_by) if is_plain else None
        if tree is None or whole_of(tree) is not scope.repository.tree:
            defined_by.append(generator)
            raise UnavailableError(f"{id_of(generator.value)} does more than copy files of this branch")
        destination = copy.to.removeprefix("@artifact").lstrip("/")
        for path, real in tree.walk(tree.resolve("", base)):
            name = path.removeprefix(base).lstrip("/")
            is_wanted = glob_matches(pattern, path) or (fixed == pattern and path.startswith(f"{fixed.rstrip('/')}/"))
            excluded = (glob_matches(each, text) for each in copy.exclude for text in (path, posixpath.basename(path)))
            if is_wanted and not any(excluded):
                is_renamed = path == pattern and destination and not destination.endswith("/")
                place = f"/{destination}" if is_renamed else f"/{destination}/{name}"
                copied[posixpath.normpath(place).lstrip("/")] = real
    return CopiedTree(scope.repository.tree, copied)
