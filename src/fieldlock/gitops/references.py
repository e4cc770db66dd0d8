"""Warnings for references between Flux's or Argo CD's objects that a change breaks, which stops reconciliation."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.appliers.argocd import APPLICATION, APPLICATION_SET
from fieldlock.appliers.flux import KUSTOMIZATION, sync_settings
from fieldlock.gitops.generators.names import HELM_RELEASE
from fieldlock.gitops.repository import ObjectIndex, ObjectQuery
from fieldlock.inputs.tree import Tree
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import GroupKind, Manifest, ObjectId, group_kind_of, id_of, namespace_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.targets import BROKEN_REFERENCE, Inputs, Target
from fieldlock.model.values import JsonObject, maps_at, value_at

_PROJECT = GroupKind("argoproj.io", "AppProject")
_PROJECT_PATHS = {APPLICATION: ("spec", "project"), APPLICATION_SET: ("spec", "template", "spec", "project")}
_SOURCE, _DEPENDENCIES = ("spec", "sourceRef"), ("spec", "dependsOn")


class _Reference(NamedTuple):
    path: FieldPath
    to: ObjectQuery


def with_broken_references(inputs: Inputs, old: Tree, new: Tree) -> Inputs:
    @cache
    def written(tree: Tree, kind: GroupKind) -> ObjectIndex:
        return ObjectIndex(Manifest(each.value, each) for each in tree.index.find([kind]))

    def copies(query: ObjectQuery) -> tuple[int, int]:
        return len(written(old, query.kind).find(query)), len(written(new, query.kind).find(query))

    targets = [replace(each, warnings=dict(_warnings(each, copies))) for each in inputs.targets]
    return replace(inputs, targets=targets)


def _warnings(
    target: Target, copies: Callable[[ObjectQuery], tuple[int, int]]
) -> Iterator[tuple[ObjectId, tuple[Finding, ...]]]:
    """`copies` counts an object in the files of each side, since a target has only what had to be built."""
    referring = [(each, references) for each in target.new if (references := [*_references(each.value)])]
    if not referring:
        return
    earlier = {id_of(each.value): each.value for each in target.old}
    built_before, built = ObjectIndex(target.old), ObjectIndex(target.new)

    def was_found(query: ObjectQuery) -> bool:
        return _always_exists(query) or bool(built_before.find(query) or copies(query)[0])

    def is_found(query: ObjectQuery) -> bool:
        if _always_exists(query) or built.find(query) or any(mark in str(query) for mark in ("${", "{{")):
            return True
        before, after = copies(query)
        # Once this target's copy has been removed, those that remain are other clusters'.
        return after > 0 and (after >= before or not built_before.find(query))

    reported: set[tuple[ObjectId, ObjectQuery]] = set()
    for manifest, references in sorted(referring, key=lambda each: len(each[0].delivered_by)):
        identity, now = id_of(manifest.value), {each.to for each in references}
        before = [*_references(earlier.get(identity, {}))]
        generating_set = manifest.delivered_by[-1:] if manifest.sync and manifest.sync.is_application_set else ()
        findings = []
        for path, to in references:
            same = [each for each in before if each.to == to]
            # Unless its object has gone, it has taken the place of another reference in the same field.
            former = same or [each for each in before if each.path[:2] == path[:2] and each.to not in now]
            # Searching the files is slow, so it is left out where neither the reference nor its object changed.
            if not former or (same and not built_before.find(to)) or is_found(to):
                continue
            found = next((each for each in former if was_found(each.to)), None)
            if found and not any((each, to) in reported for each in generating_set):
                reported.add((identity, to))
                findings.append(_warning(manifest, path, to, value_at(earlier[identity], found.path)))
        if findings:
            yield identity, tuple(findings)


def _references(obj: JsonObject) -> Iterator[_Reference]:
    """A HelmRelease's source is left out: without it the chart is not built, which is a gap."""

    def named_at(path: FieldPath, kind: GroupKind) -> _Reference:
        namespace = text_at(obj, (*path, "namespace")) or namespace_of(obj)
        return _Reference(path, ObjectQuery(kind, namespace, text_at(obj, (*path, "name"))))

    kind = group_kind_of(obj)
    if kind == KUSTOMIZATION and (source := sync_settings(obj).source) and source.kind:
        yield named_at(_SOURCE, source.group_kind)
    if kind in (KUSTOMIZATION, HELM_RELEASE):
        yield from (named_at((*_DEPENDENCIES, index), kind) for index in range(len(maps_at(obj, _DEPENDENCIES))))
    if (path := _PROJECT_PATHS.get(kind)) and (name := text_at(obj, path)):
        # A project is in Argo CD's namespace, which need not be the Application's.
        yield _Reference(path, ObjectQuery(_PROJECT, "", name))


def _always_exists(query: ObjectQuery) -> bool:
    return (query.kind, query.name) == (_PROJECT, "default")


def _warning(manifest: Manifest, path: FieldPath, to: ObjectQuery, old: object) -> Finding:
    return Finding(
        path=path,
        rule=BROKEN_REFERENCE,
        message=f"names no {to.kind.kind} of this repository, although it did before this change",
        severity=Severity.WARNING,
        old=old,
        new=value_at(manifest.value, path),
        hint="check the name; syncing stops unless the cluster has that object from elsewhere",
        location=manifest.origin.locate(path),
    )
