"""ConfigMaps and Secrets."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator

from fieldlock.kube.builtin.locks import Update
from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import size_of
from fieldlock.model.values import JsonObject

_MOST_BYTES = 1024 * 1024
_JSON_KEYS = {"kubernetes.io/dockercfg": ".dockercfg", "kubernetes.io/dockerconfigjson": ".dockerconfigjson"}
_NEEDED_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    **{secret_type: (key,) for secret_type, key in _JSON_KEYS.items()},
}


def fill_secret(secret: JsonObject) -> None:
    texts = secret.pop("stringData", {})
    if texts:
        encoded = {key: b64encode(text.encode(errors="replace")).decode() for key, text in texts.items()}
        secret["data"] = {**secret.get("data", {}), **encoded}


def _decoded_size(values: dict[str, str]) -> int:
    return sum(len(text.rstrip("=")) * 3 // 4 for text in values.values())


def check_config_map(config_map: JsonObject) -> Iterator[FieldError]:
    texts, binaries = config_map.get("data", {}), config_map.get("binaryData", {})
    yield from (FieldError(("data", key), "is also a key of binaryData") for key in texts if key in binaries)
    if sum(map(size_of, texts.values())) + _decoded_size(binaries) > _MOST_BYTES:
        yield FieldError(("data",), f"must total at most {_MOST_BYTES} bytes")


def check_secret(secret: JsonObject) -> Iterator[FieldError]:
    data, secret_type = secret.get("data", {}), secret["type"]
    if _decoded_size(data) > _MOST_BYTES:
        yield FieldError(("data",), f"must total at most {_MOST_BYTES} bytes")
    for key in _NEEDED_KEYS.get(secret_type, ()):
        if key not in data or (key == "ssh-privatekey" and not data[key]):
            yield FieldError(("data", key), f"is required in a Secret of type {secret_type}")
        elif secret_type in _JSON_KEYS and not _is_json_object(data[key]):
            yield FieldError(("data", key), "must be a JSON object")
    if secret_type == "kubernetes.io/basic-auth" and data.keys().isdisjoint(("username", "password")):
        yield FieldError(("data",), f"needs a username or a password in a Secret of type {secret_type}")


def _is_json_object(encoded: str) -> bool:
    try:
        return isinstance(json.loads(b64decode(encoded).decode(errors="replace")), dict | None)
    except (ValueError, RecursionError):
        return False


def is_immutable(update: Update) -> bool:
    return update.old.get("immutable") is True
