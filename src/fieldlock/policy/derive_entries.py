"""What a policy that is written in Python can add to `derive`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import JsonObject
from fieldlock.policy.format import DeriveTarget, RuleEntry

if TYPE_CHECKING:
    from fieldlock.embedded.mutation import Mutation


class PythonMutator(RuleEntry, frozen=True, kw_only=True):
    """A mutator as an entry of a policy. All but `function` only declares what it does."""

    function: Callable[["Mutation"], Any]
    target: DeriveTarget | None = None
    path: str = ""
    """The field of `target` that it derives. If the mutator cannot finish, that field's locks are not judged."""
    source: str = ""
    """Where the value comes from, for `explain`."""
    reads: tuple[GroupKind, ...] = ()
    """The related kinds that it looks up, so that the webhook and the controller can be given access to them."""
    annotates: tuple[GroupKind, ...] = ()
    """The related kinds that it has the controller annotate."""
    sensitive: bool = False
    """Keeps what it derives out of all output."""


class Pause(Struct, frozen=True, kw_only=True):
    """While an owner is paused, its resources get these annotations and nothing else happens to them."""

    reason: Callable[["Mutation"], str | None]
    """What pauses the owner, as the source of the annotations; None if nothing does."""
    annotations: Mapping[str, str]
    until_paused: Mapping[str, str] = {}
    """Annotations that the controller keeps on the owner until the pause has reached every resource."""
    reads: tuple[GroupKind, ...] = ()


class Lifecycle(Struct, frozen=True, kw_only=True):
    pause: Pause | None = None
    goes_with_parent: Callable[[JsonObject, Lookup], bool] | None = None
    """Whether a deleted owner's resources go with something else that is being deleted, so that it need not wait."""
    spares: Callable[[JsonObject], bool] | None = None
    """Whether deleting this object, of the policy's kind or embedded in one, leaves what `deletionLoses` names."""
