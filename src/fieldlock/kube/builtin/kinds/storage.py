"""PersistentVolumes and the kinds of the storage group."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.compare import changes
from fieldlock.kube.builtin.kinds.changes import once_set
from fieldlock.kube.builtin.kinds.resources import POSITIVE_AMOUNT
from fieldlock.kube.builtin.locks import Update
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_LABEL, DNS_SUBDOMAIN
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at

_STABLE_LABELS = {
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
}


def check_capacity(volume: JsonObject) -> Iterator[FieldError]:
    capacity = volume["spec"].get("capacity", {})
    if list(capacity) != ["storage"]:
        yield FieldError(("spec", "capacity"), "must have storage, and nothing else")
    elif not POSITIVE_AMOUNT.accepts(capacity["storage"]):
        yield POSITIVE_AMOUNT.error(("spec", "capacity", "storage"))


def source_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    expand_secret = ("spec", "csi", "controllerExpandSecretRef")
    return (change for change in update.changes(path) if (change.path, change.old) != (expand_secret, ABSENT))


def affinity_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    for change in once_set(update, path):
        if change.path[-1] != "key" or _STABLE_LABELS.get(change.old) != change.new:
            yield change


def driver_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    before = {driver.get("name"): driver for driver in value_at(update.old, path, ())}
    for place, driver in each(update.new.get("spec", {}), "drivers"):
        yield from changes(update.root.at((*path, 0)), before.get(driver.get("name"), driver), driver, ("spec", *place))


def data_lost(volume: JsonObject) -> str | None:
    policy = value_at(volume, ("spec", "persistentVolumeReclaimPolicy"))
    return f"the volume's data, as its reclaim policy is {policy}" if policy in ("Delete", "Recycle") else None


def check_secret_reference(reference: JsonObject) -> Iterator[FieldError]:
    for field, form in (("name", DNS_SUBDOMAIN), ("namespace", DNS_LABEL)):
        if not form.accepts(reference.get(field, "")):
            yield form.error((field,))
