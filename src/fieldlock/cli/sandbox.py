"""`fieldlock sandbox`."""

import click

from fieldlock.cli.policies import crds_option, policy_option
from fieldlock.cli.serve import guard_kinds_option, guard_user_option
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION


@click.command("sandbox", short_help="Run a throwaway API server with the webhook registered.")
@policy_option
@crds_option("CRDs to install first")
@guard_kinds_option
@guard_user_option
@click.option("--kubernetes-version", metavar="MINOR", default=DEFAULT_KUBERNETES_VERSION, show_default=True)
def command(
    policy_paths: tuple[str, ...],
    crd_paths: tuple[str, ...],
    kubernetes_version: str,
    guard_kinds: bool = False,
    guard_users: tuple[str, ...] = (),
) -> None:
    """Run a real etcd and kube-apiserver on loopback, with the webhook registered, until interrupted.

    \b
    Example:
      fieldlock sandbox --policy policies/ --crds crds/
    """
    import contextlib
    import shlex
    import signal

    from fieldlock.cli.signals import STOP_SIGNALS, on_first_signal
    from fieldlock.cluster.crds import install_crd
    from fieldlock.cluster.sandbox.control_plane import ControlPlane
    from fieldlock.cluster.sandbox.tools import tool_path
    from fieldlock.inputs.files import read_crds
    from fieldlock.inputs.policies import read_policies
    from fieldlock.install.registration import WebhookOptions
    from fieldlock.install.sandbox import TIMEOUT_SECONDS, webhook_in

    policies, crds = read_policies(policy_paths), read_crds(crd_paths)
    options = WebhookOptions(guard_kinds=guard_kinds, guard_users=guard_users, timeout_seconds=TIMEOUT_SECONDS)
    on_first_signal(lambda number: signal.default_int_handler(number, None), STOP_SIGNALS)
    with contextlib.suppress(KeyboardInterrupt), ControlPlane(kubernetes_version) as plane:
        for crd in crds:
            install_crd(plane.client, crd)
        with webhook_in(plane, policies, options):
            kubectl = tool_path("kubectl", kubernetes_version)
            click.echo(f"Kubernetes {kubernetes_version} is at {plane.url}, with the webhook registered.")
            click.echo(f"\n  export KUBECONFIG={shlex.quote(str(plane.kubeconfig))}")
            click.echo(f"  {shlex.quote(str(kubectl))} get namespaces\n")
            click.echo("Ctrl-C stops it and removes everything.")
            signal.pause()
    # While it exits, Python puts back the default action of each signal that has a handler.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
