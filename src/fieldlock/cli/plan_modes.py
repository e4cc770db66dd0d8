"""The options of `plan` that say who judges."""

import os
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from fieldlock.cli.plan_inputs import read_inputs
from fieldlock.cli.progress import ProgressBar
from fieldlock.cli.settings import PlanSettings
from fieldlock.plan.changes import Plan
from fieldlock.plan.planner import Planner

MODE_OPTIONS = (
    click.option("--sandbox", is_flag=True, help="Have a throwaway real API server decide. Needs no cluster."),
    click.option("--live", is_flag=True, help="Take OLD from a cluster and confirm with dry runs. Give NEW alone."),
    click.option("--kubeconfig", metavar="FILE", help="With --live: the kubeconfig, if not the one kubectl uses."),
    click.option("--context", metavar="NAME", help="With --live: the kubeconfig's context, if not the current one."),
)


def make_plan(options: dict[str, Any], settings: PlanSettings, planner: Planner) -> Plan:
    if options["live"]:
        return _plan_live(options, settings, planner)
    for name in ("kubeconfig", "context"):
        if options[name] is not None:
            raise click.UsageError(f"--{name} needs --live")
    inputs = read_inputs(options, settings)
    if not options["sandbox"]:
        return planner.plan_inputs(inputs)

    from fieldlock.plan.dry_run.sandbox import Sandbox

    with ProgressBar() as progress, Sandbox(progress) as sandbox:
        return planner.plan_inputs(inputs, partial(sandbox.plan, planner))


def _plan_live(options: dict[str, Any], settings: PlanSettings, planner: Planner) -> Plan:
    from fieldlock.cluster.client import connect
    from fieldlock.plan.dry_run.live import plan_live

    for name in ("sandbox", "git", "kubernetes_version"):
        if options.get(name):
            raise click.UsageError(f"--{name.replace('_', '-')} does not go with --live, where the cluster decides")
    if len(options["paths"]) != 1:
        raise click.UsageError("with --live, give NEW alone: a file, a folder, or - for standard input")
    with connect(options["kubeconfig"], options["context"]) as client:
        # A chart is templated as it would be for this cluster.
        settings = replace(settings, kubernetes_version=client.server_version())
        namespace = options["namespace"] or client.namespace
        inputs = read_inputs({**options, "paths": (os.devnull, *options["paths"]), "namespace": namespace}, settings)
        with ProgressBar() as progress:
            return plan_live(client, planner, inputs, namespace, progress)
