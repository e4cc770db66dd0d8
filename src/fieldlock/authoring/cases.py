"""A policy's test cases: the PolicyTest format, and running it."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from fieldlock.documents.read import Document
from fieldlock.embedded.embedding import derive, embedding_of
from fieldlock.engine.judge import judge_manifests
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import InputError, Location
from fieldlock.model.findings import Finding, Verdict
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import id_of
from fieldlock.model.paths import FieldPath, PathSyntaxError, covers, format_path, parse_pattern
from fieldlock.model.rules import Context, User
from fieldlock.model.values import JsonObject, merge_patched
from fieldlock.policy.decode import decode
from fieldlock.policy.format import Metadata, Section


class Requester(Section, frozen=True, kw_only=True):
    """Who makes the change, for rules with exemptions."""

    name: str = ""
    groups: tuple[str, ...] = ()


class Case(Section, frozen=True, kw_only=True):
    """One change and what it must lead to. Give one of `patch`, `new`, `create` and `delete`."""

    name: str
    old: dict[str, Any] | None = None
    """A merge patch on the test's `old`, or the whole old object if the test has none."""
    patch: dict[str, Any] | None = None
    """A merge patch that makes the new object of the old one. A null removes a field."""
    new: dict[str, Any] | None = None
    """The whole new object."""
    create: dict[str, Any] | None = None
    """As `patch`, but the result is created rather than applied over the old object."""
    delete: bool = False
    related: tuple[dict[str, Any], ...] = ()
    """Other objects, besides the test's. They are present before and after the change."""
    user: Requester | None = None
    expect: Literal["create", "delete", "unchanged", "update", "replace", "reject", "invalid"]
    paths: tuple[str, ...] | None = None
    """If given, there must be an error at or below each of these, and no other."""
    warnings: tuple[str, ...] | None = None
    """The same for warnings."""


class TestSpec(Section, frozen=True, kw_only=True):
    """The cases, and what they share."""

    old: dict[str, Any] | None = None
    """The object that the cases start from."""
    related: tuple[dict[str, Any], ...] = ()
    """Other objects that rules may look up."""
    cases: tuple[Case, ...]


class PolicyTestFile(Section, frozen=True, kw_only=True):
    """Cases that `fieldlock test` runs against the policies beside them."""

    api_version: Literal["fieldlock.dev/v1alpha1"]
    kind: Literal["PolicyTest"]
    metadata: Metadata
    spec: TestSpec


class CaseResult(NamedTuple):
    name: str
    location: Location
    verdict: Verdict
    failures: list[str]
    exercised: frozenset[str]
    """The rules that gave a finding or derived a value."""


def is_policy_test(document: Document) -> bool:
    return isinstance(document.value, dict) and document.value.get("kind") == "PolicyTest"


def run_cases(document: Document, rulebook: Rulebook) -> Iterator[CaseResult]:
    test = decode(document.value, PolicyTestFile, document)
    for index, case in enumerate(test.spec.cases):
        at: FieldPath = ("spec", "cases", index)
        location = document.locate(at)
        try:
            old, new = _sides(test.spec, case)
            related = [*test.spec.related, *case.related]
            verdict = _judge(old, new, related, case, rulebook)
            failures = list(_failures(case, verdict))
        except (PathSyntaxError, _UnclearCase) as error:
            raise InputError(f"{format_path(at)}: {error}", location) from None
        exercised = frozenset((*(finding.rule for finding in verdict.findings), *_deriving(new, related, rulebook)))
        yield CaseResult(f"{test.metadata.name}: {case.name}", location, verdict, failures, exercised)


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


def _judge(
    old: JsonObject | None, new: JsonObject | None, related: list[JsonObject], case: Case, rulebook: Rulebook
) -> Verdict:
    before, after = (ObjectSet([*related, *([side] if side else [])]) for side in (old, new))
    user = User(case.user.name, case.user.groups) if case.user else User()
    rules = rulebook.rules_of(new or old or {})
    return judge_manifests(old, new, rules, Context(related=after, related_before=before, user=user))


def _deriving(owner: JsonObject | None, related: list[JsonObject], rulebook: Rulebook) -> list[str]:
    rules = rulebook.rules_of(owner) if owner else None
    if owner is None or rules is None or (embedding := embedding_of(rules)) is None:
        return []
    return [field.rule for field in derive(with_defaults(owner, rules), embedding, ObjectSet(related)).derived]


def _failures(case: Case, verdict: Verdict) -> Iterator[str]:
    if not verdict.checked:
        yield "no policy matches this kind, so the case tests nothing"
    if verdict.action != case.expect:
        yield f"expected {case.expect}, got {verdict.action}"
    if case.paths is not None:
        yield from _misplaced("error", case.paths, verdict.errors)
    if case.warnings is not None:
        yield from _misplaced("warning", case.warnings, verdict.warnings)


def _misplaced(severity: str, paths: Iterable[str], findings: tuple[Finding, ...]) -> Iterator[str]:
    patterns = [parse_pattern(path) for path in paths]
    for pattern in patterns:
        if not any(covers(pattern, finding.path) for finding in findings):
            yield f"no {severity} at {format_path(pattern)}"
    for path in dict.fromkeys(finding.path for finding in findings):
        if not any(covers(pattern, path) for pattern in patterns):
            yield f"unexpected {severity} at {format_path(path)}"
