"""A pod's spec, in a Pod or in a template."""

from collections.abc import Collection, Iterator

from fieldlock.kube.builtin.checks import each, values_at
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat
from fieldlock.model.ordered import amount
from fieldlock.model.paths import parse_pattern
from fieldlock.model.values import JsonObject, value_at

APPARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/"
CONTAINERS = ("containers", "initContainers")
_ENV_FILE_VOLUMES = parse_pattern("env[*].valueFrom.fileKeyRef.volumeName")

HOSTNAME = ValueFormat(
    lambda name: len(name) <= 64 and DNS_SUBDOMAIN.accepts(name), "a lower-case domain name of at most 64 characters"
)
SEARCH_DOMAIN = ValueFormat(lambda name: DNS_SUBDOMAIN.accepts(name.removesuffix(".")), "a domain name")
RELAXED_SEARCH_DOMAIN = ValueFormat(
    lambda name: name == "." or SEARCH_DOMAIN.accepts(name.replace("_", "a")), SEARCH_DOMAIN.wanted
)


def fill_service_account(spec: JsonObject) -> None:
    """The server keeps both spellings of the service account, and the current one wins."""
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account


def check_init_container_names(spec: JsonObject) -> Iterator[FieldError]:
    for path, container in each(spec, "initContainers"):
        if any(container.get("name") == other.get("name") for other in spec.get("containers", ())):
            yield FieldError((*path, "name"), "repeats the name of a container")


def check_container_needs(spec: JsonObject) -> Iterator[FieldError]:
    """What a container may do only if its pod allows it."""
    for path, container in each(spec, *CONTAINERS):
        for hook, handler in container.get("lifecycle", {}).items():
            if value_at(handler, ("sleep", "seconds"), 0) > max(spec["terminationGracePeriodSeconds"], 0):
                yield FieldError((*path, "lifecycle", hook, "sleep"), "cannot outlast terminationGracePeriodSeconds")
        for place, claim in each(container.get("resources", {}), "claims"):
            if all(claim.get("name") != known.get("name") for known in spec.get("resourceClaims", ())):
                yield FieldError((*path, "resources", *place, "name"), "names none of the pod's resourceClaims")


def check_host_ports(spec: JsonObject) -> Iterator[FieldError]:
    taken = set()
    for path, container in each(spec, "containers"):
        for place, port in each(container, "ports"):
            if "hostPort" in port:
                address = (port["protocol"], port.get("hostIP"), port["hostPort"])
                if address in taken:
                    yield FieldError((*path, *place, "hostPort"), "is already taken in this pod")
                elif spec.get("hostNetwork") and port["hostPort"] != port.get("containerPort"):
                    yield FieldError((*path, *place, "hostPort"), "must equal containerPort when hostNetwork is true")
                taken.add(address)


def check_pod_resources(spec: JsonObject) -> Iterator[FieldError]:
    for key in ("requests", "limits"):
        for name, quantity in value_at(spec, ("resources", key), {}).items():
            path = ("resources", key, name)
            shares = [amount(value_at(container, path, None)) for container in spec.get("containers", ())]
            if name not in ("cpu", "memory") and not name.startswith("hugepages-"):
                yield FieldError(path, "the key must be cpu, memory or hugepages-SIZE")
            elif (sum(shares) if key == "requests" else max(shares, default=0)) > amount(quantity):
                yield FieldError(path, "cannot be less than that of the containers")


def check_volume_references(spec: JsonObject, claim_templates: Collection[str] = ()) -> Iterator[FieldError]:
    """The owner of a pod template asks for this, since only it knows which volumes the pods will have."""
    volumes = {volume.get("name"): volume for volume in spec.get("volumes", ())}
    for path, container in each(spec, *CONTAINERS):
        for place, use in each(container, "volumeMounts", "volumeDevices"):
            name = use.get("name")
            if name is None or name in claim_templates:
                continue
            if name not in volumes:
                yield FieldError((*path, *place, "name"), "names none of the pod's volumes")
            elif "devicePath" in use and volumes[name].keys().isdisjoint(("persistentVolumeClaim", "ephemeral")):
                yield FieldError((*path, *place, "name"), "must name a volume that comes from a claim")
        for place, name in values_at(container, _ENV_FILE_VOLUMES):
            if name in claim_templates or "emptyDir" not in volumes.get(name, ()):
                yield FieldError((*path, *place), "must name one of the pod's emptyDir volumes")


def check_apparmor_annotations(pod: JsonObject) -> Iterator[FieldError]:
    for key, profile in value_at(pod, ("metadata", "annotations"), {}).items():
        if key.startswith(APPARMOR_ANNOTATION):
            path = ("metadata", "annotations", key)
            names = [container.get("name") for _, container in each(pod.get("spec", {}), *CONTAINERS)]
            if key.removeprefix(APPARMOR_ANNOTATION) not in names:
                yield FieldError(path, "names none of the pod's containers")
            elif profile not in ("", "runtime/default", "unconfined") and not profile.startswith("localhost/"):
                yield FieldError(path, "must be runtime/default, unconfined or localhost/NAME")
