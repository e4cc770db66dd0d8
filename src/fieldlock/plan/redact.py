"""Takes sensitive values out of a plan: where they stand, in embedded objects too, and wherever they were copied."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec.structs import replace

from fieldlock.engine.known_secrets import KnownSecrets, secrets_within, values_of_secret
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.sensitive import without_secrets
from fieldlock.model.findings import Finding, Verdict
from fieldlock.model.objects import SECRET_FIELDS
from fieldlock.model.paths import FieldPath, Items, Pattern
from fieldlock.model.values import HIDDEN, Json, JsonObject, leaves_in, value_at
from fieldlock.plan.inline_secrets import inline_secrets
from fieldlock.plan.judging import JudgedPair
from fieldlock.plan.result import ChangedField, Hunk, PlannedChange, VersionChange
from fieldlock.policy.places import places

_ANNOTATIONS = ("metadata", "annotations")
_PUBLIC_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")


def secrets_of(planned: Iterable[tuple[JudgedPair, PlannedChange]]) -> KnownSecrets:
    """Every Secret, and those embedded in the objects whose values the plan shows."""
    searched = [
        judged
        for judged, change in planned
        if change.id.kind == "Secret" or change.verdict.findings or (change.affected and judged.judge.options.diff)
    ]
    sides = [side for judged in searched for side in (judged.pair.old, judged.pair.new) if side]
    given_to_charts = (value for values in {side.secrets for side in sides} for value in values)
    generated = (text for judged in searched for text in _generated_secrets(judged))
    found = (secret for side in sides for secret in secrets_within(side.value))
    in_diffs = (side for judged in searched if judged.judge.options.diff for side in judged.pair.values())
    inline = (text for side in in_diffs for text in inline_secrets(side))
    return KnownSecrets(found, chain(given_to_charts, generated, inline))


def _generated_secrets(judged: JudgedPair) -> Iterator[str]:
    """What a topology puts into sensitive fields is also in its variables or its class, which may be shown."""
    for obj in judged.topology.objects:
        yield from (text for secret in secrets_within(obj) for text in values_of_secret(secret))
        found = (place for pattern in places_to_hide(obj, judged.judge.rulebook) for place in places(pattern, obj))
        yield from (leaf for place in found for _, leaf in leaves_in(place.value) if isinstance(leaf, str))


def redacted(change: PlannedChange, judged: JudgedPair, secrets: KnownSecrets) -> PlannedChange:
    """A kind's own sensitive fields are hidden when it is judged. This adds those of what it embeds, and copies."""
    if change.diff is not None or change.body is not None:
        change = _with_diff_hidden(change, secrets)
    if not (change.verdict.findings or change.applied_verdict.findings):
        return change
    sensitive = tuple(place for side in judged.pair.values() for place in places_to_hide(side, judged.judge.rulebook))

    def hidden(verdict: Verdict) -> Verdict:
        return replace(
            verdict, findings=tuple(_hidden(without_secrets(f, sensitive), secrets) for f in verdict.findings)
        )

    if outcome := change.outcome:
        # The outcome's words can name a finding's path.
        outcome = replace(
            outcome,
            verdict=outcome.verdict and hidden(outcome.verdict),
            message=outcome.message and secrets.hidden_in_name(outcome.message),
            notes=tuple(map(secrets.hidden_in_name, outcome.notes)),
        )
    return replace(change, verdict=hidden(change.verdict), outcome=outcome)


def _with_diff_hidden(change: PlannedChange, secrets: KnownSecrets) -> PlannedChange:
    def hidden(value: Json) -> Json:
        """A template that does not quote a Secret's value can make a number of it."""
        if isinstance(value, dict):
            return {secrets.hidden_in_name(key): hidden(member) for key, member in value.items()}
        if isinstance(value, list):
            return [hidden(item) for item in value]
        if type(value) is int:
            return value if secrets.hidden_in(str(value)) == str(value) else HIDDEN.value
        return secrets.hidden_in(value)

    def hidden_step(step: str | int | Items) -> Json:
        if isinstance(step, Items):
            return step._replace(values=tuple(map(hidden, step.values)))
        return secrets.hidden_in_name(step) if isinstance(step, str) else step

    diff = (
        ChangedField(secrets.hidden_in_path(path), hidden(old), hidden(new), source and secrets.hidden_in_name(source))
        for path, old, new, source in change.diff or ()
    )
    hunks = (
        Hunk(
            secrets.hidden_in_path(path),
            tuple(map(hidden_step, place)),
            tuple(row._replace(step=hidden_step(row.step), old=hidden(row.old), new=hidden(row.new)) for row in rows),
        )
        for path, place, rows in change.hunks
    )
    return replace(
        change,
        diff=change.diff and tuple(diff),
        hunks=tuple(hunks),
        body=hidden(change.body),
        versions=tuple(VersionChange(category, hidden(old), hidden(new)) for category, old, new in change.versions),
    )


def places_to_hide(value: Json, rulebook: Rulebook, path: FieldPath = ()) -> Iterator[Pattern]:
    """Where an object, and each object inside it, holds a sensitive value."""
    if isinstance(value, dict):
        if isinstance(value.get("kind"), str):
            yield from ((*path, *pattern) for pattern in _own_places(value, rulebook))
        members = value.items()
    else:
        members = enumerate(value)  # type: ignore[assignment]
    for step, member in members:
        if isinstance(member, dict | list):
            yield from places_to_hide(member, rulebook, (*path, step))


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
    found: list[Pattern] = [(key,) for key in SECRET_FIELDS if obj["kind"] == "Secret" and key in obj]
    if (obj["kind"], obj.get("apiVersion")) == ("Secret", "v1") and isinstance(obj.get("metadata"), dict):
        # A wrong indentation or spelling puts a value outside `data`.
        found += [(key,) for key in obj if key not in (*_PUBLIC_FIELDS, *SECRET_FIELDS)]
        found += [("metadata", key) for key in SECRET_FIELDS if key in obj["metadata"]]
    if "metadata" in obj and (rules := rulebook.rules_of(obj)):
        found += [*rules.sensitive, *(rules.contents.sensitive(obj) if rules.contents else ())]
    annotations = value_at(obj, _ANNOTATIONS)
    if found and isinstance(annotations, dict):
        # Several tools keep a copy of the whole object in an annotation.
        found += [(*_ANNOTATIONS, key) for key, text in annotations.items() if str(text).lstrip().startswith("{")]
    return found
