"""Runs the generators of an ApplicationSet. Each gives sets of parameters, and each of those makes an Application."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Final

from fieldlock.appliers.argocd import IN_CLUSTER
from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.sets import argocd_clusters as clusters
from fieldlock.gitops.generators.sets.argocd_git import GitReader
from fieldlock.gitops.generators.sets.argocd_spec import (
    NEED_AN_API,
    ClusterGenerator,
    CombiningGenerator,
    GitGenerator,
    ListGenerator,
)
from fieldlock.gitops.generators.sets.argocd_syntax import TemplateSyntax, flattened
from fieldlock.gitops.generators.sets.described_clusters import ANOTHER, LABEL, AssumedCluster, Comparisons
from fieldlock.gitops.generators.sets.dialects import first_value
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.sets.placeholders import Placeholders
from fieldlock.gitops.generators.specs import convert_spec, fingerprint
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import InputError
from fieldlock.model.values import Json, JsonObject, describe, identity_of, maps_at, value_at, with_texts

_TYPES: Final = ("list", "clusters", "git", "matrix", "merge", *NEED_AN_API)
_MOST_SETS: Final = 10_000


def types_of(generator: JsonObject) -> list[str]:
    return [name for name in _TYPES if generator.get(name) is not None]


class ParameterSource:
    """Runs the generators for one expansion of one set, and notes what they read and what they could not decide."""

    def __init__(
        self,
        spec: Json,
        scope: Scope,
        syntax: TemplateSyntax,
        placeholders: Placeholders,
        earlier_selectors: Mapping[str, LabelSelector],
        assumed: AssumedCluster | None,
    ) -> None:
        """`earlier_selectors` maps the text of an edited selector to its form in OLD. Both get one cluster."""
        self.git = GitReader(scope, syntax)
        self.selectors: dict[str, LabelSelector] = {}
        """Those for which there is an unknown cluster, by the text of the selector that names the cluster."""
        self.comparisons: dict[str, Comparisons] = {}
        """For each of those clusters."""
        self.undecided: list[Json] = []
        """The selectors and overrides whose effect rests on an unknown value."""
        self.omits_overrides = False
        """Whether a merge gives some clusters other parameters than the unknown one."""
        self.clusters_read: list[Json] = []
        self.registered: set[str] = set()
        self.may_lack_clusters = False
        """Whether it asked for clusters, and only Argo CD's own is known."""
        self._spec = spec
        self._scope = scope
        self._syntax = syntax
        self._placeholders = placeholders
        self._earlier_selectors = earlier_selectors
        self._assumed = assumed
        self._overridden: LabelSelector | None = None
        self._latest: LabelSelector | None = None
        self._unknown: dict[str, tuple[Comparisons, str]] = {}
        """The cluster and the parameter that each placeholder stands for."""
        self._unlike: set[str] = set()
        """The placeholders that are assumed to differ from all that they are compared with."""

    @cached_property
    def destinations(self) -> clusters.Destinations:
        return clusters.destinations_in(self._scope)

    @cached_property
    def _metadata_keys(self) -> dict[str, set[str]]:
        return self._scope.tools.once(
            ("metadata keys", fingerprint(self._spec)), partial(clusters.metadata_keys_in, self._spec)
        )

    def of(self, generator: JsonObject, name: str, depth: int = 0) -> list[JsonObject]:
        """What the generator of this type gives, less what the `selector` beside it leaves out."""
        body = generator[name]
        match name:
            case "list":
                found = self._list(body)
            case "git":
                git = convert_spec(body, GitGenerator, name)
                if self._placeholders.are_in([each.path for each in (*git.directories, *git.files)]):
                    raise UnavailableError("the path of its git generator holds a value that is not known")
                found = self.git.parameters(git, has_url=not self._placeholders.are_in(git.repo_url))
            case "clusters":
                found = self._clusters(convert_spec(body, ClusterGenerator, name))
            case "matrix" | "merge":
                convert_spec(body, CombiningGenerator, name)
                if depth > 1:
                    raise InputError("a matrix or a merge can be nested only once")
                children = body.get("generators") or []
                keys = body.get("mergeKeys") or []
                found = self._matrix(children, depth) if name == "matrix" else self._merge(children, keys, depth)
            case _:
                raise UnavailableError(f"its {name} generator needs an API")
        if generator.get("selector") is None:
            return found
        selector = convert_spec(generator["selector"], LabelSelector, "selector")
        return [each for each in found if self._passes(selector, flattened(each))]

    def possible_reads(self) -> Iterator[Json]:
        """What the git generators may read, whatever their templates and unknown values stand for."""

        def as_glob(text: str) -> str:
            return "*".join(self._placeholders.split(re.sub(r"\{\{.*?\}\}", "*", text)))

        generators = [*maps_at(self._spec, ("generators",))]
        for generator in generators:
            generators += (each for name in ("matrix", "merge") for each in maps_at(generator, (name, "generators")))
        # The files of such a set are gaps by themselves.
        needs_api = any(name in NEED_AN_API for each in generators for name in types_of(each))
        for generator in generators:
            with suppress(InputError):
                git = convert_spec(with_texts(generator.get("git") or {}, as_glob), GitGenerator, "git")
                if git.directories or not needs_api:
                    yield self.git.possible_reads(git, has_url="*" not in git.repo_url)

    def _passes(self, selector: LabelSelector, labels: Mapping[str, str]) -> bool:
        """Where the answer rests on an unknown value, it passes, and the selector is noted as undecided."""
        for each in selector.requirements:
            self._compare(labels.get(each.key), each.deciding_values)
        answer = selector.selects(labels, lambda key: self._is_open(labels.get(key)))
        if answer is None:
            self.undecided.append(str(selector))
        return answer is not False

    def _is_open(self, value: Json) -> bool:
        return self._placeholders.are_in(value) and not (isinstance(value, str) and value in self._unlike)

    def _compare(self, value: Json, others: Sequence[Json]) -> None:
        """Notes what a value of an unknown cluster is compared with."""
        if isinstance(value, str) and value in self._unknown:
            comparisons, parameter = self._unknown[value]
            texts = [each for each in others if isinstance(each, str) and not self._placeholders.are_in(each)]
            is_optional = parameter.startswith("metadata.") and None in others
            if texts or is_optional:
                comparisons.add(parameter, [*texts, None] if is_optional else texts)

    def _list(self, body: Json) -> list[JsonObject]:
        generator = convert_spec(body, ListGenerator, "list")
        if "" in self._placeholders.split(generator.elements_yaml.strip()) and generator.elements_yaml.strip():
            raise UnavailableError("its elementsYaml is a value that is not known")
        more = first_value(generator.elements_yaml, []) if generator.elements_yaml else []
        if not isinstance(more, list) or not all(isinstance(each, dict) for each in more):
            raise InputError("elementsYaml must be a list of maps")
        elements = body.get("elements") or []
        return [*(elements if self._syntax.is_go else map(_as_texts, elements)), *more]

    def _clusters(self, generator: ClusterGenerator) -> list[JsonObject]:
        selector, known = generator.selector, self.destinations.known
        named = self._metadata_keys
        if known is not None:
            self.registered = {*IN_CLUSTER, *(text for each in known for text in (each.name, each.server) if text)}
            is_recorded = self._scope.snapshot is not None and self._scope.snapshot.argocd_clusters is not None
            self.may_lack_clusters = not is_recorded and all(each.server == IN_CLUSTER[1] for each in known)
            chosen = [each for each in known if self._passes(selector, self._placeholders.hidden(each.labels))]
            self.clusters_read += chosen
            found = [self._syntax.shaped(clusters.parameters_of(each, named, self._placeholders)) for each in chosen]
            if not selector.requirements and all(each.server != IN_CLUSTER[1] for each in chosen):
                found.append(clusters.LOCAL)
        else:
            found = [*map(self._syntax.shaped, self._unknown_cluster(selector))]
        found = [self._syntax.with_values(each, generator.values) for each in found]
        return [{"clusters": found}] if generator.flat_list else found

    def _unknown_cluster(self, selector: LabelSelector) -> list[JsonObject]:
        """Its parameters, if the selector may select it."""
        own = self._latest = self._overridden or selector
        naming = self._earlier_selectors.get(str(own), own)
        self.selectors[text := str(naming)] = own
        comparisons = self.comparisons.setdefault(text, Comparisons())
        assumed = self._assumed or AssumedCluster(text, {})
        cluster = clusters.unknown_cluster(naming, self._metadata_keys, assumed.labels)
        self.clusters_read.append(cluster)
        labels = {**self._placeholders.hidden(cluster.labels), **assumed.labels}
        if str(own) == str(selector):
            answer: bool | None = selector.selects(assumed.labels, lambda key: key not in assumed.labels) is not False
        else:
            comparisons.add_labels(selector.requirements)
            answer = selector.selects(labels, lambda key: key not in labels or self._is_open(labels[key]))
        if answer is False or assumed.selector != text:
            return []
        if answer is None:
            self.undecided.append(str(selector))
        shown = {
            key: value
            for key, value in assumed.values.items()
            if key in assumed.shown or key.removeprefix(LABEL) in naming.fixed_labels
        }
        parameters = clusters.parameters_of(cluster, self._metadata_keys, self._placeholders)
        for key, word in flattened(parameters).items():
            if key != "nameNormalized" and self._placeholders.are_in(word):
                self._unknown[word] = comparisons, key
                self._unlike.update([word] if shown.get(key) == ANOTHER else ())
        return [clusters.with_values(parameters, shown) if shown else parameters]

    def _child(self, generator: JsonObject, depth: int) -> list[JsonObject]:
        if len(types := types_of(generator)) != 1:
            raise InputError("each child of a matrix or a merge must be exactly one generator")
        return self.of(generator, types[0], depth + 1)

    def _matrix(self, children: Sequence[JsonObject], depth: int) -> list[JsonObject]:
        if len(children) != 2:
            raise InputError("a matrix must have exactly two generators")
        cells: list[JsonObject] = []
        for first in self._child(children[0], depth):
            cells += (self._syntax.paired(first, each) for each in self._child(self._filled(children[1], first), depth))
            if len(cells) > _MOST_SETS:
                raise UnavailableError(f"its matrix has more than {_MOST_SETS:,} cells")
        return cells

    def _filled(self, generator: Json, parameters: JsonObject) -> Json:
        """The second child of a matrix is a template for the parameters of the first."""
        filled = {}
        for name, body in generator.items():
            if name in ("clusters", "git") and isinstance(values := value_at(body, ("values",)), dict):
                early = {
                    key: self._syntax.early(each, parameters) if isinstance(each, str) else each
                    for key, each in values.items()
                }
                filled[name] = {**self._syntax.filled({**body, "values": None}, parameters), "values": early}
            elif name in ("matrix", "merge") and isinstance(body, dict):
                children = convert_spec(body, CombiningGenerator, name).generators
                filled[name] = {**body, "generators": [self._filled(each, parameters) for each in children]}
            else:
                filled[name] = self._syntax.filled(body, parameters)
        return filled

    def _merge(self, children: Sequence[JsonObject], keys: Sequence[str], depth: int) -> list[JsonObject]:
        if len(children) < 2 or not keys:
            raise InputError("a merge must have mergeKeys, and two generators or more")
        outer, count = self._overridden, len(self.clusters_read)
        merged = _by_key(self._child(children[0], depth), keys)
        # The overrides speak of the same unknown cluster as the base.
        if self.selectors and len(self.clusters_read) > count:
            self._overridden = outer or self._latest
        for child in children[1:]:
            start = len(self.undecided)
            overrides = _by_key(self._child(child, depth), keys)
            conditions, self.undecided[start:] = self.undecided[start:], []
            self._override(merged, overrides, keys, conditions)
        self._overridden = outer
        return [*merged.values()]

    def _override(
        self,
        merged: dict[object, JsonObject],
        overrides: dict[object, JsonObject],
        keys: Sequence[str],
        conditions: Json,
    ) -> None:
        """Applies the overrides that surely match. For one that only may, it notes what that would alter."""

        def is_open(parameters: JsonObject) -> bool:
            return any(self._is_open(parameters.get(key)) for key in keys)

        open_ones = {key: each for key, each in overrides.items() if is_open(each)}
        for key, base in merged.items():
            if key in overrides and not conditions:
                merged[key] = self._syntax.overridden(base, overrides[key])
                continue
            possible = (
                overrides if is_open(base) else {**open_ones, **({key: overrides[key]} if key in overrides else {})}
            )
            own = flattened(base).items() if possible else {}.items()
            for override in possible.values():
                for name in keys:
                    self._compare(base.get(name), [override.get(name, "")])
                    self._compare(override.get(name), [base.get(name, "")])
                altered = dict(flattened(override).items() - own)
                if altered.keys() - set(keys):
                    self.undecided.append([conditions, altered])
                    self.omits_overrides = True


def _as_texts(element: JsonObject) -> JsonObject:
    values = element.get("values", {})
    if not isinstance(values, dict):
        raise InputError("the values of a list element must be a map")
    texts = {
        **{key: each for key, each in element.items() if key != "values"},
        **{f"values.{k}": v for k, v in values.items()},
    }
    if key := next((key for key, each in texts.items() if not isinstance(each, str)), None):
        raise InputError(f"without goTemplate, {key} of a list element must be text; put it in quotes")
    return texts


def _by_key(found: list[JsonObject], keys: Sequence[str]) -> dict[object, JsonObject]:
    by_key: dict[object, JsonObject] = {}
    for each in found:
        values = {key: each.get(key) for key in keys}
        if (identity := identity_of(values)) in by_key:
            raise InputError(f"a child of a merge gives the mergeKeys {describe(values)} twice")
        by_key[identity] = each
    return by_key
