"""`fieldlock manifests`."""

from typing import Any

import click

from fieldlock.cli.policies import crds_option, policy_option
from fieldlock.cli.serve import mode_option
from fieldlock.report.terminal import printable

_FILE = click.Path(exists=True, dir_okay=False)


@click.command("manifests", short_help="Print what to apply to run fieldlock in a cluster.")
@click.option("--image", required=True, help="An image with fieldlock on its PATH.")
@policy_option
@crds_option("The CRDs of the policies' kinds")
@click.option("--namespace", default="fieldlock-system", show_default=True, help="Its own. No rule applies there.")
@click.option("--exclude-namespace", metavar="NAME", multiple=True, help="Another where none applies. Repeatable.")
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
@click.option(
    "--tls",
    type=click.Choice(["self-signed", "cert-manager", "existing"]),
    default="self-signed",
    show_default=True,
    help="Where the certificate comes from.",
)
@click.option("--ca-bundle", type=_FILE, help="The authority of the certificate that is already in the cluster.")
@click.option("--client-ca", type=_FILE, help="Take reviews only from clients with a certificate of this authority.")
@click.option("--reconcile", metavar="KIND", multiple=True, help="Also run the controller for this kind. Repeatable.")
def command(
    policy_paths: tuple[str, ...],
    crd_paths: tuple[str, ...],
    exclude_namespace: tuple[str, ...],
    failure_policy: Any,
    guard: Any,
    **options: Any,
) -> None:
    """Print everything that runs the webhook, and on request the controller, for the policies in use.

    \b
    Example:
      fieldlock manifests --image IMAGE --policy policies/ | kubectl apply --server-side -f -
    """
    from fieldlock.documents.write import to_yaml
    from fieldlock.inputs.crds import read_crds
    from fieldlock.inputs.policies import read_policies
    from fieldlock.install.manifests import Installation, manifests_for
    from fieldlock.install.registration import Registration

    registration = Registration(failure_policy=failure_policy, guard=guard, excluded_namespaces=exclude_namespace)
    installation = Installation(registration=registration, **options)
    manifests = manifests_for(installation, read_policies(policy_paths), read_crds(crd_paths))
    click.echo("---\n".join(map(to_yaml, manifests.objects)), nl=False)
    for note in manifests.notes:
        click.echo(f"note: {printable(note)}", err=True)
