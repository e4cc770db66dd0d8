"""The export is frozen: what the policy format gains later is listed as not exported, and never ignored."""

import pytest
from msgspec import defstruct, inspect
from msgspec.structs import asdict, replace

from fieldlock.export.supported import SUPPORTED
from fieldlock.export.vap import export_vap
from fieldlock.policy import comparisons
from fieldlock.policy.format import FormatSection, PolicySpec
from fieldlock.policy.policy_set import PolicySet
from tests.policy.support import policies

(POLICY,) = policies("""
    onChange: replace
    related: {peer: {kind: ConfigMap}}
    embedded: {kinds: [{kind: Secret}]}
    defaults: [{path: spec.a, value: true}]
    fields:
      - {path: spec.b, rule: oneWay, refuse: {from: true}, filled: {by: AWS}}
      - {path: spec.c, rule: mutable}
    checks: [{path: spec.d, expression: has(object.spec.d)}]
    derive: [{target: {kind: Secret}, path: type, value: Opaque}]
    overrides: [{pack: aks, enabled: false}]
""").own


def omissions(spec):
    # The override is applied to no pack here, so it names the policy itself.
    spec = replace(
        spec, overrides=tuple(replace(each, pack=None, policy="widget", enabled=True) for each in spec.overrides)
    )
    export = export_vap(PolicySet([replace(POLICY, spec=spec)]))
    return [str(omission) for omission in export.omissions if "does not support" in omission.reason]


def variants(value, change):
    """Copies of the value, in each of which `change` has altered one section."""
    if isinstance(value, FormatSection):
        yield from change(value)
        for name, member in asdict(value).items():
            yield from (replace(value, **{name: changed}) for changed in variants(member, change))
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from ((*value[:index], changed, *value[index + 1 :]) for changed in variants(item, change))
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from ({**value, key: changed} for changed in variants(member, change))


def with_new_key(section, value="now"):
    later = defstruct(type(section).__name__, [("later", str | None, None)], bases=(type(section),), kw_only=True)
    yield later(**asdict(section), later=value)


def literals(info):
    parts = [*getattr(info, "types", ()), *([info.item_type] if hasattr(info, "item_type") else [])]
    return {*getattr(info, "values", ()), *(value for part in parts for value in literals(part))}


def test_todays_format_is_supported():
    assert omissions(POLICY.spec) == []


def test_a_new_key_in_any_section_is_listed():
    specs = list(variants(POLICY.spec, with_new_key))
    assert len(specs) == 19
    for spec in specs:
        listed = omissions(spec)
        assert listed, spec
        assert all("it uses the key later" in line for line in listed)


def test_a_new_key_that_a_policy_does_not_use_changes_nothing():
    for spec in variants(POLICY.spec, lambda section: with_new_key(section, None)):
        assert omissions(spec) == []


@pytest.mark.parametrize("key", ["rule", "compare", "severity"])
def test_a_lock_with_a_new_value_is_listed_and_the_rest_is_still_exported(key, monkeypatch):
    monkeypatch.setitem(comparisons.LOCK_RULES, "later", comparisons.LOCK_RULES["immutable"])
    (policy,) = policies("onChange: replace\nfields: [{path: spec.a}, {path: spec.b}]").own
    known, new = policy.spec.fields
    spec = replace(policy.spec, fields=(known, replace(new, **{key: "later"})))

    export = export_vap(PolicySet([replace(policy, spec=spec)]))

    listed, withheld = map(str, export.omissions[:2])
    assert listed == f"Widget: widget/spec.b: it uses {key}: later, which the export does not support"
    assert withheld.startswith("Widget: onChange: replace: answered with a 403")
    names = {variable["name"] for variable in export.objects[0]["spec"]["variables"]}
    assert ("lock_on_spec_a" in names, "lock_on_spec_b" in names) == (True, False)


def test_a_key_with_a_fixed_set_of_values_lists_them():
    """Otherwise a value that is added to it later would pass as supported."""
    pending, checked = [inspect.type_info(PolicySpec)], 0
    while pending:
        info = pending.pop()
        pending += [
            *getattr(info, "types", ()),
            *(getattr(info, n) for n in ("item_type", "value_type") if hasattr(info, n)),
        ]
        for field in getattr(info, "fields", ()):
            pending.append(field.type)
            known = SUPPORTED.get(info.cls.__name__, {})
            # An override is not exported itself: it changes other policies' keys, and those are checked.
            if (values := literals(field.type)) and field.encode_name in known and info.cls.__name__ != "Override":
                assert known[field.encode_name], (info.cls, field.name)
                assert set(known[field.encode_name]) <= values
                checked += 1
    assert checked
