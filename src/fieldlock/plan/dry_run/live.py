"""`plan --live`: OLD comes from a cluster, and dry runs there confirm the verdicts. Nothing is written."""

from collections.abc import Sequence

from msgspec.structs import replace

from fieldlock.cluster.client import Client
from fieldlock.cluster.crds import CRD_API_VERSION, CRD_KIND
from fieldlock.cluster.discovery import APIResource
from fieldlock.cluster.dry_run import DryRun
from fieldlock.cluster.errors import ApiError, ClusterError, KindNotServed
from fieldlock.cluster.lookup import ClusterLookup
from fieldlock.engine.waiver import IF_THE_LOCK_IS_REAL
from fieldlock.inputs.options import Progress, no_progress
from fieldlock.model.errors import Location
from fieldlock.model.findings import AFTER_ADMISSION, Action, Verdict
from fieldlock.model.lookup import CachingLookup, LookupFailed, NothingToAsk, Query
from fieldlock.model.objects import CRD, FixedOrigin, GroupKind, Manifest, ObjectId, id_of, kind_defined_by, text_at
from fieldlock.model.targets import Gap, Target
from fieldlock.model.values import ABSENT, JsonObject, same, value_at, with_value
from fieldlock.plan.dry_run.confirm import requests_for, with_results
from fieldlock.plan.dry_run.inconclusive import inconclusive_in_cluster
from fieldlock.plan.dry_run.requests import DryRunResult, Unconfirmed, concurrently, failed, send
from fieldlock.plan.dry_run.server_findings import UNCONFIRMED, unconfirmed
from fieldlock.plan.judging import JudgedPair, TargetJudge

_LOOKUP_SECONDS = 30
_IN_CLUSTER = FixedOrigin(Location("(cluster)"))


class LiveCluster:
    """`namespace` is for objects that name none."""

    def __init__(self, client: Client, namespace: str, progress: Progress = no_progress) -> None:
        self._client, self._namespace, self._progress = client, namespace, progress
        self._unread: dict[ObjectId, ClusterError] = {}
        self.gaps: list[Gap] = []
        # Anyone may read the version. Without this, refused credentials would pass for objects that are off limits.
        client.request("GET", "/api")

    def load(self, target: Target) -> Target:
        """The old side is what the cluster holds under the names of the new side."""
        client = self._client
        types = list({_type_of(manifest.value) for manifest in target.new})
        resources = dict(zip(types, concurrently(lambda each: _resource(client, *each), types), strict=True))
        served = [resource for resource in resources.values() if isinstance(resource, APIResource)]
        crds = tuple(filter(None, concurrently(lambda resource: _crd_of(client, resource), served)))
        self._unread = {}
        with_resources = [(new, resources[_type_of(new.value)]) for new in target.new]
        read = concurrently(lambda each: self._read(*each), with_resources, "Reading the cluster", self._progress)
        return replace(
            target,
            old=[Manifest(stored, _IN_CLUSTER) for _, stored in read if stored],
            new=[new for new, _ in read],
            kubernetes_version=client.server_version(),
            crds=crds,
            cluster=CachingLookup(_ReadableObjects(client, _LOOKUP_SECONDS)),
        )

    def confirm(self, judge: TargetJudge, judged: list[JudgedPair]) -> list[JudgedPair]:
        read = [each for each in judged if id_of(each.pair.manifest.value) not in self._unread]
        confirmed = map(_with_waived_locks_tried, with_results(judged, self._dry_runs(read)))
        return [self._unchecked_if_unread(each) for each in confirmed]

    def _read(self, new: Manifest, resource: APIResource | ClusterError) -> tuple[Manifest, JsonObject | None]:
        """The manifest, less a namespace that its kind cannot have, and the stored object."""
        if isinstance(resource, ClusterError):
            if not isinstance(resource, KindNotServed):
                self._unread[id_of(new.value)] = resource
            return new, None
        if not resource.namespaced:
            new = replace(new, value=with_value(new.value, ("metadata", "namespace"), ABSENT))
        _, kind, namespace, name = key = id_of(new.value)
        try:
            address = resource.api_version, kind, name, namespace or self._namespace
            return new, self._client.find(*address) if name else None
        except ApiError as error:
            # A name that cannot be asked for cannot exist.
            if error.code != 400:
                self._unread[key] = error
            return new, None

    def _unchecked_if_unread(self, judged: JudgedPair) -> JudgedPair:
        manifest = judged.pair.manifest
        if (failure := self._unread.get(id_of(manifest.value))) is None:
            return judged
        location, target = manifest.origin.locate(()), judged.judge.target.name
        reason = "it could not be read from the cluster"
        gap = Gap(category="object", subject=str(judged.pair.id), reason=reason, target=target, location=location)
        self.gaps.append(gap)
        finding = unconfirmed(failed("it could not be read", failure), sensitive=False, lead="not checked")
        verdict = Verdict(Action.UPDATE, (replace(finding, location=location),), checked=False)
        return replace(judged, verdict=verdict, confirmed_for=judged.strategy.method)

    def _dry_runs(self, judged: list[JudgedPair]) -> dict[ObjectId, DryRunResult]:
        """CRDs go first: if one changes, the cluster would judge its objects by a schema that is about to go."""
        requests = requests_for(judged)
        changing = {each.pair.placed_as for each in judged if each.verdict.action is not Action.UNCHANGED}
        redefined: set[GroupKind] = set()

        def tried(key: ObjectId) -> DryRunResult:
            if key.group_kind in redefined:
                return Unconfirmed("its CRD is new or changed in NEW, and a dry run would not see that")
            result = send(self._client, requests[key], requests[key].old)
            if isinstance(result, DryRun):
                return inconclusive_in_cluster(result, changing) or result
            if result.refusal and result.refusal.message == f'namespaces "{key.namespace}" not found':
                return Unconfirmed(f"the namespace {key.namespace} does not exist yet")
            return result

        crds, rest = ([key for key in requests if (key.group_kind == CRD) is is_crd] for is_crd in (True, False))
        results = dict(zip(crds, concurrently(tried, crds, "Trying CRDs", self._progress), strict=True))
        changed = (key for key, result in results.items() if _changes_schema(result, key in changing))
        redefined.update(kind_defined_by(requests[key].new) for key in changed)
        return results | dict(zip(rest, concurrently(tried, rest, "Trying NEW", self._progress), strict=True))


def _with_waived_locks_tried(judged: JudgedPair) -> JudgedPair:
    """A dry run that passes has passed the operator's webhook too, so a waived lock of that webhook is not real."""
    verdict = judged.verdict
    waived = [
        f for f in verdict.findings if f.refused_if == IF_THE_LOCK_IS_REAL and f.enforced_by not in AFTER_ADMISSION
    ]
    if not waived or verdict.errors or any(f.rule == UNCONFIRMED for f in verdict.findings):
        return judged
    findings = tuple(replace(f, refused_if=None) if f in waived else f for f in verdict.findings)
    verdict = replace(verdict, findings=findings)
    return replace(judged, verdict=verdict if verdict.refusals else replace(verdict, loses=judged.update_loses()))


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


def _changes_schema(result: DryRunResult, changes_offline: bool) -> bool:
    if isinstance(result, Unconfirmed) or result.result is None:
        return changes_offline
    return not same(value_at(result.stored, ("spec", "versions")), value_at(result.result, ("spec", "versions")))


class _ReadableObjects(ClusterLookup):
    """What a pipeline's account may not read says nothing about the change, so rules only warn of it."""

    def find(self, query: Query) -> Sequence[JsonObject]:
        try:
            return super().find(query)
        except LookupFailed as error:
            if isinstance(error.__cause__, ApiError) and error.__cause__.code == 403:
                raise NothingToAsk(str(error)) from error
            raise
