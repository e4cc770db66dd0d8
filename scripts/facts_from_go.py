"""The facts of a release that has no server to ask, from the source text of the Go module k8s.io/api.

The module is downloaded and read, and never built. It gives types, list keys and scopes. It does not say which
fields the server requires or which enums it enforces, so the files in kube/builtin/kinds/ say that.
"""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fieldlock.cluster.sandbox.tools import tool_path
from fieldlock.kube.builtin.catalog import Facts, FieldFacts, KindFacts

_SCALARS = {
    "string": "string",
    "bool": "boolean",
    "int32": "int32",
    "int64": "int64",
    "[]byte": "bytes",
    "types.UID": "string",
    "types.NodeName": "string",
    "resource.Quantity": "quantity",
    "intstr.IntOrString": "intOrString",
    "metav1.StatusReason": "string",
    "metav1.Time": "time",
    "metav1.MicroTime": "microTime",
    "runtime.RawExtension": "any",
}
_GROUP_RESOURCE = "meta.v1.GroupResource"
"""The one type from outside the module that only the later kinds use."""
_COMMENT = r"((?:^[ \t]*(?://.*)?\n)*)"
_DECLARATION = re.compile(_COMMENT + r"^type (\w+) (?:struct ?\{\}|struct \{\n((?s:.*?))^\}|(?:= )?(\S+))", re.M)
_FIELD = re.compile(_COMMENT + r'^\t(?:\w+ +)?([\w.*\[\]]+) +`[^`]*?json:"([^"]*)"', re.M)
_IMPORT = re.compile(r'^\t(?:(\w+) )?"k8s\.io/api/(\w+)/(\w+)"', re.M)


class Declaration(NamedTuple):
    """One `type` of the Go source."""

    comment: str
    body: str
    """The fields of a struct."""
    underlying: str
    """What a type that is no struct is made of."""
    packages: dict[str, str]
    """What each package name stands for in its file, as `core.v1` for `v1`. Its own package is under ``."""


class GoApi:
    """The module as of the first release of one minor version."""

    def __init__(self, minor: int) -> None:
        self.kinds: dict[str, KindFacts] = {}
        self._declared: dict[str, Declaration] = {}
        for file in sorted(_download(minor).glob("*/*/*types*.go")):
            self._read(file)

    def _read(self, file: Path) -> None:
        text, package = file.read_text(), ".".join(file.parts[-3:-1])
        imported = {alias or version: f"{folder}.{version}" for alias, folder, version in _IMPORT.findall(text)}
        packages = {"": package, "metav1": "meta.v1", **imported}
        for comment, name, body, underlying in _DECLARATION.findall(text):
            self._declared[f"{package}.{name}"] = Declaration(comment, body, underlying, packages)
            if re.fullmatch(r"v\d+", file.parent.name) and "+genclient\n" in comment:
                [group] = re.findall(r'GroupName = "(.*)"', file.with_name("register.go").read_text())
                api_version = f"{group}/{file.parent.name}".lstrip("/")
                namespaced = "+genclient:nonNamespaced" not in comment
                self.kinds[f"{api_version} {name}"] = KindFacts(f"{package}.{name}", namespaced)

    def has(self, type_name: str) -> bool:
        return type_name in self._declared or type_name == _GROUP_RESOURCE

    def fields_of(self, type_name: str) -> dict[str, FieldFacts]:
        if type_name == _GROUP_RESOURCE:
            return {"group": FieldFacts("string"), "resource": FieldFacts("string")}
        declared, fields = self._declared[type_name], {}
        for comment, go_type, tag in _FIELD.findall(declared.body):
            key = tag.partition(",")[0]
            if go_type == "metav1.TypeMeta":
                fields |= {"apiVersion": FieldFacts("string"), "kind": FieldFacts("string")}
            elif not key:
                fields |= self.fields_of(self._type_of(go_type, declared))
            elif key == "status" and "kind" in fields and "metadata" in fields:
                # Applying an object never sets its status.
                fields[key] = FieldFacts("any", pointer=True)
            else:
                fields[key] = self._field(comment, go_type, declared)
        return dict(sorted(fields.items()))

    def _field(self, comment: str, go_type: str, owner: Declaration) -> FieldFacts:
        field = FieldFacts(self._type_of(go_type, owner))
        field.pointer = go_type[0] == "*" or field.type in ("any", "time", "microTime")
        if field.type.startswith("[]"):
            field.atomic = _markers(comment, "listType") in ([], ["atomic"])
            field.keys = () if field.atomic else tuple(_markers(comment, "listMapKey"))
        else:
            inner = self._declared[field.type].comment if field.type in self._declared else ""
            marked = _markers(comment, "mapType") + _markers(comment + inner, "structType")
            field.atomic = marked[:1] == ["atomic"] or field.type == "meta.v1.LabelSelector"
        for default in _markers(comment, "default"):
            field.default = None if default.startswith("ref(") else json.loads(default)
        return field

    def _type_of(self, go_type: str, owner: Declaration) -> str:
        go_type = go_type.removeprefix("*")
        if go_type in _SCALARS:
            return _SCALARS[go_type]
        if go_type.startswith(("[]", "map[")):
            return ("[]" if go_type[0] == "[" else "{}") + self._type_of(go_type.partition("]")[2], owner)
        package, _, name = go_type.rpartition(".")
        full_name = f"{owner.packages[package]}.{name}"
        declared = self._declared.get(full_name)
        return self._type_of(declared.underlying, declared) if declared and declared.underlying else full_name


def _markers(comment: str, name: str) -> list[str]:
    return re.findall(rf"// \+{name}=(.*)", comment)


def _download(minor: int) -> Path:
    with tempfile.TemporaryDirectory() as outside_any_module:
        command = [str(tool_path("go")), "mod", "download", "-json", f"k8s.io/api@v0.{minor}.0"]
        done = subprocess.run(command, cwd=outside_any_module, stdout=subprocess.PIPE, check=True)
    return Path(json.loads(done.stdout)["Dir"])


def changes_since(earlier: Facts, minor: int) -> tuple[dict[str, KindFacts], dict[str, dict[str, FieldFacts | None]]]:
    """The kinds and fields that a release adds to the one before it. None stands for a field that it takes away."""
    before, after = GoApi(minor - 1), GoApi(minor)
    kinds = {name: kind for name, kind in after.kinds.items() if name not in before.kinds}
    types: dict[str, dict[str, FieldFacts | None]] = {}
    for name in _types_in(after, [kind.type for kind in (earlier.kinds | kinds).values()]):
        known, fields = earlier.fields_of(name) if name in earlier.types else {}, after.fields_of(name)
        changed = [key for key in known.keys() & fields.keys() if shape_of(known[key]) != shape_of(fields[key])]
        if changed:
            raise ValueError(f"1.{minor} changes the type or the list keys of {changed} in {name}")
        removed = dict.fromkeys(sorted(known.keys() - fields.keys()))
        added = {key: field for key, field in fields.items() if key not in known}
        if removed or added or name not in earlier.types:
            types[name] = removed | added
    return kinds, types


def shape_of(field: FieldFacts) -> tuple[str, bool, tuple[str, ...]]:
    """The part of a field's facts that both the module and a server give."""
    return field.type, field.atomic, field.keys


def _types_in(api: GoApi, roots: list[str]) -> Iterator[str]:
    queue = list(dict.fromkeys(roots))
    for name in queue:
        if api.has(name):
            yield name
            inner = dict.fromkeys(field.type.lstrip("[]{}") for field in api.fields_of(name).values())
            queue += [it for it in inner if it not in queue]
