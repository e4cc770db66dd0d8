"""JSON Schemas of our file formats, for editors. They are generated from the types that read the files."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from itertools import pairwise

import msgspec

from fieldlock.authoring.case_format import PolicyTestFile
from fieldlock.inputs.config import Config
from fieldlock.model.values import JsonObject
from fieldlock.policy.format import PolicyFile

FORMATS: dict[str, type[msgspec.Struct]] = {"policy": PolicyFile, "test": PolicyTestFile, "config": Config}


def json_schema(name: str) -> JsonObject:
    root = FORMATS[name]
    schema = msgspec.json.schema(root)
    for struct in _structs_in(msgspec.inspect.type_info(root)):
        properties = schema["$defs"][struct.cls.__name__]["properties"]
        described = {field: text for base in reversed(struct.cls.__mro__) for field, text in _field_docs(base)}
        for field in struct.fields:
            if field.name in described:
                properties[field.encode_name]["description"] = described[field.name]
    # Defaults may be structs or tuples.
    document: JsonObject = msgspec.json.decode(msgspec.json.encode(schema))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **document}


def _structs_in(info: msgspec.inspect.Type) -> Iterator[msgspec.inspect.StructType]:
    if isinstance(info, msgspec.inspect.StructType):
        yield info
    below = [field.type for field in getattr(info, "fields", ())] + list(getattr(info, "types", ()))
    below += [getattr(info, name) for name in ("type", "item_type", "value_type") if hasattr(info, name)]
    for child in below:
        yield from _structs_in(child)


def _field_docs(cls: type) -> Iterator[tuple[str, str]]:
    """Python keeps no docstring of an attribute, so they are read from the source."""
    if not cls.__module__.startswith("fieldlock."):
        return
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    assert isinstance(definition, ast.ClassDef)
    for statement, following in pairwise(definition.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, inspect.cleandoc(text)
