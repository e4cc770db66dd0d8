import pytest

from fieldlock.documents.read import read_documents
from fieldlock.model.errors import InputError
from fieldlock.policy.load import load_policies
from tests.policy.support import FIRST_BODY_LINE, HEAD, MATCH, policies


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("feilds: []", 0, "unknown key 'feilds'; did you mean 'fields'?"),
        ("fields:\n- path: spec.a\n  onchange: replace", 2, "did you mean 'onChange'?"),
        ("fields:\n- path: spec.a\n  rule: setonce", 2, "did you mean 'setOnce'?"),
        ("fields:\n- path: spec.a\n  compare: quantitiy", 2, "did you mean 'quantity'?"),
        ("fields:\n- path: spec.a\n  compare: [set, ignorecase]", 2, "did you mean 'ignoreCase'?"),
        ("fields:\n- path: spec.a\n- rule: setOnce", 2, "the key 'path' is missing"),
        ("fields: [{path: spec.a}]\nfields: [{path: spec.b}]", 1, "'fields' is given twice"),
        ("fields:\n- path: spec.a\n  path: spec.b", 2, "'path' is given twice"),
        ("fields:\n- spec.a", 1, "expected a map, got a string"),
        ("fields:\n- path: spec..a", 1, "cannot read the path"),
        ("fields:\n- path: spec.a[", 1, "cannot read the path"),
        ("fields:\n- path: ''", 1, "a path cannot be empty"),
        ("fields:\n- path: sepc.a", 1, "did you mean 'spec.a'?"),
        ("fields:\n- path: object.spec.a", 1, "did you mean 'spec.a'?"),
        ("fields:\n- path: metadata.labels.example.com", 1, 'metadata.labels["example.com"]'),
        ("fields:\n- path: metadata.lables.team", 1, "did you mean 'labels'?"),
        ("fields:\n- path: metadata.labels[team]", 1, "did you mean 'metadata.labels.team'?"),
        ("fields:\n- path: spec.a\n  versions: [example.com/v1]", 2, "did you mean 'v1'?"),
        ("fields:\n- path: spec.a\n  refuse: {from: 1}", 2, "goes with 'rule: oneWay'"),
        ("fields:\n- path: spec.a\n  rule: noDecrease\n  compare: set", 3, "noDecrease compares numbers"),
        ("fields:\n- path: spec.a\n  kinds: [Widgit]", 2, "did you mean 'Widget'?"),
        ("checks:\n- path: spec.a\n  expression: object.spec.a >", 2, "the CEL does not compile"),
        ("checks:\n- path: spec.a\n  expression: oldObjet.spec.a", 2, "did you mean 'oldObject'?"),
        ("checks:\n- path: spec.a\n  expression: object.spec.a.frobnicate()", 2, "frobnicate"),
        ("params: {most: 1}\nchecks:\n- {path: spec.a, expression: params.mots > 0}", 2, "did you mean 'most'?"),
        ("checks:\n- {path: spec.a, expression: has(related.x)}", 1, "related.x is not declared"),
        ("defaults:\n- path: spec.a", 1, "either 'value' or 'expression'"),
        ("related:\n  a: {kind: A}\n  b:\n    kind: B\n    nme: x", 4, "did you mean 'name'?"),
        ("overrides:\n- {pack: ask, enabled: false}", 1, "did you mean 'aks'?"),
        ("overrides:\n- {pack: aks, rule: spec.maxPod, enabled: false}", 1, "did you mean 'spec.maxPods'?"),
        ("overrides:\n- {policy: target-group-binding, params: {controllerVpc: a}}", 1, "'controllerVPC'?"),
        ("overrides:\n- {pack: aks}", 1, "this changes nothing"),
    ],
)
def test_a_wrong_policy_is_refused_with_its_line_and_the_nearest_name(body, line, words):
    with pytest.raises(InputError) as raised:
        policies(body)
    assert raised.value.location == ("policy.yaml", FIRST_BODY_LINE + line)
    assert raised.value.cause.count(words) == 1


@pytest.mark.parametrize(
    ("match", "words"),
    [
        ("", "'match' is missing"),
        ("match: {group: apps/v1, kind: Deployment}\n", "did you mean 'apps'?"),
        ("match: {group: apps, kind: deployments}\n", "with a capital"),
        ("match: {group: apps, kind: Deployment, versions: [apps/v1]}\n", "did you mean 'v1'?"),
    ],
)
def test_a_match_that_could_never_hold_is_refused(match, words):
    with pytest.raises(InputError, match=words):
        policies("fields: [{path: spec.a}]", match)


@pytest.mark.parametrize(("right", "wrong"), [("kind: Policy", "kind: Polcy"), ("fieldlock.dev", "feildlock.dev")])
def test_a_typo_in_the_header_does_not_hide_a_policy(right, wrong):
    text = f"{HEAD}  {MATCH}  fields: [{{path: spec.a}}]".replace(right, wrong)
    with pytest.raises(InputError, match="did you mean"):
        load_policies(read_documents(text.encode(), "policy.yaml"))


def test_other_documents_are_passed_over():
    text = b"apiVersion: kyverno.io/v1\nkind: Policy\nspec: {rules: []}\n---\n- a list"
    assert load_policies(read_documents(text, "other.yaml")) == []


def test_a_misspelt_test_is_not_taken_for_a_policy():
    text = HEAD.replace("kind: Policy", "kind: Policytest") + "  cases: []"
    with pytest.raises(InputError, match="did you mean 'PolicyTest'"):
        load_policies(read_documents(text.encode(), "policy.test.yaml"))


def test_a_repeated_key_is_refused_in_json_too():
    text = b"""{"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": {"name": "locks"},
\t"spec": {"match": {"group": "example.com", "kind": "Widget"}, "fields": [{"path": "spec.a",
\t\t"path": "spec.b"}]}}"""
    with pytest.raises(InputError, match=r"policy.json:3: the key 'path' is given twice"):
        load_policies(read_documents(text, "policy.json"))
    assert load_policies(read_documents(text.replace(b'"path": "spec.b"', b'"name": "a"'), "policy.json"))
