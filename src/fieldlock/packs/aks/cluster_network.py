"""What CAPZ asks of the network ranges in a control plane's Cluster."""

from collections.abc import Iterator
from ipaddress import ip_network

from fieldlock.model.findings import Finding, Severity
from fieldlock.model.lookup import find_named
from fieldlock.model.names import parse_ip
from fieldlock.model.objects import label_of, name_of, namespace_of, text_at
from fieldlock.model.rules import Change
from fieldlock.model.unknown import VARIABLE
from fieldlock.model.values import ABSENT, JsonObject, value_at
from fieldlock.packs.cluster_api import CLUSTER, CLUSTER_LABEL, CONTROL_PLANE_REFERENCE, referrer

_ADDRESS = ("spec", "dnsServiceIP")


def suits_the_cluster(change: Change) -> Iterator[Finding]:
    """CAPZ finds the Cluster by a label. Cluster API adds that after the create, so without it this only warns."""
    plane, related = change.subject, change.context.related
    label = label_of(plane, CLUSTER_LABEL)
    if label is None:
        cluster = referrer(related, CLUSTER, CONTROL_PLANE_REFERENCE, plane)
    else:
        cluster = find_named(related, CLUSTER, namespace_of(plane), label)
    if cluster is None:
        if label is not None and related.complete:
            yield Finding(path=("metadata", "labels", CLUSTER_LABEL), rule="", message="names no Cluster", new=label)
        return
    address = text_at(plane, _ADDRESS)
    for message in _faults(cluster, address):
        yield Finding(
            path=_ADDRESS if address else ("spec",),
            rule="",
            message=message if label else f"{message}, so CAPZ refuses every update once the cluster exists",
            severity=Severity.ERROR if label else Severity.WARNING,
            new=address or ABSENT,
        )


def _faults(cluster: JsonObject, address: str) -> Iterator[str]:
    name = f"Cluster {name_of(cluster)}"
    pods, services = (_ranges(cluster, network) for network in ("pods", "services"))
    if len(pods) > 1 or len(services) > 1:
        yield f"{name} has more than one range for pods or for services"
    elif address and not services:
        yield f"needs a range for services in {name}"
    elif address and not VARIABLE.search(services[0]) and not _is_in(address, services[0]):
        yield f"must be an address in the range that {name} has for services"
    elif address and not address.endswith(".10"):
        yield "must end in .10"


def _ranges(cluster: JsonObject, network: str) -> list[str]:
    blocks = value_at(cluster, ("spec", "clusterNetwork", network, "cidrBlocks"))
    return list(map(str, blocks)) if isinstance(blocks, list) else []


def _is_in(address: str, block: str) -> bool:
    parsed = parse_ip(address)
    try:
        return parsed is not None and parsed in ip_network(block, strict=False)
    except ValueError:
        return False
