"""The guard by kind: an applier cannot delete an object if that loses data or a cloud resource.

The webhook and `plan` both decide with this module.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from fieldlock.appliers.registry import APPLIERS
from fieldlock.engine.claim_shapes import holds_claim
from fieldlock.engine.guard import PROTECT
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import annotation_of, group_kind_of, is_terminating, label_of, text_at
from fieldlock.model.rules import Change, Context, KindRules
from fieldlock.model.values import JsonObject

PERMIT = "fieldlock.dev/allow-delete-if-created-before"
"""Its value is a time, so an object that is created again with the annotation is guarded again."""
OPTED_OUT = "false"
"""The value of the delete guard's label that takes an object out of this guard."""
KIND_GUARD_WEBHOOK = "kinds.guard"
"""How the name of this guard's webhook begins, in the validating webhook configuration."""
CLAIMS = "the claims that it asks for and their data, if its operator deletes them"

NEVER_GUARDED = (
    "system:kube-controller-manager",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
)
"""These only finish a deletion that was let through, so refusing them would leave it hanging."""


class GuardedUsers:
    """Those whose deletions are judged: Flux's and Argo CD's service accounts, and `more`. A `*` is any text."""

    def __init__(self, more: Iterable[str] = ()) -> None:
        self.more = tuple(dict.fromkeys(more))
        for user in self.more:
            if not user or user != user.strip() or not user.isprintable():
                raise FieldlockError(f"{user!r} is not a user; write one such as system:serviceaccount:NAMESPACE:NAME")
        usual = (f"system:serviceaccount:*:{name}" for each in APPLIERS.values() for name in each.service_accounts)
        patterns = (".*".join(map(re.escape, user.split("*"))) for user in dict.fromkeys((*usual, *self.more)))
        self.pattern = f"^({'|'.join(patterns)})$"
        """A regular expression for the users' names, which means the same to Python and to the API server."""

    def __contains__(self, user: str) -> bool:
        return user not in NEVER_GUARDED and re.fullmatch(self.pattern, user) is not None


def guarded_users(guard_kinds: bool, more: Sequence[str]) -> GuardedUsers | None:
    """None if the guard is off. Naming a user turns it on."""
    return GuardedUsers(more) if guard_kinds or more else None


def guarded_loss(obj: JsonObject, rules: KindRules | None, context: Context) -> str | None:
    """What deleting the stored object loses, or None if the guard leaves it alone whoever asks."""
    if is_terminating(obj) or is_opted_out(obj):
        return None
    rules = rules or KindRules()
    stored = with_defaults(obj, rules)
    if loses := rules.deletion_loses(stored, context):
        return loses
    if rules.contents and (loses := rules.contents.effect(Change(stored, None, context)).loses):
        return loses
    # A policy that has found the deletion harmless knows better than the shape. The claims among a release's values
    # become objects that the applier itself deletes, and each is guarded then.
    if rules.losses or _describes_a_sync(obj):
        return None
    return CLAIMS if holds_claim(obj) else None


def is_opted_out(obj: JsonObject) -> bool:
    return label_of(obj, PROTECT) == OPTED_OUT


def why_not_permitted(obj: JsonObject, now: datetime | None) -> str | None:
    """None if the object's annotation lets it be deleted. Without `now`, the deletion may come at any time."""
    written = annotation_of(obj, PERMIT)
    if written is None:
        return "no annotation permits that"
    limit, created = _time(written), _time(text_at(obj, ("metadata", "creationTimestamp")))
    if limit is None:
        return f"the annotation {PERMIT} does not hold a time"
    if created and created >= limit:
        return f"the object was created at {_format_time(created)}, which is not before the time in {PERMIT}"
    # Until then, the annotation would also permit deleting the object that takes this one's place.
    return f"the time in {PERMIT} has not come yet" if now and now < limit else None


def how_to_permit(now: datetime | None) -> str:
    value = f'"{_format_time(now)}"' if now else "the present time (date -u +%FT%TZ)"
    return f"To permit one deletion, first set the annotation {PERMIT} to {value}, in a change of its own."


def _describes_a_sync(obj: JsonObject) -> bool:
    return any(each.is_own_kind(group_kind_of(obj)) or each.settings_in(obj) for each in APPLIERS.values())


def _format_time(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def _time(text: str) -> datetime | None:
    """In whole seconds, as a creationTimestamp is. A date is its midnight, and a time with no zone is in UTC."""
    try:
        time = datetime.fromisoformat(text.strip()).replace(microsecond=0)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
