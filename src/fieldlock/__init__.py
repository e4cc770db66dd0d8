"""Kubernetes fields that cannot change, and fields that must be derived.

The names in `__all__` are the whole public API. Every submodule is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fieldlock.api.admission import add_to_kopf, webhook_app
    from fieldlock.api.deriving import Conflict, Derived, DerivedField, derive, mutate
    from fieldlock.api.judging import judge, plan_changes
    from fieldlock.api.policies import Policies, build_policy, load_policies
    from fieldlock.api.results import Finding, Verdict
    from fieldlock.api.rules import Change, Rule, rule
    from fieldlock.embedded.adapters import Adapter, RawJsonAdapter, WrongShape
    from fieldlock.embedded.dataclass_adapter import DataclassAdapter
    from fieldlock.embedded.mutation import Mutation
    from fieldlock.embedded.outcome import MutatorError
    from fieldlock.embedded.resource import Resource
    from fieldlock.model.errors import FieldlockError, InputError
    from fieldlock.model.findings import Action
    from fieldlock.model.values import ABSENT


__all__ = [
    "ABSENT",
    "Action",
    "Adapter",
    "Change",
    "Conflict",
    "DataclassAdapter",
    "Derived",
    "DerivedField",
    "FieldlockError",
    "Finding",
    "InputError",
    "Mutation",
    "MutatorError",
    "Policies",
    "RawJsonAdapter",
    "Resource",
    "Rule",
    "Verdict",
    "WrongShape",
    "add_to_kopf",
    "build_policy",
    "derive",
    "judge",
    "load_policies",
    "mutate",
    "plan_changes",
    "rule",
    "webhook_app",
]

_HOMES = {
    "api.admission": ("add_to_kopf", "webhook_app"),
    "api.deriving": ("Conflict", "Derived", "DerivedField", "derive", "mutate"),
    "api.judging": ("judge", "plan_changes"),
    "api.policies": ("Policies", "build_policy", "load_policies"),
    "api.results": ("Finding", "Verdict"),
    "api.rules": ("Change", "Rule", "rule"),
    "model.errors": ("FieldlockError", "InputError"),
    "model.findings": ("Action",),
    "model.values": ("ABSENT",),
    "embedded.adapters": ("Adapter", "RawJsonAdapter", "WrongShape"),
    "embedded.dataclass_adapter": ("DataclassAdapter",),
    "embedded.mutation": ("Mutation",),
    "embedded.outcome": ("MutatorError",),
    "embedded.resource": ("Resource",),
}

if not TYPE_CHECKING:
    # Loaded on first use, because every command imports this package and none needs the API.
    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"fieldlock.{home}"), name)
        raise AttributeError(f"module 'fieldlock' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
