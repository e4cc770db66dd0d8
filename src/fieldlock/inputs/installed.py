"""What the config file says is installed in a cluster."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from fieldlock.model.errors import FieldlockError
from fieldlock.packs.load import with_packs

_User = Annotated[str, Meta(pattern=r"^\S([ -~]*\S)?$")]


class Installed(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """What `fieldlock manifests` has installed, in `--mode enforce`. A plan then gives the outcome with it."""

    webhook: Annotated[bool, Meta(description="The webhook runs, with these policies.")] = False
    guard_kinds: Annotated[bool, Meta(description="It runs with --guard-kinds.")] = False
    guard_users: Annotated[tuple[_User, ...], Meta(description="Each --guard-user that it runs with.")] = ()
    guard_groups: Annotated[Literal["all", "known"], Meta(description="The --guard-groups that it was given.")] = "all"
    packs: Annotated[tuple[str, ...], Meta(description="Each --pack that it runs with.")] = ()
    excluded_namespaces: Annotated[
        tuple[str, ...], Meta(description="Its own namespace, and each --exclude-namespace.")
    ] = ("fieldlock-system",)
    applied_by: Annotated[
        _User | None,
        Meta(description="The user that applies where a sync names no service account, if not Flux's or Argo CD's."),
    ] = None

    def __post_init__(self) -> None:
        try:
            if self.packs:
                with_packs().requesting(self.packs)
        except FieldlockError as error:
            raise ValueError(str(error)) from None  # The decoder adds the place.

    @property
    def has_webhook(self) -> bool:
        return self.webhook or self.guard_kinds or bool(self.guard_users or self.packs)
