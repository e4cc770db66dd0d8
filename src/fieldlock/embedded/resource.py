"""The old name of `embedded.mutation`, until nothing imports it."""

from fieldlock.embedded.mutation import Resource

__all__ = ["Resource"]
