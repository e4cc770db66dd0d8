"""`fieldlock test`: the PolicyTest format, running its cases, and what else is found out about the policies."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from fieldlock.authoring.schema_paths import missing_paths
from fieldlock.documents.read import Document
from fieldlock.embedded.embedding import derive, embedding_of
from fieldlock.engine.judge import judge_manifests
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import with_defaults
from fieldlock.inputs.files import documents_if_any, documents_in, folder_entries, is_manifest_name, read_bytes
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.model.errors import InputError, Location
from fieldlock.model.findings import Finding, Verdict
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import GroupKind, id_of, is_crd
from fieldlock.model.paths import FieldPath, PathSyntaxError, covers, format_path, parse_pattern
from fieldlock.model.rules import Context, User
from fieldlock.model.values import JsonObject, merge_patched
from fieldlock.packs.load import with_packs
from fieldlock.policy.decode import decode
from fieldlock.policy.format import Default, FormatSection, Metadata
from fieldlock.policy.load import load_policies
from fieldlock.policy.policy import Policy


class Requester(FormatSection, frozen=True, kw_only=True):
    """Who makes the change, for rules with exemptions."""

    name: str = ""
    groups: tuple[str, ...] = ()


class Case(FormatSection, frozen=True, kw_only=True):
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


class TestSpec(FormatSection, frozen=True, kw_only=True):
    """The cases, and what they share."""

    old: dict[str, Any] | None = None
    """The object that the cases start from."""
    related: tuple[dict[str, Any], ...] = ()
    """Other objects that rules may look up."""
    cases: tuple[Case, ...]


class PolicyTestFile(FormatSection, frozen=True, kw_only=True):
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


class SuiteResult(NamedTuple):
    cases: list[CaseResult]
    unexercised: list[tuple[Location, str]]
    """The rules that did nothing in any case."""
    missing: list[tuple[Location, str]]
    """A message for each path that a CRD does not have."""
    compared: list[GroupKind]
    """The kinds whose CRD the paths were checked against."""
    without_crd: list[GroupKind]

    @property
    def passed(self) -> bool:
        return not self.missing and not any(case.failures for case in self.cases)


def run_suite(paths: Sequence[str], crds: Iterable[JsonObject], kubernetes_version: str) -> SuiteResult:
    """Runs the tests, and checks the policies' fields against the CRDs. Without `paths`, it checks the packs."""
    documents = _documents(paths)
    own = load_policies(documents)
    tests = [document for document in documents if is_policy_test(document)]
    if paths and not own and not tests:
        raise InputError(f"there is no Policy or PolicyTest in {', '.join(paths)}")
    beside = [document.value for document in documents if isinstance(document.value, dict) and is_crd(document.value)]
    custom = CustomKinds([*crds, *beside], kubernetes_version)
    policies = with_packs(own)
    rulebook = Rulebook(policies, [BuiltinKinds(kubernetes_version), custom])
    cases = [result for test in tests for result in run_cases(test, rulebook)]

    examined = own if paths else policies.policies
    kinds = sorted({kind for policy in examined for kind in policy.kinds})
    compared = [kind for kind in kinds if kind in custom.kinds]
    return SuiteResult(
        cases=cases,
        unexercised=[rule for policy in own for rule in _unexercised(policy, cases)],
        missing=[path for policy in examined for path in missing_paths(policy, custom)],
        compared=compared,
        without_crd=[kind for kind in kinds if kind not in compared],
    )


def _documents(paths: Sequence[str]) -> list[Document]:
    """A file brings what it needs from beside it: a policy its tests, a test its policies."""
    documents: dict[object, Document] = {}
    for path in paths:
        given = documents_in(path)
        for document in (*given, *(_documents_beside(path, given) if os.path.isfile(path) else ())):
            documents.setdefault((os.path.realpath(document.file), document.first_line, document.index), document)
    return list(documents.values())


def _documents_beside(file: str, given: list[Document]) -> Iterator[Document]:
    has_tests, has_policies = any(map(is_policy_test, given)), bool(load_policies(given))
    if has_tests == has_policies:
        return
    stem = os.path.basename(file).partition(".")[0]
    for entry in folder_entries(os.path.dirname(file) or "."):
        if entry.is_file() and is_manifest_name(entry.name) and (has_tests or entry.name.startswith(stem)):
            shown = os.path.join(os.path.dirname(file), entry.name)
            beside = documents_if_any(read_bytes(shown), shown, None)
            yield from (document for document in beside if is_policy_test(document) != has_tests)


def _unexercised(policy: Policy, cases: list[CaseResult]) -> Iterator[tuple[Location, str]]:
    exercised = {rule for case in cases for rule in case.exercised}
    for at, entry in policy.written_entries():
        if entry.enabled and not isinstance(entry, Default) and policy.rule_id(entry) not in exercised:
            yield policy.origin.locate(at), policy.rule_id(entry)
