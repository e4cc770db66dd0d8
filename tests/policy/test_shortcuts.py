"""The quick ways past defaults and locks give what the long ways give."""

from hypothesis import example, given, settings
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


def test_an_object_that_was_complete_excuses_no_other_and_not_itself_once_it_is_changed():
    quick, obj = PolicyDefaults(compiled_defaults()[1:2]), {"spec": {"map": {"b": "y"}}}
    unfillable = {"spec": {"a": 1}}

    assert quick(obj) is obj
    assert len(quick.check(Change(None, unfillable))) == 1

    quick(obj)
    obj.update(unfillable)
    assert len(quick.check(Change(None, quick(obj)))) == 1


STEPS = st.sampled_from([".a", ".b", "[*]", "[0]"])
ANY_DEFAULT = st.builds(
    lambda steps, how, **more: Default(path="spec" + "".join(steps), **how, **more),
    st.lists(STEPS, max_size=3),
    st.sampled_from(
        [{"value": value} for value in ("", "x", {}, {"a": {}}, [{}])]
        + [{"expression": "object.spec.a"}, {"when": "object.spec.b == 'x'", "value": "y"}]
    ),
    over=st.sampled_from(["absent", "empty", "anything"]),
    create_parents=st.booleans(),
) | st.builds(
    lambda steps: Default(path="spec" + "".join(steps), over="anything", value=None), st.lists(STEPS, max_size=2)
)
ANY_SPEC = st.recursive(
    st.sampled_from([None, "", "x", 0]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.lists(ANY_DEFAULT, min_size=2, max_size=6), st.lists(ANY_SPEC, min_size=1, max_size=4))
@example(  # The first default makes the item that the second fills in.
    [Default(path="spec.a.b.a", value="x"), Default(path="spec.a[*].b", value="y")], [{}]
)
@example(  # The first makes the parent that the second needs.
    [Default(path="spec.a", value="x"), Default(path="spec.b", value="y", create_parents=False)], [None]
)
def test_defaults_that_give_each_other_a_place(entries, specs):
    quick = PolicyDefaults([PolicyDefault(POLICY, entry) for entry in entries])
    for spec in specs:
        expected, one_by_one = {"spec": spec}, [PolicyDefault(POLICY, entry) for entry in entries]
        for default in one_by_one:
            expected = expected if default.changes_nothing(expected) else default(expected)
        change = Change(None, expected)

        assert quick({"spec": spec}) == expected
        assert list(quick.check(change)) == [finding for default in one_by_one for finding in default.check(change)]


@given(st.lists(st.tuples(objects(), objects()), min_size=3, max_size=8))
def test_locks(pairs):
    locks = [Lock(POLICY, Field(path=path)) for path in LOCKED]
    for change in (Change(*pair) for pair in pairs):
        assert list(FieldRules(locks).check(change)) == [finding for lock in locks for finding in lock.check(change)]
