"""Labels that a chart changes with each release. In a locked field, they break the first upgrade."""

from collections.abc import Iterable, Iterator

from fieldlock.kube.formats import matching
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, value_at

RULE = "kubernetes/version-label"
REMEDY = "keep the version label out of this field: use only labels that stay the same from release to release"
_ALWAYS = ("helm.sh/chart", "app.kubernetes.io/version")
_NAME_AND_VERSION = matching(r".+-v?\d+\.\d+.*", "a chart's name and version")


def is_version_label(key: str | int, value: Json) -> bool:
    return key in _ALWAYS or (key == "chart" and isinstance(value, str) and _NAME_AND_VERSION.accepts(value))


def version_label_warnings(old: JsonObject | None, new: JsonObject, places: Iterable[FieldPath]) -> Iterator[Finding]:
    """For each such label that has not changed yet. Once it has, the lock's own finding says it all."""
    for place in places:
        for key, value in value_at(new, place, {}).items():
            if is_version_label(key, value) and (old is None or value_at(old, (*place, key)) == value):
                yield Finding(
                    path=(*place, key),
                    rule=RULE,
                    message="holds a version but cannot change, so the next version will need the object replaced",
                    severity=Severity.WARNING,
                    new=value,
                    hint=REMEDY,
                )
