"""Makes the table of each kind, and writes those of a group with each repeated schema once."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import format_path
from fieldlock.model.values import Json, JsonObject
from fieldlock.packs.schemas.tables import NULL_STAYS, PLAIN_TYPES, RETYPED, KindTable, SchemaLock, VersionTable
from importers.schemas.facts import facts_of_root, mark_differences, places_in
from importers.schemas.projects import Project, ServedVersion, left_out_when_empty, served_versions
from importers.schemas.transitions import rules_on_change

_RESPELT_BY_HABIT = 3


def kind_tables(project: Project, clones: Path) -> dict[GroupKind, KindTable]:
    """With whole schemas. Raises LookupError for what cannot be read or restated."""
    kinds: dict[GroupKind, KindTable] = {}
    for number, release in enumerate(project.releases):
        left_out = left_out_when_empty(project, release, clones) if project.pack_has_defaults else None
        for served in served_versions(project, release, clones):
            versions = kinds.setdefault(served.kind, _without_versions(project, served)).versions
            facts = facts_of_root(served.schema)
            for place, node in list(places_in(facts)):
                if format_path(place) in project.opened.get(served.kind.kind, ()):
                    node.clear()
                    node.update(PLAIN_TYPES["anything"])
            if served.version in versions:
                mark_differences(versions[served.version].schema, facts)
                continue
            keeps_nulls = served.version not in project.drops_nulls.get(served.kind.kind, ())
            for place, node in places_in(facts):
                if format_path(place) in project.coerced.get(served.kind.kind, ()):
                    node[RETYPED] = True
                if (
                    left_out is not None
                    and place
                    and keeps_nulls
                    and _null_stays(place[-1], node, served.version, left_out)
                ):
                    node[NULL_STAYS] = True
            versions[served.version] = VersionTable(
                last_seen_in=project.version_at(release) if number else "",
                has_status=served.has_status,
                locks=_locks_of(project, served),
                schema=facts,
            )
    respells = len(_respelt_values(kinds.values())) >= _RESPELT_BY_HABIT
    return {kind: replace(table, respells_values=respells) for kind, table in kinds.items()}


def _null_stays(name: object, node: JsonObject, version: str, left_out: set[tuple[str, str]]) -> bool:
    """A member that Go always writes out is stored too, and keeps apply from emptying the map."""

    def is_left_out(key: object, schema: JsonObject) -> bool:
        return "additionalProperties" in schema or (version, key) in left_out

    maps = {key: member for key, member in node.get("properties", {}).items() if member.get("type") == "object"}
    return node.get("type") == "object" and is_left_out(name, node) and all(map(is_left_out, maps, maps.values()))


def _respelt_values(tables: Iterable[KindTable]) -> set[str]:
    """Those that some enum takes in two letter cases."""
    nodes = (node for table in tables for version in table.versions.values() for _, node in places_in(version.schema))
    counts = (Counter(value.lower() for value in set(map(str, node.get("enum", ())))) for node in nodes)
    return {value for count in counts for value in count if count[value] > 1}


def _without_versions(project: Project, served: ServedVersion) -> KindTable:
    return KindTable(
        project=project.name,
        release=project.version_at(project.releases[0]),
        namespaced=served.namespaced,
        mutating_webhook=project.mutating_webhook,
        pack_has_defaults=project.pack_has_defaults,
        frozen=served.kind.kind in project.frozen,
        only_warns_because=project.only_warns_because,
        versions={},
    )


def _locks_of(project: Project, served: ServedVersion) -> tuple[SchemaLock, ...]:
    rules = list(rules_on_change(served.schema))
    if unknown := [f"{rule.digest} {format_path(rule.place)}: {rule.text}" for rule in rules if rule.locks is None]:
        raise LookupError(f"restate or drop in restated.yaml, for {served.kind}:\n  " + "\n  ".join(unknown))
    locks = [*(lock for rule in rules for lock in rule.locks or ()), *project.locks.get(served.kind.kind, ())]
    return tuple(sorted(dict.fromkeys(locks), key=lambda lock: (lock.path, lock.rule)))


def group_text(kinds: dict[str, KindTable]) -> str:
    """A GroupTable as JSON, with a line for each kind and each shared schema."""
    sharing = _Sharing()
    roots = {
        (kind, name): sharing.add(version.schema)
        for kind in sorted(kinds)
        for name, version in kinds[kind].versions.items()
    }
    lines = {}
    for kind, table in sorted(kinds.items()):
        versions = {
            name: replace(it, schema=sharing.written(roots[kind, name], kind))
            for name, it in sorted(table.versions.items())
        }
        lines[kind] = msgspec.to_builtins(replace(table, versions=versions))
    return f'{{"kinds":{_one_a_line(lines)},\n"shared":{_one_a_line(dict(sorted(sharing.shared.items())))}}}\n'


def _one_a_line(members: JsonObject) -> str:
    return "{\n" + ",\n".join(_compact({key: value})[1:-1] for key, value in members.items()) + "\n}"


def _compact(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))


class _Sharing:
    """Numbers the distinct nodes of some schemas, and names those that several others hold."""

    def __init__(self) -> None:
        self.shared: JsonObject = {}
        self._numbers: dict[str, int] = {}
        self._nodes: list[JsonObject] = []
        self._uses: Counter[int] = Counter()
        self._names = {self.add(schema): name for name, schema in PLAIN_TYPES.items()}

    def add(self, schema: JsonObject) -> int:
        below: list[int] = []

        def numbered(child: JsonObject, _: str) -> int:
            below.append(self.add(child))
            return below[-1]

        node = _with_children(schema, numbered, "")
        number = self._numbers.setdefault(json.dumps(node, sort_keys=True), len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
        else:
            self._uses.subtract(below)  # The first copy holds them already.
        self._uses[number] += 1
        return number

    def written(self, number: int, field: str) -> Json:
        """A shared node is named after the first field that has it."""
        if number in self._names:
            return self._names[number]
        node = _with_children(self._nodes[number], self.written, field)
        if self._uses[number] == 1:
            return node
        numbered = (f"{field}.{count}" if count > 1 else field for count in range(1, len(self._nodes)))
        name = self._names[number] = next(it for it in numbered if it not in self.shared and it not in PLAIN_TYPES)
        self.shared[name] = node
        return name


def _with_children(node: JsonObject, change: Callable[[Json, str], Json], field: str) -> JsonObject:
    """`change` is given each schema directly below, and the name of the field that it belongs to."""
    changed = {key: change(node[key], field) for key in ("items", "additionalProperties") if key in node}
    if "properties" in node:
        changed["properties"] = {key: change(member, key) for key, member in node["properties"].items()}
    return node | changed
