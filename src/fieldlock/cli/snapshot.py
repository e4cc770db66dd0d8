"""`fieldlock snapshot`."""

import os
from datetime import UTC, datetime

import click
from msgspec.structs import replace

from fieldlock.cli.output import write_file
from fieldlock.inputs.snapshot import read_snapshot, snapshot_text
from fieldlock.report.terminal import printable


@click.command("snapshot", short_help="Record a cluster's version, CRDs and StorageClasses for plan.")
@click.argument("file")
@click.option("--kubeconfig", type=click.Path(exists=True, dir_okay=False), help="By default, as kubectl finds it.")
@click.option("--context", help="The kubeconfig context to use.")
@click.option(
    "--argocd-namespace",
    metavar="NAME",
    help="Also record the names and labels of Argo CD's clusters, which needs the right to list Secrets there.",
)
def command(file: str, kubeconfig: str | None, context: str | None, argocd_namespace: str | None) -> None:
    """Read a cluster and write FILE, to commit and to name as `snapshot` in .fieldlock.yaml.

    Nothing is written to the cluster, and FILE holds no credentials. It is left as it is if nothing has changed.

    \b
    Example:
      fieldlock snapshot .fieldlock/production.json --context production
    """
    from fieldlock.cluster.client import connect
    from fieldlock.cluster.snapshot import take_snapshot

    def warn(text: str) -> None:
        click.echo(f"fieldlock: warning: {printable(text)}", err=True)

    # Reading it first also keeps a file that is no snapshot from being overwritten.
    earlier = read_snapshot(file) if os.path.isfile(file) and os.path.getsize(file) else None
    with connect(kubeconfig, context) as client:
        snapshot = take_snapshot(client, datetime.now(UTC).date(), argocd_namespace, warn)
    if earlier and replace(snapshot, taken=earlier.taken) == earlier:
        click.echo(f"{printable(file)} is up to date.")
        return
    write_file(file, snapshot_text(snapshot), make_folder=True)
    click.echo(f"Wrote {printable(file)}: Kubernetes {snapshot.kubernetes_version}, {len(snapshot.crds or ())} CRDs.")
