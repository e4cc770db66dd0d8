"""The kinds of dynamic resource allocation."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat, matching
from fieldlock.model.values import JsonObject

_IDENTIFIER = "[A-Za-z_][A-Za-z0-9_]{0,31}"
_LABEL = "[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?"
_DOMAIN = rf"(?=[^/]{{1,63}}/){_LABEL}(\.{_LABEL})*/"
ATTRIBUTE = matching(f"({_DOMAIN})?{_IDENTIFIER}", "an identifier, after an optional domain")
FULL_ATTRIBUTE = matching(f"{_DOMAIN}{_IDENTIFIER}", "a domain and an identifier, as in example.com/model")
POOL = ValueFormat(lambda name: all(map(DNS_SUBDOMAIN.accepts, name.split("/"))), "domain names joined by /")


def check_request_names(claim: JsonObject) -> Iterator[FieldError]:
    known = set()
    for request in claim.get("requests", ()):
        name = request.get("name")
        known |= {name, *(f"{name}/{option.get('name')}" for option in request.get("firstAvailable", ()))}
    for path, item in each(claim, "constraints", "config"):
        for place, name in each(item, "requests"):
            if name not in known:
                yield FieldError((*path, *place), "names none of the claim's requests")
