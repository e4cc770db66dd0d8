"""The names of generated objects. Each has a stand-in where Cluster API draws five characters at random."""

from typing import Final

from fieldlock.packs.cluster_class.parts import WORKER_ROLES, Part

RANDOM: Final = "xxxxx"
ROTATED: Final = "yyyyy"
"""For the copy of a template that takes the place of another."""
_LONGEST: Final = 63


def usual_name(cluster_name: str, part: Part, random: str = RANDOM) -> str:
    prefix = f"{cluster_name}-{part.name}-" if part.name else f"{cluster_name}-"
    return prefix[: _LONGEST - len(random)] + random


def name_from(template: str, cluster_name: str, part: Part) -> str:
    """What a class's naming template gives. Raises TemplateError."""
    from fieldlock.gotemplate.template import render  # The engine is slow to load.

    worker = {part.role.removesuffix("s"): {"topologyName": part.name}} if part.role in WORKER_ROLES else {}
    values = {"cluster": {"name": cluster_name}, "random": RANDOM, **worker}
    name = render(template, values, sprig=False, strict=True)
    return name if len(name) <= _LONGEST else name[: _LONGEST - len(RANDOM)] + RANDOM
