import pytest

from fieldlock.model.lookup import CachingLookup, LookupFailed, NothingToAsk, Query
from fieldlock.model.objects import GroupKind

SECRETS = Query(GroupKind("", "Secret"))


class Changing:
    """Gives each of its results once."""

    complete = True

    def __init__(self, *results):
        self.results = list(results)

    def find(self, query):
        if isinstance(result := self.results.pop(0), Exception):
            raise result
        return result


def test_each_query_keeps_its_first_result():
    lookup = CachingLookup(Changing(["first"], ["second"]))

    assert [lookup.find(query) for query in (SECRETS, SECRETS, SECRETS._replace(namespace="a"))] == [
        ["first"],
        ["first"],
        ["second"],
    ]
    assert lookup.complete


@pytest.mark.parametrize("failure", [LookupFailed, NothingToAsk])
def test_a_failure_is_kept_too(failure):
    lookup = CachingLookup(Changing(failure("no"), ["found"]))

    for _ in range(2):
        with pytest.raises(failure):
            lookup.find(SECRETS)
