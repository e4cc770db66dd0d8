"""The two ways in which a template gives no output."""

from fieldlock.model.errors import FieldlockError


class TemplateError(FieldlockError):
    """Go would fail too. The message can quote the template's values."""


class UnknownOutputError(FieldlockError):
    """What Go would give cannot be known here: it is random, or the template passes one of our limits."""
