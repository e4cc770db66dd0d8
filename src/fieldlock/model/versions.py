"""Kubernetes version numbers."""

import re

from fieldlock.model.errors import FieldlockError

_VERSION = re.compile(r"v?1\.([0-9]{1,4})(?:\..*)?")


def minor_of(kubernetes_version: str) -> int:
    """34 for `1.34`, `v1.34.3` or `v1.34.3-eks-113cf36`."""
    if match := _VERSION.fullmatch(kubernetes_version):
        return int(match[1])
    raise FieldlockError(f"{kubernetes_version!r} is not a Kubernetes version such as 1.34")
