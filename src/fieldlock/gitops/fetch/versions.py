"""Picks a tag by a range of versions, in the syntax that Flux and Argo CD share with Sprig."""

from collections.abc import Iterable
from contextlib import suppress

from fieldlock.inputs.tools import UnavailableError


def newest_in_range(tags: Iterable[str], constraint: str) -> str:
    from gotpl.funcs.sprig.semver import semver, semver_compare

    newest = None
    for tag in tags:
        with suppress(ValueError):
            if semver_compare(constraint, tag) and (newest is None or semver(tag).Compare(semver(newest)) > 0):
                newest = tag
    if newest is None:
        raise UnavailableError("none of its tags is in that range")
    return newest
