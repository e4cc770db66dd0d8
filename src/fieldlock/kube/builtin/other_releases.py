"""What other releases make of a field or a change that this one refuses, so that a finding can name them."""

import functools
import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.builtin.locks import Update, may_be_broken, violations_of
from fieldlock.kube.builtin.rule_files import locks_in
from fieldlock.kube.builtin.schema import FieldSchema, KindSchema
from fieldlock.kube.field_errors import FieldError, is_wrong_type
from fieldlock.kube.releases import NEWEST_MINOR, SUPPORTED_MINORS, nearest_supported
from fieldlock.model.findings import Finding
from fieldlock.model.objects import group_kind_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change, Rule
from fieldlock.model.spelling import one_edit_apart
from fieldlock.model.values import JsonObject

_MISSPELT_LIKENESS = 0.88


def flag_advice(minor: int, what_it_does: str) -> str:
    return f"Kubernetes 1.{minor} {what_it_does}; if the cluster runs it, pass --kubernetes-version 1.{minor}"


def releases_after(minor: int) -> list[int]:
    return [later for later in SUPPORTED_MINORS if later > nearest_supported(minor)]


def releases_with_field(obj: JsonObject, path: FieldPath) -> list[int]:
    """The supported releases in which the object's kind has that field, whether or not a feature gate drops it."""
    return [minor for minor in SUPPORTED_MINORS if _schema_at(obj, path, minor)]


def explained(error: FieldError, obj: JsonObject, minor: int) -> FieldError:
    """The error for an unknown field, with what other releases say of the field."""
    path, having = error.path, releases_with_field(obj, error.path)
    if not having:
        return error
    if having[-1] < minor:
        return error._replace(hint=f"Kubernetes 1.{having[-1]} was the last release to have this field")
    keeping = [it for it in having if not _is_dropped(obj, path, it)]
    gated = "has this field, behind a feature gate that is off by default"
    hint = flag_advice(keeping[0], "has this field") if keeping else flag_advice(having[0], gated)
    # In these words it is no unknown field to an applier, which may have the later types and so not drop it.
    return FieldError(path, f"is not a field before Kubernetes 1.{having[0]}, and 1.{minor} refuses it", hint)


def may_be_a_new_field(obj: JsonObject, path: FieldPath, minor: int) -> bool:
    """Whether a release later than any supported one may have a field that the newest supported one lacks."""
    if minor <= NEWEST_MINOR or releases_with_field(obj, path):
        return False
    parent = _schema_at(obj, path[:-1], NEWEST_MINOR)
    return parent is not None and not any(is_misspelling(str(path[-1]), name) for name in parent.struct.fields)


def is_misspelling(written: str, name: str) -> bool:
    """Stricter than a suggestion, since a new field is often named like an old one: `defaultUser`, `defaultMode`."""
    written, name = re.sub("[-_ ]", "", written[:100]).casefold(), name.casefold()
    return one_edit_apart(written, name) or SequenceMatcher(None, written, name).ratio() >= _MISSPELT_LIKENESS


def _is_dropped(obj: JsonObject, path: FieldPath, minor: int) -> bool:
    """Whether a feature gate drops the field, or one that holds it."""
    parents = ((_schema_at(obj, path[:depth], minor), step) for depth, step in enumerate(path))
    return any(parent and parent.form == "struct" and step in parent.struct.gated for parent, step in parents)


def _schema_at(obj: JsonObject, path: FieldPath, minor: int) -> FieldSchema | None:
    served = facts_for(minor).kinds.get(f"{obj.get('apiVersion')} {obj.get('kind')}")
    return _bare_schema(minor, served.type).at(path) if served else None


@functools.cache
def _bare_schema(minor: int, root_type: str) -> FieldSchema:
    return KindSchema(minor, {}, root_type).root


def first_release_to_allow(update: Update, path: FieldPath, minor: int) -> int | None:
    """The first later release whose locks let the value at `path` change."""
    kind = group_kind_of(update.new)
    for later in releases_after(minor):
        if locks_in(kind, later) != locks_in(kind, later - 1):
            locks = (lock for lock in locks_in(kind, later) if may_be_broken(lock, update.old, update.new))
            if not any(it.certain and it.path == path for lock in locks for it in violations_of(lock, update)):
                return later
    return None


class WithLaterReleases(NamedTuple):
    """A kind's rule, with a hint on each finding that the same rule of a later release does not have."""

    rule: Rule
    minor: int
    rule_in: Callable[[int], Rule]
    rule_names: tuple[str, ...]
    """Only the findings of these rules get a hint."""

    def check(self, change: Change) -> Iterable[Finding]:
        findings = list(self.rule.check(change))
        paths = {finding.path for finding in findings if finding.rule in self.rule_names}
        later = releases_after(self.minor) if paths else []
        # Most faults are faults in every release, which one look at the newest shows.
        if not later or not (paths := self._accepted(paths, change, later[-1])):
            return findings
        first = {path: minor for minor in reversed(later) for path in self._accepted(paths, change, minor)}
        return [
            replace(it, hint=flag_advice(first[it.path], "accepts this"))
            if it.rule in self.rule_names and it.path in first
            else it
            for it in findings
        ]

    def _accepted(self, paths: set[FieldPath], change: Change, minor: int) -> set[FieldPath]:
        findings = list(self.rule_in(minor).check(change))
        # Nothing is validated beside a value of the wrong type.
        if any(map(is_wrong_type, findings)):
            return set()
        return paths - {finding.path for finding in findings if finding.rule in self.rule_names}
