"""An ApplicationSet, as its controller expands it. The Applications are then built like written ones."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Final, NamedTuple

from msgspec.structs import replace

from fieldlock.appliers import argocd
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, ChangedFile, Generator, References, Scope
from fieldlock.gitops.generators import specs
from fieldlock.gitops.generators.sets.argocd_git import fixed_folder
from fieldlock.gitops.generators.sets.argocd_parameters import ParameterSource, types_of
from fieldlock.gitops.generators.sets.argocd_spec import NEED_AN_API, ApplicationSetSpec, controller_settings
from fieldlock.gitops.generators.sets.argocd_syntax import TemplateSyntax
from fieldlock.gitops.generators.sets.dialects import first_value
from fieldlock.gitops.generators.sets.expansion import TemplateOrigin, expanded, faults_at, not_expanded
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.gitops.render.helm.chart import is_chart
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Tree
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import Manifest, ObjectId, id_of, name_of, namespace_of, text_at
from fieldlock.model.values import (
    ABSENT,
    Json,
    JsonObject,
    merge_patched,
    texts_in,
    value_at,
    with_value,
    without_nulls,
)

_CATEGORY: Final = "application set"
_FINALIZERS: Final = ("metadata", "finalizers")
_ASKS_OF_CLUSTER: Final = re.compile(
    r"\{\{(?=[^}]*\b(?:if|with|range|eq|ne|ternary|has\w+|contains|regexMatch)\b)"
    r"[^}]*(?:\bmetadata\b|[ (]\$?\.(?:name|nameNormalized|server|project)\b)"
)
_UNDECIDED: Final = (
    "a selector, an override or a condition changed, and which clusters it applies to is not known; "
    "add their Secrets or a snapshot"
)


class _SetRecord(NamedTuple):
    """What NEW needs to know of OLD."""

    applications: Mapping[str, Manifest]
    selectors: Mapping[str, LabelSelector]
    undecided: bytes
    not_run: int
    """How many of its generators could not be run."""


class ApplicationSet(Generator):
    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        return [replace(_build(manifest, scope, None, {}), after=partial(_after, manifest, scope))]

    def references(self, value: JsonObject) -> References:
        named = (
            text for path, text in texts_in(value_at(value, ("spec",))) if path[-1:] == ("path",) and text != "path"
        )
        return References([folder for text in named if (folder := fixed_folder(text))])

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        tree, (folder, name) = scope.repository.tree, posixpath.split(file.path)
        if name == "values.yaml" and is_chart(tree, folder):
            return None
        globs = scope.tools.once((self, tree), lambda: [*_files_of_sets_that_need_an_api(tree)])
        owner = next((owner for pattern, owner in globs if glob_matches(pattern, file.path)), None)
        return f"it may steer {owner}, whose generator needs an API" if owner else None


def _after(manifest: Manifest, scope: Scope, build: Build, old: Build | None) -> Build:
    before, now = old and old.record, build.record
    if not (isinstance(before, _SetRecord) and isinstance(now, _SetRecord)):
        return build
    # A selector that is edited most likely still picks some of the same clusters.
    gone = [each for text, each in before.selectors.items() if text not in now.selectors]
    added = [text for text in now.selectors if text not in before.selectors]
    stand_ins = dict(zip(added, gone, strict=True)) if len(gone) == len(added) else {}
    spec = specs.read_spec(manifest, ApplicationSetSpec)
    is_plain = "create-" not in controller_settings(scope).policy_for(spec) and not spec.ignore_application_differences
    if is_plain and not stand_ins and before.undecided == now.undecided and not now.not_run:
        return build
    return _build(manifest, scope, before, stand_ins)


def _build(owner: Manifest, scope: Scope, before: _SetRecord | None, stand_ins: Mapping[str, LabelSelector]) -> Build:
    placeholders = Placeholders()
    written = placeholders.hidden(owner.value) if owner.unknown else owner.value
    try:
        spec = specs.read_spec(replace(owner, value=written), ApplicationSetSpec)
    except FieldlockError as error:
        return not_expanded(_CATEGORY, owner, error, placeholders, None)
    source = ParameterSource(written.get("spec"), scope, TemplateSyntax.of(spec), placeholders, stand_ins)
    policy, caveats = controller_settings(scope).policy_for(spec), list[str]()
    try:
        applications = _applications(replace(owner, value=written), spec, source, caveats)
        sync = argocd.set_sync_settings(owner.value, policy)
        by_name = {name_of(each.value): replace(each, sync=sync) for each in map(placeholders.restored, applications)}
        record = _SetRecord(by_name, source.selectors, _undecided(written, spec, source), len(caveats))
        if before and len(caveats) > before.not_run and before.applications.keys() - by_name.keys():
            raise UnavailableError(caveats[-1])  # What seems to be gone may now come from that generator.
        if before:
            by_name = {
                name: _updated(before.applications.get(name), each, spec, policy) for name, each in by_name.items()
            }
            caveats += [_UNDECIDED] if stand_ins or before.undecided != record.undecided else []
        caveat = placeholders.shown(caveats[0]) if caveats else None
        build = replace(expanded(_CATEGORY, owner, BuildOutput([*by_name.values()], caveat=caveat)), record=record)
        if caveat:
            build = replace(
                build,
                key=(build.key, not_expanded(_CATEGORY, owner, UnavailableError(), placeholders, _read_by(source)).key),
            )
    except FieldlockError as error:
        if source.selectors and isinstance(error, InputError):
            error = UnavailableError(f"it does not expand for a cluster that is not known: {error.cause}")
        build = not_expanded(_CATEGORY, owner, error, placeholders, _read_by(source))
    return replace(
        build,
        inputs=tuple(BuildInputs(tree, "", frozenset(files)) for tree, files in source.git.files.items()),
        branches=specs.other_branches(*source.git.branches),
        cascades=argocd.set_cascades(owner.value, policy),
    )


def _read_by(source: ParameterSource) -> Json:
    files = {file: tree.read(file) for tree, paths in source.git.files.items() for file in paths}
    return files, source.git.folders, source.clusters_read


def _undecided(written: JsonObject, spec: ApplicationSetSpec, source: ParameterSource) -> bytes:
    """What the Applications of an unknown cluster do not show. A template takes only one branch for it."""
    texts = texts_in(written["spec"]) if source.selectors and spec.go_template else ()
    conditions = {text for _, text in texts if _ASKS_OF_CLUSTER.search(text)}
    return specs.fingerprint(sorted(conditions), sorted({specs.fingerprint(each) for each in source.undecided}))


def _applications(
    owner: Manifest, spec: ApplicationSetSpec, source: ParameterSource, caveats: list[str]
) -> list[Manifest]:
    """A generator that cannot be run adds to `caveats`, and the others still count."""
    applications: dict[str, Manifest] = {}
    generators = [
        (index, each, name)
        for index, each in enumerate(value_at(owner.value, ("spec", "generators"), []))
        for name in types_of(each)
    ]
    for index, generator, name in generators:
        try:
            with faults_at(owner, "spec", "generators", index):
                found = source.of(generator, name)
        except UnavailableError as error:
            caveats.append(str(error))
            continue
        template = _with_defaults(without_nulls(value_at(generator, (name, "template"), {})), spec.template)
        for parameters in found:
            value = _application(owner, spec, template, parameters)
            if source.clusters_read and _destination_of(value) in source.destinations.leaving:
                value = argocd.without_finalizer(value)
            if not (own_name := name_of(value)) or own_name in applications:
                cause = (
                    f"it makes two Applications named {own_name}"
                    if own_name
                    else "it makes an Application with no name"
                )
                raise InputError(cause, owner.origin.locate(("spec", "template", "metadata", "name")))
            applications[own_name] = Manifest(value, TemplateOrigin(owner.origin, ("spec", "template")))
    if caveats and len(caveats) == len(generators):
        raise UnavailableError(caveats[0])
    return [*applications.values()]


def _destination_of(application: JsonObject) -> str:
    return text_at(application, ("spec", "destination", "name")) or text_at(
        application, ("spec", "destination", "server")
    )


def _with_defaults(own: Json, base: Json) -> Json:
    """A generator's template. What it leaves empty comes from that of the set."""
    if isinstance(own, dict) and isinstance(base, dict):
        return {**base, **{key: _with_defaults(member, base.get(key, member)) for key, member in own.items()}}
    return own or base


def _application(owner: Manifest, spec: ApplicationSetSpec, template: JsonObject, parameters: JsonObject) -> JsonObject:
    syntax = TemplateSyntax.of(spec)
    with faults_at(owner, "spec", "template"):
        filled = syntax.filled(
            {"metadata": value_at(template, ("metadata",), {}), "spec": value_at(template, ("spec",), {})}, parameters
        )
    value = {"apiVersion": "argoproj.io/v1alpha1", "kind": argocd.APPLICATION.kind, **filled}
    if parameters and not spec.sync_policy.preserve_resources_on_deletion and not value_at(value, _FINALIZERS, None):
        value = with_value(value, _FINALIZERS, [argocd.FINALIZER])
    if spec.template_patch is not None:
        with faults_at(owner, "spec", "templatePatch"):
            value = _patched(value, first_value(syntax.text(spec.template_patch, parameters), {}))
    return dict(with_value(value, ("metadata", "namespace"), namespace_of(owner.value) or ABSENT))


def _patched(application: JsonObject, patch: Json) -> JsonObject:
    """A strategic merge patch, in which only the finalizers are a list that merges. It cannot change the project."""
    if not isinstance(patch, dict):
        raise InputError("templatePatch must give a map")
    patched = merge_patched(application, {key: patch[key] for key in ("metadata", "spec") if key in patch})
    added, own = value_at(patch, _FINALIZERS), value_at(application, _FINALIZERS)
    if isinstance(added, list) and isinstance(own, list):
        patched = with_value(patched, _FINALIZERS, [*added, *(each for each in own if each not in added)])
    return dict(with_value(patched, ("spec", "project"), value_at(application, ("spec", "project"))))


def _updated(old: Manifest | None, new: Manifest, spec: ApplicationSetSpec, policy: str) -> Manifest:
    """The Application as the cluster will have it. One that the controller leaves as it is goes on syncing."""
    if old is None:
        return new
    if policy in ("create-only", "create-delete"):
        return replace(new, value=old.value, unknown=old.unknown)
    value = new.value
    for rule in spec.ignore_application_differences:
        if rule.name in ("", name_of(value)):
            for path in filter(None, rule.paths):
                value = with_value(value, path, value_at(old.value, path))
    return replace(new, value=value)


def _files_of_sets_that_need_an_api(tree: Tree) -> Iterator[tuple[str, ObjectId]]:
    """Globs for the files that each one takes its parameters and values from."""
    for document in tree.index.find([argocd.APPLICATION_SET]):
        texts: Sequence[tuple[tuple[str | int, ...], str]] = [*texts_in(value_at(document.value, ("spec",)))]
        if any(place[-3:-2] == ("generators",) and place[-1] in NEED_AN_API for place, _ in texts):
            for place, text in texts:
                is_named = place[-2:-1] == ("valueFiles",) or (place[-3:-2], place[-1:]) == (("files",), ("path",))
                if is_named and (pattern := _as_glob(text)):
                    yield pattern, id_of(document.value)


def _as_glob(reference: str) -> str | None:
    """It matches the end of a path, since what a values file is relative to is itself a template."""
    pattern = re.sub(r"\{\{.*?\}\}|\*+", "**", re.sub(r"^(?:\$[\w-]+/|\.*/)+", "", reference))
    return f"**/{pattern}" if re.search(r"\w", posixpath.splitext(pattern)[0]) and "{" not in pattern else None
