"""A Flux Kustomization, built as kustomize-controller builds it, with its `postBuild` variables."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Final, NamedTuple

from msgspec import Struct, field

from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Build, BuildOutput, Generator, References, Scope
from fieldlock.gitops.generators.flux import sources
from fieldlock.gitops.generators.flux.envsubst import UNKNOWN_MARK, PostBuildVariables, substitute
from fieldlock.gitops.generators.flux.sources import ApplyingSpec, Checkout, Reference
from fieldlock.gitops.generators.specs import PartialSpec, delivered, fingerprint
from fieldlock.gitops.render.kustomize.build import Output, build_stage
from fieldlock.gitops.render.kustomize.stage import Stage, existing_folders, kustomization_in
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.patterns import ignore_matcher
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree, ancestors
from fieldlock.inputs.unknown import PLAIN_VARIABLE
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import GroupKind, Manifest, Origin, SyncSettings, annotation_of, id_of, label_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, describe, texts_in, with_texts

# The YAML files that source-controller leaves out of every artifact.
_NEVER_FETCHED: Final = re.compile(
    r"(?:^|/)(?:\.github/|\.circleci/|(?:\.travis|\.gitlab-ci|appveyor|\.drone|\.goreleaser|codeship-\w+)\.yml$"
    r"|(?:cloudbuild|\.sops|\.flux)\.yaml$)"
)
_SUBSTITUTE: Final = "kustomize.toolkit.fluxcd.io/substitute"


class _PostBuild(PartialSpec, frozen=True):
    substitute: dict[str, Json] = field(default_factory=dict)
    substitute_from: tuple[Reference, ...] = ()
    substitute_strategy: str = ""


class _KustomizationSpec(ApplyingSpec, frozen=True):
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
    post_build: _PostBuild = _PostBuild()
    force: bool = False
    prune: bool = False
    deletion_policy: str = "MirrorPrune"


class FluxKustomization(Generator):
    kinds = (GroupKind("kustomize.toolkit.fluxcd.io", "Kustomization"),)
    applies_folders = True
    bootstrap_folder = sources.BOOTSTRAP_NAME

    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        return [sources.build_of(manifest, scope, "kustomization", _KustomizationSpec, _build)]

    def references(self, value: JsonObject) -> References:
        path = text_at(value, ("spec", "path"))
        return References([path] if path else [], sources.holders_named(value, "postBuild", "substituteFrom"))


def _build(manifest: Manifest, spec: _KustomizationSpec, scope: Scope, defined_by: list[Manifest]) -> Build:
    if ("spec", "path") in manifest.unknown:
        raise UnavailableError("its path holds a variable whose value is not known")
    source = sources.checkout(spec.source_ref, id_of(manifest.value).namespace, spec.path, scope, defined_by)
    tree, location = source.tree, manifest.origin.locate
    folder = tree.resolve("", spec.path.lstrip("/"), location(("spec", "path")) if ".." in spec.path else None)
    if tree.entry(folder) is not EntryType.FOLDER:
        raise InputError(f"the path {spec.path} is not a folder of the repository", location(("spec", "path")))
    stage = scope.tools.once(
        ("stage", source, folder, fingerprint(spec)), lambda: Stage(tree, folder, _edits(spec, source, folder))
    )
    substitution = _Substitution(manifest, spec.post_build, scope, None if stage.remotes else stage.files.values())
    sync = SyncSettings(applier="flux", through=str(id_of(manifest.value)), force=spec.force, prune=spec.prune)

    def run(attempt: int) -> BuildOutput:
        manifests = map(substitution.applied_to, build_stage(stage, scope.tools))
        return BuildOutput(delivered(map(spec.with_common_metadata, manifests), sync))

    variables = substitution.variables.values if substitution.variables else {}
    policy = spec.deletion_policy
    return Build(
        key=(stage.key, fingerprint(substitution.variables, spec.common_metadata, sync)),
        run=run,
        inputs=(stage.inputs._replace(edits=_as_json(spec.patches), variables=variables),),
        secrets=frozenset(substitution.secrets.items()),
        cascades=spec.prune if policy == "MirrorPrune" else policy != "Orphan",
    )


def _edits(spec: _KustomizationSpec, source: Checkout, folder: str) -> JsonObject:
    scanned = _scan(source, folder) if kustomization_in(source.tree, folder) is None else ()
    existing = existing_folders(source.tree, folder, spec.components)
    return {
        "resources": [f"./{path.removeprefix(folder).lstrip('/')}" for path in scanned],
        "namespace": spec.target_namespace,
        "namePrefix": spec.name_prefix,
        "nameSuffix": spec.name_suffix,
        "patches": [{key: patch[key] for key in ("patch", "target") if key in patch} for patch in spec.patches],
        "patchesStrategicMerge": [_as_json(patch) for patch in spec.patches_strategic_merge],
        "patchesJson6902": [{**patch, "patch": _as_json(patch.get("patch"))} for patch in spec.patches_json6902],
        "components": existing if spec.ignore_missing_components else spec.components,
        "images": spec.images,
    }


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

    paths = (path for path, _ in tree.walk(folder, enter))
    yield from (path for path in paths if path.endswith((".yaml", ".yml")) and not is_ignored(path))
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
    file = tree.find(folder, ".sourceignore", EntryType.FILE)
    return tree.read(file).decode(errors="replace").splitlines() if file else []


class _Definition(NamedTuple):
    text: str | None
    holder: Manifest
    path: FieldPath

    @property
    def is_hidden(self) -> bool:
        return self.holder.value["kind"] == "Secret" or self.path in self.holder.unknown


class _SubstitutedOrigin(Struct, frozen=True):
    written: JsonObject
    origin: Origin
    definitions: Mapping[str, _Definition]

    def locate(self, path: FieldPath) -> Location:
        """A value that is just one variable was written where the variable is set."""
        variable = PLAIN_VARIABLE.fullmatch(text_at(self.written, path))
        if variable and (definition := self.definitions.get(variable[1])):
            return definition.holder.origin.locate(definition.path)
        return self.origin.locate(path)


class _Substitution:
    """Only the variables that the files use count, so that a change to another one builds nothing."""

    def __init__(
        self, kustomization: Manifest, spec: _PostBuild, scope: Scope, contents: Iterable[bytes] | None
    ) -> None:
        """Without `contents`, as for a remote base, any variable may be used."""
        used = {name.decode() for content in contents or () for name in re.findall(rb"\$\{#?(\w+)", content)}
        references = spec.substitute_from if used or contents is None else ()
        namespace = id_of(kustomization.value).namespace
        holders = [scope.find(GroupKind("", each.kind), namespace, each.name) for each in references]
        definitions = {
            name: _Definition(text, holder, ("data", name))
            for holder in filter(None, holders)
            for name, text in sources.data_of(holder).items()
        }
        for name, value in spec.substitute.items():
            text = value if isinstance(value, str) else describe(value)
            definitions[name] = _Definition(text, kustomization, ("spec", "postBuild", "substitute", name))
        self._definitions = {name: each for name, each in definitions.items() if name in used or contents is None}
        self.secrets = {name: each.text for name, each in self._definitions.items() if each.is_hidden}
        values = {
            name: None if each.is_hidden or each.text is None else each.text.replace("\n", "")
            for name, each in self._definitions.items()
        }
        # With no variables at all Flux skips the step, and even defaults stay as they are written.
        is_on = spec.substitute or spec.substitute_from or spec.substitute_strategy == "Always"
        self.variables = PostBuildVariables(values, complete=None not in holders) if is_on else None

    def applied_to(self, output: Output) -> Manifest:
        """Flux substitutes in the YAML text, so a variable can give a number or a whole map."""
        written, text = output.document.value, output.document.text
        is_disabled = "disabled" in (label_of(written, _SUBSTITUTE), annotation_of(written, _SUBSTITUTE))
        if self.variables is None or is_disabled or "$" not in text:
            return output.as_manifest()
        try:
            documents = list(objects_among(read_documents(substitute(text, self.variables).encode(), "postBuild")))
            if len(documents) != 1:
                raise InputError("it is no longer one object")
        except InputError as error:
            cause = f"postBuild substitution fails for {id_of(written)}: {error.cause}"
            raise InputError(cause, output.origin.locate(())) from None
        manifest = output.as_manifest(documents[0].value)
        unknown = manifest.unknown.union(
            tuple(_unmarked(step) if isinstance(step, str) else step for step in path)
            for path, each in texts_in(manifest.value)
            if UNKNOWN_MARK in each
        )
        origin = _SubstitutedOrigin(written, output.origin, self._definitions)
        return Manifest(with_texts(manifest.value, _unmarked), origin, unknown)


def _unmarked(text: str) -> str:
    return text.replace(UNKNOWN_MARK, "")
