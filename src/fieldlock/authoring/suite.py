"""`fieldlock test`: finds the policies and their cases, and checks the policies' paths."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fieldlock.authoring.cases import CaseResult, asserted_paths, is_policy_test, run_cases
from fieldlock.authoring.schema_paths import kinds_named_by, missing_paths, why_missing
from fieldlock.documents.read import Document
from fieldlock.engine.related import ManifestLookup
from fieldlock.engine.rulebook import Rulebook
from fieldlock.inputs.files import documents_if_any, documents_in, folder_entries, is_manifest_name, read_bytes
from fieldlock.kube.builtin.catalog import is_builtin
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.model.errors import InputError, Location
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import GroupKind, is_crd
from fieldlock.model.rules import RuleSource
from fieldlock.model.values import ABSENT, JsonObject, with_value
from fieldlock.packs.load import with_packs
from fieldlock.packs.schemas.source import CatalogueSchemas
from fieldlock.policy.format import Default
from fieldlock.policy.load import load_policies
from fieldlock.policy.policy import Policy
from fieldlock.policy.policy_set import PolicySet

_NAMESPACE = ("metadata", "namespace")


class SuiteResult(NamedTuple):
    cases: list[CaseResult]
    unexercised: list[tuple[Location, str]]
    """The rules that did nothing in any case."""
    missing: list[tuple[Location, str]]
    """A message for each path that its kind does not have."""
    compared: list[GroupKind]
    """The kinds whose paths were checked: the built-in ones, and those whose CRD is at hand."""
    without_crd: list[GroupKind]

    @property
    def passed(self) -> bool:
        return not self.missing and not any(case.failures for case in self.cases)


def run_suite(paths: Sequence[str], crds: Iterable[JsonObject], kubernetes_version: str) -> SuiteResult:
    """Runs the tests, and checks the policies' paths against the schemas. Without `paths`, it checks the packs."""
    documents = _documents(paths)
    own = load_policies(documents)
    tests = [document for document in documents if is_policy_test(document)]
    if paths and not own and not tests:
        raise InputError(f"there is no Policy or PolicyTest in {', '.join(paths)}")
    beside = [document.value for document in documents if isinstance(document.value, dict) and is_crd(document.value)]
    custom = CustomKinds([*crds, *beside], kubernetes_version)
    policies = with_packs(own)
    server = (BuiltinKinds(kubernetes_version), custom)
    rulebook = Rulebook(policies, server)
    # A case is not judged by the catalogue's schemas, but they too know which kinds are cluster-scoped.
    lookup_in = partial(_lookup_in, policies, (*server, CatalogueSchemas(policies, kubernetes_version)))
    asserted = [path for test in tests for path in asserted_paths(test)]
    cases = [result for test in tests for result in run_cases(test, rulebook, lookup_in)]

    examined = own if paths else policies.policies
    kinds = sorted({kind for policy in examined for kind in kinds_named_by(policy)})
    compared = [kind for kind in kinds if kind in custom.kinds or is_builtin(kind)]
    return SuiteResult(
        cases=cases,
        unexercised=[rule for policy in own for rule in _unexercised(policy, cases)],
        missing=[
            *(path for policy in examined for path in missing_paths(policy, custom)),
            *((at, why) for at, kind, path in asserted if (why := why_missing(kind, path, custom))),
        ],
        compared=compared,
        without_crd=[kind for kind in kinds if kind not in compared],
    )


def _lookup_in(policies: PolicySet, server: Sequence[RuleSource], objects: list[JsonObject]) -> Lookup:
    scopes = Rulebook(policies, server)
    placed = [with_value(obj, _NAMESPACE, ABSENT) if scopes.is_cluster_scoped(obj) else obj for obj in objects]
    return ManifestLookup(lambda: zip(objects, placed, strict=True), policies, server)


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
