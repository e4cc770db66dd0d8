"""The look-ups of one review, which must not hold up other reviews or outlast their own."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from fieldlock.model.lookup import CachingLookup, LookupFailed, NothingToAsk, Query
from fieldlock.model.values import JsonObject
from fieldlock.webhook.deletion import Labelled, NamespaceSearch

T = TypeVar("T")


class WouldBlock(BaseException):
    """Not an Exception, so that no rule takes it for a failure of its own."""


class NeverBlocks:
    """Stands for a cluster on the event loop. Most reviews never ask it."""

    complete = True

    def find(self, query: Query) -> Sequence[JsonObject]:
        raise WouldBlock

    def labelled_in(self, namespace: str) -> Labelled:
        raise WouldBlock


class ReviewLookup(CachingLookup):
    """The cluster as one review sees it. After `expire`, whatever is not cached yet fails at once."""

    _expired = False

    def expire(self) -> None:
        self._expired = True

    def labelled_in(self, namespace: str) -> Labelled:
        cluster = self._lookup
        if not isinstance(cluster, NamespaceSearch):
            raise NothingToAsk
        return self._cached(namespace, lambda: cluster.labelled_in(namespace))

    def _cached(self, key: Hashable, fetch: Callable[[], T]) -> T:
        if self._expired and key not in self._results:
            raise LookupFailed("the API server did not answer in time")
        return super()._cached(key, fetch)
