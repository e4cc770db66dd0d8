"""How what is wrong inside an embedded object is reported on its owner."""

from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, replace

from fieldlock.embedded.embedding import Embedding
from fieldlock.embedded.ledger import EntryId
from fieldlock.embedded.outcome import Conflict, Derivation, DerivedField, Fault
from fieldlock.engine.derive import place_of, sentence_for
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import group_kind_of, name_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change, EmbeddedFinding
from fieldlock.model.values import JsonObject, same

_RECREATE_HINT = (
    "Re-creating the owner is not the remedy. Revert it, or give the entry a new name to have it re-created."
)


def on_owner(
    finding: Finding, entry: JsonObject, place: FieldPath, source: DerivedField | None, was_disputed: bool = False
) -> EmbeddedFinding:
    """Never a `replace`: deleting the owner would take every other embedded object with it."""
    message = f"in {entry.get('kind')} {name_of(entry)}: {finding.message}"
    if source:
        message += f"; the value is derived from {source.source}"
    if was_disputed:
        message += "; the old value was in conflict, so it may never have been applied"
    moved = replace(
        finding,
        path=(*place, *finding.path),
        message=message,
        action=Action.REJECT,
        severity=Severity.WARNING if was_disputed else finding.severity,
        hint=finding.hint or (_RECREATE_HINT if finding.action is Action.REPLACE else None),
        enforced_by="cloud",
        on_update=None,
    )
    return EmbeddedFinding(**{"entry_enforced_by": finding.enforced_by, **asdict(moved)})


def problem_findings(
    embedding: Embedding, change: Change, before: Derivation, after: Derivation, paused_by: str | None
) -> Iterator[EmbeddedFinding]:
    """Conflicts and faults cannot be waived: the controller would still apply nothing."""
    steps = {step.rule: step for step in embedding.steps}
    preexisting = set(map(_sameness, before.problems))
    user = change.context.user
    for problem in after.problems:
        step = steps.get(problem.rule)
        exemptions = (step.entry.exempt, step.policy.spec.exempt) if step else ()
        if any(user.name in exempt.users or not set(exempt.groups).isdisjoint(user.groups) for exempt in exemptions):
            continue
        unknown = isinstance(problem, Fault) and problem.category != "error"
        message = sentence_for(problem, embedding) if problem.within else problem.message
        if unknown:
            message = f"derived fields are not checked: {message}"
        dormant = paused_by is not None and step is not None
        if dormant and not unknown:
            message += " (once the pause ends)"
        refuses = _refuses(problem, change, _sameness(problem) in preexisting)
        lenient = dormant or (step is not None and step.entry.severity == "warning")
        yield EmbeddedFinding(
            path=embedding.path if problem.within else place_of(problem, embedding),
            rule=problem.rule,
            message=f"{step.entry.message}: {message}" if step and step.entry.message and not unknown else message,
            severity=Severity.ERROR if refuses and not lenient else Severity.WARNING,
            hint=step.entry.hint if step and not unknown else None,
            undecided=unknown,
            provisional=not (step and step.policy.spec.defaults_complete),
            enforced_by="cloud",
        )


def pruning_finding(
    embedding: Embedding, entry: JsonObject, loses: str | None, added: list[EntryId]
) -> EmbeddedFinding:
    """A warning, so that admission lets it pass. What it loses makes `plan` block."""
    message = f"{entry.get('kind')} {name_of(entry)} is no longer listed, so it will be deleted"
    renamed = any(kind == group_kind_of(entry) for kind, _ in added)
    return EmbeddedFinding(
        path=embedding.path,
        rule=f"{embedding.policies[0].name}/prune",
        message=f"{message}, and with it {loses}" if loses else message,
        severity=Severity.WARNING,
        hint="Renaming an entry deletes the old object and creates a new one." if renamed else None,
    )


def unlisted_finding(embedding: Embedding, entry: EntryId, index: int) -> Iterator[EmbeddedFinding]:
    """Only where a user's policy lists kinds, which shows that fieldlock is the owner's controller."""
    lister = next((p for p in embedding.policies if not p.pack and p.spec.embedded and p.spec.embedded.kinds), None)
    if lister and entry[0] not in embedding.kinds:
        yield EmbeddedFinding(
            path=(*embedding.path, index, "kind"),
            rule=f"{lister.name}/embedded",
            message=f"{entry[0]} is not in the policy's embedded.kinds, so `fieldlock reconcile` would apply nothing",
            severity=Severity.WARNING,
        )


def twin_findings(embedding: Embedding, entries: Iterable[EntryId]) -> Iterator[EmbeddedFinding]:
    first_places: dict[EntryId, int] = {}
    for index, (kind, name) in enumerate(entries):
        if name and first_places.setdefault((kind, name), index) != index:
            yield EmbeddedFinding(
                path=(*embedding.path, index, "metadata", "name"),
                rule=f"{embedding.policies[0].name}/embedded",
                message=f"{kind.kind} {name} is listed twice; only the last is judged",
                severity=Severity.WARNING,
            )


def _refuses(problem: Conflict | Fault, change: Change, preexisting: bool) -> bool:
    if isinstance(problem, Fault) and problem.category != "error":
        # Without the answer, a change to a locked field could pass unseen.
        return problem.category == "unanswered" and _changes_body(change)
    if not change.context.at_admission:
        return True
    # What was already stored must not stop other changes, such as the one that pauses the owner.
    return problem.index is not None and not problem.between_objects and not preexisting


def _changes_body(change: Change) -> bool:
    old, new = change.old, change.new or {}
    return old is not None and not all(
        same(old.get(key), new.get(key)) for key in {*old, *new} - {"metadata", "status"}
    )


def _sameness(problem: Conflict | Fault) -> object:
    return problem.rule, problem.path, problem.message
