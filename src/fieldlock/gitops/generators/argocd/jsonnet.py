"""The Jsonnet files of a directory source, evaluated with the optional `jsonnet` package."""

import importlib.util
import json
import os
import posixpath
import re
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Final

from fieldlock.documents.read import read_documents
from fieldlock.gitops.generators.specs import PartialSpec, convert_spec, fingerprint
from fieldlock.gitops.render.tool_errors import shown_error
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import ToolError, run, scratch_folder
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.values import JsonObject

# Jsonnet imports only by a literal name, so the files that it can read are known without running it.
_IMPORT: Final = re.compile(r"""\bimport(str|bin)?(?:\s|/\*.*?\*/|(?://|#)[^\n]*\n)*+@?(["'])([^\n]*?)\2""")
_PLACE: Final = re.compile(r"([^\s:]+):\(?(\d+):")


class _Variable(PartialSpec, frozen=True):
    name: str
    value: str = ""
    code: bool = False


class _JsonnetOptions(PartialSpec, frozen=True):
    ext_vars: tuple[_Variable, ...] = ()
    tlas: tuple[_Variable, ...] = ()
    libs: tuple[str, ...] = ()


class JsonnetFiles:
    def __init__(
        self, tree: Tree, folder: str, files: Sequence[str], written: JsonObject, filled: Callable[[str], str]
    ) -> None:
        """`filled` puts Argo CD's variables into a value."""
        options = convert_spec(written, _JsonnetOptions, "directory.jsonnet")
        self.read = dict.fromkeys(files)
        """The files, and all that they import."""
        self._tree, self._files = tree, files
        # Of the folders that are searched, a later one wins.
        self._libraries = [folder, *(tree.resolve("", each.lstrip("/")) for each in options.libs)][::-1]
        self._imports: dict[str, dict[str, str]] = {}
        self._arguments = {
            f"{prefix}_{'codes' if is_code else 'vars'}": {
                each.name: filled(each.value) for each in variables if each.code is is_code
            }
            for prefix, variables in (("ext", options.ext_vars), ("tla", options.tlas))
            for is_code in (False, True)
        }
        code = (*self._arguments["ext_codes"].values(), *self._arguments["tla_codes"].values())
        pending = [path for text in code for path in self._imported_by("", text)] + [*files]
        for file in pending:
            found = self._imported_by(posixpath.dirname(file), tree.read(file).decode(errors="replace"))
            pending += (path for path in dict.fromkeys(found) if path not in pending)

    @property
    def key(self) -> Hashable:
        return fingerprint(self._arguments, self._imports), *((file, self._tree.read(file)) for file in self.read)

    @property
    def caveat(self) -> str | None:
        if importlib.util.find_spec("_jsonnet"):
            return None
        file = posixpath.basename(self._files[0])
        return f"{file} is Jsonnet, which needs pip install '.[jsonnet]' in a clone of fieldlock"

    def objects(self) -> list[Manifest]:
        request = {"files": self._files, "imports": self._imports, "with": self._arguments}
        files = {f"files/{file}": self._tree.read(file) for file in self.read}
        with scratch_folder({**files, "request.json": json.dumps(request).encode()}) as scratch:
            try:
                output = run([sys.executable, "-P", "-m", f"{__package__}.jsonnet_program", scratch], os.environ)
            except ToolError as error:
                place = next((each for each in _PLACE.finditer(error.cause) if each[1] in self.read), None)
                location = Location(self._tree.shown(place[1]), int(place[2])) if place else None
                raise InputError(f"jsonnet: {shown_error(error.cause.splitlines()[0], ())}", location) from None
        manifests: list[Manifest] = []
        for file, value in zip(self._files, read_documents(output, "jsonnet")[0].value, strict=True):
            origin = FixedOrigin(Location(self._tree.shown(file)))
            for each in value if isinstance(value, list) else [value]:
                if not (isinstance(each, dict) and "kind" in each):
                    raise InputError("this must give a Kubernetes object, or a list of them", origin.location)
                documents = read_documents(json.dumps(each).encode(), origin.location.file)
                manifests += (Manifest(document.value, origin) for document in objects_among(documents))
        return manifests

    def _imported_by(self, folder: str, text: str) -> list[str]:
        """Notes every import that is in the repository, and gives those that are Jsonnet themselves."""
        code = []
        for is_data, _, name in _IMPORT.findall(text):
            found = (self._tree.find(each, name, EntryType.FILE) for each in (folder, *self._libraries))
            if path := next(filter(None, found), None):
                self._imports.setdefault(folder, {})[name] = path
                self.read[path] = None
                code += [] if is_data else [path]
        return code
