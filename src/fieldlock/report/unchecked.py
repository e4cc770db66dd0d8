"""What changed and was not checked: each reason once, with what would have it checked."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.model.phrases import counted, listed
from fieldlock.model.targets import Gap
from fieldlock.plan.result import Plan, PlannedChange
from fieldlock.report.digest import gap_headline

_ADD_RULES = "Give its CRD with --crds or in a snapshot, or a policy with --policy. --live asks the cluster instead."
_ADD_VERSION = (
    "Give a policy whose match.versions has this version, or the kind's CRD with --crds if that has no conversion "
    "webhook. --live asks the cluster instead."
)
_UNKNOWN_KIND = "no CRD, policy or pack describes the kind"
_PARTLY_KNOWN = "only some of the kind's rules are known, or it generates an object of an unknown kind"
_NOT_CACHED = re.compile("the chart (.+) (is not in the cache, .*)")
# A gap's reason is a sentence from wherever a build stopped. The first of these phrases that it has picks the remedy.
_REMEDIES = {
    "--offline": "Run without --offline, or keep fieldlock's cache from a run that could fetch it.",
    "could not be pulled": "Check the address and version, and log helm in to the registry if it is private.",
    "could not be fetched": "Check the address and revision, and give this run credentials if it is private.",
    "is not on PATH": "Install that program where fieldlock runs.",
    "this clone does not have": "Fetch that revision, or clone the whole history.",
    "could not be read from the cluster": "Give the kubeconfig's user permission to get it.",
    "is encrypted": "fieldlock never decrypts. Review it by eye, or plan decrypted copies as OLD and NEW.",
    "variable whose value is not known": "Keep the variable in the repository, in postBuild.substitute or a ConfigMap.",
    "needs an API": "Only its controller can expand it. Plan the objects that it generates as OLD and NEW.",
    "plugins are never run": "Run the plugin yourself on both sides, and plan its output as OLD and NEW.",
    "a submodule,": "Run fieldlock in the submodule's own repository.",
    "not this repository": "Run fieldlock in that repository.",
}


class Reason(NamedTuple):
    """One reason why something was not checked, with everything that it applies to."""

    headline: str
    reason: str
    subjects: list[str]
    """What it applies to, each with its targets and its file."""
    remedy: str | None = None
    """None where the reason says it, or where nothing is known to help."""


def broken_builds(plan: Plan) -> list[Reason]:
    """The gaps whose new side does not build."""
    return _gap_reasons(gap for gap in plan.gaps if gap.does_not_build)


def not_checked(plan: Plan) -> list[Reason]:
    """The other gaps, and the changed objects that no rule judged."""
    return [*_gap_reasons(gap for gap in plan.gaps if not gap.does_not_build), *unchecked_objects(plan)]


def unchecked_objects(plan: Plan) -> list[Reason]:
    """Those that no gap names."""
    explained = {(gap.target, gap.subject) for gap in plan.gaps}
    unchecked = [change for change in plan.changes if change.is_unchecked]
    by_reason: dict[tuple[str, str], list[PlannedChange]] = {}
    for change in unchecked:
        if (change.target, str(change.id)) not in explained:
            by_reason.setdefault(_reason_and_remedy(change), []).append(change)
    headline = f"{counted(sum(map(len, by_reason.values())), 'changed object')} not checked"
    return [Reason(headline, reason, _by_kind(changes), remedy) for (reason, remedy), changes in by_reason.items()]


def _reason_and_remedy(change: PlannedChange) -> tuple[str, str]:
    if change.policy_versions:
        return f"the kind's policies are only for other API versions: {listed(change.policy_versions)}", _ADD_VERSION
    return _PARTLY_KNOWN if change.checked_by else _UNKNOWN_KIND, _ADD_RULES


def _by_kind(changes: list[PlannedChange]) -> list[str]:
    names: dict[str, dict[str, None]] = {}
    for change in changes:
        name = f"{change.id.namespace}/{change.id.name}".removeprefix("/")
        names.setdefault(f"{change.id.kind} ({change.api_version})", {})[name] = None
    return [f"{kind}: {listed(each)}" for kind, each in names.items()]


def _gap_reasons(gaps: Iterable[Gap]) -> list[Reason]:
    by_category: dict[str, list[Gap]] = {}
    for gap in gaps:
        by_category.setdefault(gap.category, []).append(gap)
    reasons = []
    for group in by_category.values():
        headline = gap_headline(group)
        by_reason: dict[str, list[Gap]] = {}
        for gap in map(_with_chart_in_subject, group):
            by_reason.setdefault(gap.reason, []).append(gap)
        found = [
            Reason(headline, reason, _subjects(alike), remedy_for(alike[0])) for reason, alike in by_reason.items()
        ]
        reasons += sorted(found, key=lambda reason: reason.remedy or "")
    return reasons


def _with_chart_in_subject(gap: Gap) -> Gap:
    """So that all charts that are not in the cache have one reason."""
    if found := _NOT_CACHED.fullmatch(gap.reason):
        return replace(gap, subject=f"{gap.subject} with {found[1]}", reason=f"the chart {found[2]}")
    return gap


def _subjects(gaps: list[Gap]) -> list[str]:
    """One class can leave the same gap in a whole fleet, so Clusters with one place share a line."""
    by_subject: dict[str, list[Gap]] = {}
    for gap in gaps:
        by_subject.setdefault(gap.subject, []).append(gap)
    by_place: dict[tuple[str, object], list[str]] = {}
    for subject, alike in by_subject.items():
        targets, location = ", ".join(dict.fromkeys(gap.target for gap in alike if gap.target)), alike[0].location
        within = f"in {targets}" if targets not in ("", subject) else ""
        place = [within, str(location) if location and str(location) != subject else ""]
        by_place.setdefault(("; ".join(filter(None, place)), alike[0].category == "cluster" or subject), []).append(
            subject
        )
    return [", ".join(subjects) + (f" ({place})" if place else "") for (place, _), subjects in by_place.items()]


def remedy_for(gap: Gap) -> str | None:
    if gap.was_as_broken:
        return "It failed in the same way before this change. Nothing in it is checked until it is mended."
    if gap.old_side_failed:
        return "Nothing needs doing: once this is merged, later changes are compared as usual."
    return None if gap.broken else next((remedy for phrase, remedy in _REMEDIES.items() if phrase in gap.reason), None)
