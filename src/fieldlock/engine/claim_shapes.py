"""Warns of changes to anything in a custom resource that is shaped like a claim spec or a claim template.

Operators copy these into a PersistentVolumeClaim or a StatefulSet, where they cannot change. Each answers that in its
own way, so this is advice: it refuses no update, and no kind counts as checked for it.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from fieldlock.appliers.applier import Method
from fieldlock.engine.sensitive import without_secrets
from fieldlock.engine.simulate import simulate
from fieldlock.model.findings import Finding, Severity, Verdict
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import group_kind_of
from fieldlock.model.ordered import parse_quantity
from fieldlock.model.paths import FieldPath, overlaps
from fieldlock.model.rules import KindRules
from fieldlock.model.values import ABSENT, Difference, Json, JsonObject, differences, identity_of, value_at

RULE = "claim-shape"

_CLAIM_FIELDS = frozenset(
    {"accessModes", "dataSource", "dataSourceRef", "resources", "selector"}
    | {"storageClassName", "volumeAttributesClassName", "volumeMode", "volumeName"}
)
# An ephemeral volume's claim is made anew for each pod.
_NEVER_HOLD_ONE = frozenset({"ephemeral", "status", "managedFields"})

_CHANGED = "is part of what looks like a claim spec or claim template, and existing claims may not follow it"
_ADDED = "adds what looks like a claim spec or claim template, which an existing StatefulSet cannot take"
_REMOVED = "removes what looks like a claim spec or claim template"
_DELETED = "looks like a claim spec or claim template, so the claims and their data may go with the object"
_UPDATE_HINT = "Check what the operator does: it may refuse this, ignore it, or start on new, empty volumes."
_DELETION_HINT = "Check the operator's retention settings, and the reclaim policy of the volumes."


def with_claim_warnings(
    verdict: Verdict, old: JsonObject | None, new: JsonObject | None, rules: KindRules | None, method: Method
) -> Verdict:
    """The verdict, with a warning for each claim that changes and that no finding is about yet."""
    if old is None or old is new or is_kubernetes_group(group_kind_of(old).group) or (new is None and verdict.loses):
        return verdict
    if next(_changed_claims(old, new, ()), None) is None:
        return verdict
    known = rules or KindRules()
    stored, updated, _ = simulate(old, new, known, method)
    # A finding about the whole spec says nothing of any one claim.
    said = [finding.path for finding in verdict.findings if len(finding.path) > 1 or finding.is_error]
    claims = (claim for claim in _changed_claims(stored, updated, ()) if not any(overlaps(claim.path, p) for p in said))
    warnings = (warning for claim in claims for warning in _warnings(claim, is_deleted=new is None))
    return replace(verdict, findings=(*verdict.findings, *(without_secrets(w, known.sensitive) for w in warnings)))


def holds_claim(obj: JsonObject) -> bool:
    """Whether it is a custom resource, and anything in it is shaped like a claim spec or a claim template."""
    return not is_kubernetes_group(group_kind_of(obj).group) and next(_changed_claims(obj, None, ()), None) is not None


def _is_claim_spec(value: Json) -> bool:
    if type(value) is not dict:
        return False
    if "resources" in value and value_at(value, ("resources", "requests", "storage")) is not ABSENT:
        return True
    return ("accessModes" in value or "storageClassName" in value) and value.keys() <= _CLAIM_FIELDS


def _is_claim(value: Json) -> bool:
    """A claim spec, or a template, which has one under `spec`."""
    return _is_claim_spec(value) or (type(value) is dict and _is_claim_spec(value.get("spec")))


def _changed_claims(old: Json, new: Json, path: FieldPath) -> Iterator[Difference]:
    """The claims that differ. Only the parts of the two values that differ are walked."""
    if old is new or old == new:
        return
    if path and (_is_claim(old) or _is_claim(new)):
        yield Difference(path, old if _is_claim(old) else ABSENT, new if _is_claim(new) else ABSENT)
    elif type(old) is dict or type(new) is dict:
        before, after = (side if type(side) is dict else {} for side in (old, new))
        for key in before | after:
            if key not in _NEVER_HOLD_ONE:
                yield from _changed_claims(before.get(key), after.get(key), (*path, key))
    elif type(old) is list or type(new) is list:
        for index, was, now in _paired(*(side if type(side) is list else [] for side in (old, new))):
            yield from _changed_claims(was, now, (*path, index))


def _paired(old: list[Json], new: list[Json]) -> Iterator[tuple[int, Json, Json]]:
    """Items with their index: paired by name, then with an equal one, and then in order."""
    unpaired: dict[object, list[int]] = {}
    for index, item in enumerate(old):
        unpaired.setdefault(_name_or_content(item), []).append(index)
    added = []
    for index, item in enumerate(new):
        if namesakes := unpaired.get(_name_or_content(item)):
            yield index, old[namesakes.pop(0)], item
        else:
            added.append(index)
    removed = sorted(index for indexes in unpaired.values() for index in indexes)
    for index in added:
        yield index, old[removed.pop(0)] if removed else None, new[index]
    yield from ((index, old[index], None) for index in removed)


def _name_or_content(item: Json) -> object:
    return identity_of(value_at(item, ("name",), None) or value_at(item, ("metadata", "name"), None) or item)


def _warnings(claim: Difference, is_deleted: bool) -> Iterator[Finding]:
    def warning(path: FieldPath, message: str, old: Json = ABSENT, new: Json = ABSENT) -> Finding:
        hint = _DELETION_HINT if is_deleted else _UPDATE_HINT
        return Finding(path=path, rule=RULE, message=message, severity=Severity.WARNING, old=old, new=new, hint=hint)

    if claim.new is ABSENT:
        yield warning(claim.path, _DELETED if is_deleted else _REMOVED)
    elif claim.old is ABSENT:
        yield warning(claim.path, _ADDED)
    else:
        for leaf in differences(_essentials(claim.old), _essentials(claim.new), claim.path):
            if not _is_growth(leaf):
                yield warning(leaf.path, _CHANGED, leaf.old, leaf.new)


def _essentials(claim: Json) -> JsonObject:
    """What reaches a claim, less what may be written or left out to no effect."""
    if not _is_claim_spec(claim):
        metadata = {key: value_at(claim, ("metadata", key), None) or None for key in ("name", "labels", "annotations")}
        return {"metadata": metadata, "spec": _essentials(claim["spec"])}
    sizes = {key: {"storage": value_at(claim, ("resources", key, "storage"), None)} for key in ("requests", "limits")}
    fields = {key: claim.get(key) for key in sorted(_CLAIM_FIELDS)}
    return fields | {"resources": sizes, "volumeMode": claim.get("volumeMode") or "Filesystem"}


def _is_growth(leaf: Difference) -> bool:
    """Also true of the same size in other units."""
    old, new = parse_quantity(leaf.old), parse_quantity(leaf.new)
    return leaf.path[-1] == "storage" and old is not None and new is not None and new >= old
