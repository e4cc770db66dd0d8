"""Events, in the core group and in their own."""

from collections.abc import Iterator

from fieldlock.kube.field_errors import FieldError
from fieldlock.model.objects import namespace_of, text_at
from fieldlock.model.values import JsonObject


def check_namespace(event: JsonObject, subject: str) -> Iterator[FieldError]:
    own, theirs = namespace_of(event), text_at(event, (subject, "namespace"))
    timed = "eventTime" in event
    allowed = (own,) if theirs and timed else (theirs,) if theirs else ("default", *(["kube-system"] * timed))
    if own and own not in allowed:
        yield FieldError((subject, "namespace"), "must be the namespace of the event")
