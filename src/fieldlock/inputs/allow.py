"""An item of the `allow` list in the config file."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct


class AllowEntry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Lets the change of one object pass. Each optional key narrows it."""

    object: Annotated[str, Meta(pattern=r"\S")]
    """`Kind namespace/name` or `Kind name`. The kind may have its group, as in `Deployment.apps`."""
    reason: Annotated[str, Meta(pattern=r"\S")]
    expires: date
    """The last day on which it holds, in UTC."""
    target: str | None = None
    action: Literal["update", "delete", "replace", "reject", "invalid"] | None = None
    paths: tuple[str, ...] | None = None
    """Every error must be at or below one of these."""
    loses: str | None = None
    """All that may be destroyed, in the plan's words; or `nothing`."""
