"""Reads the CEL that this package keeps in YAML files."""

import re
from pathlib import Path
from string import Template

from fieldlock.documents.shipped import read_data
from fieldlock.export.values import quoted
from fieldlock.model.values import JsonObject, with_texts


def read_table(file: str) -> JsonObject:
    """A YAML file of this package. In its CEL, `$NAME` stands for the text of that entry of `patterns.yaml`."""
    patterns = read_data(Path(__file__).with_name("patterns.yaml"))
    texts = {name: quoted(Template(pattern).safe_substitute(patterns)) for name, pattern in patterns.items()}
    table = read_data(Path(__file__).with_name(file))
    return dict(with_texts(table, lambda text: filled(text, **texts), keys=False))


def filled(cel: str, **values: str) -> str:
    """CEL of a YAML file on one line, with these values for their `$name`."""
    return Template(re.sub(r"\n *", " ", cel.rstrip())).safe_substitute(values)
