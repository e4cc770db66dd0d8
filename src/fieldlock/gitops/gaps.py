"""Gaps for changes in files that no build reads."""

from collections.abc import Collection, Iterator, Sequence

from fieldlock.gitops.builds import ChangedFile, Scope
from fieldlock.gitops.generators.registry import APPLYING_KINDS, BY_FILE_NAME, BY_KIND, GENERATORS, paths_applied_by
from fieldlock.inputs.files import is_manifest_name
from fieldlock.inputs.tree import EntryType, Tree, is_within
from fieldlock.model.errors import Location
from fieldlock.model.objects import ObjectId, group_kind_of, id_of
from fieldlock.model.targets import Gap, Target, object_gap
from fieldlock.model.values import Json, same


def unread_files(
    paths: Sequence[str], old: Tree, scope: Scope, claimed: Collection[str], submodules: Collection[str]
) -> Iterator[Gap]:
    """`paths` may have changed, `scope` is that of the new side, and `claimed` are the files that some build reads."""
    new = scope.repository.tree
    unlisted = [*_unlisted_generators(new, claimed)] if any(path not in claimed for path in paths) else []

    def reason_for(path: str) -> str | None:
        if path in submodules:
            return "it is a submodule, whose old files are not read"
        if old.entry(path) and new.entry(path) and old.index.text(path) == new.index.text(path):
            return None
        before, after = _values_in(old, path), _values_in(new, path)
        differs, is_read = not same(before, after), path in claimed
        if differs and not is_read and (owner := next((o for top, o in unlisted if is_within(path, top)), None)):
            return f"{owner} is not followed, since it lies below a kustomization that does not list it"
        has_objects = any(isinstance(each, dict) and "apiVersion" in each for each in (*before, *after))
        file = ChangedFile(path, is_read, holds_settings=differs and not has_objects)
        return next(filter(None, (generator.unchecked(file, scope) for generator in GENERATORS)), None)

    for path in paths:
        if reason := reason_for(path):
            yield Gap(category="file", subject=path, reason=reason, location=Location(new.shown(path)))


def _values_in(tree: Tree, path: str) -> list[Json]:
    is_parsed = is_manifest_name(path) and tree.entry(path) is EntryType.FILE
    return [document.value for document in tree.index.documents(path)] if is_parsed else []


def _unlisted_generators(tree: Tree, claimed: Collection[str]) -> Iterator[tuple[str, ObjectId]]:
    """The file and the paths of each generator that its kustomization does not list. It may be applied by hand."""
    markers = {name for name, generator in BY_FILE_NAME.items() if not generator.owns_subfolders}
    for file in tree.index.files:
        if file not in claimed and tree.is_below(file, markers) and tree.index.may_hold(file, APPLYING_KINDS):
            for document in tree.index.find(BY_KIND, [file]):
                yield from ((path, id_of(document.value)) for path in (file, *paths_applied_by([document])) if path)


def values_for_other_targets(targets: Sequence[Target], tree: Tree) -> Iterator[Gap]:
    """Changed objects that a generator may take values from, in the targets that have no generator."""
    readers: dict[tuple[str, str], ObjectId] | None = None
    for target in targets:
        if any(group_kind_of(each.value) in BY_KIND for each in target.new):
            continue
        before = {id_of(each.value): each.value for each in target.old}
        for holder in target.new:
            identity = id_of(holder.value)
            if not identity.group and not same(before.get(identity, holder.value), holder.value):
                readers = _readers_of_values(tree) if readers is None else readers
                if reader := readers.get((identity.kind, identity.name)):
                    reason = f"{reader} may take values from it, but is in another target; name a target with both"
                    yield object_gap(holder, reason, target.name)


def _readers_of_values(tree: Tree) -> dict[tuple[str, str], ObjectId]:
    """The first generator that takes values from each kind and name."""
    sources = [document.value for document in tree.index.find(BY_KIND)][::-1]
    return {key: id_of(each) for each in sources for key in BY_KIND[group_kind_of(each)].references(each).values_from}
