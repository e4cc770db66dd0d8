"""Loading policies, and building them with rules that are written in Python."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from msgspec.structs import replace

from fieldlock.api.values import plain_json
from fieldlock.embedded.mutation import Mutation
from fieldlock.inputs.policies import policies_at
from fieldlock.model import rules
from fieldlock.model.errors import InputError, Location, suggest
from fieldlock.model.findings import Action, Finding
from fieldlock.model.lookup import NAME, NothingToAsk, Query
from fieldlock.model.objects import FixedOrigin, GroupKind, namespace_of
from fieldlock.model.paths import parse_path
from fieldlock.model.values import value_at
from fieldlock.packs.load import with_packs
from fieldlock.policy.format import API_VERSION
from fieldlock.policy.load import load_policy
from fieldlock.policy.policy import Policy, PythonCheck, PythonMutator
from fieldlock.policy.policy_set import PolicySet


class Change:
    """What a rule sees. Both objects have their defaults, and must not be changed."""

    def __init__(self, change: rules.Change) -> None:
        self._change = change

    @property
    def old(self) -> dict[str, Any]:
        """The stored object; empty on a create."""
        return self._change.old or {}

    @property
    def new(self) -> dict[str, Any]:
        """The updated object; empty on a delete."""
        return self._change.new or {}

    @property
    def user(self) -> str:
        """Who makes the change; empty in a plan."""
        return self._change.context.user.name

    def related(self, group: str, kind: str, name: str | None = None) -> list[dict[str, Any]]:
        """Other objects in this one's namespace. Let its exceptions pass: they become a warning or a refusal."""
        lookup = self._change.context.related
        where = () if name is None else ((NAME, name),)
        found = list(lookup.find(Query(GroupKind(group, kind), namespace_of(self._change.subject), where)))
        if name is not None and not found and not lookup.complete:
            raise NothingToAsk(f"{kind} {name} is not in the input")
        return found


class Rule:
    """A function that `rule` has made ready for `build_policy`."""

    def __init__(self, check: PythonCheck) -> None:
        self._check = check


def rule(
    path: str,
    *,
    operations: Iterable[Literal["create", "update", "delete"]] = ("create", "update"),
    on_change: Literal["reject", "replace"] = "reject",
    severity: Literal["error", "warning"] = "error",
    hint: str | None = None,
) -> Callable[[Callable[[Change], str | None]], Rule]:
    """Makes a rule of a function that gives a message if the change is wrong, and otherwise None.

    The finding is reported at `path`, and the rule has the function's name. If the function raises, the change is
    refused.
    """
    if not isinstance(path, str):
        raise InputError('a rule needs the path of its finding, as in @fieldlock.rule("spec.replicas")')
    place = parse_path(path)
    operations = tuple(operations)
    _among("operations", operations, ("create", "update", "delete"))
    _among("on_change", [on_change], ("reject", "replace"))
    _among("severity", [severity], ("error", "warning"))

    def decorate(function: Callable[[Change], str | None]) -> Rule:
        def findings(change: rules.Change) -> list[Finding]:
            message = function(Change(change))
            if message is None:
                return []
            if not isinstance(message, str):
                raise TypeError("a rule gives a message or None")
            action = Action(on_change) if change.operation is rules.Operation.UPDATE else Action.REJECT
            old, new = value_at(change.old, place), value_at(change.new, place)
            return [Finding(path=place, rule="", message=message, action=action, old=old, new=new)]

        summary = (function.__doc__ or "").strip().partition("\n")[0]
        return Rule(
            PythonCheck(
                name=function.__name__,
                path=path,
                function=findings,
                operations=tuple(operations),
                severity=severity,
                message=summary or None,
                hint=hint,
            )
        )

    return decorate


def _among(argument: str, given: Iterable[str], valid: tuple[str, ...]) -> None:
    """A typo shows where the rule is written, not at the first change that it refuses."""
    for value in given:
        if value not in valid:
            raise InputError(f"{argument}: unknown value {value!r}; {suggest(str(value), valid)}")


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
