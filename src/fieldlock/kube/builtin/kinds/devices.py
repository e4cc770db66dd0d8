"""The kinds of dynamic resource allocation."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat, matching
from fieldlock.model.ordered import amount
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


def has_taints_or_counters(slice_spec: JsonObject) -> bool:
    return any("taints" in device or "consumesCounters" in device for device in slice_spec.get("devices", ()))


def check_sharing(device: JsonObject) -> Iterator[FieldError]:
    for name, capacity in device.get("capacity", {}).items():
        if "requestPolicy" in capacity and not device.get("allowMultipleAllocations"):
            yield FieldError(("capacity", name, "requestPolicy"), "needs allowMultipleAllocations")


def check_request_policy(capacity: JsonObject) -> Iterator[FieldError]:
    policy, whole = capacity.get("requestPolicy", {}), amount(capacity.get("value"))
    default = amount(policy.get("default"))
    if options := [amount(option) for option in policy.get("validValues", ())]:
        if options != sorted(set(options)) or options[-1] > whole or default not in options:
            yield FieldError(("requestPolicy", "validValues"), "must rise, hold the default, and fit in the capacity")
    elif bounds := policy.get("validRange"):
        most = amount(bounds["max"]) if "max" in bounds else whole
        if not amount(bounds.get("min")) <= min(default, most) or most > whole or ("max" in bounds and default > most):
            yield FieldError(("requestPolicy", "validRange"), "must hold the default, and fit in the capacity")
