"""`plan --live`: OLD comes from a cluster, and dry runs there confirm the verdicts. Nothing is written."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.cluster.client import Client
from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.dry_run import DryRun
from fieldlock.cluster.errors import ApiError, ClusterError, KindNotServed
from fieldlock.cluster.lookup import ClusterLookup
from fieldlock.engine.waiver import IF_THE_LOCK_IS_REAL
from fieldlock.model.errors import Location
from fieldlock.model.findings import Action, Verdict
from fieldlock.model.lookup import LookupFailed, NothingToAsk, Query
from fieldlock.model.objects import CRD, FixedOrigin, GroupKind, Manifest, ObjectId, id_of, kind_defined_by, text_at
from fieldlock.model.targets import Gap, Inputs, Target
from fieldlock.model.values import ABSENT, JsonObject, same, value_at, with_value
from fieldlock.plan.changes import Plan, PlannedChange
from fieldlock.plan.dry_run.doubts import doubt_in_cluster
from fieldlock.plan.dry_run.draft import Draft
from fieldlock.plan.dry_run.questions import Outcome, Progress, Unconfirmed, ask, concurrently, no_answer, no_progress
from fieldlock.plan.dry_run.reconcile import UNCONFIRMED, unconfirmed
from fieldlock.plan.planner import Planner

_LOOKUP_SECONDS = 30
_IN_CLUSTER = FixedOrigin(Location("(cluster)"))


class _Reading(NamedTuple):
    """One object of NEW, and what the cluster holds under its name."""

    new: Manifest
    stored: JsonObject | None = None
    failure: ClusterError | None = None


def plan_live(
    client: Client, planner: Planner, inputs: Inputs, namespace: str | None = None, progress: Progress = no_progress
) -> Plan:
    """Plans the new side of each target. `namespace` is for objects that name none, and defaults to the context's."""
    version = client.server_version()
    _check_signed_in(client)
    namespace = namespace or client.namespace
    planner = Planner(planner.policies, crds=planner.crds, kubernetes_version=version, namespace=namespace)
    plan = planner.plan_inputs(inputs, lambda target: _plan_target(client, planner, target, progress))
    unread = [change for change in plan.changes if change.old is None and change.verdict.action is Action.UPDATE]
    return Plan(plan.changes, [*plan.gaps, *map(_gap, unread)])


def _plan_target(client: Client, planner: Planner, target: Target, progress: Progress) -> list[PlannedChange]:
    """The cluster's CRDs take the place of the planner's, and NEW's take the place of those."""
    new, version = target.new, planner.kubernetes_version
    types = list({_type_of(manifest.value) for manifest in new})
    resources = dict(zip(types, concurrently(lambda each: _resource(client, *each), types), strict=True))
    served = [resource for resource in resources.values() if isinstance(resource, APIResource)]
    crds = filter(None, concurrently(lambda resource: _crd_of(client, resource), served))
    planner = Planner(
        planner.policies,
        crds=[*planner.crds, *crds],
        kubernetes_version=version,
        namespace=planner.namespace,
    )

    def read(manifest: Manifest) -> _Reading:
        return _read(client, manifest, resources[_type_of(manifest.value)], planner.namespace)

    readings = concurrently(read, new, "Reading the cluster", progress)
    target = replace(
        target,
        kubernetes_version=version,
        old=[Manifest(reading.stored, _IN_CLUSTER) for reading in readings if reading.stored],
        new=[reading.new for reading in readings if not reading.failure],
    )
    draft = Draft(planner, target, _RememberingLookup(client))
    revised = draft.revised(_dry_runs(client, draft, progress))
    planned = {id(change.new): _with_waived_locks_tried(change) for change in revised if change.new}
    return [_unread(reading, target) if reading.failure else planned[id(reading.new)] for reading in readings]


def _with_waived_locks_tried(change: PlannedChange) -> PlannedChange:
    """A dry run that passes has passed the operator's webhook too, so a waived lock of that webhook is not real."""
    verdict = change.verdict
    waived = [f for f in verdict.findings if f.refused_if == IF_THE_LOCK_IS_REAL and f.enforced_by != "cloud"]
    if not (waived and change.trial) or verdict.errors or any(f.rule == UNCONFIRMED for f in verdict.findings):
        return change
    findings = tuple(replace(f, refused_if=None) if f in waived else f for f in verdict.findings)
    verdict = replace(verdict, findings=findings)
    return replace(
        change, verdict=verdict if verdict.refusals else replace(verdict, loses=change.trial.contents_lost())
    )


def _check_signed_in(client: Client) -> None:
    """Anyone may read the version. Without this, refused credentials would pass for objects that are off limits."""
    client.request("GET", "/api")


def _type_of(obj: JsonObject) -> tuple[str, str]:
    return text_at(obj, ("apiVersion",)), text_at(obj, ("kind",))


def _resource(client: Client, api_version: str, kind: str) -> APIResource | ClusterError:
    """An object is the same object in every version, so one that is not served yet is read through another."""
    try:
        try:
            return client.discovery.resource(api_version, kind)
        except KindNotServed:
            return client.discovery.preferred(GroupKind(api_version.rpartition("/")[0], kind))
    except (ApiError, KindNotServed) as error:
        return error


def _crd_of(client: Client, resource: APIResource) -> JsonObject | None:
    """A CRD only sharpens the findings, so one that may not be read is done without."""
    group = resource.api_version.rpartition("/")[0]
    try:
        return client.find(CRD_API_VERSION, CRD_KIND, f"{resource.plural}.{group}") if "." in group else None
    except ApiError:
        return None


def _read(client: Client, manifest: Manifest, resource: APIResource | ClusterError, default_namespace: str) -> _Reading:
    if isinstance(resource, ClusterError):
        return _Reading(manifest, failure=None if isinstance(resource, KindNotServed) else resource)
    if not resource.namespaced:
        manifest = replace(manifest, value=with_value(manifest.value, ("metadata", "namespace"), ABSENT))
    _, kind, namespace, name = id_of(manifest.value)
    try:
        stored = client.find(resource.api_version, kind, name, namespace or default_namespace) if name else None
    except ApiError as error:
        # A name that cannot be asked for cannot exist.
        return _Reading(manifest, failure=None if error.code == 400 else error)
    return _Reading(manifest, stored)


def _dry_runs(client: Client, draft: Draft, progress: Progress) -> dict[ObjectId, Outcome]:
    """CRDs go first: if one changes, the cluster would judge its objects by a schema that is about to go."""
    questions = draft.questions()
    changing = draft.changing()
    redefined: set[GroupKind] = set()

    def answer(key: ObjectId) -> Outcome:
        if key.group_kind in redefined:
            return Unconfirmed("its CRD is new or changed in NEW, and a dry run would not see that")
        outcome = ask(client, questions[key], questions[key].old)
        if isinstance(outcome, DryRun):
            return doubt_in_cluster(outcome, changing) or outcome
        if outcome.refusal and outcome.refusal.message == f'namespaces "{key.namespace}" not found':
            return Unconfirmed(f"the namespace {key.namespace} does not exist yet")
        return outcome

    definitions = [key for key in questions if key.group_kind == CRD]
    outcomes = dict(zip(definitions, concurrently(answer, definitions, "Trying CRDs", progress), strict=True))
    for key, outcome in outcomes.items():
        if _changes_schema(outcome, key in changing):
            redefined.add(kind_defined_by(questions[key].new))
    rest = [key for key in questions if key.group_kind != CRD]
    return outcomes | dict(zip(rest, concurrently(answer, rest, "Trying NEW", progress), strict=True))


def _changes_schema(outcome: Outcome, changes_offline: bool) -> bool:
    if isinstance(outcome, Unconfirmed) or outcome.result is None:
        return changes_offline
    return not same(value_at(outcome.stored, ("spec", "versions")), value_at(outcome.result, ("spec", "versions")))


def _unread(reading: _Reading, target: Target) -> PlannedChange:
    assert reading.failure is not None
    finding = unconfirmed(no_answer("it could not be read", reading.failure), sensitive=False, lead="not checked")
    verdict = Verdict(Action.UPDATE, (replace(finding, location=reading.new.origin.locate(())),), checked=False)
    return PlannedChange(id=id_of(reading.new.value), verdict=verdict, old=None, new=reading.new, target=target.name)


def _gap(change: PlannedChange) -> Gap:
    location = change.manifest.origin.locate(())
    reason = "it could not be read from the cluster"
    return Gap(category="object", subject=str(change.id), reason=reason, target=change.target, location=location)


class _RememberingLookup:
    """A plan asks the same few questions many times, and must get one answer to each."""

    complete = True

    def __init__(self, client: Client) -> None:
        self._cluster = ClusterLookup(client, _LOOKUP_SECONDS)
        self._answers: dict[Query, Sequence[JsonObject] | NothingToAsk] = {}

    def find(self, query: Query) -> Sequence[JsonObject]:
        if query not in self._answers:
            try:
                self._answers[query] = self._cluster.find(query)
            except LookupFailed as error:
                # What a pipeline's account may not read says nothing about the change, so rules warn of it.
                forbidden = isinstance(error.__cause__, ApiError) and error.__cause__.code == 403
                if not forbidden:
                    raise
                self._answers[query] = NothingToAsk(str(error))
        answer = self._answers[query]
        if isinstance(answer, NothingToAsk):
            raise answer
        return answer
