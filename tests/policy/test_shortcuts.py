"""The quick ways past defaults and locks give what the long ways give."""

from hypothesis import given
from hypothesis import strategies as st

from fieldlock.model.paths import parse_path
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, with_value
from fieldlock.policy.compiled import FieldRules
from fieldlock.policy.defaults import PolicyDefault, PolicyDefaults
from fieldlock.policy.format import Default, Field, PolicySpec
from fieldlock.policy.policy import Policy
from fieldlock.policy.rules import Lock

POLICY = Policy(name="widget", spec=PolicySpec(), origin=None)
DEFAULTS = [
    Default(path="spec.a", value="x", over="empty"),
    Default(path="spec.map.b", expression="object.spec.a + '!'"),
    Default(path="spec.optional.c", value=False, create_parents=False),
    Default(path="spec.list[*].d", value=1),
    Default(path="spec.map", over="anything", when="object.spec.a == 'reset'", value={"e": 1}),
    Default(path="spec.map.b", value="last"),
]
LOCKED = ["spec.a", "spec.map.b", "spec.optional", "spec.list[*].d", "spec.list[0]", "spec"]
DEFAULTED = {"spec": {"a": "x", "map": {"b": "y"}}}
PATHS = ["spec", "spec.a", "spec.map", "spec.map.b", "spec.optional", "spec.optional.c", "spec.list"]
VALUES = [ABSENT, None, "", "x", "reset", 0, 1, True, False, [], [{}], [{"d": 1}], [{"d": True}], {}]


@st.composite
def objects(draw):
    obj = DEFAULTED
    for path, value in draw(st.lists(st.tuples(st.sampled_from(PATHS), st.sampled_from(VALUES)), max_size=2)):
        obj = with_value(obj, parse_path(path), value)
    return obj


def compiled_defaults():
    return [PolicyDefault(POLICY, entry) for entry in DEFAULTS]


@given(st.lists(objects(), min_size=3, max_size=8))
def test_defaults(sequence):
    quick = PolicyDefaults(compiled_defaults())
    for obj in sequence:
        expected = obj
        for default in compiled_defaults():
            expected = default(expected)
        failures = [finding for default in compiled_defaults() for finding in default.check(Change(None, expected))]

        defaulted = quick(obj)

        assert defaulted == expected
        assert list(quick.check(Change(None, defaulted))) == failures


@given(st.lists(st.tuples(objects(), objects()), min_size=3, max_size=8))
def test_locks(pairs):
    locks = [Lock(POLICY, Field(path=path)) for path in LOCKED]
    for change in (Change(*pair) for pair in pairs):
        assert list(FieldRules(locks).check(change)) == [finding for lock in locks for finding in lock.check(change)]
