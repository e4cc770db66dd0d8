"""Fixed Kubernetes objects and command lines that the package keeps as YAML, with `$name` for what varies."""

import re
from importlib.resources import files
from string import Template

import msgspec

from fieldlock.documents.read import read_documents
from fieldlock.model.values import Json, with_texts, without_nulls


class Templates:
    """The entries of the file templates.yaml in a package."""

    def __init__(self, package: str) -> None:
        file = files(package) / "templates.yaml"
        self._entries = read_documents(file.read_bytes(), str(file))[0].value

    def fill(self, entry: str, /, **values: object) -> Json:
        """A string that is just `$name` becomes that value, of any type. None drops its key, and bytes are base64."""
        plain = msgspec.to_builtins(values)

        def filled(text: str) -> Json:
            return plain[text[1:]] if re.fullmatch(r"\$\w+", text) else Template(text).substitute(plain)

        return without_nulls(with_texts(self._entries[entry], filled, keys=False))
