"""Writes YAML with the quotes, line breaks and key order that Go's tools give it."""

import re
from typing import Any, Final

import yaml

from fieldlock.documents.scalars import plain_scalar
from fieldlock.model.values import Json

# go-yaml also quotes what an older reader would take for a date or for a number in base 60.
_DATE_OR_TIME: Final = re.compile(r"\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:.*)?|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?")


def as_go_yaml(value: Json) -> str:
    """As sigs.k8s.io/yaml writes it. A ResourceSet's templates run on this text, so its quotes decide their types."""
    text = yaml.serialize(_node(value), Dumper=yaml.CDumper, allow_unicode=True, width=80)
    return str(text).removesuffix("...\n") if text.endswith("\n...\n") else str(text)


def _node(value: Json) -> yaml.Node:
    if isinstance(value, dict):
        pairs = [(_node(key), _node(value[key])) for key in sorted(value, key=_natural_order)]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=False)
    if isinstance(value, list | tuple):
        return yaml.SequenceNode("tag:yaml.org,2002:seq", [*map(_node, value)], flow_style=False)
    if isinstance(value, str):
        is_text = value and plain_scalar(value) == value and not _DATE_OR_TIME.fullmatch(value)
        return _scalar(value, "|" if "\n" in value else None if is_text else '"')
    if value is None or isinstance(value, bool):
        return _scalar({None: "null", True: "true", False: "false"}[value], None)
    return _scalar(str(int(value) if value == int(value) else value), None)


def _scalar(text: str, style: str | None) -> yaml.Node:
    """It has the tag that a reader would presume, so that none is written."""
    resolver: Any = yaml.resolver.Resolver()
    return yaml.ScalarNode(resolver.resolve(yaml.ScalarNode, text, (style is None, True)), text, style=style)


def _natural_order(key: str) -> list[tuple[bool, int, str]]:
    parts = re.findall(r"[0-9]{1,18}|.", key, re.DOTALL)
    return [(part.isalpha(), int(part) if "0" <= part[0] <= "9" else 0, part) for part in parts]
