"""Webhook configurations and admission policies."""

from urllib.parse import urlsplit

from fieldlock.kube.formats import DNS_SUBDOMAIN, LETTER_FIRST_LABEL, QUALIFIED_NAME, ValueFormat
from fieldlock.model.values import JsonObject


def _is_webhook_url(text: str) -> bool:
    try:
        url = urlsplit(text)
    except ValueError:
        return False
    return url.scheme == "https" and bool(url.netloc) and "@" not in url.netloc and not url.query and not url.fragment


def _is_service_path(path: str) -> bool:
    steps = path[1:].removesuffix("/").split("/")
    return path in ("", "/") or (path[0] == "/" and all(map(DNS_SUBDOMAIN.accepts, steps)))


def _is_api_version(text: str) -> bool:
    group, _, version = text.rpartition("/")
    return (not group or DNS_SUBDOMAIN.accepts(group)) and LETTER_FIRST_LABEL.accepts(version)


def repeats_what_a_wildcard_covers(rule: JsonObject) -> bool:
    resources = rule["resources"]
    # The server looks only at the last of the plain resources for this.
    plain = [name for name in resources if "/" not in name]
    return ("*/*" in resources and len(resources) > 1) or ("*" in resources and plain[-1] != "*")


API_VERSION = ValueFormat(_is_api_version, "a version, after any group, as in v1 or example.com/v1")
WEBHOOK_URL = ValueFormat(_is_webhook_url, "an https URL with no user, query or fragment")
SERVICE_PATH = ValueFormat(_is_service_path, "a lower-case path that starts with /")
WEBHOOK_NAME = ValueFormat(
    lambda text: text.count(".") >= 2 and DNS_SUBDOMAIN.accepts(text), "a domain name of at least three parts"
)
AUDIT_KEY = ValueFormat(lambda key: QUALIFIED_NAME.accepts(f"a/{key}"), "a name such as high-cost")
