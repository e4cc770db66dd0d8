"""`fieldlock completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion", short_help="Print the script that completes commands and flags in a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes fieldlock's commands and flags.

    \b
    Example:
      eval "$(fieldlock completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion is not None
    print(completion(context.find_root().command, {}, "fieldlock", "_FIELDLOCK_COMPLETE").source())
