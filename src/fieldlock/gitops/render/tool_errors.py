"""What may be shown of the error messages of helm and kustomize, which quote their input freely."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Final

from fieldlock.documents.read import read_documents
from fieldlock.engine.known_secrets import secrets_within, values_of_secret
from fieldlock.engine.secret_values import SHORTEST, SecretValues, credentials_in
from fieldlock.inputs.tools import shortened
from fieldlock.inputs.unknown import decoded
from fieldlock.model.errors import InputError
from fieldlock.model.values import Json, leaves_in

# Go's YAML libraries quote a value, or as much of one as they took for syntax.
_QUOTED_VALUE: Final = re.compile(
    r"`[^`]*`|(?<=unknown anchor )'[^']*'"
    r"|(?:(?<=document separator: )|(?<=invalid map key: )|(?<=unsupported map key of type: )).*"
    r"|\bmap\[(?!string\]|interface \{\}\]).*|(?<=interface \{\})\{.*"
)
_GENERATES_SECRET: Final = "secretgenerator"


def shown_error(message: str, secrets: Iterable[str]) -> str:
    """One short line. Secrets go first, since what is left of one after a cut could not be recognised."""
    hidden = SecretValues(secrets, shortest=SHORTEST).hidden_in(message)
    return shortened(_QUOTED_VALUE.sub("(a value)", hidden))


def secrets_in_kustomization(files: Mapping[str, bytes]) -> Iterator[str]:
    """The values of the Secrets that the files of a build hold, patch or generate."""
    for name, content in files.items():
        # Outside a Secret, a plain word after `secretKey:` or `token:` is the name of something.
        yield from (text for text in credentials_in(content) if not re.fullmatch("[a-z]{1,10}", text))
        yield from _in_yaml(content, posixpath.dirname(name), files)


def _in_yaml(content: bytes, folder: str, files: Mapping[str, bytes]) -> Iterator[str]:
    try:
        documents = read_documents(content, "", ends_last_line=False)
    except InputError:
        return
    for value in (document.value for document in documents):
        yield from (text for secret in secrets_within(value) for text in values_of_secret(secret))
        yield from _patched_in(value)
        is_generator = isinstance(value, dict) and str(value.get("kind")).lower() == _GENERATES_SECRET
        for path, leaf in leaves_in(value):
            steps = [str(step).lower() for step in path]
            if is_generator or steps[:1] == [_GENERATES_SECRET]:
                yield from _generated_from(steps, str(leaf), folder, files)
            elif steps and steps[0].startswith("patches") and isinstance(leaf, str):
                yield from _in_yaml(leaf.encode(), folder, files)


def _patched_in(patch: Json) -> Iterator[str]:
    """A JSON patch does not show the kind that it is for."""
    for operation in patch if isinstance(patch, list) else ():
        if isinstance(operation, dict) and re.match("/?(?:data|stringData)", str(operation.get("path"))):
            for _, leaf in leaves_in(operation.get("value", "")):
                yield from (str(leaf), decoded(leaf) or "")


def _generated_from(steps: list[str], text: str, folder: str, files: Mapping[str, bytes]) -> Iterator[str]:
    """An entry with no `=` counts whole, as it is most likely a value that lost its key."""
    file = posixpath.normpath(posixpath.join(folder, text.rpartition("=")[2]))
    content = files.get(file, b"").decode(errors="replace")
    if "literals" in steps:
        yield text.split("=", 1)[-1]
    elif "files" in steps:
        yield content
    elif "envs" in steps or "env" in steps:
        yield from (line.split("=", 1)[-1] for line in content.splitlines())
