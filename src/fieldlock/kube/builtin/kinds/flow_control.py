"""PriorityLevelConfigurations."""

import math

from fieldlock.model.values import JsonObject

_HASH_BITS = 60


def needs_too_many_hash_bits(queuing: JsonObject) -> bool:
    return bool(queuing["handSize"] * math.log2(max(queuing["queues"], 1)) > _HASH_BITS)
