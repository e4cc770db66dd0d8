"""The releases of Flux, Argo CD and Helm that a cluster runs."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

_Minor = Annotated[str, Meta(pattern=r"^v?[0-9]+\.[0-9]+(\.[0-9]+)?$", description='As text, such as "2.7".')]
_Major = Annotated[str, Meta(pattern=r"^v?[0-9]+(\.[0-9]+){0,2}$", description='As text, such as "3".')]


class ToolVersions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A tool that is left out is taken to be at its current release."""

    flux: _Minor | None = None
    argocd: _Minor | None = None
    helm: _Major | None = None

    def is_before(self, tool: Literal["flux", "argocd", "helm"], release: str) -> bool:
        version = getattr(self, tool)
        return version is not None and _numbers(version) < _numbers(release)

    def over(self, others: "ToolVersions") -> "ToolVersions":
        """These versions, and those of `others` for the tools that are left out here."""
        return ToolVersions(**{tool: getattr(self, tool) or getattr(others, tool) for tool in self.__struct_fields__})


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.removeprefix("v").split(".")))
