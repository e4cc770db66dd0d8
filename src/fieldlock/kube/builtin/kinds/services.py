"""Services. A manifest does not show the addresses and ports that the server allocated, only that there are some."""

from collections.abc import Callable, Iterator

from fieldlock.kube.builtin.checks import Types, demand, each, only_with, refuse, rules, unique
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.common import (
    ADDRESS,
    NETWORK,
    PORT,
    PORT_OR_NAME,
    REACHABLE_ADDRESS,
    labels_at,
    one_of_each_family,
    parse_address,
)
from fieldlock.kube.builtin.locks import Breach, Lock, Update, whole_change
from fieldlock.kube.formats import (
    DNS_LABEL,
    DNS_SUBDOMAIN,
    LETTER_FIRST_LABEL,
    QUALIFIED_NAME,
    Format,
    Problem,
    among,
    between,
    either,
)
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at

_REMEDY = "delete the Service and create it again; it gets new addresses, and any load balancer is replaced"
_ADDRESSES = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")
_CLUSTER_IP = either(among("None"), ADDRESS)
_SOURCE_RANGE = Format(lambda text: NETWORK.accepts(text.strip()), NETWORK.wanted)


def _has_cluster_ip(spec: JsonObject) -> bool:
    return bool(spec["type"] != "ExternalName")


def _is_balanced(spec: JsonObject) -> bool:
    return bool(spec["type"] == "LoadBalancer")


def _has_node_ports(spec: JsonObject) -> bool:
    return spec["type"] in ("NodePort", "LoadBalancer")


def _has_health_port(spec: JsonObject) -> bool:
    return _is_balanced(spec) and spec["externalTrafficPolicy"] == "Local"


def _is_external(spec: JsonObject) -> bool:
    return _has_node_ports(spec) or (spec["type"] == "ClusterIP" and "externalIPs" in spec)


def _is_headless(spec: JsonObject) -> bool:
    return spec.get("clusterIP") == "None"


def _is_bare(spec: JsonObject) -> bool:
    return _is_headless(spec) and "selector" not in spec


def _both(holds: Callable[[JsonObject], bool]) -> Callable[[Update], bool]:
    return lambda update: holds(update.old["spec"]) and holds(update.new["spec"])


def _fill_spec(spec: JsonObject) -> None:
    spec.setdefault("type", "ClusterIP")
    if spec.get("sessionAffinity", "None") == "None":
        spec.pop("sessionAffinityConfig", None)
    elif value_at(spec, ("sessionAffinityConfig", "clientIP", "timeoutSeconds")) is ABSENT:
        spec["sessionAffinityConfig"] = {"clientIP": {"timeoutSeconds": 10800}}
    if _is_external(spec):
        spec.setdefault("externalTrafficPolicy", "Cluster")
    if _has_cluster_ip(spec):
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if _is_balanced(spec):
        spec.setdefault("allocateLoadBalancerNodePorts", True)


def _fill_port(port: JsonObject) -> None:
    if "port" in port:
        port.setdefault("targetPort", port["port"])


def _carry_over(stored: JsonObject, updated: JsonObject) -> JsonObject:
    """The server keeps what it allocated, and drops what only the old type had unless the update also changes it."""
    old, new = stored["spec"], dict(updated["spec"])
    if _has_cluster_ip(old) and _has_cluster_ip(new):
        if "clusterIPs" in old and old["clusterIPs"] == new.get("clusterIPs", old["clusterIPs"]):
            moved = new.get("clusterIP", old.get("clusterIP")) != old.get("clusterIP")
            new["clusterIPs"] = [new["clusterIP"]] if moved else old["clusterIPs"]
        new = {**{key: old[key] for key in ("clusterIP", "ipFamilyPolicy") if key in old}, **new}
        if new.get("ipFamilyPolicy") == "SingleStack":
            new |= {
                key: old[key][:1] for key in ("clusterIPs", "ipFamilies") if key in old and old[key] == new.get(key)
            }
    if _has_health_port(old) and _has_health_port(new) and "healthCheckNodePort" in old:
        new.setdefault("healthCheckNodePort", old["healthCheckNodePort"])
    for has, keys in (
        (_has_cluster_ip, _ADDRESSES),
        (_has_health_port, ("healthCheckNodePort",)),
        (_is_balanced, ("allocateLoadBalancerNodePorts", "loadBalancerClass")),
        (_is_external, ("externalTrafficPolicy",)),
    ):
        if has(old) and not has(new):
            running = _with_families(old)
            new = {key: value for key, value in new.items() if key not in keys or value != running.get(key)}
    if _has_node_ports(old) and not _has_node_ports(new) and "ports" in new and _node_ports(new) <= _node_ports(old):
        new["ports"] = [{key: value for key, value in port.items() if key != "nodePort"} for port in new["ports"]]
    return {**updated, "spec": new}


def _with_families(spec: JsonObject) -> JsonObject:
    """The spec with the families that an IPv4 cluster gives it. One that is headless and selects nothing gets both."""
    policy = spec.get("ipFamilyPolicy", "RequireDualStack" if _is_bare(spec) else "SingleStack")
    families = ["IPv4", "IPv6"] if _is_bare(spec) and policy != "SingleStack" else ["IPv4"]
    return {"ipFamilyPolicy": policy, "ipFamilies": families, **spec}


def _node_ports(spec: JsonObject) -> set[int]:
    return {port["nodePort"] for port in spec.get("ports", ()) if "nodePort" in port}


def _ports(spec: JsonObject) -> Iterator[Problem]:
    taken = set()
    for path, port in each(spec, "ports"):
        if "name" not in port and len(spec["ports"]) > 1:
            yield Problem((*path, "name"), "is required when there are several ports")
        if "nodePort" in port:
            if spec["type"] == "ClusterIP":
                yield Problem((*path, "nodePort"), "cannot be set when type is ClusterIP")
            elif (port["nodePort"], port["protocol"]) in taken:
                yield Problem((*path, "nodePort"), "repeats the nodePort of another item")
            taken.add((port["nodePort"], port["protocol"]))


def _addresses(spec: JsonObject) -> Iterator[Problem]:
    if not _has_cluster_ip(spec):
        yield from (Problem((key,), "cannot be set when type is ExternalName") for key in _ADDRESSES if key in spec)
        if not DNS_SUBDOMAIN.accepts(spec.get("externalName", "").removesuffix(".")):
            yield DNS_SUBDOMAIN.problem(("externalName",))
        return
    if _is_headless(spec) and _has_node_ports(spec):
        hint = "a headless Service stays headless until it is deleted, even if the manifest drops clusterIP"
        yield Problem(("clusterIP",), f"cannot be None when type is {spec['type']}", hint)
    addresses = spec.get("clusterIPs", [spec["clusterIP"]] if "clusterIP" in spec else [])
    if addresses and addresses[0] != spec.get("clusterIP", addresses[0]):
        yield Problem(("clusterIPs", 0), "must equal clusterIP")
    for key in ("clusterIPs", "ipFamilies"):
        if len(spec.get(key, ())) > 1 and _is_single_stack(spec):
            yield Problem((key,), "needs an ipFamilyPolicy of PreferDualStack or RequireDualStack")
    if "None" in addresses and len(addresses) > 1:
        yield Problem(("clusterIPs",), "cannot hold anything beside None")
    for index, (address, family) in enumerate(zip(addresses, spec.get("ipFamilies", ()), strict=False)):
        if address != "None" and (":" in address) != (family == "IPv6"):
            yield Problem(("ipFamilies", index), "must be the family of the cluster IP")


def _creation(service: JsonObject) -> Iterator[Problem]:
    spec = service["spec"]
    if "clusterIPs" in spec and "clusterIP" not in spec:
        yield Problem(("spec", "clusterIP"), "is required with clusterIPs")


def _is_single_stack(spec: JsonObject) -> bool:
    return bool(_with_families(spec)["ipFamilyPolicy"] == "SingleStack")


def _address_changes(update: Update, path: FieldPath) -> Iterator[Breach | Difference]:
    old, new = (side["spec"].get("clusterIP") or value_at(side, ("spec", "clusterIPs", 0)) for side in update[:2])
    if old is ABSENT and new is not ABSENT:
        yield Breach(path, old, new, "the running Service has an allocated address, assumed to be another")
    elif old != new:
        yield Difference(path, old, new)
    elif ABSENT not in update.at(("spec", "clusterIPs", 1)):
        yield from update.changes(("spec", "clusterIPs", 1))


def _family_changes(update: Update, path: FieldPath) -> Iterator[Breach | Difference]:
    old, new = update.at((*path, 0))
    if old is ABSENT and new == "IPv6" and ":" not in update.old["spec"].get("clusterIP", ""):
        yield Breach((*path, 0), old, new, "the cluster's first family is assumed to be IPv4")
    elif ABSENT not in (old, new) and old != new:
        yield whole_change(update, (*path, 0))


def _second_family_lost(update: Update, path: FieldPath) -> Iterator[Breach]:
    old, new = _with_families(update.old["spec"]), update.new["spec"]
    if len(old["ipFamilies"]) < 2 or new.get("ipFamilyPolicy") == "SingleStack":
        return
    if len(new.get("ipFamilies", ())) == 1:
        yield Breach(path, old["ipFamilyPolicy"], new.get("ipFamilyPolicy", ABSENT), "ipFamilies now has only one")
    elif _is_bare(old) and not _is_bare(new) and (is_stored(update.old) or "ipFamilyPolicy" not in new):
        note = "it had no selector, so the server gave it both, and the cluster is assumed to have one"
        yield Breach(path, old["ipFamilyPolicy"], new.get("ipFamilyPolicy", ABSENT), note)


def _allocated_changes(update: Update, path: FieldPath) -> Iterator[Breach]:
    for change in update.changes(path):
        note = "the running Service has an allocated port, assumed to be another" if change.old is ABSENT else ""
        yield Breach(*change, note)


_LOCKS = (
    Lock(
        "spec.clusterIP",
        f"keep the address that the Service has, or {_REMEDY}",
        when="unless the type is, or becomes, ExternalName",
        applies=_both(_has_cluster_ip),
        find=_address_changes,
        always_asked=True,
    ),
    Lock(
        "spec.ipFamilies",
        _REMEDY,
        "cannot change its first family",
        "unless the Service is headless",
        applies=_both(lambda spec: _has_cluster_ip(spec) and not _is_headless(spec)),
        find=_family_changes,
    ),
    Lock(
        "spec.ipFamilyPolicy",
        "set ipFamilyPolicy to SingleStack",
        "must become SingleStack",
        "for the Service to give up its second family",
        applies=_both(_has_cluster_ip),
        find=_second_family_lost,
        always_asked=True,
    ),
    Lock(
        "spec.loadBalancerClass",
        f"change the type to ClusterIP and back, or {_REMEDY}",
        when="while the type stays LoadBalancer",
        applies=_both(_is_balanced),
    ),
    Lock(
        "spec.healthCheckNodePort",
        f"leave the field out, or {_REMEDY}",
        when="while the type stays LoadBalancer and externalTrafficPolicy stays Local",
        applies=_both(_has_health_port),
        find=_allocated_changes,
    ),
)


def _types(minor: int) -> Types:
    balancer_fields = ("allocateLoadBalancerNodePorts", "loadBalancerClass", "loadBalancerSourceRanges")
    return {
        "ServiceSpec": rules(
            demand("ports", "unless the Service is headless", lambda it: _has_cluster_ip(it) and not _is_headless(it)),
            unique("ports", "name"),
            unique("ipFamilies"),
            one_of_each_family("clusterIPs", parse_address),
            labels_at("selector"),
            _ports,
            _addresses,
            *(only_with(key, "type", "LoadBalancer", needed=False) for key in balancer_fields),
            refuse(
                "externalTrafficPolicy", "needs a Service that is reached from outside", lambda it: not _is_external(it)
            ),
            refuse(
                "healthCheckNodePort", "needs a LoadBalancer with Local traffic", lambda it: not _has_health_port(it)
            ),
            fill=_fill_spec,
            clusterIP=_CLUSTER_IP,
            clusterIPs=_CLUSTER_IP,
            externalIPs=REACHABLE_ADDRESS,
            externalTrafficPolicy=among("Cluster", "Local"),
            healthCheckNodePort=PORT,
            ipFamilies=among("IPv4", "IPv6"),
            loadBalancerClass=QUALIFIED_NAME,
            loadBalancerSourceRanges=_SOURCE_RANGE,
            trafficDistribution=among("PreferClose", *(("PreferSameZone", "PreferSameNode") if minor >= 34 else ())),
        ),
        "ServicePort": rules(
            fill=_fill_port,
            name=DNS_LABEL,
            port=PORT,
            nodePort=PORT,
            targetPort=PORT_OR_NAME,
            appProtocol=QUALIFIED_NAME,
        ),
        "ClientIPConfig": rules(timeoutSeconds=between(1, 86400)),
    }


def kinds(minor: int) -> dict[str, Kind]:
    return {
        "Service": Kind(
            _types(minor), _LOCKS, LETTER_FIRST_LABEL, (_creation,), carry_over=_carry_over, rechecks_name=minor < 34
        )
    }
