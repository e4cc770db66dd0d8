"""`fieldlock export`."""

import click

from fieldlock.cli.policies import crds_option, pack_option, policy_option
from fieldlock.export.vap import export_vap
from fieldlock.inputs.files import read_crds
from fieldlock.inputs.policies import read_policies
from fieldlock.report.terminal import printable


@click.group("export", short_help="Write the policies in a form that needs no server.")
def command() -> None:
    """Write the policies in a form that needs no server.

    \b
    Example:
      fieldlock export vap --policy policies/ > admission.yaml
    """


@command.command("vap", short_help="As ValidatingAdmissionPolicy objects and their bindings.")
@policy_option
@pack_option
@crds_option("The CRDs of the policies' kinds")
def vap(policy_paths: tuple[str, ...], packs: tuple[str, ...], crd_paths: tuple[str, ...]) -> None:
    """Write the policies and the delete guard as ValidatingAdmissionPolicy objects, for Kubernetes 1.34 or later.

    Each rule that cannot be exported is listed with the reason, on standard error and at the top of the output.

    \b
    Example:
      fieldlock export vap --policy policies/ | kubectl apply --server-side -f -
    """
    export = export_vap(read_policies(policy_paths).requesting(packs, for_export=True), read_crds(crd_paths))
    click.echo(export.as_yaml().encode(), nl=False)
    for omission in export.omissions:
        click.echo(printable(f"not exported: {omission}"), err=True)
