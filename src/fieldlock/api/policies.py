"""Loading and building policies."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from fieldlock.api.rules import Rule
from fieldlock.api.values import plain_json
from fieldlock.embedded.mutation import Mutation
from fieldlock.inputs.policies import policies_at
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin
from fieldlock.packs.load import with_packs
from fieldlock.policy.format import API_VERSION
from fieldlock.policy.load import load_policy
from fieldlock.policy.policy import Policy, PythonMutator
from fieldlock.policy.policy_set import PolicySet


class Policies:
    """Your policies, with the packs beside them. Made by `load_policies` or `build_policy`, and joined with `+`."""

    def __init__(self, own: Iterable[Policy] = ()) -> None:
        self._own = tuple(own)

    def __add__(self, other: "Policies") -> "Policies":
        return Policies((*self._own, *other._own))

    @cached_property
    def _set(self) -> PolicySet:
        """Made on first use, since an override may name a policy that is yet to be joined."""
        return with_packs(self._own)


PACKS_ALONE = Policies()


def load_policies(*paths: str | os.PathLike[str]) -> Policies:
    """The policies in these files and folders. Raises InputError, with file and line, for one that is wrong."""
    return Policies(policies_at(os.fspath(path) for path in paths))


def build_policy(
    name: str,
    spec: Mapping[str, Any],
    *,
    rules: Iterable[Rule] = (),
    mutators: Iterable[Callable[[Mutation], None]] = (),
) -> Policies:
    """One policy, from what would be the `spec` of its file and from rules and mutators in Python."""
    written = {"apiVersion": API_VERSION, "kind": "Policy", "metadata": {"name": name}, "spec": plain_json(spec)}
    loaded = load_policy(written, FixedOrigin(Location(f"policy {name}")))
    rules = tuple(rules)
    if not all(isinstance(rule, Rule) for rule in rules):
        raise InputError("each of `rules` must be decorated with @fieldlock.rule(PATH)")
    checks = tuple(rule._check for rule in rules)
    steps = tuple(PythonMutator(function=mutator) for mutator in mutators)
    return Policies([replace(loaded, python_checks=checks, mutators=steps)])
