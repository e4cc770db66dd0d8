"""`fieldlock serve`."""

from typing import Any

import click

from fieldlock.cli.policies import crds_option, pack_option, policy_option

FILE = click.Path(exists=True, dir_okay=False)
client_ca_option = click.option(
    "--client-ca", type=FILE, help="Take reviews only from clients with a certificate of this authority."
)
mode_option = click.option(
    "--mode",
    type=click.Choice(["enforce", "warn"]),
    default="enforce",
    show_default=True,
    help="With warn, nothing is refused: each refusal becomes a warning.",
)
guard_kinds_option = click.option(
    "--guard-kinds", is_flag=True, help="Refuse Flux and Argo CD any deletion that loses data or a cloud resource."
)
guard_user_option = click.option(
    "--guard-user",
    "guard_users",
    metavar="USER",
    multiple=True,
    help="Refuse this user too, as in 'system:serviceaccount:*:deployer'. It implies --guard-kinds. Repeatable.",
)
version_option = click.option(
    "--kubernetes-version", metavar="VERSION", help="The cluster's, for the rules of embedded built-in objects."
)


@click.command("serve", short_help="Run the admission webhook.")
@click.option(
    "--host",
    default="0.0.0.0",
    show_default=True,
    help="The address to listen on; an empty one is all of IPv4 and IPv6.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=9443, show_default=True)
@click.option("--tls-cert", type=FILE, required=True, help="The serving certificate, as PEM.")
@click.option("--tls-key", type=FILE, required=True, help="Its private key, as PEM.")
@client_ca_option
@click.option("--kubeconfig", type=FILE, help="The cluster to read related objects from. In a pod, its own.")
@policy_option
@pack_option
@crds_option("CRDs of kinds to enforce although their pack is for plan alone")
@mode_option
@guard_kinds_option
@guard_user_option
@version_option
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Processes that answer.")
@click.option(
    "--drain-seconds",
    type=click.IntRange(0, 3600),
    default=0,
    show_default=True,
    help="How long to go on taking connections after SIGTERM, while /readyz fails.",
)
def command(**options: Any) -> None:
    """Run the admission webhook: POST /validate, /early and /guard, GET /healthz, /readyz and /metrics.

    Certificates and policies are read again when their files change.

    \b
    Example:
      fieldlock serve --tls-cert tls.crt --tls-key tls.key --policy policies/
    """
    from fieldlock.webhook.serve import ServeSettings, serve

    serve(ServeSettings(**options))
