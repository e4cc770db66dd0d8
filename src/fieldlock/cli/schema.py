"""`fieldlock schema`."""

import json

import click

from fieldlock.authoring.json_schemas import json_schema


@click.command("schema", short_help="Print the JSON Schema of one of our file formats.")
@click.argument("name", type=click.Choice(["policy", "test", "config"]))
def command(name: str) -> None:
    """Print the JSON Schema of a policy, of its tests or of .fieldlock.yaml, for an editor.

    \b
    Example:
      fieldlock schema policy > policy.schema.json
    """
    print(json.dumps(json_schema(name), indent=2))
