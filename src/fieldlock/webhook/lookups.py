"""How one review reads the cluster, without holding up other reviews or outlasting its own time."""

from collections.abc import Sequence
from typing import TypeAlias, cast

from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import Lookup, LookupFailed, NoLookup, NothingToAsk, Query
from fieldlock.model.values import JsonObject
from fieldlock.webhook.deletion import NamespaceSearch, SearchResult

Wanted: TypeAlias = Query | str
"""Related objects, or the name of a namespace to search."""
Fetched: TypeAlias = Sequence[JsonObject] | SearchResult | LookupFailed | NothingToAsk


class NotFetched(BaseException):
    """The review must be judged again once this has been read. Not an Exception, so that no rule catches it."""

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self.wanted = wanted


class ReviewLookup:
    """The cluster as one review sees it. It answers only from `fetched`, so it never blocks."""

    def __init__(self, cluster: Lookup | None) -> None:
        self._cluster = _NO_CLUSTER if cluster is None else cluster
        self.complete = self._cluster.complete
        self.fetched: dict[Wanted, Fetched] = {}
        self.is_out_of_time = False

    def find(self, query: Query) -> Sequence[JsonObject]:
        return _NO_CLUSTER.find(query) if self._cluster is _NO_CLUSTER else cast(list[JsonObject], self._known(query))

    def labelled_in(self, namespace: str) -> SearchResult:
        if not isinstance(self._cluster, NamespaceSearch):
            raise NothingToAsk
        return cast(SearchResult, self._known(namespace))

    def fetch(self, wanted: Wanted) -> Fetched:
        """Asks the cluster, from any thread. A failure is returned, so that every rule meets the same one."""
        try:
            if isinstance(wanted, str):
                return cast(NamespaceSearch, self._cluster).labelled_in(wanted)
            return self._cluster.find(wanted)
        except (LookupFailed, NothingToAsk) as error:
            return error
        except Exception as error:
            # Only the type is named: the text of an unforeseen error could hold a sensitive value.
            return LookupFailed(f"reading the cluster raised {type(error).__name__}")

    def _known(self, wanted: Wanted) -> Fetched:
        if wanted not in self.fetched:
            raise LookupFailed("the API server did not answer in time") if self.is_out_of_time else NotFetched(wanted)
        if isinstance(result := self.fetched[wanted], FieldlockError):
            raise result
        return result


_NO_CLUSTER = NoLookup()
