"""`fieldlock plan`."""

import gc
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import click

from fieldlock.cli.plan_inputs import INPUT_OPTIONS, read_settings
from fieldlock.cli.plan_modes import MODE_OPTIONS, make_plan
from fieldlock.cli.plan_output import OUTPUT_OPTIONS, report
from fieldlock.cli.policies import crds_option, policy_option
from fieldlock.inputs.crds import read_crds
from fieldlock.inputs.policies import read_policies
from fieldlock.model.versions import DEFAULT_KUBERNETES_VERSION
from fieldlock.plan.planner import Planner


def _options(decorators: Iterable[Callable[..., Any]]) -> Callable[[Callable[..., None]], Any]:
    return lambda function: reduce(lambda wrapped, option: option(wrapped), reversed(list(decorators)), function)


@click.command("plan", short_help="Say what applying a change would do to each object.")
@_options(INPUT_OPTIONS)
@policy_option
@crds_option("CRDs that are not in the inputs")
@click.option(
    "--kubernetes-version",
    metavar="MINOR",
    help=f"The version of Kubernetes to answer for.  [default: {DEFAULT_KUBERNETES_VERSION}]",
)
@_options(MODE_OPTIONS)
@_options(OUTPUT_OPTIONS)
def command(**options: Any) -> None:
    """Say what applying NEW over OLD would do to each object.

    OLD and NEW are files, folders, or - for standard input. The exit status is 0 if nothing blocks, 1 if something
    does, and 2 for bad usage or input.

    \b
    Examples:
      fieldlock plan old.yaml new.yaml
      kubectl get deploy -o yaml | fieldlock plan - manifests/ -o json
    """
    # Nearly all that a plan allocates lives until it ends, so frequent collections would only cost time.
    gc.set_threshold(200_000, 50, 100)
    settings = read_settings(options)
    planner = Planner(
        read_policies(settings.policy_paths),
        crds=read_crds(settings.crd_paths),
        kubernetes_version=settings.kubernetes_version or DEFAULT_KUBERNETES_VERSION,
        namespace=options["namespace"],
    )
    plan = make_plan(options, settings, planner)
    raise SystemExit(report(plan, options, settings))
