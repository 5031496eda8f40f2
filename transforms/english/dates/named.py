"""Rules for dates that are called by name: "tomorrow", "next Tuesday", "last summer", "8 May 2023"."""

import re
from collections.abc import Callable
from datetime import date

from dateutil.easter import easter

from memsift.transforms.english.dates.periods import DAY, SEASONS, Period, holding, season, shift, weekday
from memsift.transforms.english.dates.rules import (
    COMMA,
    DAY_PART,
    MONTH,
    SEASON,
    THE,
    UNIT,
    WEEKDAY,
    WHICH,
    YEAR,
    Moment,
    read,
    rule,
)
from memsift.transforms.english.dates.tokens import MONTHS, WEEKDAYS

_HOLIDAYS = {
    "christmas": ("Christmas", 12, 25),
    "christmas_eve": ("Christmas Eve", 12, 24),
    "new_years_eve": ("New Year's Eve", 12, 31),
    "new_years_day": ("New Year's Day", 1, 1),
    "valentines_day": ("Valentine's Day", 2, 14),
    "halloween": ("Halloween", 10, 31),
}
HOLIDAYS = (*_HOLIDAYS, "easter")
_YEARLY = f"{MONTH}|{SEASON}|q[1-4]|{'|'.join(HOLIDAYS)}"
_NUMBER = "#?[0-9]{1,2}"
_TO = "(?:-|to|through|until|and)"
_DAY_OF_YEAR = f"(?:{MONTH} {THE}{_NUMBER}|{THE}{_NUMBER} (?:of )?{MONTH})"
_DAYS_OF_YEAR = (
    f"{MONTH} {_NUMBER} {_TO} (?:{MONTH} )?{_NUMBER}|{THE}{_NUMBER}(?: {MONTH})? {_TO} {THE}{_NUMBER} (?:of )?{MONTH}"
)
_STEPS = {"last": -1, "previous": -1, "past": -1, "this": 0, "next": 1, "following": 1, "coming": 1}
# Nobody calls a month that is this near "last May" or "next May", and a tense does not carry a day past it.
_NEAR = 45 * DAY


def step(which: str) -> int:
    """-1 for "last" and its like, 0 for "this", 1 for "next"."""
    return _STEPS[which.split()[-1]]


@rule("(yesterday|today|tomorrow)")
def _near_day(at: Moment, word: str) -> Period:
    return holding(at.today + DAY * (("yesterday", "today", "tomorrow").index(word) - 1), "day")


@rule(f"(this|last) ({DAY_PART})", "()(tonight)")
def _part_of_today(at: Moment, which: str, part: str) -> Period | None:
    if which == "last" and part not in ("night", "evening"):
        return None
    return _part_of_day(at, "yesterday" if which == "last" else "today", part.removeprefix("to"))


@rule(f"(?P<inner>.+?)(?: in the| at)? ({DAY_PART})")
def _part_of_day(at: Moment, inner: str, part: str) -> Period | None:
    day = read(inner, at)
    if not day or day.days > 1 or day.suffix is not None or inner.startswith("in "):
        return None
    first, _, rest = day.name.partition(", ")
    return day._replace(name=f"{first} {part}, {rest}" if first.endswith("day") else f"the {part} of {day.name}")


@rule(f"(the )?{WHICH} (?:calendar )?({UNIT})")
def _near_unit(at: Moment, the: str | None, which: str, unit: str) -> Period | None:
    if unit in ("day", "fortnight") or (the and which == "this"):
        return None
    if at.looks_back and (which == "following" or (the and which in ("next", "previous"))):
        return None  # counted from a point in the story
    if (which.endswith("past") or (the and which == "last")) and unit not in ("weekend", "quarter"):
        return read(f"past 1 {unit}s", at)  # "in the last month" runs up to today
    count = step(which)
    if unit == "weekend" and at.today.weekday() < 5:
        count -= which.endswith("coming") or (which == "this" and at.tense == "past")
    return holding(shift(at.today, count, unit), unit)


@rule("the (weekend)")
def _the_weekend(at: Moment, unit: str) -> Period | None:
    period = read(f"this {unit}", at)
    return period and period._replace(guessed=True)


@rule(f"{THE}({UNIT}|{WEEKDAY}|night) (?:after {THE}(next)|before {THE}(last))")
def _one_further(at: Moment, unit: str, following: str | None, last: str | None) -> Period | None:
    count = 1 if following else -1
    if not (near := read(f"{following or last} {unit}", at)):
        return None
    if unit in WEEKDAYS:
        return weekday(shift(near.start, count, "week"))
    unit = unit.replace("night", "day")
    return holding(shift(near.start, count, unit), unit)


@rule(f"(?:{WHICH} )?({WEEKDAY})")
def _weekday(at: Moment, which: str | None, name: str) -> Period | None:
    offset = WEEKDAYS.index(name) - at.today.weekday()  # to that day of this week
    ahead, behind = offset % 7 or 7, -(-offset % 7 or 7)
    if which in ("next", "following", "previous"):
        if which == "following" and at.looks_back:
            return None
        days = offset + 7 * step(which)
    elif which == "last":
        days = offset if offset < -2 else offset - 7  # on a Wednesday, "last Monday" is not two days ago
    elif which == "this" and offset == 0:
        days = 0
    elif which == "this":
        days = behind if at.tense == "past" else ahead
    else:
        days = behind if (step(which) < 0 if which else at.looks_back) else ahead
    return weekday(at.today + DAY * days)._replace(guessed=which is None)


@rule(f"((?:(?:this|next|last) )?{WEEKDAY}) (?:-|to|through|until) ({WEEKDAY})")
def _weekdays(at: Moment, first: str, last: str) -> Period | None:
    if not (start := read(first, at)):
        return None
    end = weekday(start.start + DAY * ((WEEKDAYS.index(last) - start.start.weekday()) % 7 or 7))
    name = f"{start.name.removesuffix(f', {end.end.year}')} to {end.name}"
    return start._replace(end=end.end, name=name, preposition="from")


def _in_year(at: Moment, name: str, year: int) -> Period:
    if name in MONTHS:
        return holding(date(year, MONTHS.index(name) + 1, 1), "month")
    if name in SEASONS:
        return season(name, year, at.southern)
    if name in HOLIDAYS:
        title, month, day = _HOLIDAYS.get(name) or ("Easter", easter(year).month, easter(year).day)
        when = date(year, month, day)
        return Period(when, when, f"{title} {year}", "on" if " " in title else "at")
    return holding(date(year, int(name[1]) * 3, 1), "quarter")


def _either_side(at: Moment, in_year: Callable[[int], Period]) -> tuple[Period, Period | None, Period]:
    """Of something yearly: the latest that is over, the one under way if any, and the next to start."""
    periods = [in_year(at.today.year + count) for count in range(-2, 2)]
    over = [period for period in periods if period.end < at.today]
    ahead = [period for period in periods if period.start > at.today]
    return over[-1], next((period for period in periods if period.start <= at.today <= period.end), None), ahead[0]


@rule(f"(?:{WHICH} )?({_YEARLY})", f"(the) ({SEASON})")
def _yearly(at: Moment, which: str | None, name: str) -> Period | None:
    over, current, ahead = _either_side(at, lambda year: _in_year(at, name, year))
    if which is None or which == "the":
        if not current and at.tense == "present" and at.today - over.end < _NEAR:
            return None  # just gone, or nearly a year off: unclear
        period = current or (over if at.looks_back else ahead)
        return period._replace(guessed=True, suffix=f" {period.start.year}" if name in MONTHS else None)
    if which == "this":
        since, until = at.today - over.end, ahead.start - at.today
        if at.tense == "past":
            return current or over
        return current or (over if over.start.year == at.today.year and since < _NEAR < until else ahead)
    if which == "last" and name in MONTHS and over.start.year == at.today.year and at.today - over.end < _NEAR:
        return _in_year(at, name, at.today.year - 1)
    if which == "next" and ahead.start.year == at.today.year and ahead.start - at.today < _NEAR and ahead.days > 1:
        return _in_year(at, name, at.today.year + 1)
    if which in ("following", "previous") and at.looks_back:
        return None
    return ahead if step(which) > 0 else over


@rule(f"{THE}({_YEARLY})(?: ,| of)? ({YEAR})(?: - [0-9]{{2}})?")
def _yearly_in(at: Moment, name: str, year: str) -> Period:
    return _in_year(at, name, int(year))._replace(suffix="")


@rule(f"((?:the {SEASON}|{_YEARLY})|{_DAY_OF_YEAR})(?: ,| of)? (this|last|next) year")
def _yearly_in_near_year(at: Moment, phrase: str, which: str) -> Period | None:
    period = read(f"{phrase} {at.today.year + step(which)}", at)
    return period and period._replace(suffix=None)


@rule(f"(this|last|next) year (?:in|on) ({_YEARLY}|{_DAY_OF_YEAR})")
def _near_year_in(at: Moment, which: str, phrase: str) -> Period | None:
    return read(f"{phrase} {which} year", at)


@rule(f"({YEAR})()", f"the ({YEAR})(s)")
def _year(at: Moment, year: str, decade: str) -> Period:
    return holding(date(int(year), 1, 1), "decade" if decade else "year")._replace(suffix="")


@rule(f"({MONTH}) {_TO} ({MONTH}){COMMA} ({YEAR})")
def _months(at: Moment, first: str, last: str, year: str) -> Period:
    start = _in_year(at, first, int(year) - (MONTHS.index(first) > MONTHS.index(last))).start
    return _in_year(at, last, int(year))._replace(start=start, suffix="")


@rule(f"(?:({WEEKDAY}){COMMA} )?(?:this )?({_DAY_OF_YEAR}|{_DAYS_OF_YEAR})(?:(?: ,| of)? ({YEAR}))?")
def _days_of_year(at: Moment, day_name: str | None, phrase: str, year: str | None) -> Period | None:
    months = [MONTHS.index(word) + 1 for word in phrase.split() if word in MONTHS]
    days = [int(number) for number in re.findall("[0-9]+", phrase)]

    def ending_in(year: int) -> Period:
        start, end = date(year - (months[0] > months[-1]), months[0], days[0]), date(year, months[-1], days[-1])
        if end < start:
            raise ValueError("the days run backwards")
        return holding(start, "day")._replace(end=end)

    if year:
        return ending_in(int(year))._replace(suffix="")
    if (months[-1], days[-1]) == (2, 29):
        period = ending_in(at.today.year)
    else:
        over, current, ahead = _either_side(at, ending_in)
        usual, other = (over, ahead) if at.looks_back else (ahead, over)
        if day_name:  # it settles the year better than any tense
            fits = [p for p in (current, usual, other) if p and WEEKDAYS[p.start.weekday()] == day_name]
            if not fits:
                return None
            period = fits[0]
        elif not current and abs(other.start - at.today) < _NEAR:
            if at.tense != "present":
                return None  # eleven months off by the tense, days away against it: unclear
            period = other
        else:
            period = current or usual
    return period._replace(suffix=f"{'' if phrase[-1].isalpha() else ','} {period.end.year}", guessed=True)


@rule(f"(?:{WHICH} )?({WEEKDAY}){COMMA} {THE}#([0-9]+)", "()()the #([0-9]+)")
def _day_of_month(at: Moment, which: str | None, day_name: str, number: str) -> Period | None:
    direction = step(which) if which else 0
    direction = direction or (-1 if at.looks_back else 1)
    for count in (0, 1, 2):
        month = holding(shift(at.today, count * direction, "month"), "month")
        day = month.start + DAY * (int(number) - 1)
        if day <= month.end and (day - at.today).days * direction >= 0:
            if day_name and WEEKDAYS[day.weekday()] != day_name:
                continue
            return (weekday(day) if day_name else holding(day, "day"))._replace(guessed=True)
    return None


@rule(f"({YEAR})[-/.]([0-9]{{1,2}})[-/.]([0-9]{{1,2}})")
def _year_first(at: Moment, year: str, month: str, day: str) -> Period:
    return holding(date(int(year), int(month), int(day)), "day")._replace(suffix="")


@rule(f"([0-9]{{1,2}})[/.]([0-9]{{1,2}})[/.]({YEAR})")
def _year_last(at: Moment, first: str, second: str, year: str) -> Period | None:
    month, day = sorted((int(first), int(second)))
    return _year_first(at, year, month, day) if day > 12 or day == month else None  # 3/4 depends on the country
