"""An ApplicationSet, as its controller expands it. The Applications are then built like written ones."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Final

from msgspec.structs import replace

from fieldlock.appliers import argocd
from fieldlock.appliers.argocd import IN_CLUSTER
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, ChangedFile, Generator, References, Scope
from fieldlock.gitops.generators import specs
from fieldlock.gitops.generators.sets.argocd_git import fixed_folder
from fieldlock.gitops.generators.sets.argocd_parameters import ParameterSource
from fieldlock.gitops.generators.sets.argocd_spec import NEED_AN_API, ApplicationSetSpec, controller_settings
from fieldlock.gitops.generators.sets.argocd_syntax import TemplateSyntax
from fieldlock.gitops.generators.sets.argocd_template import applications_of
from fieldlock.gitops.generators.sets.cluster_conditions import conditions_in
from fieldlock.gitops.generators.sets.conditional import conditional_builds, has_only_unknown_clusters
from fieldlock.gitops.generators.sets.described_clusters import AssumedCluster
from fieldlock.gitops.generators.sets.expansion import existing_paths, expanded, not_expanded
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.gitops.generators.sets.set_record import SetRecord
from fieldlock.gitops.render.helm.chart import is_chart
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Tree
from fieldlock.model.errors import FieldlockError, InputError
from fieldlock.model.objects import Manifest, ObjectId, id_of, name_of
from fieldlock.model.values import (
    Json,
    JsonObject,
    texts_in,
    value_at,
    with_value,
)

_CATEGORY: Final = "application set"
_UNDECIDED: Final = (
    "what changed rests on a selector, an override or a condition, and which clusters that applies to is not known; "
    "add their Secrets or a snapshot"
)
_OVERRIDDEN: Final = "the Applications of the clusters that it overrides are not known; add their Secrets or a snapshot"
_PLACEMENT: Final = (("metadata", "name"), ("spec", "source"), ("spec", "sources"), ("spec", "destination"))
_NOW_KNOWN: Final = "its clusters were not known before, so their old Applications cannot be compared"
_NO_CLUSTER: Final = (
    "it selects no cluster, and the repository shows only Argo CD's own; add the others' Secrets or a snapshot"
)


class ApplicationSet(Generator):
    def builds(self, manifest: Manifest, scope: Scope) -> list[Build]:
        build = _build(manifest, scope, {})
        is_described = isinstance(build.record, SetRecord) and build.record.selectors
        return [replace(build if is_described else _if_deleted(build), after=partial(_after, manifest, scope))]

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


def _if_deleted(build: Build) -> Build:
    """The build for OLD, whose caveat counts only when the set is deleted."""
    if not (isinstance(build.record, SetRecord) and build.record.omits_overrides and build.cascades):
        return build
    built = build.run(0)
    loses_objects = any(argocd.cascades(each.value) for each in built.manifests)
    output = replace(built, caveat=built.caveat or (_OVERRIDDEN if loses_objects else None))
    return replace(build, run=lambda attempt: output)


def _after(owner: Manifest, scope: Scope, build: Build, old: Build | None) -> Build:
    """A selector that is edited most likely still picks some of the same clusters."""
    before, now = old and old.record, build.record
    if not (isinstance(before, SetRecord) and isinstance(now, SetRecord)):
        return build
    gone = [each for text, each in before.selectors.items() if text not in now.selectors]
    added = [text for text in now.selectors if text not in before.selectors]
    if added and len(gone) == len(added):
        build = _build(owner, scope, dict(zip(added, gone, strict=True)))
    # With no known cluster, the builds for the clusters that it describes show what selectors and overrides do.
    is_undecided = before.undecided != now.undecided and not has_only_unknown_clusters(before, now)
    return _following(owner, build, before, is_undecided=is_undecided or before.conditions != now.conditions)


def _build_for(
    owner: Manifest, scope: Scope, earlier_selectors: Mapping[str, LabelSelector], cluster: AssumedCluster
) -> Build:
    build = _build(owner, scope, earlier_selectors, cluster)

    def after(_: Build, old: Build | None) -> Build:
        before, now = old and old.record, build.record
        if not (isinstance(before, SetRecord) and isinstance(now, SetRecord)):
            return build
        return _following(owner, build, before, is_undecided=before.undecided != now.undecided)

    return replace(_if_deleted(build), after=after)


def _following(owner: Manifest, build: Build, before: SetRecord, *, is_undecided: bool) -> Build:
    """What NEW gives rests on OLD wherever the controller leaves an Application as it is, or clusters are not known."""
    if not isinstance(now := build.record, SetRecord):
        return build
    dropped = [each for name, each in before.applications.items() if name not in now.applications]
    if dropped and len(now.caveats) > len(before.caveats):
        # What seems to be gone may now come from a generator that was not run.
        return replace(build, key=(build.key, None), run=specs.failing(UnavailableError(now.caveats[-1])))
    caveats = [*now.caveats, *([_UNDECIDED] if is_undecided else [])]
    if before.idle_spec and now.idle_spec and before.idle_spec != now.idle_spec:
        caveats.append(_NO_CLUSTER)
    # The controller may see a file or a Secret change before it sees a new policy.
    spares = not argocd.set_deletes(now.policy) and (now.reads_only_itself or not argocd.set_deletes(before.policy))
    if before.selectors and now.registered:
        spares, caveats = True, [*caveats, _NOW_KNOWN]
    # `_build` sees a Secret go only if it is written out. One from a chart or a secretGenerator shows here.
    unregistered = before.registered - now.registered - set(IN_CLUSTER) if now.registered or now.selectors else set()
    stranded = [
        each for each in dropped if argocd.destination_of(each.value) in unregistered and argocd.cascades(each.value)
    ]
    updated = [_updated(before.applications.get(name), each, now) for name, each in now.applications.items()]
    output = BuildOutput(updated, context=dropped if spares else stranded, caveat=next(iter(caveats), None))
    if output == build.run(0):
        return build
    return replace(build, key=(build.key, expanded(_CATEGORY, owner, output).key), run=lambda attempt: output)


def _build(
    owner: Manifest, scope: Scope, earlier_selectors: Mapping[str, LabelSelector], assumed: AssumedCluster | None = None
) -> Build:
    placeholders = Placeholders()
    plain = replace(owner, value=placeholders.hidden(owner.value)) if owner.unknown else owner
    try:
        spec = specs.read_spec(plain, ApplicationSetSpec)
    except FieldlockError as error:
        return not_expanded(_CATEGORY, owner, error, placeholders, None)
    written = plain.value.get("spec")
    source = ParameterSource(written, scope, TemplateSyntax.of(spec), placeholders, earlier_selectors, assumed)
    policy = controller_settings(scope).policy_for(spec)
    try:
        applications, caveats = applications_of(plain, spec, source)
    except FieldlockError as error:
        if source.selectors and isinstance(error, InputError):
            error = UnavailableError(f"it does not expand for a cluster that is not known: {error.cause}")
        build = not_expanded(_CATEGORY, owner, error, placeholders, _read_by(owner, source, scope))
    else:
        made = specs.delivered(map(placeholders.restored, applications), argocd.set_sync_settings(owner.value, policy))
        compared, conditions = conditions_in(written if source.selectors and spec.go_template else None)
        record = SetRecord(
            applications={name_of(each.value): each for each in made},
            spec=spec,
            policy=policy,
            caveats=[*map(placeholders.shown, caveats)],
            selectors=source.selectors,
            comparisons={text: each.joined(compared) for text, each in source.comparisons.items()},
            build_for=partial(_build_for, owner, scope, earlier_selectors),
            conditions=conditions,
            undecided=_undecided(source, made),
            omits_overrides=source.omits_overrides,
            idle_spec=specs.fingerprint(written) if source.may_lack_clusters and not made else None,
            registered=source.registered,
            reads_only_itself=not (source.git.branches or source.clusters_read),
        )
        build = expanded(_CATEGORY, owner, BuildOutput(made, caveat=next(iter(record.caveats), None)))
        unshown = specs.fingerprint(written, _read_by(owner, source, scope)) if caveats else None
        described = (specs.fingerprint(written), record.undecided) if source.selectors and not assumed else None
        conditional = None if assumed else conditional_builds
        build = replace(build, key=(build.key, unshown, described), record=record, conditional=conditional)
    return replace(
        build,
        inputs=tuple(BuildInputs(tree, "", frozenset(files)) for tree, files in source.git.files.items()),
        branches=specs.other_branches(*source.git.branches),
        may_yield_more=source.may_lack_clusters or bool(source.selectors),
        cascades=argocd.set_cascades(owner.value, policy),
    )


def _read_by(owner: Manifest, source: ParameterSource, scope: Scope) -> Json:
    """What a set that was not wholly expanded depends on."""
    files = {file: tree.read(file) for tree, paths in source.git.files.items() for file in paths}
    template = {"spec": value_at(owner.value, ("spec", "template"), {})}
    named = existing_paths(ApplicationSet().references(template), scope)
    return files, source.git.folders, source.clusters_read, named, [*source.possible_reads()]


def _undecided(source: ParameterSource, made: Sequence[Manifest]) -> bytes:
    # What moves the unknown cluster's Application moves the overridden ones too, whose objects are other ones.
    places = [[value_at(each.value, path, None) for path in _PLACEMENT] for each in made if source.omits_overrides]
    return specs.fingerprint(sorted(set(map(specs.fingerprint, source.undecided))), places)


def _updated(old: Manifest | None, new: Manifest, now: SetRecord) -> Manifest:
    """The Application as the cluster will have it. One that the controller leaves as it is goes on syncing."""
    if old is None:
        return new
    if now.policy in ("create-only", "create-delete"):
        return replace(new, value=old.value, unknown=old.unknown)
    value = new.value
    for rule in now.spec.ignore_application_differences:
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
