"""The kinds of the networking group."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.builtin.kinds.addresses import parse_network
from fieldlock.kube.builtin.locks import Update
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat
from fieldlock.model.objects import annotation_of
from fieldlock.model.values import JsonObject, value_at

_CLASS_ANNOTATION = "kubernetes.io/ingress.class"
HOST = ValueFormat(
    lambda host: DNS_SUBDOMAIN.accepts(host.removeprefix("*.")), "a lower-case domain name, or *. and one"
)


def check_one_class(ingress: JsonObject) -> Iterator[FieldError]:
    annotated, named = annotation_of(ingress, _CLASS_ANNOTATION), value_at(ingress, ("spec", "ingressClassName"), None)
    if None not in (annotated, named) and annotated != named:
        yield FieldError(("metadata", "annotations", _CLASS_ANNOTATION), "must match spec.ingressClassName")


def check_peer(peer: JsonObject) -> Iterator[FieldError]:
    if not peer or ("ipBlock" in peer and len(peer) > 1):
        yield FieldError((), "needs either an ipBlock or selectors")


def check_exceptions(block: JsonObject) -> Iterator[FieldError]:
    whole = parse_network(block.get("cidr", ""))
    for path, text in each(block, "except"):
        part = parse_network(text)
        if whole and part and (part.network_address not in whole or part.prefixlen <= whole.prefixlen):
            yield FieldError(path, "must be a smaller range inside cidr")


def is_no_range(port: JsonObject) -> bool:
    return not isinstance(port.get("port"), int) or port["endPort"] < port["port"]


def gains_no_second_family(update: Update) -> bool:
    old, new = update.at(("spec", "cidrs"), [])
    return not (len(old) == 1 and len(new) == 2 and new[0] == old[0])
