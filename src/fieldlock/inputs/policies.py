"""Reading the user's policies."""

import os
from collections.abc import Iterable

from fieldlock.inputs.files import documents_in
from fieldlock.model.errors import InputError, Location
from fieldlock.packs.load import with_packs
from fieldlock.policy.format import API_VERSION
from fieldlock.policy.load import load_policies
from fieldlock.policy.policy import Policy
from fieldlock.policy.policy_set import PolicySet


def read_policies(paths: Iterable[str]) -> PolicySet:
    """The packs, and the policies at these paths."""
    return with_packs(policies_at(paths))


def policies_at(paths: Iterable[str]) -> list[Policy]:
    """A file that is reached twice is read once."""
    by_place: dict[tuple[str, int | None], Policy] = {}
    for path in paths:
        for policy in _policies_in(path):
            file, line = policy.origin.locate(())
            by_place[os.path.realpath(file), line] = policy
    return list(by_place.values())


def _policies_in(path: str) -> list[Policy]:
    policies = load_policies(documents_in(path))
    if not policies:
        raise InputError(f"there is no policy here; one has apiVersion: {API_VERSION} and kind: Policy", Location(path))
    return policies
