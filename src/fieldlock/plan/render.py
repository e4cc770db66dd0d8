"""What the topologies among some manifests generate, and what the owners embed, as it would be applied."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.embedded.derivation import Derivation, DerivedValue, MutatorFailure, ValueConflict
from fieldlock.embedded.embedding import Embedding, derive, embedding_of, place_of, sensitive_places
from fieldlock.engine.known_secrets import KnownSecrets, credentials_of, secrets_within
from fieldlock.engine.related import ManifestLookup
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import InputError, Location
from fieldlock.model.lookup import Lookup
from fieldlock.model.objects import FixedOrigin, Manifest, ObjectId, id_of
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, value_at, with_texts, with_value
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.cluster_class.parts import has_topology
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.pairing import pair_up
from fieldlock.plan.redact import places_to_hide
from fieldlock.policy.places import places

_Placed: TypeAlias = tuple[ObjectId, Manifest, JsonObject]
"""An object as the user knows it, as it was written, and with its namespace."""


class RenderedOwner(Struct, frozen=True, kw_only=True):
    """An owner, with the resources that it embeds."""

    id: ObjectId
    manifest: Manifest
    embedding: Embedding
    derivation: Derivation
    """Holds sensitive values. Show `resources` instead."""
    resources: list[JsonObject]
    """With each sensitive value replaced by a placeholder."""
    derived: list[DerivedValue]
    """Their paths lead into `resources`. Take the values from there, where they are already hidden."""
    withheld: frozenset[int]
    """The indexes of the resources that have such a placeholder, and so cannot be applied."""
    problems: list[tuple[ValueConflict | MutatorFailure, Location]]


class RenderedObject(Struct, frozen=True, kw_only=True):
    """An object that a topology generates."""

    part: str
    value: JsonObject
    """With each sensitive value replaced by a placeholder."""
    sources: dict[FieldPath, str]
    withheld: bool


class RenderedTopology(Struct, frozen=True, kw_only=True):
    """A Cluster, with the objects that its topology generates."""

    id: ObjectId
    objects: list[RenderedObject] = []
    owners: list[RenderedOwner] = []
    """The generated objects that embed others."""
    error: InputError | None = None
    """Why it does not expand."""


def render(manifests: Iterable[Manifest], options: PlanOptions) -> list[RenderedOwner]:
    """Every owner, in the order of the input. All the manifests serve as related objects. Raises InputError."""
    return Renderer(manifests, options).owners()


class Renderer:
    """Renders the owners and the topologies among some manifests. Raises InputError."""

    def __init__(self, manifests: Iterable[Manifest], options: PlanOptions) -> None:
        manifests = list(manifests)
        server = options.server_rules(manifest.value for manifest in manifests)
        self._rulebook = Rulebook(options.policies, server)
        pairs = pair_up((), manifests, self._rulebook.is_cluster_scoped, options.namespace)
        self._placed = [(pair.id, pair.new, pair.placed(pair.new)) for pair in pairs if pair.new]
        self._related = ManifestLookup(
            lambda: ((manifest.value, obj) for _, manifest, obj in self._placed), options.policies, server
        )
        self._by_id = {id_of(obj): replace(manifest, value=obj) for _, manifest, obj in self._placed}
        # A resource with a hidden value cannot be applied, so a host's name that a Secret also holds is not hidden.
        found = (secret for manifest in manifests for secret in secrets_within(manifest.value))
        self._secrets = KnownSecrets(found, read_values=credentials_of)

    def owners(self) -> list[RenderedOwner]:
        return list(self._owners_among(self._placed, self._related))

    def topologies(self) -> list[RenderedTopology]:
        clusters = [(shown, self._by_id[id_of(obj)]) for shown, _, obj in self._placed if shown.group_kind == CLUSTER]
        clusters = [(shown, cluster) for shown, cluster in clusters if has_topology(cluster.value)]
        return list(self._topologies_of(clusters)) if clusters else []

    def _owners_among(self, placed: Iterable[_Placed], related: Lookup) -> Iterator[RenderedOwner]:
        for shown, manifest, obj in placed:
            rules = self._rulebook.rules_of(obj)
            if rules and (embedding := embedding_of(rules)):
                derivation = derive(with_defaults(obj, rules), embedding, related)
                yield _rendered(shown, manifest, embedding, derivation, self._by_id, self._secrets)

    def _topologies_of(self, clusters: list[tuple[ObjectId, Manifest]]) -> Iterator[RenderedTopology]:
        from fieldlock.topology.inputs import TopologyInputs
        from fieldlock.topology.related import ExpansionLookup
        from fieldlock.topology.render import expand_created, sources_in

        inputs = TopologyInputs(self._by_id, self._related, self._rulebook)
        for shown, cluster in clusters:
            try:
                expansion = expand_created(cluster, inputs)
            except InputError as error:
                yield RenderedTopology(id=shown, error=error)
                continue
            objects, generated = [], []
            for key, each in expansion.objects.items():
                value = with_value(each.value, ("metadata", "namespace"), shown.namespace or ABSENT)
                safe = _without_copies(_masked(value, list(places_to_hide(value, self._rulebook))), self._secrets)
                sources = sources_in(expansion, key)
                objects.append(
                    RenderedObject(part=str(each.part), value=safe, sources=sources, withheld=safe is not value)
                )
                origin = FixedOrigin(cluster.origin.locate(each.part.path))
                generated.append((id_of(value), Manifest(each.value, origin), each.value))
            owners = self._owners_among(generated, ExpansionLookup(expansion, self._related))
            yield RenderedTopology(id=shown, objects=objects, owners=list(owners))


def _rendered(
    shown: ObjectId,
    manifest: Manifest,
    embedding: Embedding,
    derivation: Derivation,
    by_id: dict[ObjectId, Manifest],
    secrets: KnownSecrets,
) -> RenderedOwner:
    resources = derivation.resources
    safe = [_masked(obj, sensitive_places(embedding, derivation, index)) for index, obj in enumerate(resources)]
    safe = [_without_copies(obj, secrets) for obj in safe]
    problems = derivation.problems
    holders = (by_id.get(problem.within, manifest) if problem.within else manifest for problem in problems)
    return RenderedOwner(
        id=shown,
        manifest=manifest,
        embedding=embedding,
        derivation=derivation,
        resources=safe,
        derived=[replace(field, path=secrets.hidden_in_path(field.path)) for field in derivation.derived],
        withheld=frozenset(index for index, obj in enumerate(resources) if safe[index] is not obj),
        problems=[
            (_shown(p, secrets), holder.origin.locate(place_of(p, embedding)))
            for p, holder in zip(problems, holders, strict=True)
        ],
    )


def _masked(resource: JsonObject, sensitive: Iterable[Pattern]) -> JsonObject:
    """The resource itself, if it holds nothing sensitive."""
    for pattern in sensitive:
        for place in places(pattern, resource):
            if value_at(resource, place.path) is not ABSENT:
                resource = with_value(resource, place.path, _placeholders(place.value))
    return resource


def _without_copies(resource: JsonObject, secrets: KnownSecrets) -> JsonObject:
    """The resource itself, if it holds no Secret's value. A plain word does not count, nor does the resource's name."""
    hidden: JsonObject = with_texts(resource, secrets.hidden_in_name)
    for path in (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")):
        if (public := value_at(resource, path)) is not ABSENT:
            hidden = with_value(hidden, path, public)
    return resource if hidden == resource else hidden


def _shown(problem: ValueConflict | MutatorFailure, secrets: KnownSecrets) -> ValueConflict | MutatorFailure:
    path = secrets.hidden_in_path(problem.path)
    if isinstance(problem, MutatorFailure):
        return replace(problem, path=path, message=secrets.hidden_in(problem.message))
    written, required = map(secrets.hidden_in, (problem.written, problem.required))
    return replace(problem, path=path, written=written, required=required)


def _placeholders(value: Json) -> Json:
    """A map keeps its keys, which are not secret."""
    return dict.fromkeys(value, HIDDEN.value) if isinstance(value, dict) else HIDDEN.value
