"""Kubernetes' rules for the names of objects and API groups, the keys and values of labels, and IP addresses."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address

_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DNS_LABEL = re.compile(_LABEL)
_DNS_SUBDOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_LABEL_VALUE = re.compile("(?:[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?)?")


def is_dns_label(text: str) -> bool:
    """As RFC 1123 has it."""
    return len(text) <= 63 and _DNS_LABEL.fullmatch(text) is not None


def is_letter_first_label(text: str) -> bool:
    """A DNS label as RFC 1035 has it."""
    return is_dns_label(text) and text[0].isalpha()


def is_dns_subdomain(text: str) -> bool:
    return len(text) <= 253 and _DNS_SUBDOMAIN.fullmatch(text) is not None


def is_label_value(text: str) -> bool:
    return len(text) <= 63 and _LABEL_VALUE.fullmatch(text) is not None


def is_qualified_name(text: str) -> bool:
    """The form of a label's key: a name, after an optional prefix such as `example.com/`."""
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_dns_subdomain(prefix))


def is_kubernetes_group(group: str) -> bool:
    """Whether the API group is reserved for Kubernetes itself. A few such groups, like Gateway API's, hold CRDs."""
    return "." not in group or group.endswith(".k8s.io")


def parse_ip(text: str) -> IPv4Address | IPv6Address | None:
    """None if this is no IP address, or has a zone or a leading zero."""
    try:
        return None if "%" in text else ip_address(text)
    except ValueError:
        return None
