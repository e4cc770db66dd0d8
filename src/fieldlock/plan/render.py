"""The embedded resources of a set of manifests, as they would be applied."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from fieldlock.embedded.derivation import Derivation, DerivedValue, MutatorFailure, ValueConflict
from fieldlock.embedded.embedding import Embedding, derive, embedding_of, place_of, sensitive_places
from fieldlock.engine.sensitive import KnownSecrets, credentials_of, secrets_within
from fieldlock.engine.simulate import with_defaults
from fieldlock.model.errors import Location
from fieldlock.model.lookup import ObjectSet
from fieldlock.model.objects import Manifest, ObjectId, id_of
from fieldlock.model.paths import Pattern
from fieldlock.model.values import ABSENT, HIDDEN, Json, JsonObject, value_at, with_texts, with_value
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.pairing import pair_up
from fieldlock.policy.places import places


class RenderedOwner(Struct, frozen=True, kw_only=True):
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


def render(manifests: Iterable[Manifest], options: PlanOptions) -> list[RenderedOwner]:
    """Every owner, in the order of the input. All the manifests serve as related objects. Raises InputError."""
    manifests = list(manifests)
    rulebook = options.rulebook(manifest.value for manifest in manifests)
    pairs = pair_up((), manifests, rulebook.is_cluster_scoped, options.namespace)
    placed = [(pair.id, pair.new, pair.placed(pair.new)) for pair in pairs if pair.new]
    related = ObjectSet(obj for _, _, obj in placed)
    by_id = {id_of(obj): manifest for _, manifest, obj in placed}
    # A resource with a hidden value cannot be applied, so a host's name that a Secret happens to hold is not hidden.
    found = (secret for manifest in manifests for secret in secrets_within(manifest.value))
    secrets = KnownSecrets(found, read_values=credentials_of)
    owners = []
    for shown, manifest, obj in placed:
        rules = rulebook.rules_of(obj)
        if rules and (embedding := embedding_of(rules)):
            derivation = derive(with_defaults(obj, rules), embedding, related)
            owners.append(_rendered(shown, manifest, embedding, derivation, by_id, secrets))
    return owners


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
