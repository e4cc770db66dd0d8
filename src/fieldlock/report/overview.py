"""What a diff opens with: the charts and images that change, and the changes that many objects share."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fieldlock.model.paths import Items, format_path
from fieldlock.model.phrases import counted
from fieldlock.model.values import Json, describe
from fieldlock.plan.result import Hunk, Plan, PlannedChange, Row
from fieldlock.report.digest import ARROW, entries_of
from fieldlock.report.hunks import changed_rows

_FEWEST_REPEATS = 3
_LONGEST_REPEATED_VALUE = 120
_LONGEST_REPEATED_PATH = 90
_LABELS = {("metadata", "labels"): "label", ("metadata", "annotations"): "annotation"}
_CHECKSUM = re.compile("(?:sha256:)?[0-9a-f]{32,}")
_CHART_LABEL = re.compile(r"(.+?)-(v?[0-9]+\.[0-9].*)")
_DIGEST_SHOWN = len("sha256:") + 12


class VersionLine(NamedTuple):
    """One change of a chart, an image or an artifact, with the objects that have it."""

    category: str
    name: str
    old: str
    new: str
    changes: list[PlannedChange]

    def __str__(self) -> str:
        is_renamed = f"{self.new}:".startswith(f"{self.name}:")
        return f"{self.category} {'' if is_renamed else f'{self.name}: '}{self.old}{ARROW}{self.new}"


def versions_of(plan: Plan) -> list[VersionLine]:
    """Charts come first."""
    found: dict[tuple[str, str, str, str], list[PlannedChange]] = {}
    for change in plan.changes:
        for key in dict.fromkeys(
            (str(category), *_compared(category, old, new)) for category, old, new in change.versions
        ):
            found.setdefault(key, []).append(change)
    # Only the labels of what it yields may show that an artifact is a chart.
    for key in [key for key in found if key[0] == "artifact" and ("chart", *key[1:]) in found]:
        found["chart", *key[1:]] += found.pop(key)
    lines = [VersionLine(*key, changes) for key, changes in found.items() if key[2] != key[3]]
    return sorted(lines, key=lambda line: (line.category != "chart", line.category, line.name))


def _compared(category: str, old: str, new: str) -> tuple[str, str, str]:
    """The name, and as much of each side as tells them apart."""
    (old_name, old_tag, old_digest), (name, tag, digest) = _parts(category, old), _parts(category, new)
    if old_name != name:
        return name, f"{old_name}:{old_tag}".rstrip(":"), f"{name}:{tag}".rstrip(":")
    if old_tag != tag:
        return name, old_tag or old_digest or "latest", tag or digest or "latest"
    return name, "@".join(filter(None, (tag, old_digest))), "@".join(filter(None, (tag, digest)))


def _parts(category: str, reference: str) -> tuple[str, str, str]:
    """The name, the tag or version, and the start of the digest."""
    if category == "chart" and ":" not in reference and (label := _CHART_LABEL.fullmatch(reference)):
        return label[1], label[2].replace("_", "+"), ""  # A label cannot hold a plus sign.
    tagged, _, digest = reference.removeprefix("docker.io/").removeprefix("library/").partition("@")
    name, colon, tag = tagged.rpartition(":")
    return (name, tag, digest[:_DIGEST_SHOWN]) if colon and "/" not in tag else (tagged, "", digest[:_DIGEST_SHOWN])


class _FieldEdit(NamedTuple):
    subject: str
    values: str
    is_metadata: bool


class Repeat(NamedTuple):
    """One change of one field, in several objects."""

    subject: str
    values: str
    changes: list[PlannedChange]
    is_metadata: bool
    """Whether it is of a label or an annotation, wherever in the object that is."""
    in_pod_templates: int
    """How many of the objects have it in the template of their pods."""

    @property
    def where(self) -> str:
        templates = f", and {counted(self.in_pod_templates, 'pod template')} among them"
        return counted(len(self.changes), "object") + (templates if self.in_pod_templates else "")


class Repeats:
    """The repeated changes of a plan. It also says whether a hunk's row is one of them."""

    def __init__(self, repeats: dict[_FieldEdit, Repeat]) -> None:
        self._repeats = repeats

    def __iter__(self) -> Iterator[Repeat]:
        return iter(self._repeats.values())

    def __len__(self) -> int:
        return len(self._repeats)

    def __contains__(self, item: object) -> bool:
        return isinstance(item, tuple) and _edit(*item) in self._repeats


def repeats_of(plan: Plan) -> Repeats:
    """An object that changes alike in several targets is printed once anyway, and counts once."""
    counts = Counter(edit for entry in entries_of(plan) for edit in _edits(entry.change))
    found: dict[_FieldEdit, list[tuple[PlannedChange, bool]]] = {}
    for change in plan.changes:
        for edit, is_in_template in _edits(change).items():
            if counts[edit] >= _FEWEST_REPEATS:
                found.setdefault(edit, []).append((change, is_in_template))
    return Repeats(
        {
            edit: Repeat(edit.subject, edit.values, [c for c, _ in where], edit.is_metadata, sum(t for _, t in where))
            for edit, where in found.items()
        }
    )


def _edits(change: PlannedChange) -> dict[_FieldEdit, bool]:
    """Each with whether it is in the metadata of a pod template."""
    edits: dict[_FieldEdit, bool] = {}
    for hunk, row in changed_rows(change):
        if edit := _edit(hunk, row):
            edits[edit] = edits.get(edit, False) or (edit.is_metadata and hunk.path[-3:-2] == ("template",))
    return edits


def _edit(hunk: Hunk, row: Row) -> _FieldEdit | None:
    """None for a change that one line cannot show in full."""
    noun = _LABELS.get(hunk.path[-2:])  # type: ignore[arg-type]
    if noun == "annotation" and _is_checksum(row.old) and _is_checksum(row.new):
        return _FieldEdit("annotations that hold a checksum", "each has a new one", is_metadata=True)
    old, new = (describe(value, _LONGEST_REPEATED_VALUE + 1) for value in (row.old, row.new))
    if old == new or max(len(old), len(new)) > _LONGEST_REPEATED_VALUE or "\\n" in old + new:
        return None
    if noun:
        return _FieldEdit(f"{noun} {row.step}", old + ARROW + new, is_metadata=True)
    last = Items() if isinstance(row.step, int) else row.step
    path = format_path((*hunk.place, last))
    return _FieldEdit(path, old + ARROW + new, is_metadata=False) if len(path) <= _LONGEST_REPEATED_PATH else None


def _is_checksum(value: Json) -> bool:
    return isinstance(value, str) and bool(_CHECKSUM.fullmatch(value))
