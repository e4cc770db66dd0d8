"""The string formats that the server knows. It ignores any other."""

import re
from collections.abc import Callable

from fieldlock.cel.library.formats import NAMED_FORMATS
from fieldlock.cel.library.regexes import matches
from fieldlock.kube.releases import enforces_crd_format
from fieldlock.model.names import parse_ip
from fieldlock.model.ordered import parse_duration

_SECOND = 10**9
# Each unit's abbreviations, and the start of its long name.
_UNITS: dict[tuple[str, ...], int] = {("ns", "nano"): 1, ("us", "\u00b5s", "micro"): 10**3, ("ms", "milli"): 10**6}
_UNITS |= {("s", "sec"): _SECOND, ("m", "min"): 60 * _SECOND, ("h", "hr", "hour"): 3600 * _SECOND}
_UNITS |= {("d", "day"): 86400 * _SECOND, ("w", "wk", "week"): 7 * 86400 * _SECOND}

_HOST_CHARACTER = r"[a-zA-Z0-9\p{S}\p{L}]"
_HOST_LABEL = rf"{_HOST_CHARACTER}(?:(?:{_HOST_CHARACTER}|-)*{_HOST_CHARACTER})?"
_HOSTNAME = rf"^(?:{_HOST_CHARACTER}-?{_HOST_CHARACTER}*|(?:{_HOST_LABEL}\.)+\p{{L}}\p{{L}}+)$"
_ATOM = r"""[^\x00-\x20\x7f()<>\[\]:;@\\,".]+"""
_QUOTED = r'"(?:[^"\\\x00-\x08\x0a-\x1f\x7f]|\\.)+"'
_MAILBOX = rf"(?:{_ATOM}(?:\.{_ATOM})*|{_QUOTED})@ *(?:{_ATOM}(?:\.{_ATOM})*|\[[0-9A-Fa-f:.]+\])"
_EMAIL = rf'^[ \t]*(?:{_MAILBOX}|(?:{_ATOM}|{_QUOTED}|""|[. \t])*<[ \t]*{_MAILBOX}>)(?:[ \t]|\([^()]*\))*$'
_OCTET = r"\s*(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\s*"
_CARD = r"4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11}"


def has_format(text: str, name: str, kubernetes_minor: int) -> bool:
    name = name.replace("-", "")
    return name not in _FORMATS or not enforces_crd_format(name, kubernetes_minor) or _FORMATS[name](text)


def schema_duration(text: str) -> int | None:
    """Nanoseconds. Beside Go's form the server takes `3 days`, and passes over whatever else the text holds."""
    exact = parse_duration(text)
    if exact is not None and abs(exact) < 2**63:
        return exact
    parts = [
        int(count) * length
        for count, unit in re.findall(r"(?<![0-9])([0-9]{1,19})\s*([a-z\u00b5]+)", text.lower())
        for names, length in _UNITS.items()
        if unit in names or unit.startswith(names[-1])
    ]
    return sum(parts) if parts else None


def _matching(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text, re.ASCII) is not None


def _uuid(version: str, variant: str) -> Callable[[str], bool]:
    digit = "[0-9a-f]"
    return _matching(f"(?i){digit}{{8}}-?{digit}{{4}}-?{version}{digit}{{3}}-?{variant}{digit}{{3}}-?{digit}{{12}}")


def _address_bits(text: str, sloppy: bool) -> int | None:
    """A sloppy reading allows leading zeros."""
    address = parse_ip(re.sub(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])", "", text) if sloppy else text)
    return None if address is None else address.max_prefixlen


def _is_cidr(text: str) -> bool:
    address, _, length = text.partition("/")
    bits = _address_bits(address, sloppy=True)
    return bits is not None and _matching(r"\d{1,9}")(length) and int(length) <= bits


def _is_hostname(text: str) -> bool:
    name = text.encode(errors="replace")
    return len(name) <= 255 and all(len(label) <= 63 for label in name.split(b".")) and matches(text, _HOSTNAME)


def _is_mac(text: str) -> bool:
    for separator, width in ((":", 2), ("-", 2), (".", 4)):
        groups = text.split(separator)
        if len(groups) * width in (12, 16, 40) and all(map(_matching(f"[0-9A-Fa-f]{{{width}}}"), groups)):
            return True
    return False


def _is_isbn10(text: str) -> bool:
    digits = re.sub(r"[\s-]", "", text)
    values = (10 if digit == "X" else int(digit) for digit in digits)
    return _matching(r"\d{9}[\dX]")(digits) and sum(place * value for place, value in enumerate(values, 1)) % 11 == 0


def _is_isbn13(text: str) -> bool:
    digits = re.sub(r"[\s-]", "", text)
    return _matching(r"\d{13}")(digits) and sum(map(int, digits + 2 * digits[1::2])) % 10 == 0


def _is_credit_card(text: str) -> bool:
    digits = re.sub(r"[^0-9]", "", text)
    doubled = "".join(str(2 * int(digit)) for digit in digits[-2::-2])
    return _matching(_CARD)(digits) and sum(map(int, digits[::-2] + doubled)) % 10 == 0


_FORMATS: dict[str, Callable[[str], bool]] = {
    **{name: NAMED_FORMATS[name] for name in ("uri", "uuid", "byte", "date", "datetime")},
    "k8sshortname": NAMED_FORMATS["dns1123Label"],
    "k8slongname": NAMED_FORMATS["dns1123Subdomain"],
    "duration": lambda text: schema_duration(text) is not None,
    "email": lambda text: matches(text, _EMAIL),
    "hostname": _is_hostname,
    "ipv4": lambda text: "." in text and _address_bits(text, sloppy=True) is not None,
    "ipv6": lambda text: _address_bits(text, sloppy=False) == 128,
    "cidr": _is_cidr,
    "mac": _is_mac,
    "uuid3": _uuid("3", "[0-9a-f]"),
    "uuid4": _uuid("4", "[89ab]"),
    "uuid5": _uuid("5", "[89ab]"),
    "bsonobjectid": _matching("[0-9A-Fa-f]{24}"),
    "isbn": lambda text: _is_isbn10(text) or _is_isbn13(text),
    "isbn10": _is_isbn10,
    "isbn13": _is_isbn13,
    "creditcard": _is_credit_card,
    "ssn": _matching(r"\d{3}[- ]\d\d[- ]\d{4}"),
    "hexcolor": _matching("#?(?:[0-9A-Fa-f]{3}){1,2}"),
    "rgbcolor": _matching(rf"rgb\({_OCTET},{_OCTET},{_OCTET}\)"),
}
