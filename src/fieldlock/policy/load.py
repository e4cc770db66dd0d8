"""Reads policies from documents."""

import json
from collections.abc import Iterable, Iterator

import yaml
from msgspec.structs import replace

from fieldlock.documents.read import Document
from fieldlock.model.errors import InputError, Location, suggest
from fieldlock.model.objects import Origin
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, value_at
from fieldlock.policy.decode import decode
from fieldlock.policy.format import PolicyFile
from fieldlock.policy.policy import Policy
from fieldlock.policy.validate import validate

# Kinds of our own that live beside policies.
_OTHER_KINDS = ("PolicyTest", "Config")


def decode_policy(value: Json, origin: Origin, pack: str | None = None) -> Policy:
    """Checks the form alone. Packs are read this way, since their tests have already compiled every expression."""
    written = decode(value, PolicyFile, origin)
    return Policy(name=written.metadata.name, spec=written.spec, origin=origin, pack=pack)


def load_policy(value: Json, origin: Origin) -> Policy:
    """Raises InputError for anything that is wrong with it."""
    policy = decode_policy(value, origin)
    validate(policy)
    return policy


def load_policies(documents: Iterable[Document]) -> list[Policy]:
    """The policies among the documents. Whatever looks meant as one must be one: a typo may not disable a lock."""
    return [_load_document(document) for document in documents if _meant_as_policy(document.value)]


def _load_document(document: Document) -> Policy:
    kind = document.value.get("kind")
    if kind != "Policy":
        fault = "the key 'kind' is missing" if kind is None else f"kind: unknown value {kind!r}"
        raise InputError(f"{fault}; {suggest(str(kind), ('Policy', *_OTHER_KINDS))}", document.locate(("kind",)))
    _refuse_repeated_keys(document)
    return load_policy(document.value, document)


def _meant_as_policy(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    api_version, kind = str(value.get("apiVersion", "")), value.get("kind")
    if "fieldlock" in api_version:
        return kind not in _OTHER_KINDS
    has_our_keys = any(isinstance(value_at(value, ("spec", key)), list) for key in ("fields", "checks", "derive"))
    return has_our_keys and (kind == "Policy" or isinstance(value_at(value, ("spec", "match")), dict))


def _refuse_repeated_keys(document: Document) -> None:
    """In a manifest the last of two equal keys wins, as in kubectl. In a policy that would silently drop a lock."""
    if document.is_json:
        paths = _repeated_json_keys(json.loads(document.text, object_pairs_hook=tuple))
        repeated = ((path[-1], replace(document, prefix=()).locate(path)) for path in paths)
    else:
        keys = _repeated_yaml_keys(list(yaml.compose_all(document.text, yaml.CBaseLoader))[document.index])
        repeated = ((key.value, Location(document.file, document.first_line + key.start_mark.line)) for key in keys)
    for name, location in repeated:
        raise InputError(f"the key {name!r} is given twice, and the first would be lost", location)


def _repeated_json_keys(value: Json, path: FieldPath = ()) -> Iterator[FieldPath]:
    """Each map in `value` is a tuple of its keys and members."""
    seen = set()
    for step, member in value if isinstance(value, tuple) else enumerate(value) if isinstance(value, list) else ():
        if step in seen:
            yield (*path, step)
        seen.add(step)
        yield from _repeated_json_keys(member, (*path, step))


def _repeated_yaml_keys(node: yaml.Node) -> Iterator[yaml.Node]:
    for item in node.value if isinstance(node, yaml.SequenceNode) else ():
        yield from _repeated_yaml_keys(item)
    seen = set()
    for key, member in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value in seen and key.value != "<<":
            yield key
        seen.add(key.value)
        yield from _repeated_yaml_keys(member)
