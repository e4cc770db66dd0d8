"""Writes the catalogue's schemas from git clones of the projects in projects.yaml. It fetches and runs nothing."""

import argparse
import sys
from pathlib import Path

from fieldlock.model.objects import GroupKind
from fieldlock.packs.schemas.near_miss import WORDS_FILE, words_in
from fieldlock.packs.schemas.tables import DATA, FORMER, KindTable
from importers.schemas.facts import places_in
from importers.schemas.projects import projects
from importers.schemas.tables import group_text, kind_tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m importers.schemas", description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder with a clone of each repository at OWNER/NAME")
    clones = parser.parse_args().clones
    kinds: dict[GroupKind, KindTable] = {}
    problems = []
    for project in projects():
        try:
            found = kind_tables(project, clones)
        except LookupError as error:
            problems.append(f"{project.name}: {error}")
        else:
            problems += (f"{project.name}: {kind} is another project's too" for kind in found if kind in kinds)
            kinds |= found
    if problems:
        sys.exit("\n".join(problems))
    write(kinds, DATA)
    print(summary(kinds))


def write(kinds: dict[GroupKind, KindTable], folder: Path) -> None:
    for stale in folder.glob("*.json"):
        stale.unlink()
    for group in {kind.group for kind in kinds}:
        members = {kind.kind: table for kind, table in kinds.items() if kind.group == group}
        (folder / f"{group}.json").write_bytes(group_text(members).encode())
    (folder / WORDS_FILE).write_bytes("".join(f"{word}\n" for word in sorted(words_of(kinds))).encode())


def words_of(kinds: dict[GroupKind, KindTable]) -> set[str]:
    names = {kind.kind for kind in kinds}
    for version in (version for table in kinds.values() for version in table.versions.values()):
        for _, node in places_in(version.schema):
            names.update(node.get("properties", ()), node.get(FORMER, ()), map(str, node.get("enum", ())))
    return {word.lower() for name in names for word in words_in(name)}


def summary(kinds: dict[GroupKind, KindTable]) -> str:
    locks = [{lock for version in table.versions.values() for lock in version.locks} for table in kinds.values()]
    names, groups = {table.project for table in kinds.values()}, {kind.group for kind in kinds}
    return (
        f"{len(names)} projects, {len(groups)} groups, {len(kinds)} kinds, "
        f"{sum(len(table.versions) for table in kinds.values())} versions; "
        f"{sum(map(len, locks))} locks in {sum(map(bool, locks))} kinds"
    )


if __name__ == "__main__":
    main()
