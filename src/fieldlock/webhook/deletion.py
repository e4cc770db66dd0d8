"""The delete guard and the guard by kind, at admission."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Protocol, runtime_checkable

from fieldlock.engine.guard import PROTECT, PROTECTED, UNPROTECT_HINT, is_protected
from fieldlock.engine.kind_guard import guarded_loss, how_to_permit, why_not_permitted
from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, Query
from fieldlock.model.objects import NAMESPACE, group_kind_of, id_of, is_crd, is_terminating, kind_defined_by, name_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Context, User
from fieldlock.model.values import JsonObject
from fieldlock.webhook.rulebook import AdmissionRulebook

RULE = "delete-guard"
KIND_RULE = "guard-by-kind"
_LABEL: FieldPath = ("metadata", "labels", PROTECT)
_MOST_NAMED = 3


class SearchResult(NamedTuple):
    objects: Sequence[JsonObject]
    """Those that carry the guard's label, with their kind and metadata."""
    unserved: Sequence[str] = ()
    """API versions whose own server is down, so that nothing is known of their objects."""


@runtime_checkable
class NamespaceSearch(Protocol):
    """A look-up that can also search every kind at once."""

    def labelled_in(self, namespace: str) -> SearchResult:
        """Raises LookupFailed."""
        ...


def guard_findings(obj: JsonObject, related: Lookup) -> list[Finding]:
    """Why the object may not be deleted: it is protected, or would take a protected object with it."""
    if is_protected(obj):
        return [Finding(path=_LABEL, rule=RULE, message="the object is protected from deletion", hint=UNPROTECT_HINT)]
    if not (is_crd(obj) or group_kind_of(obj) == NAMESPACE) or is_terminating(obj):
        return []
    try:
        labelled = _labelled_within(obj, related)
    except NothingToAsk:
        return [_warning("not checked for protected objects: there is no cluster to search")]
    except LookupFailed as error:
        message = f"cannot tell whether it holds a protected object: {error}"
        return [Finding(path=(), rule=RULE, message=message, undecided=True, hint="Try again.")]
    if protected := sorted(str(id_of(held)) for held in labelled.objects if is_protected(held)):
        more = f" and {len(protected) - _MOST_NAMED} more" if len(protected) > _MOST_NAMED else ""
        message = f"it holds the protected {', '.join(protected[:_MOST_NAMED])}{more}"
        hint = f"To delete it, first take the label {PROTECT} off what it holds."
        return [Finding(path=(), rule=RULE, message=message, hint=hint)]
    return [_warning(f"not checked for protected objects of {api}, whose server is down") for api in labelled.unserved]


def kind_guard_finding(obj: JsonObject, user: User, rulebook: Rulebook, related: Lookup) -> Finding | None:
    """Why this user may not delete the object, given what that loses."""
    if not isinstance(rulebook, AdmissionRulebook) or rulebook.guarded_users is None:
        # The registration has reached the API server before the pods that go with it.
        message = "the guard by kind is registered, but this webhook was started without --guard-kinds"
        return Finding(path=(), rule=KIND_RULE, message=message, undecided=True)
    now = datetime.now(UTC)
    if user.name not in rulebook.guarded_users or not (why := why_not_permitted(obj, now)):
        return None
    # Not `at_admission`: the guard may read Namespaces, and needs to know what embedded objects lose.
    loses = guarded_loss(obj, rulebook.deletion_rules_of(obj), Context(related=related, related_before=related))
    if loses is None:
        return None
    return Finding(path=(), rule=KIND_RULE, message=f"deleting it would delete {loses}; {why}", hint=how_to_permit(now))


def _labelled_within(container: JsonObject, related: Lookup) -> SearchResult:
    if is_crd(container):
        return SearchResult(related.find(Query(kind_defined_by(container), None, ((_LABEL, PROTECTED),))))
    if not isinstance(related, NamespaceSearch):
        raise NothingToAsk
    return related.labelled_in(name_of(container))


def _warning(message: str) -> Finding:
    return Finding(path=(), rule=RULE, message=message, severity=Severity.WARNING)
