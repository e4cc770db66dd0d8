"""What can be told of a kustomization's generators without running them."""

import re
from collections.abc import Iterator
from typing import Final

from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.objects import SECRET, text_at
from fieldlock.model.unknown import ENCRYPTED
from fieldlock.model.values import Json, JsonObject, texts_in

HELM_GENERATOR: Final = "HelmChartInflationGenerator"
_FORMER_CHART_FIELDS: Final = {
    "chartName": "name",
    "chartVersion": "version",
    "chartRepoUrl": "repo",
    "values": "valuesFile",
    "valuesLocal": "valuesInline",
    "releaseNamespace": "namespace",
}


def is_built_in(plugin: Json) -> bool:
    return text_at(plugin, ("apiVersion",)) == "builtin"


def why_not_run(plugin: Json) -> str:
    return f"it needs the kustomize plugin {text_at(plugin, ('kind',))}, and plugins are never run"


def as_helm_chart(entry: JsonObject) -> JsonObject:
    """An entry of the deprecated `helmChartInflationGenerator` as one of `helmCharts`."""
    return {_FORMER_CHART_FIELDS.get(key, key): member for key, member in entry.items()}


def files_named_by(plugin: Json, tree: Tree, folder: str) -> Iterator[str]:
    """Any word of its configuration may be a path."""
    words = (word for _, text in texts_in(plugin) for word in re.findall(r"[^\s=,{}\[\]'\"]+", text))
    for word in dict.fromkeys(words):
        if file := tree.find(folder, word, EntryType.FILE):
            yield file
        elif (below := tree.find(folder, word, EntryType.FOLDER)) is not None:
            yield from (real for _, real in tree.walk(below))


def kinds_yielded_by(plugin: Json, tree: Tree, files: list[str]) -> frozenset[str] | None:
    """None if it could be any. ksops only decrypts its files, and SOPS usually leaves their kinds readable."""
    if text_at(plugin, ("kind",)).lower() != "ksops":
        return None
    kinds = {text_at(each.value, ("kind",)) for file in files for each in tree.index.documents(file)}
    is_hidden = any(kind.startswith(ENCRYPTED) or kind.endswith("List") for kind in kinds)
    return None if is_hidden else frozenset({SECRET.kind, *kinds})
