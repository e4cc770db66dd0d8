"""Where an object holds sensitive values, in the objects that it embeds too, and where they were copied to."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from fieldlock.engine.known_secrets import SECRET_FIELDS, KnownSecrets, secrets_within
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.sensitive import without_secrets
from fieldlock.model.findings import Finding, Verdict
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.values import Json, JsonObject, value_at
from fieldlock.plan.changes import PlannedChange
from fieldlock.plan.review.outcomes import Outcome

_ANNOTATIONS = ("metadata", "annotations")
_PUBLIC_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")


def secrets_of_plan(changes: Sequence[PlannedChange], *, shows_diffs: bool) -> KnownSecrets:
    """Every Secret, and those embedded in the objects whose values the report shows."""
    searched = [c for c in changes if c.id.kind == "Secret" or c.verdict.findings or (shows_diffs and c.affected)]
    sides = [side for change in searched for side in (change.old, change.new) if side]
    given_to_charts = (value for values in {side.secrets for side in sides} for value in values)
    return KnownSecrets((secret for side in sides for secret in secrets_within(side.value)), given_to_charts)


def sensitive_places(value: Json, rulebook: Rulebook, path: FieldPath = ()) -> Iterator[Pattern]:
    if isinstance(value, dict):
        if isinstance(value.get("kind"), str):
            yield from ((*path, *pattern) for pattern in _own_places(value, rulebook))
        members = value.items()
    else:
        members = enumerate(value)  # type: ignore[assignment]
    for step, member in members:
        if isinstance(member, dict | list):
            yield from sensitive_places(member, rulebook, (*path, step))


def with_secrets_hidden(verdict: Verdict, change: PlannedChange, secrets: KnownSecrets) -> Verdict:
    """A kind's own sensitive fields are hidden when it is judged. This adds those of what it embeds, and copies."""
    if not verdict.findings:
        return verdict
    places: tuple[Pattern, ...] = ()
    if change.trial:
        sides = (side.value for side in (change.old, change.new) if side)
        places = tuple(place for side in sides for place in sensitive_places(side, change.trial.rulebook))
    return replace(verdict, findings=tuple(_hidden(without_secrets(f, places), secrets) for f in verdict.findings))


def shown_outcome(outcome: Outcome, verdict: Verdict, secrets: KnownSecrets) -> Outcome:
    """`verdict` is the outcome's own, with its secrets hidden. The outcome's words can name a finding's path."""
    message = outcome.message and secrets.hidden_in_name(outcome.message)
    return replace(outcome, verdict=verdict, message=message, notes=tuple(map(secrets.hidden_in_name, outcome.notes)))


def _hidden(finding: Finding, secrets: KnownSecrets) -> Finding:
    return replace(
        finding,
        path=secrets.hidden_in_path(finding.path),
        old=secrets.hidden_in(finding.old),
        new=secrets.hidden_in(finding.new),
        message=secrets.hidden_in(finding.message),
        hint=finding.hint and secrets.hidden_in_name(finding.hint),
    )


def _own_places(obj: JsonObject, rulebook: Rulebook) -> list[Pattern]:
    places: list[Pattern] = [(key,) for key in SECRET_FIELDS if obj["kind"] == "Secret" and key in obj]
    if (obj["kind"], obj.get("apiVersion")) == ("Secret", "v1") and isinstance(obj.get("metadata"), dict):
        # A wrong indentation or spelling puts a value outside `data`.
        places += [(key,) for key in obj if key not in (*_PUBLIC_FIELDS, *SECRET_FIELDS)]
        places += [("metadata", key) for key in SECRET_FIELDS if key in obj["metadata"]]
    if "metadata" in obj and (rules := rulebook.rules_of(obj)):
        places += [*rules.sensitive, *(rules.contents.sensitive(obj) if rules.contents else ())]
    annotations = value_at(obj, _ANNOTATIONS)
    if places and isinstance(annotations, dict):
        # Several tools keep a copy of the whole object in an annotation.
        places += [(*_ANNOTATIONS, key) for key, text in annotations.items() if str(text).lstrip().startswith("{")]
    return places
