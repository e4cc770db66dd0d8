"""`fieldlock render`."""

import json
import sys
from collections.abc import Iterator

import click

from fieldlock.cli.policies import policy_option
from fieldlock.documents.write import to_yaml
from fieldlock.embedded.derivation import MutatorFailure, ValueConflict
from fieldlock.embedded.embedding import sentence_for
from fieldlock.inputs.files import read_manifests
from fieldlock.inputs.policies import read_policies
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import name_of
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.values import ABSENT, HIDDEN, JsonObject, as_plain, value_at, with_value
from fieldlock.plan.options import PlanOptions
from fieldlock.plan.render import RenderedOwner, render
from fieldlock.report.terminal import printable

FORMAT_VERSION = 1


@click.command("render", short_help="Print embedded resources as they would be applied.")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", show_default=True)
@click.option("-n", "--namespace", help="The namespace of objects that name none.")
@policy_option
def command(paths: tuple[str, ...], output: str, namespace: str | None, policy_paths: tuple[str, ...]) -> None:
    """Print the resources that each owner embeds, with their derived fields.

    Each PATH is a file, a folder, or - for standard input. Together they hold the owners and their related objects.
    The exit status is 1 if an owner has a conflict or an error, and 2 for bad usage or input.

    \b
    Examples:
      fieldlock render clusters/
      fieldlock render app.yaml sizes.yaml --policy policy.yaml | kubectl diff -f -
    """
    options = PlanOptions(read_policies(policy_paths), namespace=namespace)
    manifests = [manifest for path in dict.fromkeys(paths) for manifest in read_manifests(path)]
    if not manifests:
        raise InputError(f"no Kubernetes objects in {', '.join(paths)}; folders are searched for .yaml, .yml and .json")
    owners = render(manifests, options)
    if output == "json":
        sys.stdout.write(json.dumps({"formatVersion": FORMAT_VERSION, "owners": list(map(_as_json, owners))}) + "\n")
    else:
        sys.stdout.writelines(document for owner in owners for document in _as_yaml(owner, namespace))
        sys.stdout.flush()
        for remark in _remarks(owners):
            click.echo(printable(remark), err=True)
    raise SystemExit(int(any(owner.problems for owner in owners)))


def _as_yaml(owner: RenderedOwner, namespace: str | None) -> Iterator[str]:
    derivation = owner.derivation
    heading = f"embedded in {owner.id}"
    if derivation.paused_by:
        heading += ", which is paused, so no other field is derived"
    for index, resource in enumerate(owner.resources):
        comments: dict[FieldPath, str] = {(): heading}
        for field in owner.derived:
            if field.index == index:
                comments[field.path] = f"{'derived' if field.required else 'default'} from {field.source}"
        placed = with_value(resource, ("metadata", "namespace"), owner.id.namespace or namespace or ABSENT)
        text = to_yaml(placed, comments)
        if index in owner.withheld:
            # Applying the placeholders would overwrite the real values.
            yield "".join(f"# {line}\n" for line in ("left out: it holds sensitive values", *text.splitlines()))
        else:
            yield f"---\n{text}"


def _remarks(owners: list[RenderedOwner]) -> Iterator[str]:
    if not owners:
        yield "no object in the input embeds resources: templates are not expanded, and your own kinds need --policy"
    for owner in owners:
        for index in sorted(owner.withheld):
            resource = owner.resources[index]
            yield f"{owner.id}: {resource.get('kind')} {name_of(resource)} is commented out: it holds sensitive values"
        for problem, location in owner.problems:
            category = "conflict" if isinstance(problem, ValueConflict) else "error"
            yield f"{location}: {category}: {owner.id}: {sentence_for(problem, owner.embedding)}"


def _as_json(owner: RenderedOwner) -> JsonObject:
    """Its keys are a contract: add to them, and never rename or remove one."""
    derived = owner.derived if owner.resources else ()
    problems = [(problem, _problem_as_json(problem, location)) for problem, location in owner.problems]
    return {
        "apiVersion": owner.manifest.value.get("apiVersion"),
        "kind": owner.id.kind,
        "namespace": owner.id.namespace or None,
        "name": owner.id.name,
        "paused": owner.derivation.paused_by is not None,
        "resources": owner.resources,
        "derived": [
            {
                "index": field.index,
                "path": format_path(field.path),
                "value": HIDDEN.value if field.sensitive else value_at(owner.resources[field.index], field.path, None),
                "source": field.source,
                "rule": field.rule,
            }
            for field in derived
        ],
        "conflicts": [entry for problem, entry in problems if isinstance(problem, ValueConflict)],
        "errors": [entry for problem, entry in problems if isinstance(problem, MutatorFailure)],
    }


def _problem_as_json(problem: ValueConflict | MutatorFailure, location: Location) -> JsonObject:
    entry: JsonObject = {"index": problem.index, "path": format_path(problem.path)}
    if isinstance(problem, ValueConflict):
        entry |= {
            "written": as_plain(problem.written),
            "required": as_plain(problem.required),
            "source": problem.source,
        }
    place = format_path(problem.path)
    return {
        **entry,
        "message": f"{place}: {problem.message}" if place else problem.message,
        "rule": problem.rule,
        "within": problem.within and {"kind": problem.within.kind, "name": problem.within.name},
        "file": location.file,
        "line": location.line,
    }
