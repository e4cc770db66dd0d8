"""Every shared rule with every comparison, against the webhook, on seeded values of any type."""

import os
import random
import re
from collections import Counter
from itertools import product
from typing import get_args

import pytest

from fieldlock.engine.waiver import WAIVE
from fieldlock.export.supported import SUPPORTED
from fieldlock.policy.format import RuleName
from tests.export.judges import ALLOWED, REJECT, REPLACE, agreed, installed, policy, thing
from tests.export.values import altered, any_value, scalars_for

ROUNDS = int(os.environ.get("FIELDLOCK_EXPORT_ROUNDS", "3"))
COMPARISONS = [
    *([name] for name in SUPPORTED["Field"]["compare"]),
    ["unordered", "ignoreCase", "emptyIsAbsent"],
    ["set", "duration"],
    ["quantity", "emptyIsAbsent"],
    ["ignoreSpaces", "emptyIsAbsent"],
]
ORDERABLE = {"exact", "emptyIsAbsent", "quantity", "duration", "semver"}
RULES = [
    *({"rule": name} for name in get_args(RuleName) if name != "mutable"),
    {"rule": "oneWay", "refuse": {"to": ""}},
    {"rule": "oneWay", "refuse": {"from": 1, "to": []}},
]
FAN_OUTS = ["[name]", "[name].role", "[name,role]", "[*]", "[*].role", "[name].role[*]", "[*][name].role", "[1].role"]


def places_named(answer):
    """Those with a breach. Where a rule cannot be evaluated, the export may name its other breaches too."""
    return set(re.findall(r"(?:: |; )(spec\S*): (?:field is immutable: )?can", answer.message))


def compare(judges, stored, field, new, tally):
    exported, webhook = answers = judges.update(stored, thing({**stored["spec"], field: new}))
    assert exported.code == webhook.code, (stored["spec"][field], new, answers)
    tally[exported.code] += 1
    if exported.code == REPLACE:
        assert places_named(exported) == places_named(webhook), (stored["spec"][field], new, answers)
    return answers


@pytest.mark.parametrize("comparisons", COMPARISONS, ids="+".join)
def test_every_rule(plane, comparisons):
    rules = [rule for rule in RULES if rule["rule"] != "noDecrease" or ORDERABLE.issuperset(comparisons)]
    fields = {f"f{at}": {"path": f"spec.f{at}", "compare": comparisons, **rule} for at, rule in enumerate(rules)}
    rng, scalars, tally = random.Random(str(comparisons)), scalars_for(comparisons), Counter()
    with installed(plane, [policy(onChange="replace", fields=list(fields.values()))]) as judges:
        for _ in range(ROUNDS):
            stored = judges.store(thing({field: any_value(rng, scalars) for field in fields}))
            for field, _ in product(fields, range(3)):
                compare(judges, stored, field, altered(rng, stored["spec"][field], scalars), tally)
    assert tally[ALLOWED]
    assert tally[REPLACE]


def test_lists_paired_by_key_and_by_place(plane):
    combinations = product(FAN_OUTS, ("immutable", "noRemove", "setOnce"))
    fields = {f"f{at}": {"path": f"spec.f{at}{rest}", "rule": rule} for at, (rest, rule) in enumerate(combinations)}
    rng, scalars, tally = random.Random(1), [None, 1, 1.0, True, "a", "b"], Counter()

    def items(depth):
        roles = [rng.choice(scalars), any_value(rng, scalars, 1), *([items(0)] if depth else [])]
        usual = [{"name": rng.choice(scalars), "role": rng.choice(roles)} for _ in range(rng.randrange(4))]
        return rng.choice([usual, usual, usual, [usual], {"name": usual}, any_value(rng, scalars)])

    with installed(plane, [policy(onChange="replace", fields=list(fields.values()))]) as judges:
        for _ in range(ROUNDS):
            stored = judges.store(thing({field: items(1) for field in fields}))
            for field, _ in product(fields, range(2)):
                new = altered(rng, stored["spec"][field], scalars)
                _, webhook = compare(judges, stored, field, new, tally)
                if places := sorted(places_named(webhook)):
                    waiver = {WAIVE: f"{places[0]}: why not"}
                    agreed(judges.update(stored, thing({**stored["spec"], field: new}, annotations=waiver)))
    assert tally[ALLOWED]
    assert tally[REPLACE]


def test_enums(plane):
    fields = [
        {"path": "spec.plain", "rule": "mutable", "enum": ["a", 1, True]},
        {"path": "spec.loose", "rule": "mutable", "enum": ["west", ""], "compare": ["ignoreCase", "emptyIsAbsent"]},
        {"path": "spec.amount", "enum": ["4Gi", 1], "compare": "quantity", "onChange": "replace"},
        {"path": "spec.items[*].role", "rule": "mutable", "enum": ["a", "b"]},
    ]
    pools = {
        "plain": [None, "a", "b", 1, 1.0, True, False, ["a", 1], ["b"], [], [[]], [["a"]], [None], {}, {"a": "a"}],
        "loose": [None, "West", "east", "", [None], ["WEST"], [], {}, 3],
        "amount": [None, "4096Mi", "4Gi", "1000m", "5Gi", True],
        "items": [None, [{"role": "a"}], [{"role": "c"}], [{"role": "b"}, {"role": "c"}], {"k": {"role": "d"}}, [1]],
    }
    tally = Counter()
    with installed(plane, [policy(fields=fields)]) as judges:
        for field, pool in pools.items():
            for old in pool[:4]:
                stored = judges.store(thing({field: old}))
                tally.update(agreed(judges.update(stored, thing({field: new}))) for new in pool)
            tally.update(agreed(judges.create(thing({field: new}))) for new in pool)
    assert set(tally) == {ALLOWED, REJECT, REPLACE}
