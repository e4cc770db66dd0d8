"""The options of `plan` that say where OLD and NEW come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from fieldlock.cli.progress import ProgressBar
from fieldlock.cli.settings import PlanSettings
from fieldlock.gitops.line_ends import as_flux_reads
from fieldlock.gitops.read import read_branch, read_paths
from fieldlock.inputs.config import find_config
from fieldlock.inputs.options import ChartOptions, SourceOptions
from fieldlock.model.objects import ApplierName, GroupKind, group_kind_of, name_of
from fieldlock.model.targets import Inputs, Target
from fieldlock.model.versions import DEFAULT_KUBERNETES_VERSION
from fieldlock.plan.review.recognise import applier_marked_on

INPUT_OPTIONS = (
    click.argument("paths", nargs=-1, metavar="OLD NEW"),
    click.option(
        "--git",
        metavar="REF",
        help="Plan the working tree against its merge base with REF. Paths, if any are given, narrow it down.",
    ),
    click.option("--exclude", metavar="PATTERN", multiple=True, help="Skip paths, as in .gitignore. Repeatable."),
    click.option("--offline", is_flag=True, help="Pull no chart and fetch no remote base; use what is cached."),
    click.option(
        "--config", metavar="FILE", help="The config file.  [default: .fieldlock.yaml at the repository's root]"
    ),
    click.option("-n", "--namespace", help="The namespace of objects that name none, and of a chart's release."),
    click.option("-f", "--values", metavar="FILE", multiple=True, help="A values file for a chart. Repeatable."),
    click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A value for a chart. Repeatable."),
    click.option("--release-name", metavar="NAME", help="The name of a chart's release."),
)


def read_settings(options: dict[str, Any]) -> PlanSettings:
    config = None
    if file := options["config"] or find_config():
        from fieldlock.inputs.config import read_config

        config = read_config(file)
    return PlanSettings(
        policy_paths=(*(config.policies if config else ()), *options["policy_paths"]),
        crd_paths=(*(config.crds if config else ()), *options["crd_paths"]),
        kubernetes_version=options["kubernetes_version"] or (config.kubernetes_version if config else None),
        allow=config.allow if config else (),
        config=config,
    )


def read_inputs(options: dict[str, Any], settings: PlanSettings) -> Inputs:
    paths = options["paths"]
    if options["git"] is None and len(paths) != 2:
        raise click.UsageError("give OLD and NEW (each a file, a folder, or - for standard input), or --git REF")
    if options["git"] == "":
        raise click.UsageError("--git needs a branch or commit, such as origin/main")
    with _source_options(options, settings) as source_options:
        if options["git"]:
            inputs = read_branch(options["git"], paths, source_options)
        else:
            inputs = read_paths(paths[0], paths[1], source_options)
    return Inputs([_as_applier_reads(target, options["applier"]) for target in inputs.targets], inputs.gaps)


def _as_applier_reads(target: Target, named: ApplierName | None) -> Target:
    if applier := named or target.applier:
        return as_flux_reads(target, lambda _: True) if applier == "flux" else target

    @cache
    def marked() -> set[tuple[GroupKind, str]]:
        objects = (each.value for each in (*target.old, *target.new))
        return {(group_kind_of(obj), name_of(obj)) for obj in objects if applier_marked_on(obj) == "flux"}

    # A file may leave out the namespace that the stored object has.
    return as_flux_reads(target, lambda identity: (identity.group_kind, identity.name) in marked())


@contextmanager
def _source_options(options: dict[str, Any], settings: PlanSettings) -> Iterator[SourceOptions]:
    config = settings.config
    chart = ChartOptions(
        values=options["values"],
        settings=options["settings"],
        release_name=options["release_name"],
        namespace=options["namespace"],
    )
    targets = config.targets if config and options["git"] else ()
    if targets and (chart.values or chart.settings or chart.release_name):
        raise click.UsageError("the config file names targets, so give values and releaseName there")
    with ProgressBar() as bar:
        yield SourceOptions(
            kubernetes_version=settings.kubernetes_version or DEFAULT_KUBERNETES_VERSION,
            applier=options["applier"] or (config.applier if config else None),
            exclude=(*(config.exclude if config else ()), *options["exclude"]),
            offline=options["offline"],
            chart=chart,
            targets=tuple(target.as_options(options["kubernetes_version"]) for target in targets),
            progress=lambda done, total: bar("Building", done, total),
        )
