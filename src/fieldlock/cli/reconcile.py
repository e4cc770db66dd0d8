"""`fieldlock reconcile`."""

from typing import Any

import click

from fieldlock.cli.policies import policy_option


@click.command("reconcile", short_help="Run the controller for embedded resources.")
@click.option(
    "--owner",
    "owners",
    metavar="KIND",
    multiple=True,
    required=True,
    help="An owner kind to run, as Kind or Kind.group. Repeatable. Name none that another controller runs.",
)
@policy_option
@click.option("-n", "--namespace", help="Run only the owners in this namespace.  [default: all namespaces]")
@click.option("--kubeconfig", type=click.Path(exists=True, dir_okay=False), help="By default, as kubectl finds it.")
@click.option("--context", help="The kubeconfig context to use.")
@click.option(
    "--lease",
    metavar="[NAMESPACE/]NAME",
    help="The Lease by which replicas elect a leader.  [default: fieldlock-reconcile, in the current namespace]",
)
@click.option("--health-port", type=click.IntRange(0, 65535), help="Serve GET /healthz and /readyz on this port.")
@click.option("--health-host", default="0.0.0.0", show_default=True, help="The address to serve them on.")
def command(**flags: Any) -> None:
    """Apply the resources that owners embed, with their derived fields, and keep them so.

    \b
    Example:
      fieldlock reconcile --owner WebApp --policy policy.yaml --health-port 8081
    """
    from fieldlock.controller.replica import run_replica

    run_replica(**flags)
