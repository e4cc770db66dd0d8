"""`fieldlock manifests`."""

from typing import Any

import click

from fieldlock.cli.policies import crds_option, pack_option, policy_option
from fieldlock.cli.serve import (
    FILE,
    client_ca_option,
    guard_kinds_option,
    guard_user_option,
    mode_option,
    version_option,
)
from fieldlock.report.terminal import printable


@click.command("manifests", short_help="Print what to apply to run fieldlock in a cluster.")
@click.option("--image", required=True, help="An image with fieldlock on its PATH.")
@policy_option
@pack_option
@crds_option("The CRDs of the policies' kinds")
@click.option("--namespace", default="fieldlock-system", show_default=True, help="Its own. No rule applies there.")
@click.option(
    "--exclude-namespace",
    "excluded_namespaces",
    metavar="NAME",
    multiple=True,
    help="Another where none applies. Repeatable.",
)
@mode_option
@click.option(
    "--failure-policy",
    type=click.Choice(["Fail", "Ignore"]),
    default="Fail",
    show_default=True,
    help="What the API server does when the webhook does not answer.",
)
@click.option(
    "--guard",
    type=click.Choice(["all", "objects", "off"]),
    default="all",
    show_default=True,
    help="What the delete guard covers: labelled objects, and with all the Namespaces and CRDs that hold them.",
)
@guard_kinds_option
@guard_user_option
@click.option(
    "--guard-groups",
    type=click.Choice(["all", "known"]),
    default="all",
    show_default=True,
    help="The API groups that both guards cover. known uses no wildcard for them, which GKE Autopilot refuses.",
)
@version_option
@click.option(
    "--tls",
    type=click.Choice(["self-signed", "cert-manager", "existing"]),
    default="self-signed",
    show_default=True,
    help="Where the certificate comes from.",
)
@click.option("--ca-bundle", type=FILE, help="The authority of the certificate that is already in the cluster.")
@client_ca_option
@click.option("--reconcile", metavar="KIND", multiple=True, help="Also run the controller for this kind. Repeatable.")
def command(policy_paths: tuple[str, ...], packs: tuple[str, ...], crd_paths: tuple[str, ...], **options: Any) -> None:
    """Print everything that runs the webhook, and on request the controller, for the policies in use.

    \b
    Example:
      fieldlock manifests --image IMAGE --policy policies/ | kubectl apply --server-side -f -
    """
    from fieldlock.documents.write import to_yaml
    from fieldlock.inputs.files import read_crds
    from fieldlock.inputs.policies import read_policies
    from fieldlock.install.manifests import Installation, manifests_for

    policies = read_policies(policy_paths).requesting(packs)
    objects, notes = manifests_for(Installation(**options), policies, read_crds(crd_paths))
    click.echo("---\n".join(map(to_yaml, objects)), nl=False)
    for note in notes:
        click.echo(f"note: {printable(note)}", err=True)
