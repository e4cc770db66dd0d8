"""Reads the values of Secrets, and hides them in whatever else a report shows."""

import binascii
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Final

from fieldlock.engine.secret_values import SecretValues, credentials_in, looks_random
from fieldlock.model.objects import SECRET_FIELDS
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import HIDDEN, Json, JsonObject

_KEY: Final = r"[-._A-Za-z0-9]+"
_CREDENTIAL_KEY: Final = re.compile(r"(?i)pass|pw|token|secret|key|credential|auth")
_QUOTED_STEP: Final = re.compile(r'\["(?:[^"\\]|\\.)*"\]')


class KnownSecrets:
    """Hides the values of some Secrets in a report. The Secrets are not read until there is something to show.

    `more_values` are hidden too. `read_values` picks the values of a Secret to hide; by default it is all of them.
    """

    def __init__(
        self,
        secrets: Iterable[JsonObject],
        more_values: Iterable[str] = (),
        read_values: Callable[[JsonObject], Iterable[str]] | None = None,
    ) -> None:
        self._read_values = read_values or values_of_secret
        self._unread = secrets
        self._more_values = more_values

    def hidden_in(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.hidden_in_name(key): self.hidden_in(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.hidden_in(item) for item in value]
        return self._values.hidden_in(value) if isinstance(value, str) else value

    def hidden_in_name(self, text: str) -> str:
        """For a key, or for advice that may give a path. Plain words stay."""
        keys = self._mistyped_keys
        if keys and text not in keys:
            text = _QUOTED_STEP.sub(lambda step: keys.get(step[0], step[0]), text)
        return keys.get(text) or self._values.hidden_in_name(text)

    def hidden_in_path(self, path: FieldPath) -> FieldPath:
        return tuple(self.hidden_in_name(step) if isinstance(step, str) else step for step in path)

    @cached_property
    def _secrets(self) -> list[JsonObject]:
        return list({id(secret): secret for secret in self._unread}.values())

    @cached_property
    def _values(self) -> SecretValues:
        # Helm's records of its releases are large and compressed, and nothing copies them.
        secrets = (secret for secret in self._secrets if secret.get("type") != "helm.sh/release.v1")
        return SecretValues([*self._more_values, *(text for secret in secrets for text in self._read_values(secret))])

    @cached_property
    def _mistyped_keys(self) -> dict[str, str]:
        """Keys that hold a value by mistake, each with what to show instead, alone and as a step of a path."""
        found = ((key, value_in_key(key, value)) for secret in self._secrets for key, value in _entries(secret))
        shown = {key: key.removesuffix(inside) + HIDDEN.value for key, inside in found if inside}
        return {format_path((key,)): format_path((text,)) for key, text in shown.items()} | shown


def secrets_within(value: Json) -> Iterator[JsonObject]:
    """The object itself if it is a Secret, or else those that it embeds."""
    if isinstance(value, dict) and value.get("kind") == "Secret":
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from secrets_within(part) if isinstance(part, dict | list) else ()


def values_of_secret(secret: JsonObject) -> Iterator[str]:
    """Every value, decoded, and each key that holds a value by mistake."""
    for key, value in _entries(secret):
        if inside := value_in_key(key, value):
            yield from (key, inside)
    for field in SECRET_FIELDS:
        entries = secret.get(field)
        for value in entries.values() if isinstance(entries, dict) else [entries]:
            if type(value) in (str, int):
                yield _decoded(str(value)) if field == "data" else str(value)


def credentials_of(secret: JsonObject) -> Iterator[str]:
    """Only the values that are surely secret, since a Secret often holds a host or a user's name as well."""
    for field in SECRET_FIELDS:
        entries = secret.get(field)
        for key, value in entries.items() if isinstance(entries, dict) else ():
            for text in values_of_secret({field: {key: value}}):
                is_secret = _CREDENTIAL_KEY.search(key) or looks_random(text)
                yield from [text] if is_secret else credentials_in(text.encode(errors="replace"))


def value_in_key(key: str, value: Json) -> str:
    """The end of a key that is most likely a value, as in `{pw:hunter2}` or in a line of an env file with no `=`."""
    if re.fullmatch(_KEY, key):
        return key if value in (None, "") and looks_random(key) else ""
    if value not in (None, "") and not re.search("[:=]", key) and not looks_random(key):
        return ""
    name = re.match(rf"{_KEY}[:= ]", key)
    return key[name.end() :] if name and not looks_random(name[0]) else key


def _entries(secret: JsonObject) -> Iterator[tuple[str, Json]]:
    for entries in (secret, *map(secret.get, SECRET_FIELDS)):
        yield from entries.items() if isinstance(entries, dict) else ()


def _decoded(encoded: str) -> str:
    """The text in the base64. If that is binary, or this is not base64, it is the value as it is written."""
    try:
        return binascii.a2b_base64("".join(encoded.split()), strict_mode=True).decode()
    except ValueError:
        return encoded
