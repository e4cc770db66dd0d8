"""FlowSchemas and PriorityLevelConfigurations."""

import math
from collections.abc import Iterator

from fieldlock.kube.field_errors import FieldError
from fieldlock.kube.formats import ValueFormat
from fieldlock.model.objects import name_of, text_at
from fieldlock.model.values import JsonObject

URL = ValueFormat(
    lambda url: url == "*" or (url[:1] == "/" and " " not in url and "//" not in url), "* or an absolute path"
)
_HASH_BITS = 60


def check_lone_wildcards(rule: JsonObject) -> Iterator[FieldError]:
    for key, values in rule.items():
        if isinstance(values, list) and "*" in values and len(values) > 1:
            yield FieldError((key,), "cannot hold anything beside *")


def check_only_exempt(level: JsonObject) -> Iterator[FieldError]:
    if (name_of(level) == "exempt") != (text_at(level, ("spec", "type")) == "Exempt"):
        yield FieldError(("spec", "type"), "must be Exempt for the level named exempt, and only for that one")


def check_hand_size(queuing: JsonObject) -> Iterator[FieldError]:
    if queuing["handSize"] > queuing["queues"]:
        yield FieldError(("handSize",), "cannot be more than queues")
    elif queuing["handSize"] * math.log2(max(queuing["queues"], 1)) > _HASH_BITS:
        yield FieldError(("handSize",), "is too large for this many queues")
