"""The cost limit, held to the real API server's."""

import pytest

from fieldlock.cel import cost
from fieldlock.cel.errors import CelLimitError
from fieldlock.cel.functions import FUNCTIONS
from fieldlock.cel.program import Program
from fieldlock.cluster.crds import install_crd, remove_crd
from fieldlock.cluster.errors import ApiError
from fieldlock.cluster.waiting import wait_for
from fieldlock.model.cpu_limit import CpuLimitExceeded, with_cpu_limit
from tests.kube.crd.widgets import crd_of, version_of

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
SHORT = 150
DATA = {
    "names": [f"n{number}" for number in range(SHORT)],
    "numbers": list(range(SHORT)),
    "pairs": [{"name": f"n{number}", "port": number} for number in range(SHORT)],
    "text": "a" * 2000,
}
# Each is true, and is what a loop does for each of its items.
TURNS = [
    "d.pairs.all(a, a.name == '' || a.port >= 0)",
    "d.pairs.all(a, has(a.name) && has(a.port))",
    "d.pairs.exists_one(a, a.name == 'n7')",
    "!d.numbers.exists(a, a * 2 - 1 > 999)",
    "d.numbers.all(a, a < 0 ? size(d.text) == 0 : true)",
    "d.numbers.all(i, a, d.numbers[i] == a)",
    "d.pairs.all(a, a.?other.orValue('x') in ['x', 'y'])",
    "size(d.pairs.map(a, {'n': a.name})) > 0",
    "size(d.numbers.map(a, 1)) > 0",
    "size(d.numbers.transformList(i, a, [a])) > 0",
    "size(d.numbers.filter(a, a < 0)) == 0",
    "d.text.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",
    "d.text.lowerAscii().trim().replace('b', 'c') == d.text",
    "size(d.text.split('b')) == 1 && !d.text.contains('b')",
    # The server charges `in` and `+` by size only where it knows the types, as it does in a CRD.
    "[d.numbers.map(a, int(a))].all(ints, ints.all(a, a in ints))",
    "[string(d.text)].all(s, size(s + s) > 0)",
    "d.numbers.isSorted() && d.names.indexOf('n1') == 1 && d.numbers.sum() > d.numbers.max()",
    "sets.contains(d.numbers, [1, 2, 3]) && sets.intersects(d.names, ['n3'])",
]


def cost_of(source, values, monkeypatch):
    charged = []
    with monkeypatch.context() as patch:
        patch.setattr(cost.Meter, "charge", lambda _, units: charged.append(units))
        assert Program(source, list(values)).evaluate(values) is True
    return sum(charged)


@pytest.fixture(scope="module")
def on_server(control_plane):
    """Has an admission policy evaluate one of TURNS so many times, and gives the server's refusal."""
    client, group = control_plane.client, "admissionregistration.k8s.io/v1"
    rules = [
        f"object.metadata.name != 'turn-{row}' || object.turns.all(t, {turn.replace('d.', 'object.data.')})"
        for row, turn in enumerate(TURNS)
    ]
    crd = crd_of(None, {**version_of({}), "schema": {"openAPIV3Schema": ANYTHING}}, group="cost.example.com")
    resources = {"apiGroups": ["cost.example.com"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}
    policy = {
        "matchConstraints": {"resourceRules": [resources]},
        "validations": [{"expression": rule} for rule in (*rules, "object.metadata.name != 'turn-none'")],
    }
    specs = {
        "ValidatingAdmissionPolicy": policy,
        "ValidatingAdmissionPolicyBinding": {"policyName": "cost", "validationActions": ["Deny"]},
    }
    install_crd(client, crd)
    for kind, spec in specs.items():
        client.create({"apiVersion": group, "kind": kind, "metadata": {"name": "cost"}, "spec": spec})

    def refusal(row, turns):
        obj = {"apiVersion": "cost.example.com/v1", "kind": "Widget", "metadata": {"name": f"turn-{row}"}}
        try:
            client.create({**obj, "data": DATA, "turns": [0] * turns}, dry_run=True)
        except ApiError as error:
            return error.message
        return ""

    wait_for(lambda: "failed expression" in refusal("none", 0), "the policy to be in force")
    yield refusal
    for kind in specs:
        client.delete(group, kind, "cost")
    remove_crd(client, crd["metadata"]["name"])


@pytest.mark.parametrize("row", range(len(TURNS)), ids=TURNS)
def test_what_is_stopped_here_is_stopped_by_the_server(on_server, monkeypatch, row):
    each = cost_of(f"[0].all(t, {TURNS[row]})", {"d": DATA}, monkeypatch)

    assert each >= SHORT
    assert on_server(row, 1) == ""
    assert "cost limit exceeded" in on_server(row, cost.COST_LIMIT // each + 1)


def test_a_loop_in_a_loop_is_stopped_only_over_a_long_list():
    unique = Program("object.all(a, object.exists_one(b, a.name == b.name))", ["object"])

    assert unique.evaluate({"object": DATA["pairs"]}) is True
    with pytest.raises(CelLimitError, match="cost limit of 1,000,000"):
        unique.evaluate({"object": [{"name": str(number)} for number in range(990)]})


@pytest.mark.parametrize(
    "source", ["size(object.distinct()) == size(object)", "sets.equivalent(object, object)", "object.sort()[0] == '0'"]
)
def test_what_is_quick_here_is_not_charged_as_on_the_server(source):
    assert Program(source, ["object"]).evaluate({"object": [str(number) for number in range(5000)]}) is True


@pytest.mark.parametrize("value", [None, 1, 1.5, True, "", "text", b"", [], [None], ["a", 1], {}, {"a": 1}])
def test_a_value_of_any_type_has_a_cost(value):
    for signature in FUNCTIONS:
        if cost_of_call := cost.SIZE_COSTS.get(signature.name):
            assert cost_of_call(*[value] * signature.arity) >= 0
    assert cost.SIZE_COSTS.keys() <= {signature.name for signature in FUNCTIONS}


def test_a_search_that_would_outlast_the_cpu_limit_is_not_begun_and_no_operator_absorbs_that():
    program = Program("object.matches('^(a|aa)*b$') || true", ["object"])

    assert with_cpu_limit(0.1, lambda: program.evaluate({"object": "a" * 100})) is True
    with pytest.raises(CpuLimitExceeded):
        with_cpu_limit(0.1, lambda: program.evaluate({"object": "a" * 4_000_000}))
