"""The two ways in which a topology does not expand."""

from fieldlock.model.errors import InputError


class ExpansionError(InputError):
    """Cluster API would fail too, and the topology would stop reconciling."""


class UnknownExpansionError(InputError):
    """What Cluster API would generate cannot be known from the input."""
