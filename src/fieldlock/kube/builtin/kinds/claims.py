"""PersistentVolumeClaims. One whose manifest has no status is taken to be bound, at the size that it asked for."""

from collections.abc import Iterator, Sequence

from fieldlock.kube.builtin.locks import Update, Violation
from fieldlock.model.lookup import NAME, Lookup, LookupFailed, NothingToAsk, Query
from fieldlock.model.objects import CLAIM, STORAGE_CLASS, annotation_of, is_stored, name_of, text_at
from fieldlock.model.ordered import amount, canonical
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, value_at

_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"
_DEFAULT_MARKS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
_CLASS = ("spec", "storageClassName")
_SIZE = ("spec", "resources", "requests", "storage")
_ASSUMED_BOUND = "the claim is assumed to be bound"


def fill_sources(spec: JsonObject) -> None:
    """The two fields for a data source mirror each other, but the older one takes only claims and snapshots."""
    if value_at(spec, ("dataSourceRef", "namespace"), ""):
        # A source in another namespace needs a feature gate that is off.
        del spec["dataSourceRef"]
    source, reference = spec.get("dataSource"), spec.get("dataSourceRef")
    if reference is None and source is not None:
        kind = (source.get("apiGroup", ""), source.get("kind"))
        if kind in (CLAIM, ("snapshot.storage.k8s.io", "VolumeSnapshot")):
            spec["dataSourceRef"] = source
        else:
            del spec["dataSource"]
    elif reference is not None and source is None:
        spec["dataSource"] = {key: value for key, value in reference.items() if key != "namespace"}


def _phase(update: Update) -> str:
    return text_at(update.old, ("status", "phase"))


def is_unbound(update: Update) -> bool:
    return _phase(update) not in ("", "Bound")


def _classes(lookup: Lookup, name: str | None = None) -> Sequence[JsonObject]:
    try:
        return lookup.find(Query(STORAGE_CLASS, where=((NAME, name),) if name else ()))
    except (LookupFailed, NothingToAsk):
        return ()


def _stored_class(update: Update) -> Json:
    """The claim's class, which admission filled in from the default one if the manifest named none."""
    named = annotation_of(update.old, _CLASS_ANNOTATION)
    if named is None:
        named = value_at(update.old, _CLASS, None)
    if named is not None or is_stored(update.old):
        return ABSENT if named is None else named
    classes = _classes(update.context.related_before)
    defaults = [name_of(it) for it in classes if any(annotation_of(it, mark) == "true" for mark in _DEFAULT_MARKS)]
    return defaults[0] if len(defaults) == 1 else ABSENT


def class_changes(update: Update, path: FieldPath) -> Iterator[Violation | Difference]:
    old, new = update.at(path)
    if old is not ABSENT or new is ABSENT:
        yield from update.changes(path)
    elif (stored := _stored_class(update)) is not ABSENT:
        if stored != new:
            yield Difference(path, stored, new)
    elif not is_unbound(update) and not is_stored(update.old):
        note = "this fails if the cluster gave the claim another class by default"
        yield Violation(path, old, new, note, certain=False)


def class_annotation_changes(update: Update, path: FieldPath) -> Iterator[Difference]:
    old, new = update.at(path, "")
    moved_to_field = not new and update.at(_CLASS) == (ABSENT, old)
    if old != new and not moved_to_field:
        yield update.whole_change(path)


def volume_changes(update: Update, path: FieldPath) -> Iterator[Violation]:
    for change in update.changes(path):
        if change.old is not ABSENT:
            yield Violation(*change)
        elif not is_unbound(update) and not is_stored(update.old):
            yield Violation(*change, f"{_ASSUMED_BOUND}, so this must be the volume that it has", certain=False)


def _growth(update: Update) -> int:
    old, new = (amount(size) for size in update.at(_SIZE, None))
    return (new > old) - (new < old)


def shrinkage(update: Update, path: FieldPath) -> Iterator[Violation]:
    """A request may come down while an expansion has not reached it, as long as it stays above what there is."""
    if _growth(update) >= 0 or is_unbound(update):
        return
    old, new = update.at(path)
    capacity = text_at(update.old, ("status", "capacity", "storage"))
    if not _phase(update):
        yield Violation(path, old, new, f"{_ASSUMED_BOUND} at its old size")
    elif amount(None if new is ABSENT else new) <= amount(canonical(capacity)):
        yield Violation(path, old, new)


def refused_growth(update: Update, path: FieldPath) -> Iterator[Violation]:
    if _growth(update) <= 0 or is_unbound(update):
        return
    change, name = update.whole_change(path), _stored_class(update)
    found = _classes(update.context.related, name) if name is not ABSENT and name else ()
    assumed = "" if _phase(update) else f"; {_ASSUMED_BOUND}"
    if name == "" or (name is ABSENT and is_stored(update.old)):
        yield Violation(*change, "the claim has no class")
    elif not found:
        which = "the default StorageClass" if name is ABSENT else f"StorageClass {name}"
        yield Violation(*change, f"{which} is not in the input, and is assumed to allow it{assumed}", certain=False)
    elif found[0].get("allowVolumeExpansion") is not True:
        yield Violation(*change, f"StorageClass {name} does not")


def attributes_class_changes(update: Update, path: FieldPath) -> Iterator[Violation]:
    in_effect = value_at(update.old, ("status", "currentVolumeAttributesClassName")) is not ABSENT
    for change in update.changes(path):
        removed = change.new in (ABSENT, "")
        if is_unbound(update) or (removed and in_effect):
            yield Violation(*change)
        elif removed and change.old and not _phase(update):
            yield Violation(*change, f"{_ASSUMED_BOUND}, with its attributes class in effect")


def data_lost(claim: JsonObject) -> str | None:
    if text_at(claim, ("status", "phase")) == "Pending":
        return None
    return "the data on its volume, unless the volume's reclaim policy is Retain"
