"""A container and the types inside it."""

import functools
import re
from collections.abc import Iterator

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import DNS_SUBDOMAIN, QUALIFIED_NAME, ValueFormat, matching
from fieldlock.model.values import JsonObject

SOURCE_NAME = ValueFormat(lambda name: DNS_SUBDOMAIN.accepts(re.sub("(?<=.)-$", "a", name)), DNS_SUBDOMAIN.wanted)
_REPOSITORY = matching(
    r"([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9]+((\.|__?|-+|/)[a-z0-9]+)*", "the name of an image repository", 255
)


def _field_paths(*paths: str) -> ValueFormat:
    """What the downward API can give here: these, and any one label or annotation."""

    def accepts(path: str) -> bool:
        field, bracket, key = path.removesuffix("']").partition("['")
        if bracket and path.endswith("']"):
            key = key.lower() if field == "metadata.annotations" else key
            return field in ("metadata.labels", "metadata.annotations") and QUALIFIED_NAME.accepts(key)
        return path in ("metadata.name", "metadata.namespace", "metadata.uid", *paths)

    return ValueFormat(accepts, f"metadata.name, metadata.namespace, metadata.uid, a label, {', '.join(paths)}")


ENV_FIELD = _field_paths(
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
)
FILE_FIELD = _field_paths("metadata.labels", "metadata.annotations")


@functools.lru_cache(maxsize=1024)
def _default_pull_policy(image: str) -> str:
    name, _, digest = image.partition("@")
    repository, colon, tag = name.rpartition(":")
    if not colon or "/" in tag:
        repository, tag = name, "" if digest else "latest"
    # The server finds no tag in a name that it cannot parse.
    return "Always" if tag == "latest" and _REPOSITORY.accepts(repository) else "IfNotPresent"


def fill_pull_policy(container: JsonObject) -> None:
    if "imagePullPolicy" not in container:
        container["imagePullPolicy"] = _default_pull_policy(container.get("image", ""))


def fill_volume_pull_policy(source: JsonObject) -> None:
    source.setdefault("pullPolicy", _default_pull_policy(source.get("reference", "")))


def check_devices(container: JsonObject) -> Iterator[FieldError]:
    for path, mount in each(container, "volumeMounts"):
        for device in container.get("volumeDevices", ()):
            if device.get("name") == mount.get("name") or device.get("devicePath") == mount.get("mountPath"):
                yield FieldError(path, "shares its name or path with one of the volumeDevices")
