"""Runs the cases of a PolicyTest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from fieldlock.authoring.case_format import Case, ExpectedValue, PolicyTestFile, TestSpec
from fieldlock.documents.read import Document
from fieldlock.embedded.derivation import Derivation
from fieldlock.embedded.embedding import Embedding, embedding_of, sensitive_places, sentence_for
from fieldlock.embedded.mutation import Mutation, MutatorRun, Resource, Unusable
from fieldlock.engine.judge import judge_manifests
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import simulate
from fieldlock.model.errors import InputError, Location
from fieldlock.model.findings import Finding, Verdict
from fieldlock.model.lookup import Lookup, ObjectSet
from fieldlock.model.objects import GroupKind, id_of
from fieldlock.model.paths import (
    FieldPath,
    PathSyntaxError,
    Pattern,
    covers,
    format_path,
    overlaps,
    parse_derived_path,
    parse_pattern,
)
from fieldlock.model.rules import Change, Context, KindRules, User
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, describe, merge_patched, same
from fieldlock.policy.decode import decode


class CaseResult(NamedTuple):
    name: str
    location: Location
    verdict: Verdict
    failures: list[str]
    exercised: frozenset[str]
    """The rules that gave a finding or derived a value."""


def is_policy_test(document: Document) -> bool:
    return isinstance(document.value, dict) and document.value.get("kind") == "PolicyTest"


def run_cases(
    document: Document, rulebook: Rulebook, lookup_in: Callable[[list[JsonObject]], Lookup]
) -> Iterator[CaseResult]:
    test = decode(document.value, PolicyTestFile, document)
    for index, case in enumerate(test.spec.cases):
        at: FieldPath = ("spec", "cases", index)
        location = document.locate(at)
        try:
            old, new = sides = _sides(test.spec, case)
            related = [*test.spec.related, *case.related]
            before, after = (lookup_in([*related, *filter(None, [side])]) for side in sides)
            user = User(case.user.name, case.user.groups) if case.user else User()
            context = Context(related=after, related_before=before, user=user)
            rules = rulebook.rules_of(new or old or {})
            verdict = judge_manifests(old, new, rules, context)
            applied = _applied(old, new, rules, context)
            failures = [*_failures(case, verdict), *_wrong_values(case.derived, applied)]
        except (PathSyntaxError, _UnclearCase) as error:
            raise InputError(f"{format_path(at)}: {error}", location) from None
        derived = applied.derivation.derived if applied else ()
        exercised = frozenset([finding.rule for finding in verdict.findings] + [field.rule for field in derived])
        yield CaseResult(f"{test.metadata.name}: {case.name}", location, verdict, failures, exercised)


def asserted_paths(document: Document) -> Iterator[tuple[Location, GroupKind, Pattern]]:
    """The paths in the cases' `derived`. A misspelt one would pass as an absent field. Raises InputError."""
    for index, case in enumerate(decode(document.value, PolicyTestFile, document).spec.cases):
        for number, each in enumerate(case.derived):
            at: FieldPath = ("spec", "cases", index, "derived", number, "path")
            try:
                path = parse_derived_path(each.path)
            except PathSyntaxError as error:
                raise InputError(f"{format_path(at)}: {error}", document.locate(at)) from None
            yield document.locate(at), GroupKind(each.target.group, each.target.kind), path


class _UnclearCase(Exception):
    """A case does not say which change it is about."""


def _sides(spec: TestSpec, case: Case) -> tuple[JsonObject | None, JsonObject | None]:
    if [case.patch is not None, case.new is not None, case.create is not None, case.delete].count(True) != 1:
        raise _UnclearCase("give exactly one of patch, new, create and delete")
    base = spec.old if case.old is None else merge_patched(spec.old, case.old)
    if base is None and (case.patch is not None or case.delete):
        raise _UnclearCase("there is no old object; give one as 'old', in the case or in the test")
    old = None if case.create is not None else base
    new = case.new if case.new is not None or case.delete else merge_patched(base, case.patch or case.create or {})
    for obj in (old, new):
        if obj is not None and not (obj.get("apiVersion") and id_of(obj).kind and id_of(obj).name):
            raise _UnclearCase("an object needs apiVersion, kind and metadata.name")
    if old and new and id_of(old) != id_of(new):
        raise _UnclearCase(f"the old object is {id_of(old)} and the new one {id_of(new)}; they must be the same")
    return old, new


class _Applied(NamedTuple):
    embedding: Embedding
    derivation: Derivation


def _applied(
    old: JsonObject | None, new: JsonObject | None, rules: KindRules | None, context: Context
) -> _Applied | None:
    """What the controller would apply after the change. None if that leaves no owner."""
    embedding = embedding_of(rules)
    if rules is None or embedding is None:
        return None
    stored, updated, _ = simulate(old, new, rules)
    if updated is None:
        return None
    pause = embedding.pause(updated, context.related)
    return _Applied(embedding, pause if pause.paused_by else embedding.mutate_both(Change(stored, updated, context))[1])


def _wrong_values(expected: Sequence[ExpectedValue], applied: _Applied | None) -> Iterator[str]:
    if not expected:
        return
    if applied is None:
        yield "nothing is derived: the change leaves no object that a policy says embeds resources"
        return
    embedding, derivation = applied
    if not derivation.ok:
        yield f"nothing would be applied: {sentence_for(derivation.problems[0], embedding)}"
        return
    mutation = Mutation(MutatorRun(derivation.resources, {}, ObjectSet(())))
    for each in expected:
        target, path = each.target, parse_derived_path(each.path)
        resources = [it for it in mutation.all(target.group, target.kind) if target.name in (None, it.name)]
        if not resources:
            wanted = f"{GroupKind(target.group, target.kind)} {target.name or ''}".rstrip()
            listed = ", ".join(f"{it.kind} {it.name}" for it in mutation.resources) or "none"
            yield f"no embedded object is a {wanted}; there are: {listed}"
        for resource in resources:
            is_hidden = any(overlaps(it, path) for it in sensitive_places(embedding, derivation, resource.index))
            if fault := _wrong_value(resource, path, each.value, is_hidden):
                yield f"{target.kind} {resource.name}: {each.path}: {fault}"


def _wrong_value(resource: Resource, path: Pattern, wanted: Json, is_hidden: bool) -> str | None:
    try:
        found = resource.get(path)
    except Unusable as error:
        return f"{format_path(error.path)} {error}"
    shown = (describe(ABSENT if value is None else HIDDEN if is_hidden else value) for value in (wanted, found))
    return None if same(found, wanted) else "expected {}, got {}".format(*shown)


def _failures(case: Case, verdict: Verdict) -> Iterator[str]:
    if not verdict.checked:
        yield "no policy matches this kind, so the case tests nothing"
    if verdict.action != case.expect:
        yield f"expected {case.expect}, got {verdict.action}"
    if case.loses is not None and not _loses_as_expected(case.loses, verdict.loses):
        wanted = case.loses if isinstance(case.loses, str) else "something" if case.loses else "nothing"
        yield f"expected to lose {wanted}, but it loses {verdict.loses or 'nothing'}"
    if case.paths is not None:
        yield from _misplaced("error", case.paths, verdict.errors)
    if case.warnings is not None:
        yield from _misplaced("warning", case.warnings, verdict.warnings)


def _loses_as_expected(expected: bool | str, loses: str | None) -> bool:
    if isinstance(expected, bool):
        return expected == bool(loses)
    # `nothing` is how an allow entry says it.
    return not loses if expected in ("", "nothing") else expected in (loses or "")


def _misplaced(severity: str, paths: Iterable[str], findings: tuple[Finding, ...]) -> Iterator[str]:
    patterns = [parse_pattern(path) for path in paths]
    for pattern in patterns:
        if not any(covers(pattern, finding.path) for finding in findings):
            yield f"no {severity} at {format_path(pattern)}"
    for path in dict.fromkeys(finding.path for finding in findings):
        if not any(covers(pattern, path) for pattern in patterns):
            yield f"unexpected {severity} at {format_path(path)}"
