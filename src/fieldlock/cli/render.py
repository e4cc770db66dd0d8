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
from fieldlock.plan.render import RenderedOwner, RenderedTopology, Renderer
from fieldlock.report.terminal import printable

FORMAT_VERSION = 1


@click.command("render", short_help="Print generated and embedded resources.")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", show_default=True)
@click.option("-n", "--namespace", help="The namespace of objects that name none.")
@policy_option
def command(paths: tuple[str, ...], output: str, namespace: str | None, policy_paths: tuple[str, ...]) -> None:
    """Print what each Cluster's topology generates, and what each owner embeds, with its derived fields.

    Each PATH is a file, a folder, or - for standard input. Together they hold the owners and their related objects.
    The exit status is 1 if an owner has a conflict or an error or a topology does not expand, and 2 for bad usage or
    input.

    \b
    Examples:
      fieldlock render clusters/
      fieldlock render app.yaml sizes.yaml --policy policy.yaml | kubectl diff -f -
    """
    options = PlanOptions(read_policies(policy_paths), namespace=namespace)
    manifests = [manifest for path in dict.fromkeys(paths) for manifest in read_manifests(path)]
    if not manifests:
        raise InputError(f"no Kubernetes objects in {', '.join(paths)}; folders are searched for .yaml, .yml and .json")
    renderer = Renderer(manifests, options)
    topologies = renderer.topologies()
    owners = [*(owner for topology in topologies for owner in topology.owners), *renderer.owners()]
    if output == "json":
        listed = {"owners": list(map(_as_json, owners)), "topologies": list(map(_topology_as_json, topologies))}
        sys.stdout.write(json.dumps({"formatVersion": FORMAT_VERSION, **listed}) + "\n")
    else:
        sys.stdout.writelines(
            document for topology in topologies for document in _topology_as_yaml(topology, namespace)
        )
        sys.stdout.writelines(document for owner in owners for document in _as_yaml(owner, namespace))
        sys.stdout.flush()
        for remark in _remarks(owners, topologies):
            click.echo(printable(remark), err=True)
    raise SystemExit(int(any(owner.problems for owner in owners) or any(each.error for each in topologies)))


def _document(text: str, is_withheld: bool) -> str:
    if is_withheld:
        # Applying the placeholders would overwrite the real values.
        return "".join(f"# {line}\n" for line in ("left out: it holds sensitive values", *text.splitlines()))
    return f"---\n{text}"


def _topology_as_yaml(topology: RenderedTopology, namespace: str | None) -> Iterator[str]:
    for generated in topology.objects:
        comments = {path: f"from {source}" for path, source in generated.sources.items()}
        comments[()] = f"generated for {generated.part} of {topology.id}"
        placed = with_value(generated.value, ("metadata", "namespace"), topology.id.namespace or namespace or ABSENT)
        yield _document(to_yaml(placed, comments), generated.withheld)


def _topology_as_json(topology: RenderedTopology) -> JsonObject:
    """Its keys are a contract: add to them, and never rename or remove one."""
    error = topology.error
    file, line = (error and error.location) or (None, None)
    return {
        "namespace": topology.id.namespace or None,
        "name": topology.id.name,
        "generated": [
            {
                "part": each.part,
                "object": each.value,
                "sources": [{"path": format_path(path), "source": source} for path, source in each.sources.items()],
            }
            for each in topology.objects
        ],
        "errors": [{"message": error.cause, "file": file, "line": line}] if error else [],
    }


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
        yield _document(to_yaml(placed, comments), index in owner.withheld)


def _remarks(owners: list[RenderedOwner], topologies: list[RenderedTopology]) -> Iterator[str]:
    if not owners and not topologies:
        yield "no object in the input embeds resources or has a topology; your own kinds need --policy"
    for topology in topologies:
        if topology.error:
            yield f"{topology.error.location}: error: {topology.id} does not expand: {topology.error.cause}"
        for generated in (each.value for each in topology.objects if each.withheld):
            yield f"{topology.id}: {generated['kind']} {name_of(generated)} is commented out: it holds sensitive values"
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
