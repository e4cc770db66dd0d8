"""Pairs the objects of two sides by group, kind, namespace and name."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fieldlock.model.errors import InputError
from fieldlock.model.objects import Departure, Manifest, ObjectId, id_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.unknown import mask_unknown
from fieldlock.model.values import JsonObject, same

# As long as the suffix that the server draws.
_GENERATED_SUFFIX = "xxxxx"


class Pair(NamedTuple):
    """One object as each side has it."""

    id: ObjectId
    """As the user knows it: the namespace is empty if nobody gave one."""
    old: Manifest | None
    new: Manifest | None
    placed_as: ObjectId
    """As the server would know it."""

    @property
    def manifest(self) -> Manifest:
        """The new manifest, or for a deletion the old one."""
        manifest = self.new or self.old
        assert manifest is not None
        return manifest

    @property
    def unknown(self) -> frozenset[FieldPath]:
        """The places whose value cannot be known, on either side."""
        return (self.old or self.manifest).unknown | self.manifest.unknown

    @property
    def is_untouched(self) -> bool:
        return self.old is not None and self.new is not None and same(self.old.value, self.new.value)

    @property
    def departure(self) -> Departure | None:
        """What the sync of OLD does about an object that it no longer applies."""
        departure = self.old.departure if self.old else None
        if departure is None or self.old is None or self.new is None:
            return departure
        # Only pairing shows that an object with another namespace written on it is the same cluster-scoped one.
        is_respelt = id_of(self.old.value) != id_of(self.new.value) and self.old.delivered_by == self.new.delivered_by
        return None if is_respelt and not departure.deleted_with else departure

    @property
    def is_deleted_by_old_sync(self) -> bool:
        return (departure := self.departure) is not None and departure.deletes

    def values(self) -> tuple[JsonObject, JsonObject]:
        """Both sides as they were written. One that lacks the object is empty."""
        return self.old.value if self.old else {}, self.new.value if self.new else {}

    def sides(self) -> tuple[JsonObject | None, JsonObject | None]:
        """Both sides as they are judged: placed, and alike wherever a value cannot be known."""
        if not (self.old and self.new):
            return self.placed(self.old) if self.old else None, self.placed(self.new) if self.new else None
        old = self.placed(self.old)
        new = old if self.new.value is self.old.value else self.placed(self.new)
        return mask_unknown(old, new, self.old.unknown, self.new.unknown)

    def placed(self, manifest: Manifest) -> JsonObject:
        """The object with the name and namespace that the server would give it."""
        obj, (_, _, namespace, name) = manifest.value, self.placed_as
        metadata = obj.get("metadata") or {}
        if metadata.get("namespace", "") == namespace and metadata.get("name") == name:
            return obj
        metadata = {**metadata, "name": name, "namespace": namespace}
        if not namespace:
            del metadata["namespace"]
        return {**obj, "metadata": metadata}


def pair_up(
    old: Iterable[Manifest],
    new: Iterable[Manifest],
    is_cluster_scoped: Callable[[JsonObject], bool],
    namespace: str | None = None,
) -> list[Pair]:
    """In the order of NEW, then what only OLD has. `namespace` is for objects that name none."""
    namespace = namespace or "default"
    # If OLD has an object twice the last one stands, as under kubectl: refusing would block the change that mends it.
    before = dict(_keyed(old, is_cluster_scoped, namespace))
    pairs: dict[object, Pair] = {}
    for key, pair in _keyed(new, is_cluster_scoped, namespace):
        if key in pairs:
            if _is_copy_in_another_namespace(pairs[key], pair):
                continue
            raise _given_twice(pairs[key], pair)
        previous = before.pop(key, None)
        pairs[key] = paired = Pair(pair.id, previous and previous.new, pair.new, pair.placed_as)
        if pair.id.name != pair.placed_as.name and not paired.is_untouched:
            pairs[key] = pair  # An object with a generated name is never updated.
    return [*pairs.values(), *(pair._replace(old=pair.new, new=None) for pair in before.values())]


def _keyed(
    manifests: Iterable[Manifest], is_cluster_scoped: Callable[[JsonObject], bool], namespace: str
) -> Iterable[tuple[object, Pair]]:
    generated: Counter[ObjectId] = Counter()
    for manifest in manifests:
        shown = placed = id_of(manifest.value)
        if is_cluster_scoped(manifest.value):
            shown = placed = shown._replace(namespace="")
        elif not shown.namespace:
            placed = shown._replace(namespace=namespace)
        if shown.name:
            yield placed, Pair(shown, None, manifest, placed)
            continue
        prefix = text_at(manifest.value, ("metadata", "generateName"))
        placed = placed._replace(name=prefix[:58] + _GENERATED_SUFFIX)
        generated[placed] += 1
        yield (placed, generated[placed]), Pair(shown._replace(name=prefix), None, manifest, placed)


def _is_copy_in_another_namespace(first: Pair, second: Pair) -> bool:
    """kustomize prints a cluster-scoped custom resource once for each namespace that an overlay writes on it."""
    is_respelt = not first.placed_as.namespace and id_of(first.manifest.value) != id_of(second.manifest.value)
    return is_respelt and same(first.placed(first.manifest), second.placed(second.manifest))


def _given_twice(first: Pair, second: Pair) -> InputError:
    cause = f"{second.id} is given twice; the first is at {first.manifest.origin.locate(())}"
    return InputError(cause, second.manifest.origin.locate(()))
