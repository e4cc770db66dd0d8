"""Kubernetes fields that cannot change, and fields that must be derived.

The names in `__all__` are the whole public API. Every submodule is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fieldlock.api.public import *  # noqa: F403
else:
    # Loaded on first use, because every command and pytest's plugin import this package, and none needs the API.
    def __getattr__(name: str) -> object:
        if name == "__all__" or name in __dir__():
            return getattr(import_module("fieldlock.api.public"), name)
        raise AttributeError(f"module 'fieldlock' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return import_module("fieldlock.api.public").__all__
