"""`fieldlock reconcile`."""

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
def command(
    owners: tuple[str, ...],
    policy_paths: tuple[str, ...],
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
    lease: str | None,
    health_port: int | None,
    health_host: str,
) -> None:
    """Apply the resources that owners embed, with their derived fields, and keep them so.

    \b
    Example:
      fieldlock reconcile --owner WebApp --policy policy.yaml --health-port 8081
    """
    import logging
    import signal
    import threading
    from contextlib import ExitStack

    from fieldlock.cluster.client import connect
    from fieldlock.controller.health import serving_health
    from fieldlock.controller.lease import DEFAULT_LEASE, Lease
    from fieldlock.controller.loop import Controller, owners_named, served_owner
    from fieldlock.controller.replica import Replica
    from fieldlock.inputs.policies import read_policies

    policies = read_policies(policy_paths)
    kinds = [embedding.kind for embedding in owners_named(owners, policies)]
    client = connect(kubeconfig, context)
    for kind in kinds:
        served_owner(client, policies, kind)
    lease_namespace, _, lease_name = (lease or DEFAULT_LEASE).rpartition("/")
    election = Lease(client, lease_namespace or client.namespace, lease_name)
    replica = Replica(election, lambda: Controller(client, policies, kinds, namespace or None, election.is_held))

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Not set here, since the signal may arrive while this thread holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    with ExitStack() as cleanup:
        if health_port is not None:
            probes = {"/healthz": replica.why_not_alive, "/readyz": replica.why_not_ready}
            port = cleanup.enter_context(serving_health(health_host, health_port, probes))
            logging.info("health on http://%s:%d", health_host, port)
        logging.info("waiting for the Lease %s, to run %s", lease_name, ", ".join(map(str, kinds)))
        replica.run(stop)
