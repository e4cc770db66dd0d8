"""`fieldlock explain`."""

import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby

import click

from fieldlock.authoring.explain import Explainer
from fieldlock.cli.policies import crds_option, policy_option
from fieldlock.inputs.files import read_crds
from fieldlock.inputs.policies import read_policies
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Pattern, format_path
from fieldlock.report.terminal import Painter, Style, wants_colour

_COLOURS: dict[str, Style] = {
    "replace": "magenta",
    "reject": "red",
    "invalid": "red",
    "warning": "yellow",
    "derived": "cyan",
}
_MEANINGS = {
    "replace": "the update is refused; deleting and re-creating the object gets there",
    "reject": "the update is refused, and re-creating is not the remedy",
    "invalid": "the object could not even be created",
    "derived": "filled in from elsewhere; writing another value is a conflict",
    "off": "not in force unless a policy's override turns it on",
}


@click.command("explain", short_help="Say which fields of a kind are locked or derived, and why.")
@click.argument("subject", metavar="[KIND[.PATH]]", required=False)
@policy_option
@crds_option("CRDs to explain too")
@click.option("--kubernetes-version", metavar="MINOR", default=DEFAULT_KUBERNETES_VERSION, show_default=True)
def command(
    subject: str | None, policy_paths: tuple[str, ...], crd_paths: tuple[str, ...], kubernetes_version: str
) -> None:
    """Say which fields of KIND are locked or derived, by what, and what a change leads to.

    With no argument, list the kinds that are covered.

    \b
    Examples:
      fieldlock explain StatefulSet
      fieldlock explain Service.spec.clusterIP
      fieldlock explain Database.postgresql.cnpg.io
    """
    explainer = Explainer(read_policies(policy_paths), read_crds(crd_paths), kubernetes_version)
    paint = Painter(wants_colour(sys.stdout))
    if subject is None:
        sections = [list(_covered(name, kinds, paint)) for name, kinds in explainer.covered().items()]
        sections += ([paint(name, "bold"), _counted(kinds)] for name, kinds in explainer.families().items())
    else:
        kinds, below = explainer.resolve(subject)
        sections = [list(_explained(explainer, kind, below, paint)) for kind in kinds]
    print("\n\n".join("\n".join(lines) for lines in sections))


def _covered(source: str, kinds: list[GroupKind], paint: Painter) -> Iterator[str]:
    yield paint(source, "bold")
    for group, members in groupby(sorted(kinds), key=lambda kind: kind.group):
        listed = f"{group or 'core'}: {', '.join(kind.kind for kind in members)}"
        yield from map(paint, textwrap.wrap(listed, 110, initial_indent="  ", subsequent_indent="      "))


def _counted(kinds: list[GroupKind]) -> str:
    return f"  {len(kinds):,} kinds in {len({kind.group for kind in kinds})} groups, such as {min(kinds)}"


def _explained(explainer: Explainer, kind: GroupKind, below: Pattern, paint: Painter) -> Iterator[str]:
    facts = explainer.facts(kind, below)
    yield paint(str(kind), "bold")
    yield from (paint(f"  {note}") for note in explainer.notes(kind, below))
    if not facts:
        yield paint(f"  No known rule locks or derives {format_path(below) or 'any of its fields'}.")
    for place, about_place in groupby(facts, key=lambda fact: fact.place):
        yield f"\n  {paint(format_path(place) or '(the object)', 'bold')}"
        for fact in about_place:
            mark = paint(f"{fact.leads_to:8}", _COLOURS.get(fact.leads_to, "dim"))
            yield f"    {mark} {paint(fact.statement)} {paint(f'({fact.source})', 'dim')}"
            yield from (f"{'':13}{paint(detail, 'dim')}" for detail in fact.details)
            if fact.hint:
                yield f"{'':13}{paint(fact.hint, 'cyan')}"
    if used := [word for word in _MEANINGS if any(fact.leads_to == word for fact in facts)]:
        yield ""
        yield from (paint(f"{word}: {_MEANINGS[word]}", "dim") for word in used)
