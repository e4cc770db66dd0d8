import re

from hypothesis import given, settings
from hypothesis import strategies as st

from fieldlock.engine.judge import judge_manifests
from fieldlock.engine.refusal import forbidden, refusal_for
from fieldlock.model.errors import Location
from fieldlock.model.findings import Action
from fieldlock.model.objects import FixedOrigin, id_of
from fieldlock.model.paths import format_path
from fieldlock.model.rules import Context
from fieldlock.policy.load import load_policy
from fieldlock.policy.policy_set import PolicySet
from tests.policy.support import widget

FLUX_PATTERNS = (re.compile(r"is\simmutable"), re.compile(r"immutable\sfield"))

pieces = st.sampled_from(
    ["is", "immutable", "field", " ", "\t", "\n", "\r", "\f", "\x85", "is immutable", "immutable field"]
)
bait = st.lists(pieces | st.text(max_size=2), max_size=6).map("".join)
values = st.recursive(
    bait, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(bait, inner, max_size=2), max_leaves=4
)


def judged(on_change, name, key, words, old, new, enum=None):
    field = {"path": format_path(("spec", key)), "onChange": on_change, "message": words[0], "hint": words[1]}
    policy = load_policy(
        {
            "apiVersion": "fieldlock.dev/v1alpha1",
            "kind": "Policy",
            "metadata": {"name": words[2]},
            "spec": {"match": {"group": "example.com", "kind": "Widget"}, "fields": [{**field, "enum": enum}]},
        },
        FixedOrigin(Location("policy")),
    )
    before, after = ({**widget(name=name), "spec": {key: value}} for value in ([old], [new, new]))
    verdict = judge_manifests(before, after, PolicySet([policy]).rules_for(id_of(after).group_kind, "v1"), Context())
    return verdict, refusal_for(verdict, id_of(after))


@settings(max_examples=300)
@given(bait, bait, st.tuples(bait, bait, bait), values, values, st.booleans())
def test_a_refusal_that_is_not_replace_never_has_the_words_that_flux_acts_on(name, key, words, old, new, invalid):
    enum = [{"is immutable": 1}] if invalid else None
    verdict, refusal = judged("replace" if invalid else "reject", name, key, words, old, [new, "x"], enum)

    assert verdict.action is (Action.INVALID if invalid else Action.REJECT)
    assert (refusal.code, refusal.reason, refusal.details) == (403, "Forbidden", None)
    assert not any(pattern.search(refusal.message) for pattern in FLUX_PATTERNS)


@settings(max_examples=200)
@given(bait, bait, st.tuples(bait, bait, bait), values, values)
def test_replace_always_has_them(name, key, words, old, new):
    verdict, refusal = judged("replace", name, key, words, old, new)

    assert verdict.action is Action.REPLACE
    assert (refusal.code, refusal.reason) == (422, "Invalid")
    for text in (refusal.message, *(cause["message"] for cause in refusal.details["causes"])):
        assert "field is immutable" in text
        assert all(pattern.search(text) for pattern in FLUX_PATTERNS)
    assert len(refusal.details["causes"]) == len(verdict.errors)


@given(bait)
def test_nor_does_an_internal_error(text):
    assert not any(pattern.search(forbidden(text).message) for pattern in FLUX_PATTERNS)


def test_a_reject_gives_the_path_the_values_the_hint_and_the_way_out():
    _, refusal = judged("reject", "demo", "size", ("is fixed", "Make a new one.", "widgets"), 1, 2)
    assert refusal.message == (
        "Widget fleet/demo is refused: spec.size: is fixed ([1] -> [2, 2], rule widgets/spec.size). Make a new one. "
        "If the lock is wrong, add this annotation in the same change: fieldlock.dev/waive: 'spec.size: REASON'"
    )
