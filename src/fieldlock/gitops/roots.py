"""Chooses the roots among what two trees hold, and walks each as a target."""

import posixpath
from collections.abc import Collection, Iterable
from typing import Final, NamedTuple

from fieldlock.gitops.builds import Build
from fieldlock.gitops.clues import Clues, leads_on
from fieldlock.gitops.layout import Layout
from fieldlock.gitops.loose import LooseFiles
from fieldlock.gitops.side import Side
from fieldlock.gitops.walk import Builder, Interest, Walk
from fieldlock.inputs.tree import ancestors, is_within

_BOOTSTRAP_FOLDER: Final = "flux-system"
_LOOSE_SUBJECT: Final = "plain files"


class _Candidate(NamedTuple):
    folder: str
    units: tuple[Build | None, Build | None]
    markers: frozenset[str]
    """The files whose use by something else makes this a part of it, not a root."""

    @property
    def clues(self) -> Clues:
        return Clues(part for unit in self.units if unit for part in unit.ingredients)

    @property
    def target(self) -> str | None:
        """Flux's bootstrap folder stands for the cluster around it."""
        parent, name = posixpath.split(self.folder)
        folder = parent if name == _BOOTSTRAP_FOLDER else self.folder
        return None if folder in ("", ".") else folder


class Roots:
    def __init__(
        self, layouts: tuple[Layout, Layout], loose: LooseFiles, interest: Interest, named: Collection[str] = ()
    ) -> None:
        """`named` are the folders that are roots because the user said so."""
        self.claimed: set[str] = set()
        """The files that some root uses, on either side."""
        self._layouts = layouts
        self._loose = loose
        self._interest = interest
        self._named = named
        self._held_in_place = self._files_of_lasting_folders()

    def walk_each(self, builder: Builder, scope: Collection[str], *, wants_plain_files: bool) -> list[Walk]:
        """Those that deliver others go first, since what they deliver is no root."""
        folders = self._folder_candidates()
        leaders = [each for each in (*folders, *self._loose_leaders()) if each.clues.leads_on]
        covered = self._covered(leaders)
        walks = self._walk_leaders([each for each in leaders if each.folder not in covered], builder)
        walks += self._walk_leaders([each for each in leaders if each.folder in covered], builder)
        rest = [each for each in folders if not each.clues.leads_on and self._is_free(each)]
        later = [self._walk(each.target, [each]) for each in rest]
        names = [name for name in self._free_files() if not scope or any(is_within(name, top) for top in scope)]
        for folder, members in self._loose.split(names).items():
            files = self._loose_candidate(folder, members, _LOOSE_SUBJECT)
            later.append(self._walk(folder or None, [files], is_wanted=wants_plain_files))
        builder.complete(later)
        self.claimed.update(*map(self.claims, later))
        return [*walks, *later]

    def walk_as_one(self, name: str | None, given: tuple[Build | None, Build | None], *, is_wanted: bool) -> Walk:
        """Everything in one target. `given` is what a side has besides its tree."""
        files = self._loose_candidate("", self._free_files(), _LOOSE_SUBJECT)
        candidates = [*self._folder_candidates(), files, _Candidate("", given, frozenset())]
        return self._walk(name, candidates, is_wanted=is_wanted)

    def _files_of_lasting_folders(self) -> set[str]:
        """A file that a kustomization stops or starts using was not applied by itself on the other side."""
        lasting = self._layouts[0].folders.keys() & self._layouts[1].folders.keys()
        return {
            name for layout in self._layouts for name in layout.names_read_by(map(layout.folders.__getitem__, lasting))
        }

    def _folder_candidates(self) -> list[_Candidate]:
        old, new = self._layouts
        parts = (old.parts_of_others() | new.parts_of_others() | old.libraries | new.libraries) - set(self._named)
        return [
            _Candidate(
                name,
                (old.folders.get(name), new.folders.get(name)),
                frozenset(layout.marker_of(name) for layout in self._layouts if name in layout.folders),
            )
            for name in sorted((old.folders.keys() | new.folders.keys()) - parts)
        ]

    def _free_files(self) -> list[str]:
        for layout in self._layouts:
            for name in layout.names_read_by(layout.folders.values()) | self._held_in_place:
                layout.loose.pop(name, None)
        return sorted({name for layout in self._layouts for name in layout.loose} - self.claimed)

    def _loose_candidate(self, folder: str, names: Collection[str], subject: str) -> _Candidate:
        old, new = (self._loose.unit(side, subject, names) for side in (0, 1))
        return _Candidate(folder, (old, new), frozenset(names))

    def _loose_leaders(self) -> list[_Candidate]:
        by_folder: dict[str, list[str]] = {}
        for name in self._free_files():
            by_folder.setdefault(posixpath.dirname(name), []).append(name)
        return [
            self._loose_candidate(folder, names, folder or ".")._replace(markers=frozenset(leading))
            for folder, names in by_folder.items()
            if (leading := [name for name in names if self._leads_on(name)])
        ]

    def _leads_on(self, name: str) -> bool:
        return any(leads_on(layout.tree.read(layout.loose[name])) for layout in self._layouts if name in layout.loose)

    def _covered(self, leaders: list[_Candidate]) -> set[str]:
        """A guess, from the paths as written, at which leaders another one delivers. It only spares builds."""
        layout = self._layouts[1]
        owners: dict[str, set[str]] = {}
        for each in leaders:
            for path in each.clues.delivered_paths():
                name = layout.name_of(posixpath.normpath(f"/{path}").lstrip("/"))
                owners.setdefault(name.removeprefix("."), set()).add(each.folder)
        return {
            each.folder
            for each in leaders
            if any(
                owner != each.folder
                for path in (each.folder, *ancestors(each.folder))
                for owner in owners.get(path, ())
            )
        }

    def _walk_leaders(self, leaders: list[_Candidate], builder: Builder) -> list[Walk]:
        by_target: dict[str | None, list[_Candidate]] = {}
        for each in filter(self._is_free, leaders):
            by_target.setdefault(each.target, []).append(each)
        walks = [self._walk(target, members) for target, members in by_target.items()]
        builder.complete(walks)
        claims = {walk.name: self.claims(walk) for walk in walks}
        kept = set()
        for target in sorted(claims, key=lambda target: -len(claims[target])):
            if any(map(self._is_free, by_target[target])):
                kept.add(target)
                self.claimed |= claims[target]
        return [walk for walk in walks if walk.name in kept]

    def _is_free(self, candidate: _Candidate) -> bool:
        return candidate.folder in self._named or not candidate.markers <= self.claimed

    def claims(self, walk: Walk) -> set[str]:
        sides = zip(self._layouts, (walk.old, walk.new), strict=True)
        return {name for layout, side in sides for name in layout.names_read_by(n.unit for n in side.nodes.values())}

    def _walk(self, name: str | None, candidates: Iterable[_Candidate], *, is_wanted: bool = False) -> Walk:
        pairs = [candidate.units for candidate in candidates]
        old, new = (
            Side(layout.outlook, [unit for pair in pairs if (unit := pair[side])])
            for side, layout in enumerate(self._layouts)
        )
        return Walk(name, old, new, self._interest, is_wanted=is_wanted)
