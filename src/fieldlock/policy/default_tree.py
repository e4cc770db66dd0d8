"""The paths of a policy's defaults as a tree, so that one pass over an object rules out those that it has already."""

from fieldlock.model.cpu_limit import check_cpu_limit
from fieldlock.model.paths import Items, Pattern
from fieldlock.model.values import Json
from fieldlock.policy.format import Default


class DefaultTree:
    """One place in an object. A default is known by its number in the policy."""

    def __init__(self) -> None:
        self._members: dict[str | int, DefaultTree] = {}
        self._items: DefaultTree | None = None
        self._at_or_below: list[int] = []
        self._if_absent: list[int] = []
        self._if_present: list[int] = []
        self._is_settled_by_value = True
        """Whether any value but the empty string rules out all of its defaults, as it does at most places."""

    def add(self, number: int, default: Default, rest: Pattern) -> None:
        """`rest` is the default's path from this place on."""
        self._at_or_below.append(number)
        if not rest or (default.create_parents and not any(isinstance(step, Items) for step in rest)):
            self._if_absent.append(number)
        if rest or default.over == "anything":
            self._is_settled_by_value = False
        if not rest:
            self._if_present += [number] if default.over == "anything" else []
        elif isinstance(rest[0], Items):
            self._items = self._items or DefaultTree()
            self._items.add(number, default, rest[1:])
        else:
            self._members.setdefault(rest[0], DefaultTree()).add(number, default, rest[1:])

    def candidates(self, obj: Json) -> list[int]:
        """The defaults that may find a place to fill, in order. No other does while the object stays as it is."""
        found: list[int] = []
        self._collect(obj, found)
        return sorted(set(found))

    def _collect(self, value: Json, found: list[int]) -> None:
        if value == "" or (self._members and type(value) is not dict):
            found += self._at_or_below
            return
        found += self._if_present
        for key, below in self._members.items():
            if (member := value.get(key)) is None:
                found += below._if_absent
            elif not below._is_settled_by_value or member == "":
                below._collect(member, found)
        if self._items and isinstance(value, dict | list):
            check_cpu_limit()
            for item in value.values() if isinstance(value, dict) else value:
                if item is None:
                    found += self._items._if_absent
                else:
                    self._items._collect(item, found)
