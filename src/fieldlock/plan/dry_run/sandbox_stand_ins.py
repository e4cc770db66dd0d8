"""Rewrites what only makes sense in the user's own cluster, in the same way on both sides."""

import ipaddress
import re

from fieldlock.cluster.dry_run import SERVICE, DryRun
from fieldlock.cluster.errors import ApiError
from fieldlock.model.findings import Action
from fieldlock.model.objects import CRD, GroupKind, group_kind_of, is_stored, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value
from fieldlock.plan.dry_run.questions import DryRunRequest, Outcome
from fieldlock.plan.dry_run.sandbox_crds import converts_by_webhook, without_conversion

SERVICE_RANGE = "10.0.0.0/16"
# The server picks addresses of its own from above the first 256.
_STAND_IN_ADDRESSES = [f"10.0.0.{host}" for host in range(200, 206)]
_ADDRESS_PLACES: tuple[FieldPath, ...] = (("spec", "clusterIP"), ("spec", "clusterIPs", 0), ("spec", "clusterIPs", 1))
_CA_BUNDLE = ("spec", "conversion", "webhook", "clientConfig", "caBundle")
_JOB = GroupKind("batch", "Job")
_JOB_UID_PLACES: tuple[FieldPath, ...] = tuple(
    (*labels, key)
    for labels in (("spec", "selector", "matchLabels"), ("spec", "template", "metadata", "labels"))
    for key in ("controller-uid", "batch.kubernetes.io/controller-uid")
)


class StandIns:
    """`question` is fit for the sandbox, and `restore` turns its outcome back into the user's terms."""

    def __init__(self, question: DryRunRequest) -> None:
        self._addresses: dict[str, str] = {}
        self._hides_a_change = False
        old, new, kind = question.old, question.new, group_kind_of(question.new)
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
        self.question = question._replace(old=old, new=new)

    def restore(self, outcome: Outcome) -> Outcome:
        if not isinstance(outcome, DryRun):
            return outcome
        if self._hides_a_change and outcome.action is Action.UNCHANGED:
            outcome = outcome._replace(action=Action.UPDATE)
        update, create = outcome.update_refusal, outcome.create_refusal
        return outcome._replace(
            update_refusal=update and self._restored(update), create_refusal=create and self._restored(create)
        )

    def _readdressed(self, service: JsonObject) -> JsonObject:
        for path in _ADDRESS_PLACES:
            if _is_ipv4(address := text_at(service, path)):
                if address not in self._addresses:
                    self._addresses[address] = _STAND_IN_ADDRESSES[len(self._addresses)]
                service = with_value(service, path, self._addresses[address])
        return service

    def _restored(self, refusal: ApiError) -> ApiError:
        real = {stand_in: address for address, stand_in in self._addresses.items()}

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
