"""Volumes: those of a pod, PersistentVolumes, and the kinds of the storage group."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.changes import once_set
from fieldlock.kube.builtin.kinds.resources import POSITIVE_AMOUNT
from fieldlock.kube.builtin.locks import Update, changes
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_LABEL, DNS_SUBDOMAIN, RELATIVE_PATH, ValueFormat
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at

FILE = ValueFormat(lambda path: RELATIVE_PATH.accepts(path) and path[:2] != "..", RELATIVE_PATH.wanted)
FILE_FIELDS = {
    "clusterTrustBundle": ("path",),
    "podCertificate": ("credentialBundlePath", "keyPath", "certificateChainPath"),
}
"""The fields that name a file, in the projections that have no `items`."""
_STABLE_LABELS = {
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
}


def fill_volume(volume: JsonObject) -> None:
    if volume.keys() <= {"name"}:
        volume["emptyDir"] = {}


def check_projections(volume: JsonObject) -> Iterator[FieldError]:
    seen = set()
    for path, source in each(volume, "sources"):
        if len(source) > 1:
            yield FieldError(path, "can have only one source")
        for key, projection in source.items():
            files = [((*place, "path"), item.get("path")) for place, item in each(projection, "items")]
            files += [((field,), projection[field]) for field in FILE_FIELDS.get(key, ()) if field in projection]
            for place, file in files:
                if file in seen:
                    yield FieldError((*path, key, *place), "repeats the path of another file in this volume")
                seen.add(file)


def check_data_source(spec: JsonObject) -> Iterator[FieldError]:
    source, reference = spec.get("dataSource"), spec.get("dataSourceRef")
    for key, value in (("dataSource", source), ("dataSourceRef", reference)):
        if value and not value.get("apiGroup") and value.get("kind") != "PersistentVolumeClaim":
            yield FieldError((key, "apiGroup"), "is required for any kind but PersistentVolumeClaim")
        elif value and value.get("apiGroup") and not DNS_SUBDOMAIN.accepts(value["apiGroup"]):
            yield DNS_SUBDOMAIN.error((key, "apiGroup"))
    if source and reference and source != {key: value for key, value in reference.items() if key != "namespace"}:
        yield FieldError(("dataSource",), "must match dataSourceRef")


def check_access_modes(spec: JsonObject) -> Iterator[FieldError]:
    modes = set(spec.get("accessModes", ()))
    if "ReadWriteOncePod" in modes and len(modes) > 1:
        yield FieldError(("accessModes",), "cannot hold ReadWriteOncePod with another mode")


def check_one_source(volume: JsonObject, *other_fields: str) -> Iterator[FieldError]:
    """Exactly one field that is not among `other_fields`."""
    sources = [key for key in volume if key not in other_fields]
    if not sources:
        yield FieldError((), "needs a volume source")
    elif len(sources) > 1:
        # Apply leaves an emptyDir that the server once filled in, because no manifest ever named it.
        hint = "if the volume used to have no source, give it a new name" if "emptyDir" in sources else None
        yield FieldError((sources[-1],), f"cannot be set together with {sources[0]}", hint)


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
