"""Times as exports, phones and spreadsheets write them, to microseconds since 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from dateutil import parser

from memsift.readers.log import UnreadableError
from memsift.readers.options import DateOrder

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND, _MINUTE = timedelta(microseconds=1), timedelta(minutes=1)
_SERIAL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 (spreadsheets count days on the local clock)
# Smaller numbers count turns or seconds into a chat. Larger ones are seconds, or a thousandth or less of one.
_FIRST_EPOCH_SECOND, _LAST_EPOCH_SECOND = 1e8, 1e11
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:\d{6})?")
_NUMERIC_DATE = re.compile(r"(?<![\d:.])(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})(?![\d:])\.?")
_DOTTED_TIME = re.compile(r"(?<![\d:.])(\d{1,2})[.h](\d\d)(?:\.(\d\d))?(?![\d:])")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\([A-Za-z ]+\)$")
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null"}
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

DateFields = tuple[str, str, str, str]  # first field, separator, second field, third field


class Written(int):
    """A time with what else its writing tells. Readers pass it on as any other, and its record keeps all of it."""

    utc_offset: int | None = None  # in minutes
    wall_clock: int | None = None  # where it names no zone: the time that it would be in UTC, with its day first


@dataclass
class Clock:
    """How one file writes its times."""

    zone: tzinfo
    order: DateOrder = "auto"
    serial_days: bool = False  # whether numbers are a spreadsheet's count of days

    def read(self, value: Any) -> int | None:
        """The time that a value holds, or None when it holds none."""
        if value is None:
            return None
        try:
            if isinstance(value, str):
                return self._text(value.strip())
            if isinstance(value, date):
                return self._text(value.isoformat())
            return self._number(float(value))
        except (ValueError, TypeError, ArithmeticError):
            raise UnreadableError("bad_time", "has a time that cannot be read (ISO 8601 always can)") from None

    def instant(self, moment: datetime, as_written: datetime | None = None) -> int:
        """A date and time, in the file's zone unless it has its own."""
        if not 1000 < moment.year < 9000:
            raise ValueError("out of range")
        if not moment.tzinfo:
            time = Written(_microseconds(moment.replace(tzinfo=self.zone)))
            time.wall_clock = _microseconds((as_written or moment).replace(tzinfo=UTC))
        elif offset := moment.utcoffset():
            time = Written(_microseconds(moment))
            time.utc_offset = offset // _MINUTE
        else:
            return _microseconds(moment)
        return time

    def _number(self, number: float) -> int | None:
        if self.serial_days:
            return self.instant(_SERIAL_EPOCH + timedelta(seconds=round(number * 86_400)))
        if not number >= _FIRST_EPOCH_SECOND:
            return None
        for per_second in (1, 1e3, 1e6, 1e9):
            if number < _LAST_EPOCH_SECOND * per_second:
                return round(number * (1e6 / per_second))
        raise ValueError("out of range")

    def _text(self, text: str) -> int | None:
        if text[4:5] == "-":
            try:
                return self.instant(datetime.fromisoformat(text))
            except ValueError:
                pass
        if len(text) > 80:
            raise ValueError("too long for a time")
        if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
            return self._number(float(text.replace(",", ".")))
        if text.lower() in _NO_VALUE:
            return None
        moment = _spelled(text, self.order)
        month_first = self.order == "mdy" and moment.day <= 12 and (fields := date_fields(text)) and len(fields[0]) <= 2
        return self.instant(moment, moment.replace(month=moment.day, day=moment.month) if month_first else None)


def _microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def date_fields(text: str) -> DateFields | None:
    """The parts of a date that is written in digits alone."""
    found = _NUMERIC_DATE.search(text)
    return (found[1], found[2], found[3], found[4]) if found else None


def calendar_day(fields: DateFields, order: DateOrder) -> date:
    """The day that the fields name in this order. Raises ValueError when there is no such day."""
    first, _, second, third = fields
    if len(first) > 2 or (order == "ymd" and len(third) <= 2):
        year, month, day = first, second, third
    else:
        year, month, day = (third, first, second) if order == "mdy" else (third, second, first)
    number = int(year)
    if len(year) <= 2:
        number += 2000 if number < 70 else 1900
    elif 2500 < number < 2700:  # Thai phones count Buddhist years
        number -= 543
    return date(number, int(month), int(day))


def possible_orders(dates: Iterable[DateFields]) -> list[DateOrder]:
    """The orders that fit most of a file's dates. There is one, unless the choice changes a date and nothing tells."""
    distinct = set(dates)
    days: dict[DateOrder, dict[DateFields, date]] = {"dmy": {}, "mdy": {}}
    for order, read in days.items():
        for fields in distinct:
            with suppress(ValueError):
                read[fields] = calendar_day(fields, order)
    if len(days["dmy"]) < len(days["mdy"]):
        return ["mdy"]
    dotted = all(fields[1] == "." for fields in distinct)  # no locale puts the month first and writes dots
    if len(days["dmy"]) > len(days["mdy"]) or days["dmy"] == days["mdy"] or dotted:
        return ["dmy"]
    return ["dmy", "mdy"]


@lru_cache(maxsize=4096)
def _spelled(text: str, order: DateOrder) -> datetime:
    if fields := date_fields(text):
        if order == "auto":
            order, *others = possible_orders([fields])
            if others:
                raise UnreadableError("ambiguous_date", "has a date whose day and month need input.date_order")
        rest = _DOTTED_TIME.sub(lambda time: ":".join(filter(None, time.groups())), _NUMERIC_DATE.sub(" ", text, 1))
        text = f"{calendar_day(fields, order)} {rest.removesuffix('Uhr')}"
    # dateutil takes "GMT+2" to lie west of Greenwich, and fills a missing year from its default.
    moment: datetime = parser.parse(_NAMED_OFFSET.sub(" ", text), default=datetime.min, tzinfos=_offset)  # noqa: DTZ901
    return moment


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise ValueError("unknown zone")
    return _ZONE_HOURS[name] * 3600
