"""Tells quickly whether a value has any fault under its schema. Most objects have none, and need no list of them."""

from fieldlock.kube.crd.constraints import Constraints
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.structure import structure_faults
from fieldlock.model.values import Json


def has_faults(value: Json, schema: Schema, kubernetes_minor: int) -> bool:
    """Whether `structure_faults` or `Constraints` would find one. They are asked about any node that is not simple."""
    kind, keywords = type(value), schema.keywords
    if kind is not schema.simple_type or (keywords.enum and kind is not str):
        constraints = Constraints(Ratchet(None, value, schema), kubernetes_minor)
        return any(structure_faults(value, schema)) or bool(constraints.faults(value, schema))
    if kind is dict:
        free_types = schema.free_types
        for key, member in value.items():
            if type(member) is free_types.get(key):
                continue
            if (below := schema.member(key)) is None:
                if not schema.keeps_unknown:
                    return True
            elif type(member) is not below.free_type and has_faults(member, below, kubernetes_minor):
                return True
        return bool(keywords.required) and not all(map(value.__contains__, keywords.required))
    if kind is list:
        items = schema.item()
        return items is not None and any(
            has_faults(item, items, kubernetes_minor) for item in value if type(item) is not items.free_type
        )
    if kind is int:
        return not -(2**63) <= value < 2**63
    return bool(keywords.enum) and value not in keywords.enum
