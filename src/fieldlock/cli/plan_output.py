"""The options of `plan` that say what applies the change, what is printed and what fails the run."""

import sys
from typing import Any, get_args

import click

from fieldlock.cli.settings import PlanSettings
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import ApplierName
from fieldlock.plan.changes import Plan
from fieldlock.plan.review.blocking import FailOn
from fieldlock.plan.review.review import Review, Terms, review
from fieldlock.plan.review.setups import Told
from fieldlock.report.terminal import Painter, wants_colour, width_of

OUTPUT_OPTIONS = (
    click.option(
        "--applier",
        type=click.Choice(get_args(ApplierName)),
        help="What applies the objects, where the input does not show it.",
    ),
    click.option("--forced", is_flag=True, help="The applier has force on for every object."),
    click.option(
        "--server-side/--client-side", default=None, help="How the applier applies, if not in its default way."
    ),
    click.option(
        "-o", "--output", type=click.Choice(["text", "json", "markdown", "github"]), default="text", show_default=True
    ),
    click.option("--markdown-file", metavar="FILE", help="Also write the Markdown report to this file."),
    click.option("--diff", is_flag=True, help="Also show the fields that each update changes."),
    click.option(
        "--fail-on",
        type=click.Choice(get_args(FailOn)),
        default="replace",
        show_default=True,
        help="Exit with 1 on this action or a worse one. A deletion that loses data counts as a replace.",
    ),
    click.option("--strict", is_flag=True, help="Also fail if something changed that could not be checked."),
)


def report(plan: Plan, options: dict[str, Any], settings: PlanSettings) -> int:
    """Prints the plan, and gives the exit status."""
    terms = Terms(
        told=_told(options),
        allow=settings.allow,
        fail_on=options["fail_on"],
        strict=options["strict"],
        diff=options["diff"],
    )
    reviewed = review(plan, terms)
    if options["markdown_file"] is not None:
        _write(options["markdown_file"], _rendered(reviewed, "markdown"))
    sys.stdout.write(_rendered(reviewed, options["output"]))
    sys.stdout.flush()
    return int(reviewed.fails)


def _told(options: dict[str, Any]) -> Told:
    told = Told(
        applier=options["applier"],
        force=options["forced"],
        server_side=options["server_side"],
        old_was_applied=bool(options["git"]),
    )
    if told.applier == "flux" and told.server_side is False:
        raise click.UsageError("--client-side does not go with --applier flux, which always applies server-side")
    if told.applier in ("kubectl", "helm") and told.force and told.server_side:
        raise click.UsageError(
            f"--forced does not go with --server-side, since {told.applier} refuses the two together"
        )
    return told


def _rendered(reviewed: Review, output: str) -> str:
    if output == "json":
        from fieldlock.report.json import plan_as_json

        return plan_as_json(reviewed)
    if output == "markdown":
        from fieldlock.report.markdown import plan_as_markdown

        return plan_as_markdown(reviewed)
    if output == "github":
        from fieldlock.report.github import plan_as_annotations

        return plan_as_annotations(reviewed)
    from fieldlock.report.text import plan_as_text

    return plan_as_text(reviewed, Painter(wants_colour(sys.stdout), width_of(sys.stdout)))


def _write(path: str, text: str) -> None:
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot be written: {(error.strerror or 'unknown error').lower()}", Location(path)) from None
