"""The quick check says that there is a fault exactly when the full checks find one."""

import pytest

from fieldlock.kube.crd.constraints import Constraints
from fieldlock.kube.crd.definition import with_defaults
from fieldlock.kube.crd.quick_check import has_faults
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.structure import structure_faults

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
MAP = {"type": "object", "properties": {"a": TEXT}}
SCHEMAS = [
    TEXT,
    {**TEXT, "enum": ["x"]},
    {**TEXT, "nullable": True},
    {**TEXT, "minLength": 1},
    {**TEXT, "pattern": "x"},
    {**TEXT, "not": {"enum": ["x"]}},
    {**TEXT, "maxLength": "unreadable"},
    WHOLE,
    {**WHOLE, "enum": [1]},
    {**WHOLE, "minimum": 1},
    {**WHOLE, "format": "int32"},
    {"type": "number"},
    {"type": "boolean"},
    {"type": "boolean", "enum": [True]},
    {"x-kubernetes-int-or-string": True},
    {"x-kubernetes-preserve-unknown-fields": True},
    MAP,
    {**MAP, "required": ["a"]},
    {**MAP, "minProperties": 1},
    {**MAP, "enum": [{}]},
    {**MAP, "x-kubernetes-preserve-unknown-fields": True},
    {**MAP, "x-kubernetes-embedded-resource": True},
    {"type": "object"},
    {"type": "object", "additionalProperties": WHOLE},
    {"type": "object", "additionalProperties": True},
    {"type": "array"},
    {"type": "array", "items": TEXT},
    {"type": "array", "items": MAP},
    {"type": "array", "items": TEXT, "maxItems": 1},
    {"type": "array", "items": TEXT, "x-kubernetes-list-type": "set"},
]
VALUES = [None, "", "x", "y", True, False, 0, 1, 1.5, 2**31, 2**63]
VALUES += [{}, {"a": "x"}, {"a": 1}, {"a": None}, {"b": 1}, [], ["x"], ["x", "x"], [None], [1], [{}], [{"b": 1}]]


@pytest.mark.parametrize("written", SCHEMAS, ids=str)
def test_it_agrees_with_the_full_checks(written):
    schema = Schema({"type": "object", "properties": {"field": written}})
    for obj in ({"field": value} for value in VALUES):
        quick = has_faults(obj, schema, 34)

        found = [*structure_faults(obj, schema), *Constraints(Ratchet(None, obj, schema), 34).faults(obj, schema)]

        assert quick == bool(found), obj


def test_only_the_nulls_that_a_schema_refuses_are_dropped():
    fields = {
        "refused": TEXT,
        "nullable": {**TEXT, "nullable": True},
        "untyped": {},
        "defaulted": {**TEXT, "default": "x"},
        "items": {"type": "array", "items": MAP},
    }
    obj = {**dict.fromkeys([*fields, "unknown"]), "items": [None, {"a": None}]}

    kept = with_defaults(obj, Schema({"type": "object", "properties": fields}), drop_nulls=True)

    assert kept == {"nullable": None, "untyped": None, "defaulted": "x", "items": [None, {}], "unknown": None}
