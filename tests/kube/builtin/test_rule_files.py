"""The files in kinds/ are read only as far as a plan needs them, so a slip in one has to be caught here."""

from pathlib import Path

import pytest

from fieldlock.kube import releases
from fieldlock.kube.builtin import rule_files
from fieldlock.kube.builtin.catalog import builtin_kinds
from fieldlock.kube.builtin.facts import facts_for
from fieldlock.kube.builtin.rule_files import FOLDER, BuiltinKind, CheckSpec, for_release, python_named, rules_of
from fieldlock.kube.builtin.schema import KindSchema
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.releases import NEWEST_MINOR, SUPPORTED_MINORS, read_data
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Items, parse_pattern
from tests.kube.builtin.samples import plan

FACTS = facts_for(NEWEST_MINOR)
INDEX = read_data(FOLDER / "index.yaml")


def fields_by_type_name():
    fields = {}
    for name in FACTS.types:
        for alias in (name, name.rpartition(".")[2]):
            fields.setdefault(alias, set()).update(FACTS.fields_of(name))
    return fields


def schema_at(schema, path):
    return schema.at(tuple(0 if isinstance(step, Items) else step for step in parse_pattern(path)))


def fields_tested(spec):
    tests = [test for it in (spec.when, spec.unless) for test in (it if isinstance(it, list) else [it])]
    return [key for test in tests if isinstance(test, dict) for key in test]


def paths_checked(specs, prefix=""):
    for spec in specs:
        if isinstance(spec, CheckSpec):
            start = f"{prefix}{spec.inside}." if spec.inside else prefix
            keys = [*spec.required, *spec.forbidden, *spec.exactly_one, *spec.at_most_one, *spec.max_items]
            keys += [*spec.only_with, *spec.exactly_with, *spec.formats, *spec.keys, *fields_tested(spec)]
            keys += [spec.key, spec.unique, spec.labels, *(f"{spec.unique}[*].{key}" for key in spec.by)]
            assert any(keys) or spec.checks
            assert spec.message or not spec.forbidden
            yield from (start + key for key in keys if key)
            yield from paths_checked(spec.checks, start)


def test_the_written_rules_name_only_types_and_fields_that_exist():
    for file in INDEX:
        for name, rules in rule_files.rule_file(file, NEWEST_MINOR).types.items():
            roots = [KindSchema(NEWEST_MINOR, {}, it).root for it in FACTS.types if f".{it}".endswith(f".{name}")]
            defaults = [spec for spec in rules.defaults if not isinstance(spec, str)]
            paths = [*rules.formats, *rules.keeps_empty, *paths_checked(rules.checks)]
            paths += [key for spec in defaults for key in (*spec.set, *fields_tested(spec))]
            assert roots, name
            assert [path for path in paths if not any(schema_at(root, path) for root in roots)] == [], name


@pytest.mark.parametrize("minor", SUPPORTED_MINORS)
def test_every_function_format_and_path_that_a_kind_names_exists(minor):
    for name, served in facts_for(minor).kinds.items():
        kind, types = rules_of(GroupKind(name.rpartition("/")[0], name.split()[1]), minor)
        schema = KindSchema(minor, types, served.type)
        for type_name in facts_for(minor).types:
            if type_name in types or type_name.rpartition(".")[2] in types:
                schema.struct(type_name)
        functions = [*kind.on_create, kind.carry_over, kind.find_loss, kind.short_lived]
        functions += [function for lock in kind.locks for function in (lock.when, lock.find)]
        assert all(callable(python_named(function)) for function in functions if function)
        paths = [*kind.sensitive, *kind.locked_labels, *kind.validated_on_create, *kind.validated_even_so]
        paths += [*paths_checked(kind.create_checks), *(it for lock in kind.locks for it in (lock.path, *lock.allows))]
        paths += [] if name.startswith("autoscaling/v1 ") else kind.never_validated
        assert [path for path in paths if schema_at(schema.root, path) is None] == [], name


def test_the_index_lists_built_in_kinds_and_every_kind_that_a_file_has():
    assert {kind for kinds in INDEX.values() for kind in kinds} <= set(map(str, builtin_kinds()))
    for file in {path.stem for path in FOLDER.glob("*.yaml")} - {"index"}:
        listed = {name for kind in INDEX.get(file, ()) for name in (kind, kind.partition(".")[0])}
        assert set(rule_files.rule_file(file, NEWEST_MINOR).kinds) <= listed


def test_a_kind_that_no_file_has_is_judged_by_its_facts():
    kind = GroupKind("", "ServiceAccount")
    assert rules_of(kind, NEWEST_MINOR) == (BuiltinKind(), {})
    assert BuiltinKinds().rules_for(kind, "v1").namespaced
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}, "secrets": "none"}
    assert [finding.message for finding in plan(None, account).errors] == ["must be a list"]


def test_the_gated_fields_exist():
    fields = fields_by_type_name()
    for name, gated in read_data(Path(releases.__file__).with_suffix(".yaml"))["gated"].items():
        assert set(gated) <= fields[name], name


def test_the_default_release_is_a_supported_one():
    assert releases.DEFAULT_KUBERNETES_VERSION in [f"1.{minor}" for minor in SUPPORTED_MINORS]


@pytest.mark.parametrize(("minor", "kept"), [(32, {"a": [1], "b": 1}), (33, {"a": [1, 2, 3], "b": 2})])
def test_entries_and_items_follow_the_release(minor, kept):
    written = {"a": [1, {"since 1.33": [2, 3]}], "before 1.33": {"b": 1}, "since 1.33": {"b": 2}}
    assert for_release(written, minor) == kept
