"""What the user asks of reading and building the inputs."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from fieldlock.model.objects import ApplierName

Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many builds are done, and how many are known of."""


class ChartOptions(Struct, frozen=True, kw_only=True):
    """For a chart that no HelmRelease or Application installs."""

    values: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    release_name: str | None = None
    namespace: str | None = None


class ValuesFile(NamedTuple):
    """A values file that the user named. One that is inside the inputs is read from each side in turn."""

    given: str
    inside: str | None
    """Its path from the top of a side."""


class TargetOptions(Struct, frozen=True, kw_only=True):
    """A target that the user named. Its paths are relative to the repository's root."""

    name: str
    paths: tuple[str, ...]
    applier: ApplierName | None = None
    kubernetes_version: str | None = None
    chart: ChartOptions = ChartOptions()


class SourceOptions(Struct, frozen=True, kw_only=True):
    kubernetes_version: str
    applier: ApplierName | None = None
    exclude: tuple[str, ...] = ()
    offline: bool = False
    chart: ChartOptions = ChartOptions()
    targets: tuple[TargetOptions, ...] = ()
    progress: Progress | None = None
