"""Timestamps and durations, to the nanosecond."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method
from fieldlock.cel.library.core import ORDERINGS, checked_int, double_text
from fieldlock.cel.values import Opaque, Value
from fieldlock.model.ordered import parse_duration

SECOND = 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62135596800, 253402300799
_RFC_3339 = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))", re.ASCII)
_OFFSET = re.compile(r"([+-]?)(\d{1,2}):(\d{1,2})", re.ASCII)


class Duration(Opaque, frozen=True):
    type_name = "google.protobuf.Duration"
    nanoseconds: int

    def identity(self) -> int:
        return self.nanoseconds

    def to_json(self) -> str:
        seconds = self.nanoseconds / SECOND
        text = double_text(seconds)
        return f"{f'{seconds:.9f}'.rstrip('0').rstrip('.') if 'e' in text else text}s"


class Timestamp(Opaque, frozen=True):
    type_name = "google.protobuf.Timestamp"
    nanoseconds: int
    offset: int = 0
    """The zone that it was written in, in minutes east; it shows only in the text."""

    def __post_init__(self) -> None:
        if not _FIRST_SECOND <= self.nanoseconds // SECOND <= _LAST_SECOND:
            raise CelEvaluationError("timestamp overflow")

    def identity(self) -> int:
        return self.nanoseconds

    def clock(self, zone: tzinfo) -> datetime:
        try:
            return (_EPOCH + timedelta(microseconds=self.nanoseconds // 1000)).astimezone(zone)
        except OverflowError:
            raise CelEvaluationError("timestamp overflow") from None

    def to_json(self) -> str:
        seconds = Timestamp(self.nanoseconds + self.offset * 60 * SECOND).clock(UTC).isoformat()[:19]
        fraction = f".{self.nanoseconds % SECOND:09}".rstrip("0").rstrip(".")
        hours, minutes = divmod(abs(self.offset), 60)
        zone = f"{'-' if self.offset < 0 else '+'}{hours:02}:{minutes:02}" if self.offset else "Z"
        return seconds + fraction + zone


@function("timestamp", str)
def parse_timestamp(text: str) -> Timestamp:
    """Raises CelEvaluationError."""
    try:
        if (match := _RFC_3339.fullmatch(text)) is None:
            raise ValueError
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        fraction, sign, hours, minutes = match.groups("0")[6:]
        if int(hours) > 24 or int(minutes) > 60:
            raise ValueError
    except ValueError:
        raise CelEvaluationError("the string is not an RFC 3339 timestamp") from None
    offset = (int(hours) * 60 + int(minutes)) * (-1 if sign == "-" else 1)
    seconds = (moment - _EPOCH) // timedelta(seconds=1) - offset * 60
    return Timestamp(seconds * SECOND + int(fraction[:9].ljust(9, "0")), offset)


@function("duration", str)
def _parse_duration(text: str) -> Duration:
    nanoseconds = parse_duration(text)
    if nanoseconds is None:
        raise CelEvaluationError("the string is not a duration")
    return _duration(nanoseconds)


def _duration(nanoseconds: int) -> Duration:
    return Duration(checked_int(nanoseconds))


def _zone(name: str) -> tzinfo:
    try:
        if match := _OFFSET.fullmatch(name):
            offset = timedelta(hours=int(match[2]), minutes=int(match[3]))
            return timezone(-offset if match[1] == "-" else offset)
        return UTC if name in ("", "UTC") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise CelEvaluationError("the time zone is not known") from None


def _order(compare: Callable[[int, int], Value], left: Duration | Timestamp, right: Duration | Timestamp) -> Value:
    return compare(left.nanoseconds, right.nanoseconds)


def _declare_getter(name: str, part: Callable[[datetime], int], unit: int = 0) -> None:
    """A part of a timestamp, in UTC or a given zone. With a unit, also how many of those a duration holds."""
    method(name, Timestamp, str | None)(lambda moment, zone="": part(moment.clock(_zone(zone))))
    if unit:
        method(name, Duration)(lambda span: abs(span.nanoseconds) // unit * (-1 if span.nanoseconds < 0 else 1))


for _name, _compare in ORDERINGS.items():
    for _type in (Duration, Timestamp):
        function(_name, _type, _type)(partial(_order, _compare))

_declare_getter("getFullYear", lambda clock: clock.year)
_declare_getter("getMonth", lambda clock: clock.month - 1)
_declare_getter("getDayOfYear", lambda clock: clock.timetuple().tm_yday - 1)
_declare_getter("getDayOfMonth", lambda clock: clock.day - 1)
_declare_getter("getDate", lambda clock: clock.day)
_declare_getter("getDayOfWeek", lambda clock: clock.isoweekday() % 7)
_declare_getter("getHours", lambda clock: clock.hour, 3600 * SECOND)
_declare_getter("getMinutes", lambda clock: clock.minute, 60 * SECOND)
_declare_getter("getSeconds", lambda clock: clock.second, SECOND)
_declare_getter("getMilliseconds", lambda clock: clock.microsecond // 1000, 10**6)

function("timestamp", Timestamp)(lambda moment: moment)
function("timestamp", int)(lambda seconds: Timestamp(seconds * SECOND))
function("duration", Duration)(lambda span: span)
function("int", Timestamp)(lambda moment: moment.nanoseconds // SECOND)
function("int", Duration)(lambda span: span.nanoseconds)
function("string", Timestamp | Duration)(lambda value: value.to_json())
function("-_", Duration)(lambda span: _duration(-span.nanoseconds))
function("_+_", Duration, Duration)(lambda left, right: _duration(left.nanoseconds + right.nanoseconds))
function("_-_", Duration, Duration)(lambda left, right: _duration(left.nanoseconds - right.nanoseconds))
function("_-_", Timestamp, Timestamp)(lambda left, right: _duration(left.nanoseconds - right.nanoseconds))
function("_+_", Timestamp, Duration)(lambda at, span: Timestamp(at.nanoseconds + span.nanoseconds, at.offset))
function("_+_", Duration, Timestamp)(lambda span, at: Timestamp(at.nanoseconds + span.nanoseconds, at.offset))
function("_-_", Timestamp, Duration)(lambda at, span: Timestamp(at.nanoseconds - span.nanoseconds, at.offset))
