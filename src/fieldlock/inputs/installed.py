"""What the config file says is installed in a cluster."""

from typing import Annotated

from msgspec import Meta, Struct

_User = Annotated[str, Meta(pattern=r"^\S([ -~]*\S)?$")]


class Installed(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """What `fieldlock manifests` has installed, in `--mode enforce`. A plan then gives the outcome with it."""

    webhook: Annotated[bool, Meta(description="The webhook runs, with these policies.")] = False
    guard_kinds: Annotated[bool, Meta(description="It runs with --guard-kinds.")] = False
    guard_users: Annotated[tuple[_User, ...], Meta(description="Each --guard-user that it runs with.")] = ()
    excluded_namespaces: Annotated[
        tuple[str, ...], Meta(description="Its own namespace, and each --exclude-namespace.")
    ] = ("fieldlock-system",)
    applied_by: Annotated[
        _User | None,
        Meta(description="The user that applies where a sync names no service account, if not Flux's or Argo CD's."),
    ] = None

    @property
    def has_webhook(self) -> bool:
        return self.webhook or self.guard_kinds or bool(self.guard_users)
