"""What `fieldlock init` prints."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from fieldlock.appliers.registry import APPLIERS
from fieldlock.model.paths import format_path
from fieldlock.model.phrases import counted, listed
from fieldlock.model.targets import Gap
from fieldlock.plan.result import Plan, Status
from fieldlock.plan.survey import Replay, Survey, SurveyedTarget
from fieldlock.report.digest import CONFIG_FILE, destruction_of, look_of
from fieldlock.report.starter_config import SNAPSHOT_FILE
from fieldlock.report.terminal import Painter
from fieldlock.report.unchecked import remedy_for

ROOT_IS_APPLIED: Final = (
    f"Before you set an option, add the line /{CONFIG_FILE} to .sourceignore. A Flux Kustomization applies this "
    "repository's root, which has no kustomization.yaml, so Flux would take the file for a manifest and fail."
)
_MOST_TARGETS: Final = 10
_MOST_EXAMPLES: Final = 3
_WORKFLOW: Final = """\
on: pull_request
permissions: {contents: read, pull-requests: write}
concurrency: {group: "fieldlock-${{ github.ref }}", cancel-in-progress: true}
jobs:
  fieldlock:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0}
      - uses: OWNER/fieldlock@REF
        with: {args: --diff}"""
_GITLAB_JOB: Final = """\
fieldlock:
  image: condaforge/miniforge3
  rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}]
  variables: {GIT_DEPTH: "0"}
  script:
    - conda create --yes --prefix /opt/tools python=3.12 pip kubernetes-helm kustomize
    - export PATH="/opt/tools/bin:$PATH"
    - pip install "git+https://github.com/OWNER/fieldlock@REF"
    - fieldlock plan --git "$CI_MERGE_REQUEST_DIFF_BASE_SHA\""""


def survey_as_text(survey: Survey, paint: Painter, *, lists_all: bool) -> Iterator[str]:
    if not survey.objects and not survey.plan.gaps:
        yield "No Kubernetes objects were found in this repository."
        return
    if survey.targets:
        yield paint(_found(survey.targets), "bold")
        yield from _indented(_first(map(_target, survey.targets), _MOST_TARGETS, lists_all), paint)
        yield ""
    yield paint("What can be checked", "bold")
    yield from _indented(_share(survey), paint)
    for heading, parts in ((None, _improvements(survey)), ("Not built or read", _gaps(survey))):
        for index, (lead, details) in enumerate(parts):
            yield from ["", paint(heading, "bold")] if heading and not index else [""]
            yield from _indented([lead], paint)
            yield from _indented(_first(details, _MOST_EXAMPLES, lists_all), paint, 4)


def _found(targets: Sequence[SurveyedTarget]) -> str:
    clusters = sum(each.is_cluster for each in targets)
    applied = sum(any(each.appliers) and not (each.is_cluster or each.is_undelivered) for each in targets)
    unapplied = len(targets) - clusters - applied
    parts = {
        counted(clusters, "cluster"): clusters,
        f"{counted(applied, 'other') if clusters else applied} with an applier": applied,
        f"{unapplied} with no applier": unapplied,
    }
    return f"Found {counted(len(targets), 'target')}: {', '.join(part for part, count in parts.items() if count)}"


def _target(target: SurveyedTarget) -> str:
    appliers = [APPLIERS[name].title for name, _ in target.appliers.most_common() if name]
    how = f"applied by {' and '.join(appliers)}" if appliers else "no applier found"
    if target.is_undelivered:
        how = "nothing here delivers them, so they do not block"
    return f"{target.name or '(plain files)'}: {counted(target.objects, 'object')}, {how}"


def _share(survey: Survey) -> Iterator[str]:
    checked, gaps = survey.objects - survey.unchecked_kinds.total(), survey.plan.gaps
    if survey.objects and gaps:
        # A percentage would read as a share of the whole repository.
        yield f"{checked} of the {counted(survey.objects, 'object')} that could be built."
    elif survey.objects:
        # Rounded down, so that 100% means all.
        yield f"{checked} of the {counted(survey.objects, 'object')} found ({100 * checked // survey.objects}%)."
    if gaps:
        yield f"Nothing is known of what could not be built or read: {_counted_by_category(gaps)}."


def _gaps(survey: Survey) -> Iterator[tuple[str, Iterable[str]]]:
    """Each remedy, with the gaps that it is for."""
    by_advice: dict[str, list[Gap]] = {}
    for gap in survey.plan.gaps:
        repair = "A change to what does not build will block. Repair it, or list it under exclude if it is not in use."
        advice = repair if gap.broken and not gap.is_undelivered else remedy_for(gap)
        by_advice.setdefault(advice or "", []).append(gap)
    for advice, gaps in sorted(by_advice.items(), key=lambda each: (not each[0], -len(each[1]))):
        yield f"{_counted_by_category(gaps)}. {advice or 'See the reason for each.'}", _examples(gaps)


def _improvements(survey: Survey) -> Iterator[tuple[str, Iterable[str]]]:
    """Each with what it is for."""
    if kinds := survey.unchecked_kinds:
        lead = (
            f"No known rules: {counted(kinds.total(), 'object')}. Record your cluster's CRDs with "
            f"`fieldlock snapshot {SNAPSHOT_FILE}` and set snapshot in {CONFIG_FILE}, or name their files under crds."
        )
        yield lead, (f"{kind}: {count}" for kind, count in kinds.most_common())
    if invalid := [each for each in survey.plan.changes if each.blocks and each.applied_verdict.errors]:
        lead = (
            f"Refused if created anew: {counted(len(invalid), 'object')}. If your cluster accepts them, "
            f"set its kubernetesVersion or snapshot in {CONFIG_FILE}."
        )
        faults = ((each.id, each.applied_verdict.errors[0]) for each in invalid)
        yield lead, (f"{key}: {format_path(it.path)}: {it.message}" for key, it in faults)
    yield from ((notice, ()) for notice in survey.plan.notices)


def _counted_by_category(gaps: Iterable[Gap]) -> str:
    counts = Counter(category for category, _ in dict.fromkeys((gap.category, gap.subject) for gap in gaps))
    *others, last = (counted(count, category) for category, count in counts.most_common())
    return f"{', '.join(others)} and {last}" if others else last


def _examples(gaps: Iterable[Gap]) -> list[str]:
    """One gap of each category comes first, so that the few that are shown differ."""
    seen: Counter[str] = Counter()
    ranked = []
    for gap in {(gap.category, gap.subject): gap for gap in gaps}.values():
        seen[gap.category] += 1
        ranked.append((seen[gap.category], f"{gap.subject}: {gap.reason}"))
    return [line for _, line in sorted(ranked)]


def history_as_text(replays: Sequence[Replay], paint: Painter, *, is_cut_short: bool, lists_all: bool) -> Iterator[str]:
    """`is_cut_short` says that the clone lacks commits which were asked for."""
    yield paint(f"History: {counted(len(replays), 'commit')} of this branch, with each merge as one", "bold")
    counts = Counter(each.plan.status if each.plan else None for each in replays)
    summary = (
        f"{counts[Status.BLOCKED]} would have been blocked, {counts[Status.INCOMPLETE]} not fully checked, "
        f"and {counts[Status.PASSED]} passed."
    )
    inherited = sum(map(_met_old_breakage, replays))
    old = [f"In {inherited} of them, something was already broken before the commit."] if inherited else []
    failed = [f"{counts[None]} could not be planned."] if counts[None] else []
    cut = ["This clone is shallow. Run `git fetch --unshallow` to go further back."] if is_cut_short else []
    yield from _indented([" ".join([summary, *old, *failed, *cut])], paint)
    for each in replays:
        if each.plan is None or each.plan.fails:
            yield ""
            yield "  " + paint(f"{each.commit[:9]} {each.day} {each.subject}", "red")
            causes = _causes(each.plan, each.broken_before) if each.plan else [f"Not planned: {each.error}"]
            yield from _indented(_first(causes, _MOST_EXAMPLES, lists_all), paint, 4)
    if counts[Status.BLOCKED]:
        yield ""
        yield from _indented(["To see one in full, check it out and run `fieldlock plan --git HEAD^`."], paint)


def _met_old_breakage(replay: Replay) -> bool:
    return bool(replay.broken_before or (replay.plan and any(gap.was_as_broken for gap in replay.plan.gaps)))


def _causes(plan: Plan, broken_before: frozenset[str]) -> Iterator[str]:
    for gap in plan.gaps:
        if gap in plan.blocking_gaps:
            before = ", and did not before this commit either" if gap.subject in broken_before else ""
            yield f"{gap.subject} does not build{before}: {gap.reason}"
    for change in sorted(plan.changes, key=lambda change: not destruction_of(change)):
        if change.blocks:
            paths = listed(
                dict.fromkeys(format_path(each.path) for each in change.applied_verdict.refusals if each.path)
            )
            details = "; ".join(filter(None, (paths, destruction_of(change))))
            yield f"{change.id} {look_of(change).phrase}" + (f" ({details})" if details else "")


def next_steps(branch: str, remotes: Iterable[str], paint: Painter) -> Iterator[str]:
    yield paint("Next", "bold")
    yield from _indented([f"Edit a manifest, then run `fieldlock plan --git {branch} --diff`."], paint)
    yield ""
    urls = " ".join(remotes)
    if "gitlab" in urls:
        lead, lines = "Add this to .gitlab-ci.yml.", _GITLAB_JOB
    elif "github" in urls:
        lead, lines = "Save this as .github/workflows/fieldlock.yaml.", _WORKFLOW
    else:
        yield from _indented(["In CI, fetch the whole history and run that command. Exit status 1 blocks."], paint)
        return
    yield from _indented([f"{lead} OWNER and REF say where you get fieldlock from."], paint)
    yield ""
    yield from (f"    {line}" for line in lines.split("\n"))


def _first(lines: Iterable[str], most: int, lists_all: bool) -> list[str]:
    every = list(dict.fromkeys(lines))
    if lists_all or len(every) <= most + 1:
        return every
    return [*every[:most], f"and {len(every) - most} more, which --all lists"]


def _indented(sentences: Iterable[str], paint: Painter, indent: int = 2) -> Iterator[str]:
    return (" " * indent + line for sentence in sentences for line in paint.prose(sentence, indent))
