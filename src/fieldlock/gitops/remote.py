"""Names the files of another git repository or of an OCI artifact. `fetch` gets them, and is loaded only then."""

from typing import Literal, NamedTuple

from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.tools import Toolbox, UnavailableError
from fieldlock.inputs.tree import Tree


class RemoteSource(NamedTuple):
    protocol: Literal["git", "oci"]
    url: str
    revision: str
    """A branch, tag, commit or digest, or with `is_range` a range of versions."""
    is_range: bool = False
    plain_http: bool = False
    media_type: str = ""
    """That of the layer to take, if not the first."""

    def __str__(self) -> str:
        return f"{without_credentials(self.url)} at {self.revision}"

    def tree(self, tools: Toolbox) -> Tree:
        """Both sides get the same files, even if a branch moves meanwhile."""
        from fieldlock.gitops.fetch.cache import cached_or_fetched

        return tools.once(self, lambda: cached_or_fetched(self, tools))


class NotFetchedYetError(UnavailableError):
    """Running a build that fails with this fetches the source. Its generator is then asked for its builds again."""

    def __init__(self, source: RemoteSource) -> None:
        super().__init__(f"its source, {source}, was not fetched")
        self.source = source
