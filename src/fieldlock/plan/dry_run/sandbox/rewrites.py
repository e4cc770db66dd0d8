"""Rewrites what only makes sense in the user's own cluster, in the same way on both sides."""

import ipaddress
import re

from fieldlock.cluster.dry_run import SERVICE, DryRun
from fieldlock.cluster.errors import ApiError
from fieldlock.model.findings import Action
from fieldlock.model.objects import CRD, GroupKind, group_kind_of, is_stored, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value
from fieldlock.plan.dry_run.requests import DryRunRequest, DryRunResult
from fieldlock.plan.dry_run.sandbox.crds import converts_by_webhook, without_conversion

SERVICE_RANGE = "10.0.0.0/16"
# The server picks addresses of its own from above the first 256.
_SANDBOX_ADDRESSES = [f"10.0.0.{host}" for host in range(200, 206)]
_ADDRESS_PLACES: tuple[FieldPath, ...] = (("spec", "clusterIP"), ("spec", "clusterIPs", 0), ("spec", "clusterIPs", 1))
_CA_BUNDLE = ("spec", "conversion", "webhook", "clientConfig", "caBundle")
_JOB = GroupKind("batch", "Job")
_JOB_UID_PLACES: tuple[FieldPath, ...] = tuple(
    (*labels, key)
    for labels in (("spec", "selector", "matchLabels"), ("spec", "template", "metadata", "labels"))
    for key in ("controller-uid", "batch.kubernetes.io/controller-uid")
)


class SandboxRewrites:
    """`request` is fit for the sandbox, and `restore` turns its result back into the user's terms."""

    def __init__(self, request: DryRunRequest) -> None:
        self._addresses: dict[str, str] = {}
        self._hides_a_change = False
        old, new, kind = request.old, request.new, group_kind_of(request.new)
        if kind == SERVICE:
            old, new = old and self._readdressed(old), self._readdressed(new)
        elif old and kind == CRD and converts_by_webhook(old):
            # A bundle that stays as it was is not validated again, and is often a placeholder.
            if value_at(old, _CA_BUNDLE) == value_at(new, _CA_BUNDLE):
                new = with_value(new, _CA_BUNDLE, ABSENT)
            old, self._hides_a_change = without_conversion(old), not converts_by_webhook(new)
        elif old and kind == _JOB and is_stored(old) and not value_at(old, ("spec", "manualSelector"), False):
            uid = text_at(old, ("metadata", "uid"))
            old, new = _without_job_uid(old, uid), _without_job_uid(new, uid)
        self.request = request._replace(old=old, new=new)

    def restore(self, result: DryRunResult) -> DryRunResult:
        if not isinstance(result, DryRun):
            return result
        if self._hides_a_change and result.action is Action.UNCHANGED:
            result = result._replace(action=Action.UPDATE)
        update, create = result.update_refusal, result.create_refusal
        return result._replace(
            update_refusal=update and self._restored(update), create_refusal=create and self._restored(create)
        )

    def _readdressed(self, service: JsonObject) -> JsonObject:
        for path in _ADDRESS_PLACES:
            if _is_ipv4(address := text_at(service, path)):
                if address not in self._addresses:
                    self._addresses[address] = _SANDBOX_ADDRESSES[len(self._addresses)]
                service = with_value(service, path, self._addresses[address])
        return service

    def _restored(self, refusal: ApiError) -> ApiError:
        real = {used: address for address, used in self._addresses.items()}

        def reword(text: str) -> str:
            return re.sub(r"[0-9]+(?:\.[0-9]+){3}", lambda match: real.get(match[0], match[0]), text)

        causes = tuple(cause._replace(message=reword(cause.message)) for cause in refusal.causes)
        return ApiError(refusal.code, refusal.reason, reword(refusal.message), causes)


def _is_ipv4(text: str) -> bool:
    try:
        ipaddress.IPv4Address(text)
    except ValueError:
        return False
    return True


def _without_job_uid(job: JsonObject, uid: str) -> JsonObject:
    """The sandbox gives the Job another uid, and writes these labels from that."""
    for path in _JOB_UID_PLACES:
        if value_at(job, path) == uid:
            job = with_value(job, path, ABSENT)
    selector = ("spec", "selector")
    return with_value(job, selector, ABSENT) if value_at(job, selector) == {"matchLabels": {}} else job
