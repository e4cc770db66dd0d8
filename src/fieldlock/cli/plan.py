"""`fieldlock plan`."""

import os
import sys
from collections.abc import Sequence
from typing import Any, get_args

import click
from msgspec.structs import replace

from fieldlock.appliers.applier import ApplierFlags
from fieldlock.appliers.registry import APPLIERS
from fieldlock.cli.configured import configured_options
from fieldlock.cli.output import write_file
from fieldlock.cli.policies import crds_option, policy_option
from fieldlock.cli.progress import ProgressBar
from fieldlock.gitops.read import read_paths
from fieldlock.inputs.config import Config, find_config, read_config
from fieldlock.inputs.options import ChartOptions, SourceOptions
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.targets import Inputs
from fieldlock.plan.options import FailOn, PlanOptions
from fieldlock.plan.result import Plan
from fieldlock.plan.run import run
from fieldlock.report.json import plan_as_json
from fieldlock.report.terminal import Painter, wants_colour, width_of
from fieldlock.report.text import plan_as_text


# Most runs need none of these three, and start sooner without them.
def _plan_as_markdown(plan: Plan) -> str:
    from fieldlock.report.markdown import plan_as_markdown

    return plan_as_markdown(plan)


def _plan_as_annotations(plan: Plan) -> str:
    from fieldlock.report.github import plan_as_annotations

    return plan_as_annotations(plan)


def _plan_as_html(plan: Plan) -> str:
    from fieldlock.report.html.page import plan_as_html

    return plan_as_html(plan)


_REPORTS = {
    "text": lambda plan: plan_as_text(plan, Painter(wants_colour(sys.stdout), width_of(sys.stdout))),
    "json": plan_as_json,
    "markdown": _plan_as_markdown,
    "github": _plan_as_annotations,
    "html": _plan_as_html,
}


@click.command("plan", short_help="Say what applying a change would do to each object.")
@click.argument("paths", nargs=-1, metavar="(--git REF [PATH]... | OLD NEW)")
@click.option(
    "--git",
    metavar="REF",
    help="Plan the working tree against its merge base with REF. Paths, if any are given, narrow it down.",
)
@click.option(
    "--staged", is_flag=True, help="With --git: plan what is staged for the next commit, not the working tree."
)
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Skip paths, as in .gitignore. Repeatable.")
@click.option("--offline", is_flag=True, help="Fetch no chart, remote base or other source; use what is cached.")
@click.option("--helmfile", is_flag=True, help="Template Helmfiles. They can run any command, so you must trust them.")
@click.option("--config", metavar="FILE", help="The config file.  [default: .fieldlock.yaml at the repository's root]")
@click.option("-n", "--namespace", help="The namespace of objects that name none, and of a chart's release.")
@click.option("-f", "--values", metavar="FILE", multiple=True, help="A values file for a chart. Repeatable.")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="A value for a chart. Repeatable.")
@click.option("--release-name", metavar="NAME", help="The name of a chart's release.")
@policy_option
@crds_option("CRDs that are not in the inputs")
@click.option(
    "--kubernetes-version",
    metavar="MINOR",
    help=f"The version of Kubernetes to answer for.  [default: {DEFAULT_KUBERNETES_VERSION}]",
)
@click.option("--sandbox", is_flag=True, help="Have a throwaway real API server decide. Needs no cluster.")
@click.option("--live", is_flag=True, help="Take OLD from a cluster and confirm with dry runs. Give NEW alone.")
@click.option("--kubeconfig", metavar="FILE", help="With --live: the kubeconfig, if not the one kubectl uses.")
@click.option("--context", metavar="NAME", help="With --live: the kubeconfig's context, if not the current one.")
@click.option(
    "--applier",
    type=click.Choice(list(APPLIERS)),
    help="What applies the objects, where the input does not show it.",
)
@click.option("--forced", is_flag=True, help="The applier has force on for every object.")
@click.option("--server-side/--client-side", default=None, help="How the applier applies, if not in its default way.")
@click.option("-o", "--output", type=click.Choice(list(_REPORTS)), default="text", show_default=True)
@click.option("--markdown-file", metavar="FILE", help="Also write the Markdown report to this file.")
@click.option("--html-file", metavar="FILE", help="Also write the HTML report, with diffs, to this file.")
@click.option("--diff", is_flag=True, help="Also show version changes, YAML hunks and new objects.")
@click.option(
    "--fail-on",
    type=click.Choice(get_args(FailOn)),
    default="replace",
    show_default=True,
    help="Exit with 1 on this action or a worse one. A deletion that loses data counts as a replace.",
)
@click.option("--strict", is_flag=True, help="Also fail if something changed that could not be checked.")
def command(**given: Any) -> None:
    """Say what applying a change would do to each object.

    With --git, the change is that of your branch and working tree. Otherwise it is from OLD to NEW, which are files,
    folders, or - for standard input. The exit status is 0 if nothing blocks, 1 if something does, and 2 for bad usage
    or input.

    \b
    Examples:
      fieldlock plan --git origin/main --diff
      fieldlock plan old.yaml new.yaml
      kubectl get deploy -o yaml | fieldlock plan - manifests/ -o json
    """
    _check_usage(given)
    notices: list[str] = []
    config = read_config(file, notices.append) if (file := given["config"] or find_config()) else Config()
    plan = _plan(given, *_options(given, config))
    plan = replace(plan, notices=[*notices, *plan.notices])
    # The page always has the diffs, and the other reports only with --diff.
    asked_for = plan.without_diffs() if _has_page(given) and not given["diff"] else plan
    if given["markdown_file"] is not None:
        write_file(given["markdown_file"], _plan_as_markdown(asked_for))
    if given["html_file"] is not None:
        write_file(given["html_file"], _plan_as_html(plan))
    sys.stdout.write(_REPORTS[given["output"]](plan if given["output"] == "html" else asked_for))
    sys.stdout.flush()
    raise SystemExit(int(plan.fails))


def _check_usage(given: dict[str, Any]) -> None:
    if given["staged"] and given["git"] is None:
        raise click.UsageError("--staged needs --git, as in --staged --git HEAD")
    if given["live"]:
        for name in ("sandbox", "git", "kubernetes_version"):
            if given[name]:
                raise click.UsageError(f"--{name.replace('_', '-')} does not go with --live, where the cluster decides")
        if len(given["paths"]) != 1:
            raise click.UsageError("with --live, give NEW alone: a file, a folder, or - for standard input")
        return
    for name in ("kubeconfig", "context"):
        if given[name] is not None:
            raise click.UsageError(f"--{name} needs --live")
    if given["git"] is None and len(given["paths"]) != 2:
        raise click.UsageError("give OLD and NEW (each a file, a folder, or - for standard input), or --git REF")
    if given["git"] == "":
        raise click.UsageError("--git needs a branch or commit, such as origin/main")


def _applier_flags(given: dict[str, Any]) -> ApplierFlags:
    flags = ApplierFlags(applier=given["applier"], force=given["forced"], server_side=given["server_side"])
    if flags.applier and (error := APPLIERS[flags.applier].usage_error(flags)):
        raise click.UsageError(error)
    return flags


def _has_page(given: dict[str, Any]) -> bool:
    return given["output"] == "html" or given["html_file"] is not None


def _options(given: dict[str, Any], config: Config) -> tuple[SourceOptions, PlanOptions]:
    """Flags add to the config file's lists, and override the rest."""
    config = replace(
        config,
        policies=(*config.policies, *given["policy_paths"]),
        crds=(*config.crds, *given["crd_paths"]),
        exclude=(*config.exclude, *given["exclude"]),
        snapshot=None if given["live"] else config.snapshot,
        targets=config.targets if given["git"] else (),
    )
    chart = ChartOptions(values=given["values"], settings=given["settings"], release_name=given["release_name"])
    if config.targets and (chart.values or chart.settings or chart.release_name):
        raise click.UsageError("the config file names targets, so give values and releaseName there")
    source, options = configured_options(config, given["kubernetes_version"], given["applier"])
    source = replace(source, offline=given["offline"], runs_helmfile=given["helmfile"], chart=chart)
    return source, replace(
        options,
        namespace=given["namespace"],
        flags=_applier_flags(given),
        gate=replace(options.gate, fail_on=given["fail_on"], strict=given["strict"]),
        diff=given["diff"] or _has_page(given),
        old_is_commit=bool(given["git"]),
    )


def _plan(given: dict[str, Any], source: SourceOptions, options: PlanOptions) -> Plan:
    # The API client needs urllib3 and cryptography, which take longer to import than a small plan takes to make.
    if given["live"]:
        from fieldlock.cluster.client import connect
        from fieldlock.plan.dry_run.live import LiveCluster

        with connect(given["kubeconfig"], given["context"]) as client:
            namespace = options.namespace or client.namespace
            # A chart is templated as it would be for this cluster.
            options = replace(options, kubernetes_version=client.server_version(), namespace=namespace)
            inputs = _read((os.devnull, *given["paths"]), given, source, options)
            with ProgressBar() as progress:
                return run(inputs, options, LiveCluster(client, namespace, progress))
    inputs = _read(given["paths"], given, source, options)
    if given["sandbox"]:
        from fieldlock.plan.dry_run.sandbox.server import Sandbox

        with ProgressBar() as progress, Sandbox(progress) as sandbox:
            return run(inputs, options, sandbox)
    return run(inputs, options)


def _read(paths: Sequence[str], given: dict[str, Any], source: SourceOptions, options: PlanOptions) -> Inputs:
    chart = replace(source.chart, namespace=options.namespace)
    with ProgressBar() as bar:
        source = replace(source, kubernetes_version=options.kubernetes_version, chart=chart, progress=bar)
        if given["git"]:
            from fieldlock.gitops.trees import read_branch

            return read_branch(given["git"], paths, source, staged=given["staged"])
        return read_paths(paths[0], paths[1], source)
