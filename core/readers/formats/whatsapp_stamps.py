"""The date and time that start a WhatsApp line, which the phone's locale spells in its own way."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memsift.readers.io.times import DateFields, calendar_day, possible_orders
from memsift.readers.options import DateOrder

MARKS = "\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"

_MARK = f"[{MARKS}]{{0,4}}"
_GAP = f"[{MARKS} ]{{0,3}}"
_DATE = rf"(?P<first>\d{{1,4}}){_MARK}(?P<mark>[./-]){_GAP}(?P<second>\d\d?){_MARK}[./-]{_GAP}(?P<third>\d{{1,4}})"
_TIME = r"(?P<hour>\d\d?)(?:[:.]| ?h ?)(?P<minute>\d\d)(?:[:.](?P<seconds>\d\d))?"
_BETWEEN, _AFTER = r"(?P<between>[^\d\]\n]{1,16}?)", r"(?P<after>[^\d\]:,;|\t\n]{0,20}?)"
_PREFIXES = [
    re.compile(rf"{_MARK}{pattern}{_MARK}")
    for pattern in (
        rf"\[{_MARK}{_DATE}{_BETWEEN}{_TIME}{_AFTER}\]\s?",  # iOS
        rf"{_DATE}{_BETWEEN}{_TIME}{_AFTER}\s[-–]\s",  # Android
        rf"{_DATE}{_BETWEEN}{_TIME}{_AFTER}:\s",  # early iOS
        rf"\[{_TIME}{_AFTER}(?P<between>,\s){_DATE}\]\s",  # copied from the desktop app
    )
]
_NOT_LETTERS = re.compile(rf"[\s.,،{MARKS}]+")
_MORNING = "am|vorm|morgens|fm|ap|öö|πμ|ص|قظ|上午|凌晨|清晨|早上|午前|오전|manhã|madrugada|sa|pg|पूर्वाह्न"
_AFTERNOON = "pm|nachm|nachmittags|mittags|abends|em|ip|ös|μμ|م|بظ|下午|傍晚|晚上|午後|오후|tarde|noite|ch|ptg|अपराह्न"
_HALVES = {word: half for half, words in ((0, _MORNING), (12, _AFTERNOON)) for word in words.split("|")}


class Stamp(NamedTuple):
    """A line's prefix. `style` is what all prefixes of one file share."""

    day: DateFields
    hour: int
    minute: int
    second: int | None
    marker: str  # the words around the time, such as "pm"
    end: int
    style: tuple[int, str, bool, bool, bool]

    def moment(self, order: DateOrder) -> datetime:
        """The local time. Raises ValueError when the fields name none."""
        day = _day(self.day, order)
        return datetime(day.year, day.month, day.day, self.hour, self.minute, self.second or 0)  # noqa: DTZ001


def stamp_of(line: str) -> Stamp | None:
    """The prefix of a line, in any of WhatsApp's styles."""
    for kind, prefix in enumerate(_PREFIXES):
        if found := prefix.match(line):
            first, mark, _, third = day = (found["first"], found["mark"], found["second"], found["third"])
            marker, seconds = _marker(found["between"] + found["after"]), found["seconds"]
            style = (kind, mark, len(first) > 2, len(third) > 2, seconds is None)
            hour = _hour(int(found["hour"]), marker)
            return Stamp(day, hour, int(found["minute"]), int(seconds) if seconds else None, marker, found.end(), style)
    return None


def settle_order(days: list[DateFields], *, twelve_hour: bool) -> tuple[DateOrder, bool]:
    """The order of a chat's dates, given in the order they were written, and whether it is more than a guess."""
    orders = possible_orders(days)
    read = {order: list(_valid_days(days, order)) for order in (*orders, "ymd")}
    steps_back = {order: sum(a > b for a, b in pairwise(dates)) for order, dates in read.items()}
    forward = [order for order in orders if not steps_back[order]]
    if not forward and not steps_back["ymd"] and len(read["ymd"]) == len(days) > 2:
        return "ymd", True
    if len(orders) == 1 or len(forward) == 1:
        return (forward or orders)[0], True
    # Days in a row are likelier than the same day of several months, and 12-hour clocks are mostly American.
    likeliest = orders[::-1] if twelve_hour else orders
    return min(likeliest, key=lambda order: (steps_back[order], max(read[order]) - min(read[order]))), False


def is_twelve_hour(marker: str) -> bool:
    """Whether these words tell morning from afternoon."""
    return _hour(1, marker) == 13 or _hour(12, marker) == 0


def _valid_days(days: list[DateFields], order: DateOrder) -> Iterable[date]:
    for fields in days:
        with suppress(ValueError):
            yield calendar_day(fields, order)


_day = lru_cache(maxsize=64)(calendar_day)


@lru_cache(maxsize=64)
def _marker(words: str) -> str:
    joined = _NOT_LETTERS.sub("", words).lower()
    return joined if joined in _HALVES else joined.removeprefix("da").removeprefix("at").removeprefix("um")


def _hour(hour: int, marker: str) -> int:
    if hour > 12 or not marker:
        return hour
    if marker in ("nachts", "中午"):  # night and noon lie on both sides of twelve
        return (hour % 12 + 12 * (6 < hour < 12)) if marker == "nachts" else hour + 12 * (hour < 6)
    return hour % 12 + _HALVES[marker] if marker in _HALVES else hour
