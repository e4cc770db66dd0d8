"""The `--policy`, `--pack` and `--crds` options, which several commands have."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

policy_option = click.option(
    "--policy",
    "policy_paths",
    metavar="PATH",
    multiple=True,
    help="A policy file or folder, used beside the shipped packs. Repeatable.",
)

pack_option = click.option(
    "--pack",
    "packs",
    metavar="NAME",
    multiple=True,
    help="Also enforce this pack or cloud family, which otherwise only plan uses. Repeatable.",
)


def crds_option(purpose: str) -> Callable[[F], F]:
    help_text = f"{purpose}: a file (gzip too) or a folder. Repeatable."
    return click.option("--crds", "crd_paths", metavar="PATH", multiple=True, help=help_text)
