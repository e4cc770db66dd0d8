"""URLs, read as Go reads them: `url('https://example.com:80/a').getHost()`."""

import re
from ipaddress import IPv6Address
from urllib.parse import quote, unquote, unquote_plus

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method
from fieldlock.cel.values import Opaque
from fieldlock.model.names import parse_ip

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_USER = re.compile(r"[A-Za-z0-9._:~!$&'()*+,;=%@-]*")
_HOST = re.compile(r"""(?:[A-Za-z0-9._~!$&'()*+,;=:\[\]<>"-]|[^\x00-\x7f]|%25|%[89A-Fa-f][0-9A-Fa-f])*""")
_PORT = re.compile(r"(?::[0-9]*)?")
_WELL_ESCAPED_PATH = re.compile(r"[A-Za-z0-9._~!$&'()*+,;=:@\[\]%/-]*")


class Url(Opaque, frozen=True):
    type_name = "kubernetes.URL"
    text: str
    scheme: str
    host: str = ""
    path: str = ""
    query: str = ""

    def to_json(self) -> str:
        return self.text


def read_url(text: str) -> Url | None:
    """An absolute URL or an absolute path, as in a request, where `#` has no special meaning."""
    if text == "*":
        return Url(text, "", path=text)
    prefix = _SCHEME.match(text)
    scheme = prefix[1].lower() if prefix else ""
    path, _, query = text[prefix.end() if prefix else 0 :].partition("?")
    if _CONTROL.search(text) or not (scheme or path.startswith("/")):
        return None
    if not path.startswith("/"):
        return Url(text, scheme, query=query)
    host = ""
    if scheme and path.startswith("//"):
        authority, slash, rest = path[2:].partition("/")
        user, _, host = authority.rpartition("@")
        if not _USER.fullmatch(user) or _BAD_ESCAPE.search(user) or not _is_host(host):
            return None
        path = slash + rest
    return None if _BAD_ESCAPE.search(path) else Url(text, scheme, unquote(host), path, query)


def _is_host(host: str) -> bool:
    if host.startswith("["):
        inside, bracket, port = host[1:].rpartition("]")
        if not bracket or not isinstance(parse_ip(inside.partition("%")[0]), IPv6Address):
            return False
    else:
        port = host[host.rfind(":") :] if ":" in host else ""
    return bool(_PORT.fullmatch(port) and _HOST.fullmatch(host))


@function("url", str)
def _url(text: str) -> Url:
    reference = text.partition("#")[0]
    # Once it has passed as a request, the text is read again as a link, where `//` starts a host.
    has_bare_host = reference.startswith("//") and not reference.startswith("///")
    url = read_url(f"x:{reference}" if has_bare_host else reference) if read_url(text) else None
    if url is None:
        raise CelEvaluationError("the string is not a URL")
    return Url(text, "" if has_bare_host else url.scheme, url.host, url.path, url.query)


def _host_and_port(url: Url) -> tuple[str, str]:
    name, colon, port = url.host.rpartition(":")
    if not (colon and _PORT.fullmatch(colon + port)):
        name, port = url.host, ""
    return (name[1:-1] if name.startswith("[") and name.endswith("]") else name), port


@method("getEscapedPath", Url)
def _escaped_path(url: Url) -> str:
    if _WELL_ESCAPED_PATH.fullmatch(url.path):
        return url.path
    return quote(unquote(url.path), safe="$&+,/:;=@", errors="replace")


@method("getQuery", Url)
def _query(url: Url) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in url.query.split("&"):
        if pair and ";" not in pair and not _BAD_ESCAPE.search(pair):
            key, _, value = pair.partition("=")
            values.setdefault(unquote_plus(key), []).append(unquote_plus(value))
    return values


function("isURL", str)(lambda text: read_url(text) is not None)
method("getScheme", Url)(lambda url: url.scheme)
method("getHost", Url)(lambda url: url.host)
method("getHostname", Url)(lambda url: _host_and_port(url)[0])
method("getPort", Url)(lambda url: _host_and_port(url)[1])
