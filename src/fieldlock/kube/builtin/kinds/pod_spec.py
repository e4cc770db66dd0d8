"""A pod's spec, wherever it stands."""

from collections.abc import Collection, Iterator

from fieldlock.kube.builtin.checks import (
    Types,
    at_most_items,
    below,
    each,
    exactly_one,
    refuse,
    required,
    rules,
    unique,
)
from fieldlock.kube.builtin.kinds.common import ADDRESS, labels_at, selector_types, template_metadata
from fieldlock.kube.builtin.kinds.containers import USER_ID, container_types
from fieldlock.kube.builtin.kinds.placement import PLACEMENT_TYPES
from fieldlock.kube.builtin.kinds.resources import amount_problems
from fieldlock.kube.builtin.kinds.volumes import volume_types
from fieldlock.kube.builtin.quantities import amount
from fieldlock.kube.formats import DNS_LABEL, DNS_SUBDOMAIN, QUALIFIED_NAME, Format, Problem, among, between, matching
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value

APPARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/"
CONTAINERS = ("containers", "initContainers")

_SYSCTL = matching(
    r"([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?", "a name like net.core.somaxconn"
)
_SIDECAR_ONLY = ("lifecycle", "livenessProbe", "readinessProbe", "startupProbe")
_LINUX_ONLY = frozenset(
    [
        "allowPrivilegeEscalation",
        "appArmorProfile",
        "capabilities",
        "fsGroup",
        "fsGroupChangePolicy",
        "privileged",
        "procMount",
        "readOnlyRootFilesystem",
        "runAsGroup",
        "runAsUser",
        "seLinuxChangePolicy",
        "seLinuxOptions",
        "seccompProfile",
        "supplementalGroups",
        "supplementalGroupsPolicy",
        "sysctls",
    ]
)


def _fill_pod_spec(spec: JsonObject) -> None:
    """The server keeps both spellings of the service account, and the current one wins."""
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec["serviceAccountName"] = spec["serviceAccount"] = account


def _fill_pod_spec_without_restart_policies(spec: JsonObject) -> None:
    """Since 1.34 the server drops, rather than refuses, a container's restartPolicy that makes no sidecar."""
    _fill_pod_spec(spec)
    for (key, index), container in each(spec, *CONTAINERS):
        if "restartPolicy" in container and (key, container["restartPolicy"]) != ("initContainers", "Always"):
            spec[str(key)] = with_value(spec[str(key)], (index, "restartPolicy"), ABSENT)


def _container_roles(spec: JsonObject) -> Iterator[Problem]:
    for path, container in each(spec, "containers"):
        if "restartPolicy" in container:
            yield Problem((*path, "restartPolicy"), "can be set only on an init container")
    for path, container in each(spec, "initContainers"):
        if any(container.get("name") == other.get("name") for other in spec.get("containers", ())):
            yield Problem((*path, "name"), "repeats the name of a container")
        if container.get("restartPolicy", "Always") != "Always":
            yield Problem((*path, "restartPolicy"), "must be Always")
        for key in () if "restartPolicy" in container else _SIDECAR_ONLY:
            if key in container:
                yield Problem((*path, key), "needs restartPolicy: Always on an init container")


def _container_needs(spec: JsonObject) -> Iterator[Problem]:
    """What a container may do only if its pod allows it."""
    for path, container in each(spec, *CONTAINERS):
        for hook, handler in container.get("lifecycle", {}).items():
            if value_at(handler, ("sleep", "seconds"), 0) > max(spec["terminationGracePeriodSeconds"], 0):
                yield Problem((*path, "lifecycle", hook, "sleep"), "cannot outlast terminationGracePeriodSeconds")
        for place, claim in each(container.get("resources", {}), "claims"):
            if all(claim.get("name") != known.get("name") for known in spec.get("resourceClaims", ())):
                yield Problem((*path, "resources", *place, "name"), "names none of the pod's resourceClaims")
        if container.get("securityContext", {}).get("procMount") == "Unmasked" and spec.get("hostUsers", True):
            yield Problem((*path, "securityContext", "procMount"), "can be Unmasked only when hostUsers is false")
        for place, policy in each(container, "resizePolicy") if spec["restartPolicy"] == "Never" else ():
            if policy.get("restartPolicy") == "RestartContainer":
                yield Problem((*path, *place, "restartPolicy"), "must be NotRequired in a pod that never restarts")


def _host_ports(spec: JsonObject) -> Iterator[Problem]:
    taken = set()
    for path, container in each(spec, "containers"):
        for place, port in each(container, "ports"):
            if "hostPort" in port:
                address = (port["protocol"], port.get("hostIP"), port["hostPort"])
                if address in taken:
                    yield Problem((*path, *place, "hostPort"), "is already taken in this pod")
                elif spec.get("hostNetwork") and port["hostPort"] != port.get("containerPort"):
                    yield Problem((*path, *place, "hostPort"), "must equal containerPort when hostNetwork is true")
                taken.add(address)


def _host_namespaces(spec: JsonObject) -> Iterator[Problem]:
    for key in () if spec.get("hostUsers", True) else ("hostNetwork", "hostPID", "hostIPC"):
        if key in spec:
            yield Problem((key,), "cannot be true when hostUsers is false")
    if spec.get("shareProcessNamespace") and spec.get("hostPID"):
        yield Problem(("shareProcessNamespace",), "cannot be true together with hostPID")
    for path, sysctl in each(spec["securityContext"], "sysctls") if spec.get("hostNetwork") else ():
        if sysctl.get("name", "").startswith(("net.", "net/")):
            yield Problem(("securityContext", *path, "name"), "cannot be set when hostNetwork is true")
    if spec["dnsPolicy"] == "None" and "nameservers" not in spec.get("dnsConfig", ()):
        yield Problem(("dnsConfig", "nameservers"), "is required when dnsPolicy is None")


def _operating_system(spec: JsonObject) -> Iterator[Problem]:
    holders: list[tuple[FieldPath, JsonObject]] = [((), spec), *each(spec, *CONTAINERS)]
    contexts = [((*path, "securityContext"), it["securityContext"]) for path, it in holders if "securityContext" in it]
    system = spec.get("os", {}).get("name")
    foreign = {"windows": _LINUX_ONLY, "linux": ("windowsOptions",)}.get(system, ())
    for path, context in contexts:
        if context.get("windowsOptions", {}).get("hostProcess") and not spec.get("hostNetwork"):
            yield Problem((*path, "windowsOptions", "hostProcess"), "needs hostNetwork")
        yield from (Problem((*path, key), f"cannot be set on {system}") for key in context if key in foreign)
    if system == "windows":
        keys = ("hostUsers", "hostPID", "hostIPC", "shareProcessNamespace", "resources")
        yield from (Problem((key,), "cannot be set on windows") for key in keys if key in spec)


def _pod_resources(spec: JsonObject) -> Iterator[Problem]:
    yield from amount_problems(spec, "overhead")
    if "resources" not in spec:
        return
    if "claims" in spec["resources"]:
        yield Problem(("resources", "claims"), "cannot be set for a whole pod")
    for key in ("requests", "limits"):
        for name, quantity in spec["resources"].get(key, {}).items():
            path = ("resources", key, name)
            shares = [amount(value_at(container, path, None)) for container in spec.get("containers", ())]
            if name not in ("cpu", "memory") and not name.startswith("hugepages-"):
                yield Problem(path, "the key must be cpu, memory or hugepages-SIZE")
            elif (sum(shares) if key == "requests" else max(shares, default=0)) > amount(quantity):
                yield Problem(path, "cannot be less than that of the containers")


def volume_references(spec: JsonObject, claim_templates: Collection[str] = ()) -> Iterator[Problem]:
    volumes = {volume.get("name"): volume for volume in spec.get("volumes", ())}
    for path, container in each(spec, *CONTAINERS):
        for place, use in each(container, "volumeMounts", "volumeDevices"):
            name = use.get("name")
            if name is None or name in claim_templates:
                continue
            if name not in volumes:
                yield Problem((*path, *place, "name"), "names none of the pod's volumes")
            elif "devicePath" in use and volumes[name].keys().isdisjoint(("persistentVolumeClaim", "ephemeral")):
                yield Problem((*path, *place, "name"), "must name a volume that comes from a claim")


def apparmor_annotations(pod: JsonObject) -> Iterator[Problem]:
    for key, profile in value_at(pod, ("metadata", "annotations"), {}).items():
        if key.startswith(APPARMOR_ANNOTATION):
            names = [container.get("name") for _, container in each(pod.get("spec", {}), *CONTAINERS)]
            if key.removeprefix(APPARMOR_ANNOTATION) not in names:
                yield Problem(("metadata", "annotations", key), "names none of the pod's containers")
            elif profile not in ("", "runtime/default", "unconfined") and not profile.startswith("localhost/"):
                yield Problem(("metadata", "annotations", key), "must be runtime/default, unconfined or localhost/NAME")


def template_problems(template: JsonObject, claim_templates: Collection[str] = ()) -> list[Problem]:
    """What the owner of a pod template has to ask for, since only it knows which volumes the pods will have."""
    return below(("spec",), volume_references(template.get("spec", {}), claim_templates))


NO_EPHEMERAL_CONTAINERS = refuse("ephemeralContainers", "can only be added to a running pod", lambda _: True)


def pod_types(minor: int) -> Types:
    search_domain = Format(
        lambda name: (
            (minor >= 33 and name == ".")
            or DNS_SUBDOMAIN.accepts((name.replace("_", "a") if minor >= 33 else name).removesuffix("."))
        ),
        "a domain name",
    )
    gated = {33: ("hostUsers",), 34: ("resources", "resourceClaims")}
    return {
        **selector_types(minor),
        **container_types(minor),
        **volume_types(minor),
        **PLACEMENT_TYPES,
        "PodTemplateSpec": rules(
            template_metadata,
            apparmor_annotations,
            lambda template: below(("spec",), NO_EPHEMERAL_CONTAINERS(template["spec"])),
        ),
        "PodSpec": rules(
            labels_at("nodeSelector"),
            _container_roles,
            _container_needs,
            _host_ports,
            _host_namespaces,
            _operating_system,
            _pod_resources,
            fill=_fill_pod_spec if minor < 34 else _fill_pod_spec_without_restart_policies,
            gated=("hostnameOverride", *(key for since, keys in gated.items() if minor < since for key in keys)),
            activeDeadlineSeconds=between(1, 2**31 - 1),
            hostname=DNS_LABEL,
            subdomain=DNS_LABEL,
            nodeName=DNS_SUBDOMAIN,
            priorityClassName=DNS_SUBDOMAIN,
            runtimeClassName=DNS_SUBDOMAIN,
            serviceAccountName=DNS_SUBDOMAIN,
        ),
        "PodSecurityContext": rules(
            unique("sysctls", "name"),
            gated=("supplementalGroupsPolicy", "seLinuxChangePolicy") if minor < 33 else (),
            runAsUser=USER_ID,
            runAsGroup=USER_ID,
            fsGroup=USER_ID,
            supplementalGroups=USER_ID,
            seLinuxChangePolicy=among("Recursive", "MountOption"),
        ),
        "Sysctl": rules(name=_SYSCTL),
        "PodOS": rules(name=among("linux", "windows")),
        "PodDNSConfig": rules(
            at_most_items("nameservers", 3), at_most_items("searches", 32), nameservers=ADDRESS, searches=search_domain
        ),
        "PodDNSConfigOption": rules(required("name")),
        "HostAlias": rules(ip=ADDRESS, hostnames=DNS_SUBDOMAIN),
        "PodReadinessGate": rules(conditionType=QUALIFIED_NAME),
        "PodSchedulingGate": rules(name=QUALIFIED_NAME),
        "PodResourceClaim": rules(
            exactly_one("resourceClaimName", "resourceClaimTemplateName"),
            name=DNS_LABEL,
            resourceClaimName=DNS_SUBDOMAIN,
            resourceClaimTemplateName=DNS_SUBDOMAIN,
        ),
    }
