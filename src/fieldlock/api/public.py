"""The whole public API. The package hands these names out."""

from fieldlock.api.admission import add_to_kopf, webhook_app
from fieldlock.api.deriving import Conflict, Derived, DerivedField, derive, mutate
from fieldlock.api.judging import Finding, Verdict, judge, plan_changes
from fieldlock.api.policies import Change, Policies, Rule, build_policy, load_policies, rule
from fieldlock.api.reconciling import Reconciled, Reconciler
from fieldlock.embedded.adapters import Adapter, DataclassAdapter, RawJsonAdapter, WrongShape
from fieldlock.embedded.mutation import Mutation, MutatorError, Resource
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
    "Reconciled",
    "Reconciler",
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
