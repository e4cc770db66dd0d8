"""Named formats: `!format.dns1123Label().validate(name).hasValue()`.

The messages that `validate` returns are worded differently from the server's.
"""

import re
from collections.abc import Callable
from datetime import date
from functools import partial

from fieldlock.cel.functions import function, method
from fieldlock.cel.library.urls import read_url
from fieldlock.cel.values import NONE, Opaque, Optional
from fieldlock.model import names

_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE | re.ASCII)
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII)
_TIME = re.compile(r"(\d\d):(\d\d):(\d\d)(?:.\d+)?(?:z|[+-]\d\d:\d\d)", re.ASCII)


class NamedFormat(Opaque, frozen=True):
    type_name = "kubernetes.NamedFormat"
    name: str


def _as_prefix(accepts: Callable[[str], bool]) -> Callable[[str], bool]:
    return lambda text: accepts(f"{text[:-2]}a" if len(text) > 1 and text.endswith("-") else text)


def _is_date(text: str) -> bool:
    if (match := _DATE.fullmatch(text)) is None:
        return False
    try:
        # The year 0, which Go takes and Python does not, is a leap year.
        date(int(match[1]) or 2000, int(match[2]), int(match[3]))
    except ValueError:
        return False
    return True


def _is_date_time(text: str) -> bool:
    day, *rest = text.lower().split("t")
    clock = _TIME.fullmatch(rest[0]) if rest else None
    return _is_date(day) and clock is not None and clock[1] <= "23" and clock[2] <= "59" and clock[3] <= "59"


NAMED_FORMATS: dict[str, Callable[[str], bool]] = {
    "dns1123Label": names.is_dns_label,
    "dns1123Subdomain": names.is_dns_subdomain,
    "dns1035Label": names.is_letter_first_label,
    "dns1123LabelPrefix": _as_prefix(names.is_dns_label),
    "dns1123SubdomainPrefix": _as_prefix(names.is_dns_subdomain),
    "dns1035LabelPrefix": _as_prefix(names.is_letter_first_label),
    "qualifiedName": names.is_qualified_name,
    "labelValue": names.is_label_value,
    "uri": lambda text: read_url(text) is not None,
    "uuid": lambda text: bool(_UUID.fullmatch(text)),
    "byte": lambda text: bool(_BASE64.fullmatch(text)),
    "date": _is_date,
    "datetime": _is_date_time,
}


@method("validate", NamedFormat, str)
def _validate(named: NamedFormat, text: str) -> Optional:
    return NONE if NAMED_FORMATS[named.name](text) else Optional(True, [f"must be a valid {named.name}"])


for _name in NAMED_FORMATS:
    function(f"format.{_name}")(partial(NamedFormat, _name))

function("format.named", str)(lambda name: Optional(True, NamedFormat(name)) if name in NAMED_FORMATS else NONE)
