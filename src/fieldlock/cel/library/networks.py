"""IP addresses and CIDR ranges: `cidr('10.0.0.0/8').containsIP(ip('10.1.2.3'))`."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_network

from fieldlock.cel.functions import function, method, parser
from fieldlock.cel.values import Opaque
from fieldlock.model.names import parse_ip

_PREFIX_LENGTH = re.compile(r"0|[1-9][0-9]{0,2}")
_BROADCAST = IPv4Address("255.255.255.255")


class Address(Opaque, frozen=True):
    type_name = "net.IP"
    address: IPv4Address | IPv6Address

    def to_json(self) -> str:
        return str(self.address)


class Range(Opaque, frozen=True):
    type_name = "net.CIDR"
    address: IPv4Address | IPv6Address
    length: int

    def to_json(self) -> str:
        return f"{self.address}/{self.length}"


def _strict_ip(text: str) -> IPv4Address | IPv6Address | None:
    """An IPv4 address in IPv6's form is not taken."""
    address = parse_ip(text)
    return None if isinstance(address, IPv6Address) and address.ipv4_mapped is not None else address


@parser("ip", "isIP", "an IP address")
def _address(text: str) -> Address | None:
    address = _strict_ip(text)
    return None if address is None else Address(address)


@parser("cidr", "isCIDR", "a CIDR range")
def _range(text: str) -> Range | None:
    start, _, length = text.partition("/")
    address = _strict_ip(start)
    if address is None or not _PREFIX_LENGTH.fullmatch(length) or int(length) > address.max_prefixlen:
        return None
    return Range(address, int(length))


@method("masked", Range)
def _masked(network: Range) -> Range:
    return Range(ip_network(network.to_json(), strict=False).network_address, network.length)


@method("containsIP", Range, Address | str)
def _contains_address(network: Range, wanted: Address | str) -> bool:
    address = (_address(wanted) if isinstance(wanted, str) else wanted).address
    return address in ip_network(network.to_json(), strict=False)


@method("containsCIDR", Range, Range | str)
def _contains_range(network: Range, wanted: Range | str) -> bool:
    inner = _range(wanted) if isinstance(wanted, str) else wanted
    return network.length <= inner.length and _contains_address(network, Address(inner.address))


@method("isLinkLocalMulticast", Address)
def _is_link_local_multicast(ip: Address) -> bool:
    packed = ip.address.packed
    return packed[:3] == b"\xe0\0\0" if ip.address.version == 4 else packed[0] == 0xFF and packed[1] & 0x0F == 2


@method("isGlobalUnicast", Address)
def _is_global_unicast(ip: Address) -> bool:
    """Private ranges count, as they do in Go."""
    address = ip.address
    special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not special and address != _BROADCAST


function("ip.isCanonical", str)(lambda text: _address(text).to_json() == text)
function("string", Address | Range)(lambda value: value.to_json())
method("family", Address)(lambda ip: ip.address.version)
method("isUnspecified", Address)(lambda ip: ip.address.is_unspecified)
method("isLoopback", Address)(lambda ip: ip.address.is_loopback)
method("isLinkLocalUnicast", Address)(lambda ip: ip.address.is_link_local)
method("ip", Range)(lambda network: Address(network.address))
method("prefixLength", Range)(lambda network: network.length)
