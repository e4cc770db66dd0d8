"""The names by which Flux's objects and files are found. Unlike the rest of this package, every plan loads them."""

from typing import Final

from fieldlock.model.objects import text_at
from fieldlock.model.values import JsonObject, maps_at

SOURCE_GROUP: Final = "source.toolkit.fluxcd.io"
BOOTSTRAP_NAME: Final = "flux-system"
SOURCE_IGNORE: Final = ".sourceignore"


def holders_named(source: JsonObject, *path: str) -> list[tuple[str, str]]:
    """The kind and name of each entry in a list of ConfigMaps and Secrets."""
    return [(text_at(each, ("kind",)), text_at(each, ("name",))) for each in maps_at(source, ("spec", *path))]
