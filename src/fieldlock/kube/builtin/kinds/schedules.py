"""A CronJob's schedule and time zone."""

import re

from fieldlock.kube.formats import ValueFormat, matching

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = ((0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS))
_DESCRIPTOR = matching(
    r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every [-+]?(0|((\d+\.?\d*|\.\d+)([nuµm]?s|m|h))+))",
    "a descriptor",
)
_ZONE_NAME = matching(r"(?!.*\.\.)[\w.+][\w.+-]{0,13}(/[\w.+][\w.+-]{0,13})*", "a zone's name")


def _is_schedule(schedule: str) -> bool:
    schedule = re.sub(r"^(CRON_)?TZ=\S+ +", "", schedule)
    if schedule.startswith("@"):
        return _DESCRIPTOR.accepts(schedule)
    fields = schedule.split()
    return len(fields) == len(_FIELDS) and all(
        _is_range(part, *bounds)
        for field, bounds in zip(fields, _FIELDS, strict=True)
        for part in field.split(",")
        if part
    )


def _is_range(text: str, least: int, most: int, names: tuple[str, ...]) -> bool:
    span, slash, step = text.partition("/")
    if slash and not _number(step):
        return False
    first, dash, last = span.partition("-")
    if first in ("*", "?"):
        return True
    start, end = (
        names.index(part.lower()) + least if part.lower() in names else _number(part)
        for part in (first, last if dash else first)
    )
    return start is not None and end is not None and least <= start <= end <= most


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\+?[0-9]{1,18}", text) else None


def _is_time_zone(name: str) -> bool:
    """A machine without a zone database can only check the spelling."""
    if name.lower() == "local" or not _ZONE_NAME.accepts(name):
        return False
    # Some systems leave the older names, which the server has, to a package of their own.
    return _has_zone(name) or not (_has_zone("US/Eastern") and _has_zone("Europe/Kyiv"))


def _has_zone(name: str) -> bool:
    import zoneinfo

    try:
        return bool(zoneinfo.ZoneInfo(name))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return False


SCHEDULE = ValueFormat(_is_schedule, "five cron fields, as in `30 2 * * 1-5`, or a descriptor such as @daily")
TIME_ZONE = ValueFormat(_is_time_zone, "a zone such as Europe/Paris or Etc/UTC")
