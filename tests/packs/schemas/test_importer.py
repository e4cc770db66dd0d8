"""The importer, on a repository with two releases of one CRD, and the tables that it wrote."""

import msgspec
import pytest

from fieldlock.kube.crd.schema import Schema
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import parse_pattern
from fieldlock.packs.schemas.tables import DATA, GroupTable, SchemaLock, all_kinds, table_of
from importers.schemas.projects import Project, projects
from importers.schemas.tables import group_text, kind_tables
from tests.gitops.repo import Repo
from tests.kube.crd.widgets import GROUP, NUMBER, TEXT, crd_of, frozen, record, ruled, version_of

WIDGET = GroupKind(GROUP, "Widget")


def imported(tmp_path, *crds):
    """The first CRD is the oldest release's."""
    (tmp_path / "widgets").mkdir()
    repo = Repo(tmp_path / "widgets")
    for number, crd in enumerate(crds):
        repo.commit({"crds/widget.yaml": crd})
        repo.git("tag", f"v1.{number}.0")
    releases = [f"v1.{number}.0" for number in reversed(range(len(crds)))]
    project = Project(name="widgets", repository="widgets", licence="MIT", releases=releases, files=["crds/*"])
    return kind_tables(project, tmp_path)[WIDGET]


def test_an_earlier_release_marks_what_has_not_always_held(tmp_path):
    old = crd_of(record(size=TEXT, colour=TEXT, zone=TEXT), version_of(record(size=TEXT), "v1beta1"))
    new = crd_of(record(size=NUMBER, zone=TEXT) | {"required": ["zone"]})

    table = imported(tmp_path, old, new)

    spec = table.versions["v1"].schema["properties"]["spec"]
    assert (spec["former"], spec["newlyRequired"], spec["properties"]["size"]["retyped"]) == (
        ["colour"],
        ["zone"],
        True,
    )
    assert [table.upstream(version) for version in table.versions] == ["widgets 1.1.0", "widgets 1.0.0"]


def test_rules_become_locks_and_no_text_is_kept(tmp_path):
    zone = frozen(TEXT | {"description": "their words", "pattern": "^their words$"})
    rules = {"rule": "!has(oldSelf.zone) || has(self.zone)", "message": "their words"}, "self.zone != 'their words'"

    table = imported(tmp_path, crd_of(record(*rules, zone=zone)))

    assert table.versions["v1"].locks == (SchemaLock(path="spec.zone"), SchemaLock(path="spec.zone", rule="noRemove"))
    assert not any(text in group_text({"Widget": table}) for text in ("their words", "oldSelf"))


def test_a_rule_of_no_known_form_stops_the_import(tmp_path):
    with pytest.raises(LookupError, match=r"restated.yaml(.|\n)*spec.size: self > oldSelf"):
        imported(tmp_path, crd_of(record(size=ruled(NUMBER, "self > oldSelf"))))


def test_a_repeated_schema_is_written_once_and_read_back_whole(tmp_path):
    reference = record(referent=TEXT)
    table = imported(tmp_path, crd_of(record(first=reference, second=reference, third=record(inner=reference))))

    text = group_text({"Widget": table})

    group = msgspec.json.decode(text, type=GroupTable)
    assert text.count("referent") == 1
    assert group.expanded(group.kinds["Widget"].versions["v1"].schema, {}) == table.versions["v1"].schema


def test_the_shipped_tables_are_of_the_listed_releases_and_their_locks_name_fields():
    listed = {(project.name, project.version_at(project.releases[0])) for project in projects()}
    assert {(table.project, table.release) for table in all_kinds().values()} == listed
    for kind, table in all_kinds().items():
        for version in table.versions.values():
            root = Schema(table_of(kind.group).expanded(version.schema, {}), is_root=True)
            assert not root.unreadable
            for place in (parse_pattern(lock.path) for lock in version.locks):
                assert root.reach(place)[0] == len(place), (kind, place)
    assert not any("oldSelf" in file.read_text() for file in DATA.glob("*.json"))
