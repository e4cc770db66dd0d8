"""What the command does on a signal. The modules that add to it are loaded only by a run that needs them."""

from collections.abc import Callable

steps: list[Callable[[], None]] = []
"""To be called in order, just before the process exits."""

handles_signals = False
"""Set by the command. As a library, fieldlock changes nothing about the process that it runs in."""
