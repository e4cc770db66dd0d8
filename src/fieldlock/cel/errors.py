"""How an expression fails."""

from fieldlock.model.errors import FieldlockError


class CelCompileError(FieldlockError):
    """The text is no expression that can run. The message is one line."""

    def __init__(self, message: str, undeclared: str | None = None) -> None:
        super().__init__(message)
        self.undeclared = undeclared
        """The unknown variable or function, when that is the cause."""


class CelEvaluationError(FieldlockError):
    """The expression has no value for this input. The message never quotes the input."""


class CelLimitError(CelEvaluationError):
    """Evaluation was given up, so nothing is known of its outcome."""
