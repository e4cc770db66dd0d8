"""What `plan` was told, by its flags and by the config file together."""

from typing import TYPE_CHECKING

from msgspec import Struct

from fieldlock.inputs.allow import AllowEntry

if TYPE_CHECKING:
    from fieldlock.inputs.config import Config


class PlanSettings(Struct, frozen=True, kw_only=True):
    policy_paths: tuple[str, ...] = ()
    crd_paths: tuple[str, ...] = ()
    kubernetes_version: str | None = None
    allow: tuple[AllowEntry, ...] = ()
    """The config file's `allow` list, decoded as this type. Its `applier` arrives as `Target.applier`."""
    config: "Config | None" = None
