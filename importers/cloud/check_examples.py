"""Plans the cloud objects in an upstream's examples, each as a creation and with a label added. Nothing may be found.

Usage: python -m importers.cloud.check_examples FOLDER...
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml

from fieldlock.model.objects import group_kind_of
from fieldlock.model.paths import format_path
from fieldlock.model.values import JsonObject, with_value
from fieldlock.packs.cloud import FAMILIES
from oracle.planner import Planner

_ENDINGS = tuple(ending for family in FAMILIES for ending in family.group_endings)


def _objects_in(file: Path) -> list[JsonObject]:
    # The examples of tests have variables, as in $BUCKET_NAME or ${uniqueId}.
    text = re.sub(r"\$\{[^}\n]*\}|\$[A-Z_]+", "x", file.read_text())
    try:
        documents = list(yaml.load_all(text, yaml.CBaseLoader))
    except yaml.YAMLError:
        return []
    objects = (each for each in documents if isinstance(each, dict) and "name" in (each.get("metadata") or ()))
    return [obj for obj in objects if group_kind_of(obj).group.endswith(_ENDINGS)]


def _changes_in(file: Path) -> Iterator[tuple[str, JsonObject | None, JsonObject]]:
    for obj in _objects_in(file):
        yield "created", None, obj
        yield "labelled", obj, with_value(obj, ("metadata", "labels", "added"), "true")


def main(*folders: str) -> int:
    planner, errors = Planner(), 0
    for folder in folders:
        counts: Counter[str] = Counter()
        for file in sorted(Path(folder).rglob("*.yaml")):
            for change, old, new in _changes_in(file):
                verdict = planner.plan_pair(old, new)
                counts.update([change, *(["not checked"] if change == "created" and not verdict.checked else [])])
                for finding in verdict.findings:
                    counts[finding.severity.value] += 1
                    print(f"{file}: {change}: {finding.severity}: {format_path(finding.path)} {finding.message}")
        print(folder, dict(counts))
        errors += counts["error"] + counts["warning"]
    return int(bool(errors))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
