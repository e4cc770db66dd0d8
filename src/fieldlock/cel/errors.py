"""How an expression fails."""

from fieldlock.model.errors import FieldlockError


class CelCompileError(FieldlockError):
    """The text is no expression that can run. The message is one line."""


class CelEvaluationError(FieldlockError):
    """The expression has no value for this input. The message never quotes the input."""


class CelLimitError(CelEvaluationError):
    """Evaluation was given up, so nothing is known of its outcome."""
