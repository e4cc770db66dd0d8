"""Writes the table of one cloud family. It reads what is at the given paths, and fetches and builds nothing."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from importers.cloud.ack import import_ack
from importers.cloud.config_connector import import_config_connector
from importers.cloud.crossplane import import_crossplane
from importers.cloud.tables import Table

_TERRAFORM_BASED = ("checkout", "facts_file", "version")
_IMPORTERS: dict[str, tuple[Callable[..., Table], tuple[str, ...]]] = {
    "ack": (import_ack, ("controllers", "cfn_lint")),
    "config-connector": (import_config_connector, _TERRAFORM_BASED),
    **{f"crossplane-{name}": (partial(import_crossplane, name), _TERRAFORM_BASED) for name in ("aws", "azure", "gcp")},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m importers.cloud", description=__doc__)
    families = parser.add_subparsers(dest="family", required=True)
    for family, (_, names) in _IMPORTERS.items():
        command = families.add_parser(family)
        for name in names:
            command.add_argument(name, type=str if name == "version" else Path)
    arguments = vars(parser.parse_args())
    family = arguments.pop("family")
    _IMPORTERS[family][0](**arguments).write(family)


if __name__ == "__main__":
    main()
