import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from fieldlock.authoring.json_schemas import FORMATS
from fieldlock.inputs.files import documents_in

KINDS = {"Policy": "policy", "PolicyTest": "test"}


def validator(run, name):
    schema = json.loads(run("schema", name).output)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_packs_and_examples_fit_their_schemas(run):
    validators = {kind: validator(run, name) for kind, name in KINDS.items()}
    documents = [d.value for folder in ("src/fieldlock/packs", "examples") for d in documents_in(folder)]
    ours = [
        value for value in documents if isinstance(value, dict) and value.get("apiVersion") == "fieldlock.dev/v1alpha1"
    ]
    assert {value["kind"] for value in ours} == set(KINDS)
    for value in ours:
        validators[value["kind"]].validate(value)


@pytest.mark.parametrize("field", [{"path": "a", "rule": "nope"}, {"path": "a", "onchange": "replace"}, {}])
def test_a_wrong_field_does_not(run, field):
    (policy,) = (document.value for document in documents_in("examples/policy/database.yaml"))
    assert not validator(run, "policy").is_valid({**policy, "spec": {**policy["spec"], "fields": [field]}})


def test_the_config_schema(run):
    assert validator(run, "config").is_valid({"policies": ["policies"], "kubernetesVersion": "1.33"})
    assert not validator(run, "config").is_valid({"polices": []})


@pytest.mark.parametrize("name", FORMATS)
def test_the_committed_schemas_are_current(run, name):
    assert Path(f"schemas/{name}.json").read_text() == run("schema", name).output, "run `make schemas`"


def test_keys_are_described(run):
    properties = validator(run, "policy").schema["$defs"]["Field"]["properties"]
    assert properties["hint"]["description"] == "What to do instead."
