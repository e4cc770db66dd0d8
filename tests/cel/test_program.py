import copy
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldlock.cel import cost
from fieldlock.cel.errors import CelCompileError, CelEvaluationError, CelLimitError
from fieldlock.cel.program import compile_expression
from fieldlock.cel.values import Record

VARIABLES = ("object", "oldObject")


def evaluate(source, obj=None):
    return compile_expression(source, VARIABLES).evaluate({"object": obj})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("objekt.spec", "undeclared reference to 'objekt'; did you mean 'object'?"),
        ("[1].all(x, true) && x", "undeclared reference to 'x'"),
        ("object.name.startWith('a')", "unknown function 'startWith'; did you mean 'startsWith'?"),
        ("sets.contain([], [])", "did you mean 'sets.contains'?"),
        ("object.size(1)", "write _.size() or size(_)"),
        ("object.all(true)", "with a variable first"),
        ("object.all(1, true)", "must start with a variable name"),
        ("has(object['a'])", "'key' in a"),
        ("object.a ==\n  == 1", "(line 2, column 3)"),
        ("size(object) == 'a'", "no matching overload"),
        ("object.a.matches('(')", "not a regular expression"),
        ("Widget{a: 1}", "no message types"),
        ("'a\0'", "NUL"),
        ("", "syntax error"),
        ("(" * 5000 + "1" + ")" * 5000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_run_is_refused_in_one_line(source, message):
    with pytest.raises(CelCompileError) as refusal:
        compile_expression(source, VARIABLES)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "reads"),
    [
        ("object.spec.?tier.orValue('')", {"object": (("spec", "tier"),)}),
        ("has(object.a.b) && object.a.b.c == oldObject['x-y']", {"object": (("a", "b"),), "oldObject": (("x-y",),)}),
        ("object.a[object.b].c", {"object": (("a",), ("b",))}),
        ("object.items.all(object, object.name != '')", {"object": (("items",),)}),
        ("cel.bind(spec, object.spec, spec.a + spec.b)", {"object": (("spec", "a"), ("spec", "b"))}),
        ("object.a == 1 || size(object) == 0", {"object": ((),)}),
        ("1 + 1", {}),
    ],
)
def test_reads(source, reads):
    assert compile_expression(source, VARIABLES).reads == reads


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("object.?missing", None),
        ("[object.?a]", [1]),
        ("{'n': 2u, 'b': b'hi'}", {"n": 2, "b": "aGk="}),
        ("quantity('1.5').add(1)", "2500m"),
        ("duration('90s')", "90s"),
        ("cidr('10.1.0.0/8').masked()", "10.0.0.0/8"),
    ],
)
def test_results_are_plain_json(source, result):
    assert repr(evaluate(source, {"a": 1})) == repr(result)


@pytest.mark.parametrize("source", ["{1: 2}", "1.0 / 0.0", "format.uri()", "oldObject.a"])
def test_a_result_that_json_cannot_hold_or_a_variable_without_a_value_is_an_error(source):
    with pytest.raises(CelEvaluationError):
        evaluate(source)


@pytest.mark.parametrize(
    "source",
    [
        *(f"{name}(object.s)" for name in ("int", "uint", "double", "bool", "duration", "timestamp", "quantity")),
        *(f"{name}(object.s)" for name in ("semver", "url", "ip", "cidr")),
        "object[object.s]",
        "object.s.a",
        "object.s + 1",
        "'a'.matches(object.s)",
        "object.s.format([])",
        "timestamp(0).getHours(object.s)",
    ],
)
def test_errors_do_not_quote_the_input(source):
    with pytest.raises(CelEvaluationError) as failure:
        evaluate(source, {"s": "hunter2(%s"})
    assert "hunter2" not in str(failure.value)


def test_a_nul_does_not_end_a_string():
    values = {"a": "x\0y", "b": "x\0z"}
    assert evaluate("[object.a == object.b, size(object.a), object.a.matches('y$')]", values) == [False, 3, True]


def test_long_lists_are_fine():
    assert evaluate("object.all(x, x >= 0)", list(range(20_000))) is True


def test_a_runaway_loop_is_stopped_and_no_operator_absorbs_that(monkeypatch):
    monkeypatch.setattr(cost, "COST_LIMIT", 1000)
    with pytest.raises(CelLimitError):
        evaluate("object.all(x, object.all(y, true)) || true", list(range(100)))


def test_a_value_that_keeps_doubling_is_stopped():
    with pytest.raises(CelLimitError):
        evaluate("cel.bind(s, object + object, " + "cel.bind(s, s + s + s + s, " * 8 + "s" + ")" * 9, "x" * 1000)


def test_input_that_is_nested_too_deeply_is_an_error():
    deep = []
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(CelEvaluationError):
        evaluate("object == object", deep)


def test_a_number_beyond_64_bits_is_an_error():
    with pytest.raises(CelEvaluationError):
        evaluate("double(object)", 10**400)


def test_neither_the_input_nor_a_literal_is_changed_through_a_result():
    obj = {"items": [3, 1]}
    before = copy.deepcopy(obj)
    for source in ("object.items", "object.items.sort()", "[1]"):
        evaluate(source, obj).append(9)
    assert (obj, evaluate("[1]")) == (before, [1])


def test_threads_can_share_a_program():
    source = "cel.bind(n, object, lists.range(200).map(x, x * n).sum())"
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: evaluate(source, n), range(64))) == [19900 * n for n in range(64)]


@pytest.mark.parametrize("path", ["object.?a", "object.a.?b", "object.?a.b", "object.?a.?b", "object.a.?b.c"])
def test_or_value_on_a_plain_path_gives_what_its_steps_give(path):
    def outcome(source, obj):
        try:
            return evaluate(source, obj)
        except CelEvaluationError as error:
            return str(error)

    leaves = [None, "text", [], {}, {"b": None}, {"b": 1}, {"b": {"c": 2}}, Record(b=Record(c=3))]
    for obj in [*leaves, *({"a": leaf} for leaf in leaves)]:
        # A list's item is no plain path, so the second form is evaluated step by step.
        assert outcome(f"{path}.orValue('none')", obj) == outcome(f"[{path}][0].orValue('none')", obj), obj
