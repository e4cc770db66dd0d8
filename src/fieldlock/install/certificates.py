"""Where the webhook's certificate comes from, and how the API server learns to trust it."""

import base64
from datetime import timedelta
from typing import Literal, NamedTuple, TypeAlias

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from fieldlock.cluster.certificates import CertificateAuthority
from fieldlock.inputs.files import read_bytes
from fieldlock.install.objects import Component, named
from fieldlock.model.errors import FieldlockError, InputError, Location
from fieldlock.model.values import JsonObject

TlsSource: TypeAlias = Literal["self-signed", "cert-manager", "existing"]

SECRET = "fieldlock-webhook-tls"
_AUTHORITY = "fieldlock-ca"
_LIFETIME = timedelta(days=3650)
_CERT_MANAGER = "cert-manager.io/v1"


class Certificates(NamedTuple):
    objects: list[JsonObject]
    trust: JsonObject
    """For each `clientConfig`."""
    annotations: dict[str, str]
    """For each webhook configuration."""


def certificates_for(webhook: Component, source: TlsSource, ca_bundle: str | None) -> Certificates:
    """`ca_bundle` is a file of authorities to trust; with `self-signed`, beside the new one."""
    host = f"{webhook.name}.{webhook.namespace}.svc"
    if source == "cert-manager":
        if ca_bundle is not None:
            raise FieldlockError("--ca-bundle does not go with --tls cert-manager, which fills the bundle in itself")
        return _from_cert_manager(webhook, host)
    trusted = b"" if ca_bundle is None else read_authorities(ca_bundle)
    if source == "existing":
        if not trusted:
            raise FieldlockError(f"--tls existing needs --ca-bundle, the authority that signed the Secret {SECRET}")
        return Certificates([], {"caBundle": _base64(trusted)}, {})
    authority = CertificateAuthority(lifetime=_LIFETIME)
    pair = authority.issue_serving([host])
    data = {
        "tls.crt": _base64(pair.certificate),
        "tls.key": _base64(pair.key),
        "ca.crt": _base64(authority.certificate),
    }
    secret = named("v1", "Secret", SECRET, webhook.namespace, type="kubernetes.io/tls", data=data)
    return Certificates([secret], {"caBundle": _base64(authority.certificate + trusted)}, {})


def read_authorities(file: str) -> bytes:
    """The certificates alone, so that a key in the same file is not published."""
    try:
        return b"".join(each.public_bytes(Encoding.PEM) for each in x509.load_pem_x509_certificates(read_bytes(file)))
    except ValueError:
        raise InputError("there is no PEM certificate here", Location(file)) from None


def _from_cert_manager(webhook: Component, host: str) -> Certificates:
    """An authority of its own, so that a renewed certificate is trusted while pods still serve the old one."""
    namespace = webhook.namespace
    authority = {
        "isCA": True,
        "commonName": "fieldlock CA",
        "secretName": _AUTHORITY,
        "duration": f"{_LIFETIME.days * 24}h",
        "privateKey": {"algorithm": "ECDSA", "rotationPolicy": "Never"},
        "issuerRef": {"name": "fieldlock-self-signed"},
    }
    serving = {
        "secretName": SECRET,
        "dnsNames": [host],
        "usages": ["digital signature", "server auth"],
        "privateKey": {"algorithm": "ECDSA", "rotationPolicy": "Always"},
        "issuerRef": {"name": _AUTHORITY},
    }
    objects = [
        named(_CERT_MANAGER, "Issuer", "fieldlock-self-signed", namespace, spec={"selfSigned": {}}),
        named(_CERT_MANAGER, "Certificate", _AUTHORITY, namespace, spec=authority),
        named(_CERT_MANAGER, "Issuer", _AUTHORITY, namespace, spec={"ca": {"secretName": _AUTHORITY}}),
        named(_CERT_MANAGER, "Certificate", webhook.name, namespace, spec=serving),
    ]
    return Certificates(objects, {}, {"cert-manager.io/inject-ca-from": f"{namespace}/{webhook.name}"})


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
