"""Signers, trust bundles and pod certificates."""

import re
import warnings
from collections.abc import Iterator

from fieldlock.kube.builtin.kinds.volumes import FILE, FILE_FIELDS
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, ValueFormat, between, matching
from fieldlock.model.objects import name_of
from fieldlock.model.values import JsonObject

SIGNER_NAME = matching(
    r"[a-z0-9-]+(\.[a-z0-9-]+)+/[a-z0-9][-a-z0-9.]*", "a domain and a name, as in example.com/signer", 571
)
BUNDLE_NAME = ValueFormat(
    lambda name: DNS_SUBDOMAIN.accepts(name.rpartition(":")[2]), f"{DNS_SUBDOMAIN.wanted}, after any signer's prefix"
)
_PEM_BLOCK = re.compile(r"^-----BEGIN ([^\n]*?)-----[ \t\r]*\n.*?^-----END \1-----", re.M | re.S)
_HOUR = 3600


def check_bundle_name(bundle: JsonObject) -> Iterator[FieldError]:
    signer, name = bundle.get("spec", {}).get("signerName"), name_of(bundle)
    prefix = f"{signer.replace('/', ':')}:" if signer else ""
    if name and not (name.startswith(prefix) and DNS_SUBDOMAIN.accepts(name.removeprefix(prefix))):
        message = f"must be {prefix}NAME, after the signer" if signer else "can have a ':' only with spec.signerName"
        yield FieldError(("metadata", "name"), message)


def _holds_authorities(text: str) -> bool:
    from cryptography import x509  # It is slow to load.

    seen = set()
    for block in _PEM_BLOCK.finditer(text):
        try:
            # The library warns of flaws that the server lets through, such as a serial number of zero.
            with warnings.catch_warnings(action="ignore"):
                certificate = x509.load_pem_x509_certificate(block[0].encode())
                is_authority = certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        except (ValueError, x509.ExtensionNotFound, x509.DuplicateExtension, x509.InvalidVersion):
            return False
        if block[1] != "CERTIFICATE" or not is_authority or certificate in seen:
            return False
        seen.add(certificate)
    return bool(seen)


TRUST_BUNDLE = ValueFormat(_holds_authorities, "one or more CA certificates in PEM, with no repeats and nothing else")


def check_lifetime(request: JsonObject) -> Iterator[FieldError]:
    is_built_in = f".{request.get('signerName', '').partition('/')[0]}".endswith(".kubernetes.io")
    lifetime = between(_HOUR, (1 if is_built_in else 91) * 24 * _HOUR)
    if not lifetime.accepts(request.get("maxExpirationSeconds", _HOUR)):
        yield lifetime.error(("maxExpirationSeconds",))


def check_projection(projection: JsonObject) -> Iterator[FieldError]:
    yield from check_lifetime(projection)
    fields = FILE_FIELDS["podCertificate"]
    if projection.keys().isdisjoint(fields):
        yield FieldError((), f"needs one of {', '.join(fields)}")
    yield from (FILE.error((key,)) for key in fields if key in projection and not FILE.accepts(projection[key]))
