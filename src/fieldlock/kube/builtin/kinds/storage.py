"""PersistentVolumes and the kinds of the storage group."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import Types, demand, each, exactly_one, inside, refuse, required, rules, unique
from fieldlock.kube.builtin.compare import changes
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.common import DRIVER_NAME, NOT_NEGATIVE, keys_of, selector_types
from fieldlock.kube.builtin.kinds.resources import NOT_NEGATIVE_AMOUNT, POSITIVE_AMOUNT
from fieldlock.kube.builtin.kinds.volumes import SOLE_ACCESS_MODE, one_source, volume_types
from fieldlock.kube.builtin.locks import Lock, Update, changes_once_set, fixed, strict_map
from fieldlock.kube.formats import (
    DNS_LABEL,
    DNS_SUBDOMAIN,
    QUALIFIED_NAME,
    Format,
    Problem,
    among,
    any_case,
    at_most_bytes,
    between,
    or_empty,
)
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, identity_of, value_at

_VOLUME = "set the reclaim policy to Retain, then delete the PersistentVolume and its claim and create them again"
_CLASS = "delete the class and create it again, or give it a new name; existing volumes are not affected"
_DRIVER = "delete the CSIDriver and create it again; volumes that are mounted are not affected"
_NOT_A_SOURCE = (
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
)
_STABLE_LABELS = {
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
}
_CHECKED_SECRETS = (
    "controllerPublishSecretRef",
    "controllerExpandSecretRef",
    "nodePublishSecretRef",
    "nodeExpandSecretRef",
)
_PARAMETER_KEYS = keys_of("parameters", Format(bool, "more than an empty string"))


def _fill_volume(volume: JsonObject) -> None:
    volume["spec"] = {"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem", **volume.get("spec", {})}


def _capacity(volume: JsonObject) -> Iterator[Problem]:
    capacity = volume["spec"].get("capacity", {})
    if list(capacity) != ["storage"]:
        yield Problem(("spec", "capacity"), "must have storage, and nothing else")
    elif not POSITIVE_AMOUNT.accepts(capacity["storage"]):
        yield POSITIVE_AMOUNT.problem(("spec", "capacity", "storage"))


def _secret_references(source: JsonObject) -> Iterator[Problem]:
    for key in _CHECKED_SECRETS:
        for field, form in (("name", DNS_SUBDOMAIN), ("namespace", DNS_LABEL)) if key in source else ():
            if not form.accepts(source[key].get(field, "")):
                yield form.problem((key, field))


def _source_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    expand_secret = ("spec", "csi", "controllerExpandSecretRef")
    return (change for change in update.changes(path) if (change.path, change.old) != (expand_secret, ABSENT))


def _affinity_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    for change in changes_once_set(update, path):
        if change.path[-1] != "key" or _STABLE_LABELS.get(change.old) != change.new:
            yield change


def _removal(update: Update, path: FieldPath) -> Iterator[Difference]:
    return (change for change in update.changes(path) if change.new is ABSENT)


def _driver_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    before = {driver.get("name"): driver for driver in value_at(update.old, path, ())}
    for place, driver in each(update.new.get("spec", {}), "drivers"):
        yield from changes(update.root.at((*path, 0)), before.get(driver.get("name"), driver), driver, ("spec", *place))


def _data_lost(volume: JsonObject) -> str | None:
    policy = value_at(volume, ("spec", "persistentVolumeReclaimPolicy"))
    return f"the volume's data, as its reclaim policy is {policy}" if policy in ("Delete", "Recycle") else None


def _types(minor: int) -> Types:
    return {
        **selector_types(minor),
        **volume_types(minor),
        "PersistentVolume": rules(_capacity, fill=_fill_volume),
        "PersistentVolumeSpec": rules(
            required("accessModes"),
            SOLE_ACCESS_MODE,
            one_source(_NOT_A_SOURCE),
            demand("nodeAffinity", "for a local volume", lambda spec: "local" in spec),
            demand("csi", "with volumeAttributesClassName", lambda spec: "volumeAttributesClassName" in spec),
            gated=("volumeAttributesClassName",) if minor < 34 else (),
            storageClassName=DNS_SUBDOMAIN,
            volumeAttributesClassName=DNS_SUBDOMAIN,
        ),
        "VolumeNodeAffinity": rules(required("required")),
        "CSIPersistentVolumeSource": rules(_secret_references, driver=DRIVER_NAME),
        "StorageClass": rules(
            _PARAMETER_KEYS,
            refuse(
                "allowedTopologies",
                "cannot repeat a term",
                lambda it: len(set(map(identity_of, it["allowedTopologies"]))) < len(it["allowedTopologies"]),
            ),
            keeps_empty=("parameters",),
            provisioner=any_case(QUALIFIED_NAME),
            reclaimPolicy=or_empty(among("Delete", "Retain")),
        ),
        "TopologySelectorTerm": rules(required("matchLabelExpressions"), unique("matchLabelExpressions", "key")),
        "TopologySelectorLabelRequirement": rules(unique("values"), key=QUALIFIED_NAME),
        "VolumeAttributesClass": rules(required("parameters"), _PARAMETER_KEYS, driverName=any_case(QUALIFIED_NAME)),
        "CSIDriverSpec": rules(
            refuse(
                "tokenRequests",
                "cannot repeat an audience",
                lambda it: len({request.get("audience") for request in it["tokenRequests"]}) < len(it["tokenRequests"]),
            ),
            gated=("nodeAllocatableUpdatePeriodSeconds",),
            fsGroupPolicy=among("ReadWriteOnceWithFSType", "File", "None"),
            volumeLifecycleModes=among("Persistent", "Ephemeral"),
        ),
        "TokenRequest": rules(expirationSeconds=between(600, 2**32)),
        "CSINodeDriver": rules(
            unique("topologyKeys"), name=DRIVER_NAME, nodeID=at_most_bytes(256), topologyKeys=QUALIFIED_NAME
        ),
        "VolumeNodeResources": rules(count=NOT_NEGATIVE),
        "CSIStorageCapacity": rules(storageClassName=DNS_SUBDOMAIN, capacity=NOT_NEGATIVE_AMOUNT),
        "VolumeAttachmentSpec": rules(attacher=DRIVER_NAME, nodeName=DNS_SUBDOMAIN),
        "VolumeAttachmentSource": rules(
            exactly_one("persistentVolumeName", "inlineVolumeSpec"),
            inside(("inlineVolumeSpec",), required("csi")),
            persistentVolumeName=DNS_SUBDOMAIN,
        ),
    }


def kinds(minor: int) -> dict[str, Kind]:
    types = _types(minor)
    volume_locks = (
        Lock(
            "spec",
            _VOLUME,
            when="in the volume's source, but for adding csi.controllerExpandSecretRef",
            allows=tuple(f"spec.{key}" for key in _NOT_A_SOURCE),
            find=_source_changes,
        ),
        Lock("spec.volumeMode", _VOLUME),
        Lock(
            "spec.nodeAffinity", _VOLUME, when="once it is set, but for beta labels to stable", find=_affinity_changes
        ),
        Lock("spec.volumeAttributesClassName", "name another class instead", "cannot be removed", find=_removal),
    )
    parameters = strict_map(Lock("parameters", _CLASS))
    class_locks = (parameters, *fixed("provisioner", "reclaimPolicy", "volumeBindingMode", remedy=_CLASS))
    node_lock = Lock(
        "spec.drivers", "remove the driver, then add it again", when="for a driver that stays", find=_driver_changes
    )
    return {
        "PersistentVolume": Kind(types, volume_locks, loses=_data_lost),
        "StorageClass": Kind(types, class_locks, judges_unchanged=True),
        "VolumeAttributesClass": Kind(types, fixed("driverName", "parameters", remedy=_CLASS)),
        "CSIDriver": Kind(
            types, fixed("spec.attachRequired", "spec.volumeLifecycleModes", remedy=_DRIVER), rechecks_name=False
        ),
        "CSINode": Kind(types, (node_lock,)),
        "CSIStorageCapacity": Kind(types, fixed("nodeTopology", "storageClassName")),
        "VolumeAttachment": Kind(types, fixed("spec")),
    }
