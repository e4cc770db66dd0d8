"""Services and Endpoints.

A manifest does not show the addresses and ports that the server allocated, only that there are some.
"""

from collections.abc import Callable, Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.addresses import NETWORK, STRICT_NETWORK, check_families, parse_address
from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat
from fieldlock.model.objects import is_stored
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, JsonObject, value_at

_ADDRESSES = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")
SOURCE_RANGE = ValueFormat(lambda text: NETWORK.accepts(text.strip()), NETWORK.wanted)
STRICT_SOURCE_RANGE = ValueFormat(lambda text: STRICT_NETWORK.accepts(text.strip()), STRICT_NETWORK.wanted)


def _has_cluster_ip(spec: JsonObject) -> bool:
    return bool(spec["type"] != "ExternalName")


def _is_balanced(spec: JsonObject) -> bool:
    return bool(spec["type"] == "LoadBalancer")


def _has_node_ports(spec: JsonObject) -> bool:
    return spec["type"] in ("NodePort", "LoadBalancer")


def has_health_port(spec: JsonObject) -> bool:
    return _is_balanced(spec) and spec["externalTrafficPolicy"] == "Local"


def is_external(spec: JsonObject) -> bool:
    return _has_node_ports(spec) or (spec["type"] == "ClusterIP" and "externalIPs" in spec)


def _is_headless(spec: JsonObject) -> bool:
    return spec.get("clusterIP") == "None"


def _is_headless_without_selector(spec: JsonObject) -> bool:
    return _is_headless(spec) and "selector" not in spec


def _both(holds: Callable[[JsonObject], bool]) -> Callable[[Update], bool]:
    return lambda update: holds(update.old["spec"]) and holds(update.new["spec"])


keeps_cluster_ip = _both(_has_cluster_ip)
keeps_allocated_ip = _both(lambda spec: _has_cluster_ip(spec) and not _is_headless(spec))
keeps_load_balancer = _both(_is_balanced)
keeps_health_port = _both(has_health_port)


def fill_session_affinity(spec: JsonObject) -> None:
    if spec.get("sessionAffinity", "None") == "None":
        spec.pop("sessionAffinityConfig", None)
    elif value_at(spec, ("sessionAffinityConfig", "clientIP", "timeoutSeconds")) is ABSENT:
        spec["sessionAffinityConfig"] = {"clientIP": {"timeoutSeconds": 10800}}


def fill_port(port: JsonObject) -> None:
    if "port" in port:
        port.setdefault("targetPort", port["port"])


def carry_over(stored: JsonObject, updated: JsonObject) -> JsonObject:
    """The server keeps what it allocated, and drops what only the old type had unless the update also changes it."""
    old, new = stored["spec"], dict(updated["spec"])
    if _has_cluster_ip(old) and _has_cluster_ip(new):
        if "clusterIPs" in old and old["clusterIPs"] == new.get("clusterIPs", old["clusterIPs"]):
            moved = new.get("clusterIP", old.get("clusterIP")) != old.get("clusterIP")
            new["clusterIPs"] = [new["clusterIP"]] if moved else old["clusterIPs"]
        new = {**{key: old[key] for key in ("clusterIP", "ipFamilyPolicy") if key in old}, **new}
        if new.get("ipFamilyPolicy") == "SingleStack":
            kept = [key for key in ("clusterIPs", "ipFamilies") if key in old and old[key] == new.get(key)]
            new |= {key: old[key][:1] for key in kept}
    if has_health_port(old) and has_health_port(new) and "healthCheckNodePort" in old:
        new.setdefault("healthCheckNodePort", old["healthCheckNodePort"])
    for has, keys in (
        (_has_cluster_ip, _ADDRESSES),
        (has_health_port, ("healthCheckNodePort",)),
        (_is_balanced, ("allocateLoadBalancerNodePorts", "loadBalancerClass")),
        (is_external, ("externalTrafficPolicy",)),
    ):
        if has(old) and not has(new):
            running = _with_families(old)
            new = {key: value for key, value in new.items() if key not in keys or value != running.get(key)}
    if _has_node_ports(old) and not _has_node_ports(new) and "ports" in new and _node_ports(new) <= _node_ports(old):
        new["ports"] = [{key: value for key, value in port.items() if key != "nodePort"} for port in new["ports"]]
    return {**updated, "spec": new}


def _with_families(spec: JsonObject) -> JsonObject:
    """The spec with the families that an IPv4 cluster gives it. One that is headless and selects nothing gets both."""
    policy = spec.get("ipFamilyPolicy", "RequireDualStack" if _is_headless_without_selector(spec) else "SingleStack")
    families = ["IPv4", "IPv6"] if _is_headless_without_selector(spec) and policy != "SingleStack" else ["IPv4"]
    return {"ipFamilyPolicy": policy, "ipFamilies": families, **spec}


def _node_ports(spec: JsonObject) -> set[int]:
    return {port["nodePort"] for port in spec.get("ports", ()) if "nodePort" in port}


def check_node_ports(spec: JsonObject) -> Iterator[FieldError]:
    taken = set()
    for path, port in each(spec, "ports"):
        if "nodePort" in port:
            if (port["nodePort"], port["protocol"]) in taken:
                yield FieldError((*path, "nodePort"), "repeats the nodePort of another item")
            taken.add((port["nodePort"], port["protocol"]))


def check_addresses(spec: JsonObject) -> Iterator[FieldError]:
    if not _has_cluster_ip(spec):
        yield from (FieldError((key,), "cannot be set when type is ExternalName") for key in _ADDRESSES if key in spec)
        if not DNS_SUBDOMAIN.accepts(spec.get("externalName", "").removesuffix(".")):
            yield DNS_SUBDOMAIN.error(("externalName",))
        return
    if _is_headless(spec) and _has_node_ports(spec):
        hint = "a headless Service stays headless until it is deleted, even if the manifest drops clusterIP"
        yield FieldError(("clusterIP",), f"cannot be None when type is {spec['type']}", hint)
    addresses = spec.get("clusterIPs", [spec["clusterIP"]] if "clusterIP" in spec else [])
    if addresses and addresses[0] != spec.get("clusterIP", addresses[0]):
        yield FieldError(("clusterIPs", 0), "must equal clusterIP")
    for key in ("clusterIPs", "ipFamilies"):
        if len(spec.get(key, ())) > 1 and _with_families(spec)["ipFamilyPolicy"] == "SingleStack":
            yield FieldError((key,), "needs an ipFamilyPolicy of PreferDualStack or RequireDualStack")
    if "None" in addresses and len(addresses) > 1:
        yield FieldError(("clusterIPs",), "cannot hold anything beside None")
    for index, (address, family) in enumerate(zip(addresses, spec.get("ipFamilies", ()), strict=False)):
        if address != "None" and (":" in address) != (family == "IPv6"):
            yield FieldError(("ipFamilies", index), "must be the family of the cluster IP")


def address_changes(update: Update, path: FieldPath) -> Iterator[Violation | Difference]:
    old, new = (side["spec"].get("clusterIP") or value_at(side, ("spec", "clusterIPs", 0)) for side in update[:2])
    if old is ABSENT and new is not ABSENT:
        yield Violation(path, old, new, "the running Service has an allocated address, assumed to be another")
    elif old != new:
        yield Difference(path, old, new)
    elif ABSENT not in update.at(("spec", "clusterIPs", 1)):
        yield from update.changes(("spec", "clusterIPs", 1))


def family_changes(update: Update, path: FieldPath) -> Iterator[Violation | Difference]:
    old, new = update.at((*path, 0))
    if old is ABSENT and new == "IPv6" and ":" not in update.old["spec"].get("clusterIP", ""):
        yield Violation((*path, 0), old, new, "the cluster's first family is assumed to be IPv4")
    elif ABSENT not in (old, new) and old != new:
        yield update.whole_change((*path, 0))


def second_family_lost(update: Update, path: FieldPath) -> Iterator[Violation]:
    old, new = _with_families(update.old["spec"]), update.new["spec"]
    if len(old["ipFamilies"]) < 2 or new.get("ipFamilyPolicy") == "SingleStack":
        return
    if len(new.get("ipFamilies", ())) == 1:
        yield Violation(path, old["ipFamilyPolicy"], new.get("ipFamilyPolicy", ABSENT), "ipFamilies now has only one")
    elif (
        _is_headless_without_selector(old)
        and not _is_headless_without_selector(new)
        and (is_stored(update.old) or "ipFamilyPolicy" not in new)
    ):
        note = "it had no selector, so the server gave it both, and the cluster is assumed to have one"
        yield Violation(path, old["ipFamilyPolicy"], new.get("ipFamilyPolicy", ABSENT), note)


def allocated_changes(update: Update, path: FieldPath) -> Iterator[Violation]:
    for change in update.changes(path):
        note = "the running Service has an allocated port, assumed to be another" if change.old is ABSENT else ""
        yield Violation(*change, note)


def check_ip_families(spec: JsonObject) -> Iterator[FieldError]:
    return check_families(spec, "clusterIPs", parse_address)


def lacks_port_names(subset: JsonObject) -> bool:
    return len(subset["ports"]) > 1 and not all("name" in port for port in subset["ports"])
