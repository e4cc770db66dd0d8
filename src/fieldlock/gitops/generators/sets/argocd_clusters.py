"""The clusters that Argo CD knows: from cluster Secrets, from a snapshot, or else one that stands for them all."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Final, NamedTuple

from fieldlock.appliers.argocd import APPLICATION_SET, IN_CLUSTER
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.argocd.spec import CLUSTER_VARIABLE_PREFIX
from fieldlock.gitops.generators.sets.described_clusters import ANOTHER, TYPE_LABEL, Values
from fieldlock.gitops.generators.sets.dialects import normalized
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.gitops.generators.specs import data_of
from fieldlock.gitops.repository import ObjectQuery
from fieldlock.gotemplate.dialect import TextMap
from fieldlock.inputs.tree import Tree
from fieldlock.model.objects import SECRET, GroupKind, Manifest, group_kind_of, label_of, name_of, text_at
from fieldlock.model.snapshot import ArgoCDCluster
from fieldlock.model.unknown import ENCRYPTED
from fieldlock.model.values import Json, JsonObject, texts_in, value_at, with_value

# Where each kind has the Secret that it stands for.
_SECRET_IN: Final = {
    SECRET: (),
    GroupKind("bitnami.com", "SealedSecret"): ("spec", "template"),
    GroupKind("external-secrets.io", "ExternalSecret"): ("spec", "target", "template"),
}
_METADATA_KEY: Final = re.compile(r"""\b(labels|annotations)(?:\.([\w./-]+)|["`)]*\s+["`]([^"`]+)["`])""")

LOCAL: Final = {"name": IN_CLUSTER[0], "nameNormalized": IN_CLUSTER[0], "server": IN_CLUSTER[1], "project": ""}
"""The parameters of Argo CD's own cluster, if it has no Secret."""


class Destinations(NamedTuple):
    """The clusters of one side."""

    known: list[ArgoCDCluster] | None
    """None if nothing shows which there are."""
    leaving: set[str]
    """The names and servers that are registered on this side, and no longer in NEW."""


def destinations_in(scope: Scope) -> Destinations:
    """The Secrets of the set's own target, or else those that are written anywhere, which may be applied by hand."""

    sides = (scope.repository.tree, *scope.repository.sides)
    here, old, new = scope.tools.once(
        ("argocd clusters", id(scope.folders)), lambda: [[*_written_in(tree, scope)] for tree in sides]
    )
    built = _clusters_among(each for kind in _SECRET_IN for each in scope.ask(ObjectQuery(kind, "", None, TYPE_LABEL)))
    recorded = scope.snapshot.argocd_clusters if scope.snapshot else None
    if recorded is None and not (built or old or new):
        return Destinations(None, set())
    by_name = {each.name: each for each in (*(recorded or ()), *(built or here))}
    before, after = ({text for each in side for text in (each.name, each.server) if text} for side in (here, new))
    return Destinations([by_name[name] for name in sorted(by_name)], before - after - set(IN_CLUSTER))


def _written_in(tree: Tree, scope: Scope) -> Iterator[ArgoCDCluster]:
    """The clusters that have a Secret in any file.

    A Secret for Argo CD's own cluster is left out if its kustomization also holds sets, since it is for those alone.
    """
    for file in tree.index.mentioning(TYPE_LABEL):
        for cluster in _clusters_among(Manifest(each.value, each) for each in tree.index.find(_SECRET_IN, [file])):
            holders = (part for build in scope.folders.values() for part in build.inputs if file in part.resources)
            sets = (each for part in holders for each in part.tree.index.find([APPLICATION_SET], part.resources))
            if cluster.server != IN_CLUSTER[1] or not any(sets):
                yield cluster


def _clusters_among(manifests: Iterable[Manifest]) -> list[ArgoCDCluster]:
    clusters = []
    for manifest in manifests:
        kind = group_kind_of(manifest.value)
        secret = value_at(manifest.value, _SECRET_IN[kind])
        if label_of(secret, TYPE_LABEL) != "cluster":
            continue
        written = data_of(Manifest({**secret, "kind": "Secret" if kind == SECRET else ""}, manifest.origin))
        data = {
            key: text if text and ENCRYPTED not in text and "{{" not in text else None for key, text in written.items()
        }
        name = data.get("name", "" if kind == SECRET else None)
        clusters.append(
            ArgoCDCluster(
                name=_variable("NAME", f"secret={name_of(manifest.value)}") if name is None else name,
                labels=_texts_at(secret, "labels"),
                server=data.get("server"),
                project=data.get("project", ""),
                annotations={**_texts_at(secret, "annotations")},
            )
        )
    return clusters


def _texts_at(secret: JsonObject, section: str) -> dict[str, str]:
    entries = value_at(secret, ("metadata", section))
    return {key: text_at(entries, (key,)) for key in entries} if isinstance(entries, dict) else {}


def unknown_cluster(selector: LabelSelector, named: dict[str, set[str]], relabelled: Collection[str]) -> ArgoCDCluster:
    """One that the selector picks. Two selectors get two, or their Applications would seem to have the same names."""
    fixed = {key: value for key, value in selector.fixed_labels.items() if key not in relabelled}
    tag = ",".join(sorted(str(each) for each in selector.requirements if each.key != TYPE_LABEL))
    labels = {key: _variable(f"LABEL_{key}", tag) for key in sorted(named["labels"])}
    return ArgoCDCluster(_variable("NAME", tag), {**labels, **fixed, TYPE_LABEL: "cluster"})


def metadata_keys_in(spec: Json) -> dict[str, set[str]]:
    """The labels and annotations that a set's templates ask for."""
    named: dict[str, set[str]] = {"labels": set(), "annotations": set()}
    for _, text in texts_in(spec):
        for section, field, quoted in _METADATA_KEY.findall(text):
            named[section].add(field or quoted)
    return named


def parameters_of(cluster: ArgoCDCluster, named: dict[str, set[str]], placeholders: Placeholders) -> JsonObject:
    tag = (
        cluster.name.partition(":")[2][:-1]
        if cluster.name.startswith(CLUSTER_VARIABLE_PREFIX)
        else f"name={cluster.name}"
    )

    def known(text: str | None, variable: str) -> str:
        return str(placeholders.hidden(_variable(variable, tag) if text is None else text))

    annotations = dict.fromkeys(sorted(named["annotations"])) if cluster.annotations is None else cluster.annotations
    metadata = {
        "labels": TextMap(placeholders.hidden(cluster.labels)),
        "annotations": TextMap({key: known(text, f"ANNOTATION_{key}") for key, text in annotations.items()}),
    }
    name = known(cluster.name, "NAME")
    return {
        "name": name,
        "nameNormalized": normalized(name),
        "server": known(cluster.server, "SERVER"),
        "project": known(cluster.project, "PROJECT"),
        "metadata": {section: entries for section, entries in metadata.items() if entries},
    }


def with_values(parameters: JsonObject, values: Values) -> JsonObject:
    """The parameters of an unknown cluster, of which these are now known."""
    for key, value in values.items():
        if value == ANOTHER:
            continue
        *section, name = key.split(".", 2)
        if section:
            entries = {**value_at(parameters, (*section,), {}), name: value}
            kept = TextMap({each: text for each, text in entries.items() if text is not None})
            parameters = with_value(parameters, (*section,), kept)
        else:
            parameters = {**parameters, name: value}
    return {**parameters, "nameNormalized": normalized(parameters["name"])}


def _variable(name: str, tag: str) -> str:
    word, tag = re.sub(r"\W", "_", name, flags=re.ASCII), re.sub(r"[{}]", "", tag)
    return f"{CLUSTER_VARIABLE_PREFIX}{word}{':' if tag else ''}{tag}}}"
