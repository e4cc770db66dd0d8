"""The `fieldlock` command."""

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from fieldlock.cli.signals import exit_on_signals
from fieldlock.model.errors import FieldlockError
from fieldlock.report.terminal import printable

# Each is a module beside this one with a `command`. Only the one that runs is imported.
COMMANDS = (
    "init",
    "plan",
    "render",
    "snapshot",
    "serve",
    "manifests",
    "reconcile",
    "sandbox",
    "export",
    "explain",
    "test",
    "schema",
    "completion",
)
_RUN_UNTIL_SIGNALLED = {"serve", "reconcile", "sandbox"}
BAD_INPUT = 2


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"fieldlock.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="fieldlock", message="%(package)s %(version)s")
def fieldlock() -> None:
    """Kubernetes fields that cannot change, and fields that must be derived.

    \b
    Example:
      fieldlock plan old/ new/
    """


def main() -> NoReturn:
    if _RUN_UNTIL_SIGNALLED.isdisjoint(sys.argv[1:2]):
        exit_on_signals()
        # Nearly all that such a command allocates lives until it ends, so frequent collections would only cost time.
        gc.set_threshold(200_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        fieldlock.main(prog_name="fieldlock")
    except Exception as error:
        if os.environ.get("FIELDLOCK_DEBUG"):
            raise
        _fail(error)
    finally:
        gc.freeze()  # Spares the interpreter its last search for cycles.


def _fail(error: Exception) -> NoReturn:
    # The text of an unforeseen error could hold a Secret's value, and exit status 1 would read as a verdict.
    unforeseen = f"internal error ({type(error).__name__}); FIELDLOCK_DEBUG=1 shows where"
    message = str(error) if isinstance(error, FieldlockError) else unforeseen
    click.echo("fieldlock: " + "\n  ".join(map(printable, message.split("\n"))), err=True)
    sys.exit(BAD_INPUT)
