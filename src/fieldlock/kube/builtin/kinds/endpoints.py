"""Endpoints and EndpointSlices."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.addresses import REACHABLE_ADDRESS
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat
from fieldlock.model.values import JsonObject

_ADDRESS_TYPES = {
    "IPv4": ValueFormat(lambda text: ":" not in text and REACHABLE_ADDRESS.accepts(text), "a reachable IPv4 address"),
    "IPv6": ValueFormat(lambda text: ":" in text and REACHABLE_ADDRESS.accepts(text), "a reachable IPv6 address"),
    "FQDN": ValueFormat(
        lambda text: "." in text and DNS_SUBDOMAIN.accepts(text.removesuffix(".")), "a full domain name"
    ),
}


def check_slice_addresses(endpoint_slice: JsonObject) -> Iterator[FieldError]:
    form = _ADDRESS_TYPES.get(endpoint_slice.get("addressType", ""))
    for path, endpoint in each(endpoint_slice, "endpoints"):
        for place, address in each(endpoint, "addresses"):
            if form and not form.accepts(address):
                yield form.error((*path, *place))


def lacks_port_names(subset: JsonObject) -> bool:
    return len(subset["ports"]) > 1 and not all("name" in port for port in subset["ports"])


def repeats_a_port_name(endpoint_slice: JsonObject) -> bool:
    return len({port.get("name") for port in endpoint_slice["ports"]}) < len(endpoint_slice["ports"])
