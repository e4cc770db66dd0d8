"""What a chart learns of its cluster, which `helm template` does not ask."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Final

from fieldlock.kube.builtin.catalog import facts_for
from fieldlock.kube.releases import NEWEST_MINOR, minor_of
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import kind_defined_by, text_at
from fieldlock.model.values import JsonObject, maps_at

_REVISION: Final = re.compile(rb"(?<![\w.)$])(?:\$\w*)?(?:\.\w+)*\.Release\.Revision\b")
_UNSTABLE_API: Final = re.compile(rb'(APIVersions\.Has +)"([\w.]+/v\d+(?:alpha|beta)\d+)"')


def apis_of(crds: Iterable[JsonObject]) -> set[str]:
    """Each served version, by itself and with the kind."""
    served = (
        (kind_defined_by(crd), text_at(version, ("name",)))
        for crd in crds
        for version in maps_at(crd, ("spec", "versions"))
        if version.get("served") is True
    )
    apis = (api for (group, kind), version in served for api in (f"{group}/{version}", f"{group}/{version}/{kind}"))
    return {api for api in apis if re.fullmatch(r"[\w./-]+", api)}


def asks_about(apis: Iterable[str], chart: Mapping[str, bytes]) -> bool:
    """Whether a line of the chart's templates has one of these in quotes, after the word `APIVersions`."""
    templates = (content for name, content in chart.items() if "templates/" in name)
    lines = b"\n".join(line for content in templates for line in re.findall(rb"(?i)apiVersions.*", content))
    return any(f'"{api}"'.encode() in lines for api in apis)


def built_in_apis(kubernetes_version: str) -> Iterator[str]:
    """As a chart asks for them: `policy/v1`, and `policy/v1/PodDisruptionBudget`."""
    minor = NEWEST_MINOR
    # A manifest's own version is for helm to judge. It may have a suffix, as in `1.30+k3s1` or `1.30-gke.1`.
    with suppress(FieldlockError):
        minor = minor_of(re.split("[-+]", kubernetes_version)[0])
    for name in facts_for(minor).kinds:
        yield from (name.partition(" ")[0], name.replace(" ", "/"))


def as_in_cluster(template: bytes, apis: set[str], revision: int) -> bytes:
    """`helm template` always says revision 1 and claims every beta API that there ever was. No option changes that."""
    if revision > 1 and b".Release.Revision" in template:
        template = _REVISION.sub(rb"(add \g<0> %d | int)" % (revision - 1), template)
    return _UNSTABLE_API.sub(lambda asked: asked[0] if asked[2].decode() in apis else asked[1] + b'""', template)
