"""When two values of a cloud kind's field are the same, and which changes a conditional lock refuses."""

import re
from ipaddress import ip_network

from fieldlock.model.values import ABSENT, Json, identity_of, value_at
from fieldlock.packs.cloud.format import CloudLock
from fieldlock.policy.comparisons import ValueComparison

_FORMS_OF_REFERENCE = ("name", "external", "armId")


def are_equal(lock: CloudLock, left: Json, right: Json) -> bool:
    if "presence" in lock.compare:
        return is_unset(left) == is_unset(right)
    if "selfLink" in lock.compare:
        left, right = _last_parts(left), _last_parts(right)
    if "host" in lock.compare and isinstance(left, str) and isinstance(right, str):
        left, right = (each.lower().removeprefix("https://").removesuffix(".") for each in (left, right))
    names = (name for name in lock.compare if name in ("ignoreCase", "ignoreSpaces", "set"))
    return ValueComparison(("emptyIsAbsent", *names)).equal(left, right)


def may_differ(lock: CloudLock, left: Json, right: Json) -> bool:
    """Whether two equal values are links to one name in different places, which some providers tell apart."""
    paths = {each[each.find("projects/") :] for each in (left, right) if isinstance(each, str) and "projects/" in each}
    return "selfLink" in lock.compare and len(paths) > 1


def is_unset(value: Json) -> bool:
    return value is ABSENT or value is None or value in ("", [], {})


def _last_parts(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_last_parts, value))
    return value.rstrip("/").rpartition("/")[2] if isinstance(value, str) else value


def refuses(lock: CloudLock, old: Json, new: Json) -> bool | None:
    """Whether the lock refuses a change from one value to another. None if they are not of the expected type."""
    try:
        match lock.only:
            case None:
                return True
            case "decrease":
                return _numbers(new) < _numbers(old)
            case "narrowerRange":
                return not ip_network(old, strict=False).subnet_of(ip_network(new, strict=False))  # type: ignore[arg-type]
            case changes:
                return any(_is_among(old, each.from_) and _is_among(new, each.to) for each in changes)
    except (TypeError, ValueError):
        return None


def _numbers(value: Json) -> list[int]:
    """Those of a size, or of a version such as `REDIS_7_2`. Raises ValueError if there are none."""
    return [int(part) for part in re.findall(r"\d+", str(value)) or [""]]


def _is_among(value: Json, values: tuple[Json, ...]) -> bool:
    return not values or str(value).lower() in (str(each).lower() for each in values)


def targets_of(reference: Json, namespace: str) -> frozenset[tuple[str, str, object]]:
    """The objects that a reference or a list of them names, each as the form, the namespace and the name."""
    targets = set()
    for item in reference if isinstance(reference, list) else [reference]:
        target = value_at(item, ("from",), item)
        form = next((form for form in _FORMS_OF_REFERENCE if value_at(target, (form,)) is not ABSENT), "")
        name = value_at(target, (form,), target)
        name = name.lower() if form == "armId" and isinstance(name, str) else name
        name = _last_parts(name) if form == "external" else name
        targets.add((form, str(value_at(target, ("namespace",), namespace)), identity_of(name)))
    return frozenset(targets)
