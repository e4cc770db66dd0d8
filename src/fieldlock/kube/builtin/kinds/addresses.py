"""IP addresses and ranges, as the fields of built-in kinds take them."""

import ipaddress
from collections.abc import Callable, Iterator
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat
from fieldlock.model.names import parse_ip
from fieldlock.model.values import Json, JsonObject


def parse_address(text: str) -> IPv4Address | IPv6Address | None:
    return parse_ip(_without_leading_zeros(text))


def parse_network(text: str) -> IPv4Network | IPv6Network | None:
    address, _, length = text.partition("/")
    try:
        return ipaddress.ip_network(f"{_without_leading_zeros(address)}/{int(length)}", strict=False)
    except ValueError:
        return None


def _without_leading_zeros(address: str) -> str:
    """The server still accepts `010.0.0.1` in its older fields."""
    return address if ":" in address else ".".join(part.lstrip("0") or part[:1] for part in address.split("."))


def _is_reachable(text: str) -> bool:
    address = parse_address(text)
    if address is None or address.is_unspecified or address.is_loopback or address.is_link_local:
        return False
    return not str(address).startswith(("224.0.0.", "ff02:"))


def _is_strict_address(text: str) -> bool:
    address = parse_ip(text)
    return address is not None and not (isinstance(address, IPv6Address) and address.ipv4_mapped)


def _is_strict_network(text: str) -> bool:
    network, (address, _, length) = parse_network(text), text.partition("/")
    if network is None or not _is_strict_address(address):
        return False
    return network.network_address == parse_ip(address) and length == str(network.prefixlen)


ADDRESS = ValueFormat(lambda text: parse_address(text) is not None, "an IP address")
REACHABLE_ADDRESS = ValueFormat(_is_reachable, "an IP address that is not loopback, link-local or unspecified")
REACHABLE_IPV4 = ValueFormat(lambda text: ":" not in text and _is_reachable(text), "a reachable IPv4 address")
REACHABLE_IPV6 = ValueFormat(lambda text: ":" in text and _is_reachable(text), "a reachable IPv6 address")
FQDN = ValueFormat(lambda text: "." in text and DNS_SUBDOMAIN.accepts(text.removesuffix(".")), "a full domain name")
NETWORK = ValueFormat(lambda text: parse_network(text) is not None, "a CIDR such as 10.0.0.0/8")
STRICT_ADDRESS = ValueFormat(_is_strict_address, "an IP address with no leading zeros, and not IPv4 within IPv6")
STRICT_REACHABLE_ADDRESS = ValueFormat(
    lambda text: _is_strict_address(text) and _is_reachable(text), f"{REACHABLE_ADDRESS.wanted}, with no leading zeros"
)
STRICT_NETWORK = ValueFormat(_is_strict_network, f"{NETWORK.wanted}, with no host bits set and no leading zeros")
CANONICAL_ADDRESS = ValueFormat(lambda text: str(parse_address(text)) == text, "an IP address in its shortest form")
CANONICAL_NETWORK = ValueFormat(lambda text: str(parse_network(text)) == text, "a CIDR with no host bits set")


def check_families(value: JsonObject, key: str, parse: Callable[[str], Json] = parse_network) -> Iterator[FieldError]:
    families = [parsed.version for parsed in map(parse, value.get(key, ())) if parsed is not None]
    if len(set(families)) < len(families):
        yield FieldError((key,), "can hold only one IPv4 and one IPv6 value")
