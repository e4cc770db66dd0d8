"""What releases.yaml says about Kubernetes releases. A release is given by its minor version, as 34 for 1.34."""

import re
from pathlib import Path
from typing import Final

import msgspec

from fieldlock.documents.shipped import read_data
from fieldlock.model.errors import FieldlockError

_VERSION = re.compile(r"v?1\.([0-9]{1,4})(?:\..*)?")


class _Releases(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    supported: list[str]
    default: str
    newest_server: str
    gated: dict[str, dict[str, str | None]]
    crd_formats: dict[str, str]
    removed: dict[str, str]


def minor_of(kubernetes_version: str) -> int:
    """34 for `1.34`, `v1.34.3` or `v1.34.3-eks-113cf36`."""
    if match := _VERSION.fullmatch(kubernetes_version):
        return int(match[1])
    raise FieldlockError(f"{kubernetes_version!r} is not a Kubernetes version such as 1.34")


_RELEASES: Final = msgspec.convert(read_data(Path(__file__).with_suffix(".yaml")), _Releases)

DEFAULT_KUBERNETES_VERSION: Final = _RELEASES.default
SUPPORTED_MINORS: Final = tuple(map(minor_of, _RELEASES.supported))
NEWEST_MINOR: Final = SUPPORTED_MINORS[-1]
NEWEST_SERVER_MINOR: Final = minor_of(_RELEASES.newest_server)


def nearest_supported(minor: int) -> int:
    return min(max(minor, SUPPORTED_MINORS[0]), NEWEST_MINOR)


def release_notice(kubernetes_version: str) -> str | None:
    """What a plan says of a release that fieldlock does not know."""
    minor = minor_of(kubernetes_version)
    if minor in SUPPORTED_MINORS:
        return None
    known = f"fieldlock knows Kubernetes 1.{SUPPORTED_MINORS[0]} to 1.{NEWEST_MINOR}, and not 1.{minor}"
    if minor < NEWEST_MINOR:
        doubt = f"1.{minor} may lack some of their fields"
    else:
        doubt = "an unknown field is only a warning unless it looks misspelt"
    return f"{known}. Built-in kinds were judged by the rules of 1.{nearest_supported(minor)}, and {doubt}."


def gated_fields(type_name: str, minor: int) -> tuple[str, ...]:
    """The fields of a type, such as `PodSpec`, that the server drops unless a feature gate is turned on."""
    fields = _RELEASES.gated.get(type_name, {})
    return tuple(key for key, kept_since in fields.items() if kept_since is None or minor < minor_of(kept_since))


def enforces_crd_format(name: str, minor: int) -> bool:
    """The server ignores dashes in a format's name, and `name` must have none."""
    return all(minor >= minor_of(since) for it, since in _RELEASES.crd_formats.items() if it.replace("-", "") == name)


def removed_in(api_version: str, kind: str) -> int | None:
    """The first release that lacks the kind in this API version, if one has removed it."""
    release = _RELEASES.removed.get(f"{api_version} {kind}", _RELEASES.removed.get(api_version))
    return None if release is None else minor_of(release)
