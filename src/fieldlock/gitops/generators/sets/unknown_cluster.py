"""Builds an Application that holds values of a cluster which are not known, as far as the rest of it allows."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from glob import escape
from typing import Final

from msgspec.structs import replace

from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, MissingPathError, Scope
from fieldlock.gitops.generators.argocd.spec import CLUSTER_VARIABLE_PREFIX
from fieldlock.gitops.generators.sets.argocd_git import folders_matching
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.gitops.generators.specs import failing
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, id_of, text_at
from fieldlock.model.unknown import VARIABLE
from fieldlock.model.values import JsonObject, maps_at, value_at, with_value

_OF_A_CLUSTER: Final = re.compile(rf"{re.escape(CLUSTER_VARIABLE_PREFIX)}(?:(NAME|SERVER)\b)?[^:}}]*:?([^}}]*)\}}")


def builds_with_placeholders(
    manifest: Manifest, scope: Scope, builds_of: Callable[[Manifest, Scope], list[Build]]
) -> list[Build]:
    """`builds_of` gets an Application in which a plain word stands for each such value."""
    placeholders = Placeholders()
    paths = _Paths(scope.repository.tree, placeholders)
    value = placeholders.hidden(manifest.value, _OF_A_CLUSTER)
    places = [
        ("spec", "source"),
        *(("spec", "sources", index) for index, _ in enumerate(maps_at(value, ("spec", "sources")))),
    ]
    unknown = {path for path in manifest.unknown if VARIABLE.search(text_at(value, path))}
    for place in places:
        if isinstance(source := value_at(value, place), dict):
            value = with_value(value, place, source := paths.settled(source))
            # What is left unknown of its address makes the build a gap.
            address = ("repoURL", "chart", "targetRevision") if source.get("chart") else ("path",)
            unknown.update((*place, key) for key in address if placeholders.are_in(source.get(key)))
    builds = builds_of(replace(manifest, value=value, unknown=frozenset(unknown)), scope)
    restored = [_restored(build, manifest, placeholders, paths) for build in builds]
    return [replace(each, record=paths.folders, after=_after) for each in restored]


def _after(build: Build, old: Build | None) -> Build:
    """A folder that is gone may be the one that a cluster syncs."""
    before, now = old and old.record, build.record
    has_lost = isinstance(before, set) and isinstance(now, set) and not before <= now
    return replace(build, key=(build.key, None)) if has_lost else build


class _Paths:
    """Finds the files that a source may mean."""

    def __init__(self, tree: Tree, placeholders: Placeholders) -> None:
        self.tree = tree
        self.left_out: list[str] = []
        """The values files that some clusters may use."""
        self.folders: set[str] = set()
        """Those that a path with an unknown part may mean."""
        self.is_incomplete = False
        """Whether every cluster uses one of those."""
        self._placeholders = placeholders

    def settled(self, source: JsonObject) -> JsonObject:
        if not source.get("chart"):
            # With no URL, the paths show whether it is this repository.
            source = {
                **source,
                **{key: "" for key in ("repoURL", "targetRevision") if self._placeholders.are_in(source.get(key))},
            }
        if (folder := self._without_prefix(text_at(source, ("path",)))) and self.tree.find(
            "", folder, EntryType.FOLDER
        ):
            source = {**source, "path": folder}
        elif self._placeholders.are_in(path := text_at(source, ("path",))) and not source.get("chart"):
            pattern = posixpath.normpath("*".join(map(escape, self._placeholders.split(path))))
            self.folders.update(folders_matching(self.tree, pattern))
        if isinstance(listed := value_at(source, ("helm", "valueFiles")), list) and self._placeholders.are_in(listed):
            files: list[str] = []
            for reference in map(str, listed):
                files += self._values_files(reference, source, files)
            source = with_value(source, ("helm", "valueFiles"), files)
        return source

    def _without_prefix(self, path: str) -> str | None:
        """An unknown start of a path is the place of these folders in a larger repository, if they lie at the root."""
        first, *rest = self._placeholders.split(path)
        return rest[0] if not first and len(rest) == 1 and not rest[0].startswith("/") else None

    def _values_files(self, reference: str, source: JsonObject, earlier: list[str]) -> list[str]:
        if not self._placeholders.are_in(reference):
            return [reference]
        start = re.match(r"(?:\$[\w-]+)?/|", reference)[0]  # type: ignore[index]
        name, folder = reference.removeprefix(start), "" if start else text_at(source, ("path",))
        if (plain := self._without_prefix(name)) and self.tree.find(folder, plain, EntryType.FILE):
            return [start + plain]
        pieces = self._placeholders.split(posixpath.normpath(posixpath.join(folder, name)))
        pattern = "*".join(map(escape, pieces))
        found = (path for path, _ in self.tree.walk(posixpath.dirname(pieces[0])) if fnmatchcase(path, pattern))
        named = {path: f"{start or '/'}{path}" for path in found if start or not source.get("chart")}
        used = {posixpath.normpath(posixpath.join(folder, each)) for each in earlier}
        named = {path: each for path, each in named.items() if each not in earlier and path not in used}
        is_optional = value_at(source, ("helm", "ignoreMissingValueFiles")) is True
        if len(named) == 1 and not is_optional:
            return [*named.values()]
        self.left_out += named
        self.is_incomplete |= not is_optional
        return []


def _restored(build: Build, manifest: Manifest, placeholders: Placeholders, paths: _Paths) -> Build:
    files = frozenset(paths.tree.resolve("", path) for path in paths.left_out)
    some = f"{min(files)}{' and others' if len(files) > 1 else ''}" if files else "none is in the repository"
    doubt = f"which values files it takes depends on a cluster that is not known ({some})"

    def restored(run: Callable[[], BuildOutput]) -> BuildOutput:
        try:
            built = run()
        except InputError as error:
            raise (MissingPathError if isinstance(error, MissingPathError) else InputError)(
                placeholders.shown(error.cause), error.location
            ) from None
        except UnavailableError as error:
            error.args = (placeholders.shown(str(error)),)
            raise
        through = str(id_of(manifest.value))
        objects = (replace(each, sync=each.sync and replace(each.sync, through=through)) for each in built.manifests)
        return replace(
            built, manifests=[*map(placeholders.restored, objects)], caveat=built.caveat or (doubt if files else None)
        )

    run, with_crds = (
        (failing(UnavailableError(doubt)), None) if paths.is_incomplete else (build.run, build.run_with_crds)
    )
    return replace(
        build,
        subject=placeholders.shown(build.subject),
        key=(build.key, frozenset((file, paths.tree.read(file)) for file in files)),
        run=lambda attempt: restored(lambda: run(attempt)),
        run_with_crds=(lambda attempt, crds: restored(lambda: with_crds(attempt, crds))) if with_crds else None,
        inputs=(*build.inputs, *([BuildInputs(paths.tree, "", files)] if files else [])),
        defined_by=(manifest,),
        cluster=_cluster_named(placeholders.shown(build.cluster)),
        may_lack_values=True,
    )


def _cluster_named(destination: str) -> str:
    """Its name and its server lead to the same target."""
    found = _OF_A_CLUSTER.fullmatch(destination)
    if not (found and found[1]):
        return destination
    if found[2].startswith("name="):
        return found[2].removeprefix("name=")
    return f"unknown cluster with {found[2]}" if found[2] else "unknown cluster"
