"""Stretches of the calendar, and what they are called. Weeks start on Monday."""

from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # the first month, in the north
DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
DAY = timedelta(days=1)


class Period(NamedTuple):
    """The days from `start` to `end`, inclusive, and the words for them."""

    start: date
    end: date
    name: str
    preposition: str = "in"  # what goes before the name where the sentence has no preposition of its own
    suffix: str | None = None  # when set, the typed words stay and gain this: a year, or nothing if they are complete
    guessed: bool = False  # the words alone do not say which Friday or May: the tense chose

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1


def shift(day: date, count: int, unit: str) -> date:
    """`count` units later. A day that the month lacks becomes its last."""
    if unit in DAYS_IN:
        return day + DAY * count * DAYS_IN[unit]
    year, month = divmod(day.year * 12 + day.month - 1 + count * MONTHS_IN[unit], 12)
    last = date(year + (month == 11), (month + 1) % 12 + 1, 1) - DAY
    return last.replace(day=min(day.day, last.day))


@lru_cache(maxsize=4096)
def holding(day: date, unit: str) -> Period:
    """The calendar's day, week, month, quarter, year or decade that holds `day`, or the weekend of its week."""
    if unit == "day":
        return Period(day, day, days_name(day, day), "on")
    if unit in DAYS_IN:
        monday = day - DAY * day.weekday()
        saturday, sunday = monday + 5 * DAY, monday + 6 * DAY
        if unit == "weekend":
            return Period(saturday, sunday, f"the weekend of {days_name(saturday, sunday)}", "on")
        return Period(monday, sunday, f"the week of {days_name(monday, monday)}")
    year, month = divmod((day.year * 12 + day.month - 1) // MONTHS_IN[unit] * MONTHS_IN[unit], 12)
    start = date(year, month + 1, 1)
    names = {"month": f"{MONTH_NAMES[month]} {year}", "quarter": f"Q{month // 3 + 1} {year}", "decade": f"the {year}s"}
    return Period(start, shift(start, 1, unit) - DAY, names.get(unit, str(year)))


def weekday(day: date) -> Period:
    """A day, called by its weekday as well."""
    return Period(day, day, f"{WEEKDAY_NAMES[day.weekday()]}, {days_name(day, day)}", "on")


def season(name: str, year: int, southern: bool) -> Period:
    """The three whole months of the season that starts in `year`."""
    start = date(year, (SEASONS[name] + 6 * southern - 1) % 12 + 1, 1)
    end = shift(start, 3, "month") - DAY
    return Period(start, end, f"{name} {year}" if end.year == year else f"{name} {year}-{end.year % 100:02}")


def days_name(start: date, end: date) -> str:
    """Such as "Feb 12, 2026", "Feb 14-15, 2026" or "Feb 28-Mar 1, 2026"."""
    first, last = (f"{MONTH_NAMES[day.month - 1][:3]} {day.day}" for day in (start, end))
    if start == end:
        return f"{first}, {end.year}"
    if start.year != end.year:
        return f"{first}, {start.year}-{last}, {end.year}"
    return f"{first}-{end.day if start.month == end.month else last}, {end.year}"
