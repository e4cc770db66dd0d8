"""Everything that runs fieldlock in a cluster, worked out from the policies in use."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Literal

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from msgspec.structs import replace

from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.controller.lease import DEFAULT_LEASE
from fieldlock.controller.loop import owners_named
from fieldlock.documents.read import Document
from fieldlock.documents.write import to_yaml
from fieldlock.engine.registration import CONFIGURATION_NAME, Coverage, Read, coverage_of, reads_of
from fieldlock.engine.versions import avoidable_locks
from fieldlock.inputs.files import read_bytes
from fieldlock.install.rbac import GUARD_RULES, LEASE_RULES, controller_rules, webhook_rules
from fieldlock.install.registration import WebhookOptions, fill, webhook_configurations
from fieldlock.kube.releases import minor_of
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.names import is_dns_label
from fieldlock.model.objects import NAMESPACE, kind_defined_by, name_of
from fieldlock.model.values import JsonObject
from fieldlock.policy.policy_set import PolicySet

_WEBHOOK = "fieldlock-webhook"
_CONTROLLER = "fieldlock-controller"
_SECRET = "fieldlock-webhook-tls"
_POLICIES = "fieldlock-policies"
_CRDS = "fieldlock-crds"
_CLIENT_CA = "fieldlock-client-ca"
_MOUNTS = "/etc/fieldlock"
_WEBHOOK_PORT = 9443
_HEALTH_PORT = 8081
# Longer than it takes for a pod's removal from the Service to reach every node.
_DRAIN_SECONDS = 10
_CERTIFICATE_LIFETIME = timedelta(days=3650)
_CONFIG_MAP_BYTES = 2**20


class Installation(WebhookOptions, frozen=True, kw_only=True):
    """The flags of `fieldlock manifests`."""

    image: str
    namespace: str
    mode: str
    tls: Literal["self-signed", "cert-manager", "existing"]
    ca_bundle: str | None
    """A file of authorities to trust; with `self-signed`, beside the new one."""
    client_ca: str | None
    kubernetes_version: str | None = None
    reconcile: tuple[str, ...]
    """The owner kinds that the controller runs. With none, there is no controller."""


def manifests_for(
    installation: Installation, policies: PolicySet, crds: Sequence[JsonObject]
) -> tuple[list[JsonObject], list[str]]:
    """The objects, in the order in which to apply them, and notes for the user."""
    _check(installation)
    namespace = installation.namespace
    coverages, reads = coverage_of(policies, crds), reads_of(policies, crds)
    if installation.guarded_users:
        # A Namespace can set the deletion policy of the cloud resources in it.
        reads.append(Read(NAMESPACE, "namespaces", ("get", "list")))
    files = _policy_files(policies)
    certificates, ca_bundle = _certificates(installation)
    injection = None if ca_bundle else {"cert-manager.io/inject-ca-from": f"{namespace}/{_WEBHOOK}"}

    def client_config(path: str) -> JsonObject:
        return {"service": {"name": _WEBHOOK, "namespace": namespace, "path": path}, "caBundle": ca_bundle}

    # With its own namespace covered, a webhook that is down could keep itself from being repaired.
    options = replace(installation, excluded_namespaces=(namespace, *installation.excluded_namespaces))
    objects = [
        fill("namespace", name=namespace),
        *([fill("config-map", name=_POLICIES, namespace=namespace, data=files)] if files else []),
        *certificates,
        *_webhook(installation, webhook_rules(coverages, reads), files, _crd_names(policies, crds), policies.requested),
        *(_controller(installation, policies, crds, files) if installation.reconcile else ()),
        *webhook_configurations(CONFIGURATION_NAME, policies, crds, client_config, options, injection),
    ]
    return objects, [*_notes(installation, coverages, reads), *_notes_on_versions(policies)]


def _check(installation: Installation) -> None:
    if installation.kubernetes_version is not None:
        minor_of(installation.kubernetes_version)
    if not re.fullmatch(r"[!-~]+", installation.image):
        raise FieldlockError(f"{installation.image!r} is not an image reference")
    for name in (installation.namespace, *installation.excluded_namespaces):
        if not is_dns_label(name):
            raise FieldlockError(f"{name!r} is not a namespace: use up to 63 lower-case letters, digits and hyphens")
    if installation.namespace == "default" or installation.namespace.startswith("kube-"):
        raise FieldlockError(
            f"fieldlock needs a namespace of its own, not {installation.namespace}: no rule applies there, "
            "its pods are held to the restricted level, and removing fieldlock deletes it"
        )


def _policy_files(policies: PolicySet) -> dict[str, str]:
    """Only the policies, whatever else their files hold. Numbered, since a later override wins."""
    files = {}
    for number, policy in enumerate(policies.own):
        if not isinstance(policy.origin, Document):
            raise InputError(f"the policy {policy.name} was not read from a file, so no ConfigMap can hold it")
        files[f"{number:04}-{re.sub(r'[^A-Za-z0-9-]', '-', policy.name)[:200]}.yaml"] = to_yaml(policy.origin.value)
    if sum(len(text.encode()) for text in files.values()) > _CONFIG_MAP_BYTES:
        raise FieldlockError("the policies come to more than the 1 MiB that a ConfigMap holds")
    return files


def _crd_names(policies: PolicySet, crds: Sequence[JsonObject]) -> str:
    """The CRDs that turn on a pack with `admission: false`, without their schemas, which no ConfigMap could hold."""
    kinds = policies.plan_only_kinds
    named = (crd for crd in crds if kind_defined_by(crd) in kinds)
    return "---\n".join(
        to_yaml({**crd, "spec": {**crd["spec"], "versions": []}, "metadata": {"name": name_of(crd)}}) for crd in named
    )


def _certificates(installation: Installation) -> tuple[list[JsonObject], bytes | None]:
    """The objects that provide the webhook's Secret, and the authorities to trust unless cert-manager injects them."""
    namespace, host = installation.namespace, f"{_WEBHOOK}.{installation.namespace}.svc"
    if installation.tls == "cert-manager":
        if installation.ca_bundle is not None:
            raise FieldlockError("--ca-bundle does not go with --tls cert-manager, which fills the bundle in itself")
        return fill("cert-manager", name=_WEBHOOK, namespace=namespace, secret=_SECRET, host=host), None
    trusted = b"" if installation.ca_bundle is None else _read_authorities(installation.ca_bundle)
    if installation.tls == "existing":
        if not trusted:
            raise FieldlockError(f"--tls existing needs --ca-bundle, the authority that signed the Secret {_SECRET}")
        return [], trusted
    authority = CertificateAuthority(lifetime=_CERTIFICATE_LIFETIME)
    pair = authority.issue_serving([host])
    secret = fill("tls-secret", name=_SECRET, namespace=namespace, authority=authority.certificate, **pair._asdict())
    return [secret], authority.certificate + trusted


def _read_authorities(file: str) -> bytes:
    """The certificates alone, so that a key in the same file is not published."""
    try:
        return b"".join(each.public_bytes(Encoding.PEM) for each in x509.load_pem_x509_certificates(read_bytes(file)))
    except ValueError:
        raise InputError("there is no PEM certificate here", Location(file)) from None


def _webhook(
    installation: Installation, rules: list[JsonObject], files: dict[str, str], crds: str, packs: Sequence[str]
) -> Iterator[JsonObject]:
    namespace = installation.namespace
    yield fill("service-account", name=_WEBHOOK, namespace=namespace)
    yield from _role("ClusterRole", _WEBHOOK, rules, _WEBHOOK, namespace)
    if installation.guard == "all":
        yield from _role("ClusterRole", "fieldlock-guard", GUARD_RULES, _WEBHOOK, namespace)
    volumes = {"tls": {"secret": {"secretName": _SECRET}}}
    # Every address, since `kubectl port-forward` dials the pod's loopback.
    args = ["serve", "--host=", f"--port={_WEBHOOK_PORT}"]
    args += [f"--tls-cert={_MOUNTS}/tls/tls.crt", f"--tls-key={_MOUNTS}/tls/tls.key"]
    args += [f"--mode={installation.mode}", f"--drain-seconds={_DRAIN_SECONDS}"]
    args += (f"--pack={name}" for name in packs)
    if users := installation.guarded_users:
        # Kubernetes would expand $(NAME) in an argument.
        args += ("--guard-kinds", *(f"--guard-user={user.replace('$', '$$')}" for user in users.more))
    if installation.kubernetes_version:
        args.append(f"--kubernetes-version={installation.kubernetes_version}")
    if files:
        volumes["policies"] = {"configMap": {"name": _POLICIES}}
        args.append(f"--policy={_MOUNTS}/policies")
    if crds:
        yield fill("config-map", name=_CRDS, namespace=namespace, data={"crds.yaml": crds})
        volumes["crds"] = {"configMap": {"name": _CRDS}}
        args.append(f"--crds={_MOUNTS}/crds")
    if installation.client_ca is not None:
        data = {"ca.crt": _read_authorities(installation.client_ca).decode()}
        yield fill("config-map", name=_CLIENT_CA, namespace=namespace, data=data)
        volumes["client-ca"] = {"configMap": {"name": _CLIENT_CA}}
        args.append(f"--client-ca={_MOUNTS}/client-ca/ca.crt")
    yield fill("service", name=_WEBHOOK, namespace=namespace)
    port = {"port_name": "https", "port": _WEBHOOK_PORT, "scheme": "HTTPS"}
    yield from _workload("webhook", installation, volumes, args=args, annotations=None, **port)


def _controller(
    installation: Installation, policies: PolicySet, crds: Sequence[JsonObject], files: dict[str, str]
) -> Iterator[JsonObject]:
    namespace, owners = installation.namespace, owners_named(installation.reconcile, policies)
    yield fill("service-account", name=_CONTROLLER, namespace=namespace)
    yield from _role("ClusterRole", _CONTROLLER, controller_rules(owners, crds), _CONTROLLER, namespace)
    yield from _role("Role", _CONTROLLER, LEASE_RULES, _CONTROLLER, namespace)
    volumes = {"policies": {"configMap": {"name": _POLICIES}}} if files else {}
    args = ["reconcile", *(f"--owner={owner.kind}" for owner in owners)]
    args += ["--health-host=$(POD_IP)", f"--health-port={_HEALTH_PORT}", f"--lease={namespace}/{DEFAULT_LEASE}"]
    args += [f"--policy={_MOUNTS}/policies"] if files else []
    # The controller reads its policies once, so new ones must bring new pods.
    annotations = {"fieldlock.dev/policies": hashlib.sha256(repr(files).encode()).hexdigest()[:16]}
    port = {"port_name": "health", "port": _HEALTH_PORT, "scheme": "HTTP"}
    yield from _workload("controller", installation, volumes, args=args, annotations=annotations, **port)


def _role(kind: str, name: str, rules: list[JsonObject], account: str, namespace: str) -> list[JsonObject]:
    """A role and its binding to a service account, or nothing if there are no rules."""
    subject = {"account": account, "account_namespace": namespace}
    scope = namespace if kind == "Role" else None
    return fill("role", kind=kind, name=name, namespace=scope, rules=rules, **subject) if rules else []


def _workload(
    component: str, installation: Installation, volumes: JsonObject, **values: object
) -> Iterator[JsonObject]:
    yield from fill(
        "workload",
        name=f"fieldlock-{component}",
        component=component,
        namespace=installation.namespace,
        image=installation.image,
        volumes=[{"name": name, **source} for name, source in volumes.items()],
        # Whole volumes, since Kubernetes never updates a file that is mounted by subPath.
        mounts=[{"name": name, "mountPath": f"{_MOUNTS}/{name}", "readOnly": True} for name in volumes],
        **values,
    )


def _notes_on_versions(policies: PolicySet) -> Iterator[str]:
    for kind in dict.fromkeys(kind for policy in policies.own for kind in policy.kinds):
        for lock in avoidable_locks(policies.compiled_for(kind)):
            versions = " and ".join(lock.entry.versions)
            yield f"{lock.id} sees only writes through {versions}; in a policy with match.versions it would see all"


def _notes(installation: Installation, coverages: list[Coverage], reads: list[Read]) -> Iterator[str]:
    unnamed = sorted({each.kind for each in coverages + reads if each.resource is None})
    for _, (kind, *others) in groupby(unnamed, key=lambda kind: kind.group):
        named = f"{kind} (and {len(others)} more of its group)" if others else kind
        yield f"the CRD of {named} was not given, so its whole API group is matched or readable; --crds narrows that"
    for coverage in coverages:
        if coverage.kind.group == "admissionregistration.k8s.io":
            yield f"the API server calls no webhook for a {coverage.kind.kind}, so only plan applies its rules"
    if installation.guard == "all":
        yield "to guard Namespaces and CRDs the webhook may list every kind, Secrets too; --guard objects drops both"
    if installation.guarded_users:
        yield "a sync that impersonates a service account is guarded only if --guard-user names that account"
    if installation.guarded_users and (installation.mode == "warn" or installation.failure_policy == "Ignore"):
        when = (
            "in --mode warn" if installation.mode == "warn" else "while the webhook is down (--failure-policy Ignore)"
        )
        yield f"the guard by kind stops no deletion {when}"
    if installation.guard_groups == "known" and (installation.guard != "off" or installation.guarded_users):
        yield "a custom kind is guarded only if the catalogue, a policy or --crds has its API group"
    if installation.tls == "self-signed":
        yield "the output holds a new private key: apply it, and do not commit it"
        if installation.ca_bundle is None:
            yield "over a running installation, give its authority with --ca-bundle, or writes fail until pods reload"
