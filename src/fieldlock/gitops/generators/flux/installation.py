"""Which release of Flux a cluster runs, and with which feature gates."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from fieldlock.appliers.flux_operator import FLUX_INSTANCE
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.flux.names import BOOTSTRAP_NAME
from fieldlock.gitops.repository import ObjectQuery
from fieldlock.inputs.tree import Tree
from fieldlock.model.objects import NAMESPACE, GroupKind, group_kind_of, label_of, text_at
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import JsonObject, texts_in

_PARTS: Final = (
    ObjectQuery(FLUX_INSTANCE, "", None),
    *(ObjectQuery(GroupKind("apps", "Deployment"), "", f"{name}-controller") for name in ("kustomize", "helm")),
    ObjectQuery(NAMESPACE, "", BOOTSTRAP_NAME),
)
_COMPONENTS_FILE: Final = "gotk-components.yaml"
_HEADER: Final = re.compile(r"(?mi)^# Flux Version: (\S+)")
# A range that spans minor releases, such as `2.x`, means the current one.
_VERSION: Final = re.compile(r"~?v?(2\.\d+)(?:(\.\d+)(?:-\S+)?|\.[x*])?")
_IMAGE: Final = re.compile(r"/kustomize-controller:v1\.(\d+)\.\d+")
_GATE: Final = re.compile(r"\b([A-Z]\w+)=(true|false)\b")


class FluxInstallation(NamedTuple):
    stated: str | None
    """The release that the repository states."""
    version: str | None
    """That of the config file, or else the stated one. With neither, the current release is followed."""
    gates: Mapping[str, bool]

    def is_before(self, release: str) -> bool:
        """A version such as `2.9` stands for its last patch release."""
        return ToolVersions(flux=self.version and f"{self.version}.999").is_before("flux", release)


def installation_in(scope: Scope) -> FluxInstallation:
    """Going by the cluster's own objects, or else by the whole repository if all of it agrees."""
    # Not through `scope.find`, which would have every build with a Deployment searched for these.
    parts = [each.value for query in _PARTS for each in scope.objects.find(query)]
    stated, gates = next(filter(None, map(_version_in, parts)), None), _gates_in(parts)
    if stated is None and not any(group_kind_of(each) == FLUX_INSTANCE for each in parts):
        tree = scope.repository.tree
        stated, written = scope.tools.once(("flux installation", tree), lambda: _written_in(tree))
        gates = written | gates
    return FluxInstallation(stated, scope.tool_versions.flux or stated, gates)


def _written_in(tree: Tree) -> tuple[str | None, dict[str, bool]]:
    instances = [document.value for document in tree.index.find([FLUX_INSTANCE])]
    files = (tree.index.text(path) for path in tree.index.files if posixpath.basename(path) == _COMPONENTS_FILE)
    versions = {*map(_version_in, instances), *(_release(found[1]) for found in map(_HEADER.search, files) if found)}
    gates = [_gates_in([each]) for each in instances] or [{}]
    return versions.pop() if len(versions) == 1 else None, gates[0] if gates.count(gates[0]) == len(gates) else {}


def _version_in(part: JsonObject) -> str | None:
    if group_kind_of(part) == FLUX_INSTANCE:
        return _release(text_at(part, ("spec", "distribution", "version")))
    labelled = _release(label_of(part, "app.kubernetes.io/version") or "")
    image = _IMAGE.search(text_at(part, ("spec", "template", "spec", "containers", 0, "image")))
    return labelled or (f"2.{image[1]}" if image else None)


def _release(text: str) -> str | None:
    found = _VERSION.fullmatch(text)
    return found[1] + (found[2] or "") if found else None


def _gates_in(parts: Iterable[JsonObject]) -> dict[str, bool]:
    """From a controller's arguments, or from a FluxInstance's patches of them."""
    texts = (text for part in parts for _, text in texts_in(part.get("spec")) if "--feature-gates" in text)
    return {name: state == "true" for text in texts for name, state in _GATE.findall(text)}
