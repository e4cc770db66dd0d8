"""Finds the typos in the rule files of kinds/. Most would raise no error in a plan, and only turn a rule off."""

import re
from functools import cache

import msgspec
import yaml

from fieldlock.documents.read import read_documents
from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.builtin.checks import format_from
from fieldlock.kube.builtin.rule_files import FormatOptions, RuleFile, python_named, with_included
from fieldlock.kube.builtin.schema import KindSchema
from fieldlock.kube.formats import ValueFormat
from fieldlock.kube.releases import NEWEST_MINOR, SUPPORTED_MINORS
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Items, format_path, parse_pattern

FACTS = facts_for(NEWEST_MINOR)


def check_rule_files(texts):
    """Raises an error that names the first typo. `texts` has the text of each file, by its name."""
    files = {name: _read(name, text) for name, text in texts.items()}
    index = files.pop("index")
    shared = {name: set(file["types"]) for name, file in files.items() if name not in index}
    used = set()
    for name, kinds in index.items():
        roots = _root_types(kinds)
        reached = {type_name for _, root in roots for type_name in _types_in(root)}
        aliases = {alias for type_name in reached for alias in (type_name, type_name.rpartition(".")[2])}
        included = _included_by(name, files)
        used |= {(source, alias) for source in included for alias in aliases}
        for source in shared.keys() - included:
            missed = shared[source] & aliases
            assert not missed, f"{name}.yaml needs {source}.yaml for {missed}"
        for minor in SUPPORTED_MINORS:
            _check_file(msgspec.convert(with_included(name, minor, files.get), RuleFile), roots, reached)
    unused = {(name, key) for name, file in files.items() for key in file.get("types", ())} - used
    assert not unused, f"no kind that gets the rules of these types holds them: {unused}"


@cache
def _read(name, text):
    _check_keys(yaml.compose(text, yaml.CSafeLoader))
    for release in re.findall(r"(?:since|before) 1\.([0-9]+):", text):
        assert int(release) in SUPPORTED_MINORS[1:], f"1.{release} tells no two supported releases apart"
    return read_documents(text.encode(), name)[0].value


def _check_keys(node):
    if isinstance(node, yaml.MappingNode):
        keys = [key.value for key, _ in node.value]
        assert len(set(keys)) == len(keys), f"a key is written twice among {keys}"
    for child in () if isinstance(node, yaml.ScalarNode) else node.value:
        _check_keys(child[1] if isinstance(child, tuple) else child)


def _included_by(name, files):
    return {name}.union(*(_included_by(other, files) for other in files[name].get("include", ())))


def _root_types(kinds):
    served = [(GroupKind(key.rpartition("/")[0], key.split()[1]), it.type) for key, it in FACTS.kinds.items()]
    assert set(kinds) <= {str(kind) for kind, _ in served}, f"one of {kinds} is not built in"
    return [(kind, root) for kind, root in served if str(kind) in kinds]


@cache
def _types_in(name):
    inner = {facts.type.lstrip("[]{}") for facts in FACTS.fields_of(name).values()}
    return {name}.union(*(_types_in(it) for it in inner if it in FACTS.types))


def _check_file(file, roots, reached):
    def schemas(names):
        return [KindSchema(NEWEST_MINOR, file.types, name).root for name in names]

    for name, kind in file.kinds.items():
        nodes = schemas(root for known, root in roots if name in (str(known), known.kind))
        assert nodes, f"index.yaml does not list {name} for this file"
        _check_kind(kind, nodes)
    for name, rules in file.types.items():
        if nodes := schemas(it for it in reached if f".{it}".endswith(f".{name}")):
            _check_type(rules, nodes)


def _check_kind(kind, nodes):
    _check_format(kind.name)
    for name in filter(None, (*kind.on_create, kind.carry_over, kind.find_loss, kind.short_lived)):
        _check_function(name, nodes)
    spared = (*kind.validated_on_create, *kind.never_validated, *kind.validated_even_so)
    for path in (*kind.sensitive, *kind.locked_labels, *spared):
        _at(nodes, path)
    for lock in kind.locks:
        for path in (lock.path, *lock.allows):
            _at(nodes, path)
        for name in filter(None, (lock.when, lock.find)):
            _check_function(name, nodes)
    _check_checks(kind.create_checks, nodes)


def _check_type(rules, nodes):
    for key in (*rules.formats, *rules.keeps_empty):
        assert any(node.member(key) for node in nodes), f"{key} is no field of {nodes[0].facts.type}"
    for spec in rules.formats.values():
        _check_format(spec)
    for spec in rules.dropped:
        _check_values(nodes, spec.path, spec.keeps)
    for spec in rules.defaults:
        if isinstance(spec, str):
            _check_function(spec, nodes)
        else:
            inner = _at(nodes, spec.inside) if spec.inside else nodes
            _check_conditions(spec, inner)
            _check_default(spec.set, inner)
    _check_checks(rules.checks, nodes)


def _check_default(fields, nodes):
    for key, value in fields.items():
        if isinstance(value, dict):
            _check_default(value, _at(nodes, key))
        else:
            _check_values(nodes, key, value if isinstance(value, list) else [value])


def _check_checks(specs, nodes):
    for spec in specs:
        if isinstance(spec, str):
            _check_function(spec, nodes)
        elif not spec.inside:
            _check_check(spec, nodes)
        else:
            for place in [spec.inside] if isinstance(spec.inside, str) else spec.inside:
                _check_check(spec, _at(nodes, place))


def _check_check(spec, nodes):
    keys = [*spec.exactly_one, *spec.at_most_one, *spec.max_items, *spec.keys]
    keys += filter(None, (spec.key, spec.unique, spec.labels))
    paths = [*spec.required, *spec.forbidden, *spec.formats, *(f"{spec.unique}[*].{key}" for key in spec.by)]
    switches = spec.only_with | spec.exactly_with
    assert keys or paths or spec.checks, f"this checks nothing: {spec}"
    assert spec.message or not spec.forbidden, f"`forbidden` needs a message: {spec}"
    assert bool(spec.key) == bool(switches), f"`field` goes with `onlyWith` or `exactlyWith`: {spec}"
    assert not (spec.exactly_one and spec.at_most_one), f"`atMostOne` needs a check of its own: {spec}"
    assert all(len(parse_pattern(key)) == 1 for key in (*keys, *switches)), f"use `in` for a deeper field: {spec}"
    for path in (*keys, *paths):
        _at(nodes, path)
    for key, setting in switches.items():
        _check_values(nodes, key, [setting])
    for form in (*spec.formats.values(), *spec.keys.values()):
        _check_format(form)
    _check_conditions(spec, nodes)
    _check_checks(spec.checks, nodes)


def _check_conditions(spec, nodes):
    for condition in filter(None, (spec.when, spec.unless)):
        if isinstance(condition, str):
            _check_function(condition, nodes)
            continue
        for tests in condition if isinstance(condition, list) else [condition]:
            for path, wanted in tests.items():
                _check_values(nodes, path, wanted if isinstance(wanted, list) else [])
                if isinstance(wanted, dict):
                    _check_format(msgspec.convert({"mustBe": "never shown", **wanted}, FormatOptions))
                elif isinstance(wanted, str) and wanted != "set":
                    _check_format(wanted)


def _check_values(nodes, path, values):
    """Each value must be one that the field can have."""
    field, (*above, key) = _at(nodes, path)[0], parse_pattern(path)
    parent = (_at(nodes, format_path(above)) if above else nodes)[0]
    form = parent.struct.formats.get(key) if parent.form == "struct" else None
    wanted = (field.item() or field).python_type
    for value in values:
        fits = (wanted is None or type(value) is wanted) and (form is None or form.accepts(value))
        assert value is None or fits, f"{path} is never {value!r}"


def _check_format(spec):
    assert isinstance(format_from(spec), ValueFormat), f"{spec} is no format"
    if isinstance(spec, FormatOptions):
        inner = [it for it in (*spec.any_of, spec.any_case, spec.or_empty) if it]
        ways = [spec.min is not None, spec.max_bytes, spec.pattern, spec.contains, spec.starts_with, inner]
        assert sum(map(bool, ways)) == 1, f"a format has one way to test a value: {spec}"
        assert spec.max is None or spec.min is not None, f"`max` needs `min`: {spec}"
        assert spec.must_be or not (spec.pattern or spec.contains), f"a pattern needs `mustBe`: {spec}"
        re.compile(spec.pattern or spec.contains)
        for other in inner:
            _check_format(other)


def _check_function(name, nodes):
    function, _, fields = name.removesuffix(")").partition("(")
    assert callable(python_named(function)), f"{name} is no function"
    # A field may also be one of the items of the list that is named before it.
    for path in fields.split(", ") if fields else ():
        nodes = [*nodes, *filter(None, (found.item() for found in _at(nodes, path)))]


def _at(nodes, path):
    steps = tuple(0 if isinstance(step, Items) else step for step in parse_pattern(path))
    found = [it for node in nodes if (it := node.at(steps))]
    assert found, f"{path} is no field of {nodes[0].facts.type}"
    return found
