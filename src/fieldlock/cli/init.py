"""`fieldlock init`."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click
from msgspec.structs import replace

from fieldlock.cli.configured import configured_options
from fieldlock.cli.output import write_file
from fieldlock.cli.progress import ProgressBar
from fieldlock.gitops.generators.flux.applied_root import flux_would_apply
from fieldlock.gitops.generators.registry import APPLYING_KINDS
from fieldlock.gitops.trees import read_trees
from fieldlock.inputs.config import CONFIG_NAMES, Config, find_config, read_config
from fieldlock.inputs.files import repository_root
from fieldlock.inputs.git import Commit, GitRepository
from fieldlock.inputs.options import SourceOptions
from fieldlock.model.errors import InputError
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.result import Plan
from fieldlock.plan.run import run
from fieldlock.plan.survey import Replay, survey_of
from fieldlock.report.starter_config import starter_config
from fieldlock.report.survey import ROOT_IS_APPLIED, history_as_text, next_steps, survey_as_text
from fieldlock.report.terminal import Painter, wants_colour, width_of


@click.command("init", short_help="Survey this repository, and write a config file for plan.")
@click.option("--offline", is_flag=True, help="Fetch no chart, remote base or other source; use what is cached.")
@click.option(
    "--history",
    metavar="N",
    type=click.IntRange(1, 100_000),
    help="Also plan this branch's last N merges or commits, and show which would have been blocked.",
)
@click.option("--all", "lists_all", is_flag=True, help="Print each list in full, not just its first few lines.")
def command(offline: bool, history: int | None, lists_all: bool = False) -> None:
    """Build everything in this git repository, and say what plan can check and how to run it in CI.

    It writes a commented .fieldlock.yaml if there is none, and changes nothing else. With --history, past commits are
    judged by today's config file and policies, and a chart's version range means what it does today.

    \b
    Example:
      fieldlock init --history 20
    """
    if repository_root(os.curdir) is None:
        raise InputError("run init in a git repository; to compare two folders, use `fieldlock plan OLD NEW`")
    existing, paint = find_config(), Painter(wants_colour(sys.stdout), width_of(sys.stdout))
    config = read_config(existing, lambda notice: _show(paint.prose(notice, 0, "yellow"))) if existing else Config()
    source, options = configured_options(config)
    source, options = replace(source, offline=offline), replace(options, old_is_commit=True)
    with GitRepository() as git:
        with ProgressBar() as bar:
            inputs = read_trees(git, git.compare_with_nothing(), (), replace(source, progress=bar))
        undelivered = {each.name for each in inputs.targets if each.is_undelivered}
        survey = survey_of(run(inputs, options), undelivered, APPLYING_KINDS)
        _show(survey_as_text(survey, paint, lists_all=lists_all))
        if history:
            commits, replays = git.last_commits(history), []
            with ProgressBar() as bar:
                for done, commit in enumerate(commits):
                    bar("Planning past commits", done, len(commits))
                    replays.append(_replay(commit, source, options))
            is_cut_short = len(commits) < history and git.is_shallow()
            _show(history_as_text(replays, paint, is_cut_short=is_cut_short, lists_all=lists_all))
        file = existing or os.path.relpath(os.path.join(git.root, CONFIG_NAMES[0]))
        # Even a link that leads nowhere keeps its name.
        if is_written := not os.path.lexists(file):
            write_file(file, starter_config(survey, options.kubernetes_version, datetime.now(UTC).date()), mode="x")
        _show([paint(f"Wrote {file}, with every option commented out." if is_written else f"Left {file} as it is.")])
        if is_written and flux_would_apply(CONFIG_NAMES[0], Path(git.root), inputs):
            _show(paint.prose(ROOT_IS_APPLIED, 0, "yellow"))
        click.echo("\n".join(next_steps(git.default_branch(), git.remote_urls(), paint)))


def _replay(commit: Commit, source: SourceOptions, options: PlanOptions) -> Replay:
    replay = Replay(commit.id, commit.day, commit.subject, None)
    try:
        plan = _plan_of(commit, source, options)
    except InputError as error:
        return replay._replace(error=str(error))
    if broken := frozenset(gap.subject for gap in plan.blocking_gaps):
        # Planning the way back builds the same things as they were before the commit.
        with suppress(InputError):
            back = _plan_of(commit._replace(id=commit.parent, parent=commit.id), source, options)
            replay = replay._replace(broken_before=broken & {gap.subject for gap in back.gaps if gap.does_not_build})
    notable = [each for each in plan.changes if each.blocks or each.is_unchecked]
    return replay._replace(plan=replace(plan, changes=notable))


def _plan_of(commit: Commit, source: SourceOptions, options: PlanOptions) -> Plan:
    # A repository keeps what it has parsed, so one for all commits would grow with the history.
    with GitRepository() as git:
        return run(read_trees(git, git.compare_commit(commit), (), source), options)


def _show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines) + "\n")
