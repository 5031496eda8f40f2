"""Rules for dates counted from another: "3 years ago", "the next 2 days", "the first Friday of next month"."""

import re
from datetime import date, timedelta

from memsift.transforms.english.dates.named import step
from memsift.transforms.english.dates.periods import DAY, DAYS_IN, MONTHS_IN, Period, holding, shift, weekday
from memsift.transforms.english.dates.rules import COMMA, THE, UNIT, WEEKDAY, WHICH, Moment, read, rule
from memsift.transforms.english.dates.tokens import WEEKDAYS

_ONE_AMOUNT = f"(?:[0-9]+|a) {UNIT}s?"
_AMOUNT = f"{_ONE_AMOUNT}(?:{COMMA}(?: and)? {_ONE_AMOUNT})*"
_ABOUT = "(?:(about|around|roughly|approximately) )?"
_VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 5), "several": (3, 8)}
_VAGUE_COUNT = "(?:a )?(?:few|couple(?: of)?)|several|[0-9]+ (?:or|to|-) [0-9]+"
_BOUND = "(?:just |a little |well )?(?:over|under)|more than|less than|almost|nearly|at least"
_VAGUE_AMOUNT = (
    f"((?:{_VAGUE_COUNT}|half a|[0-9]+ and a half|[0-9]+[.][0-9]+) {UNIT}s?"
    f"|{_ONE_AMOUNT} (?:or so|or [0-9]+|and a half)|(?:{_BOUND}) {_ONE_AMOUNT})"
)
_HENCE = "(ago|back|later|from now)"
_TIME = "(?:(?: '| 's)? time| from now)?"
_MONTH_DAYS = 365.25 / 12
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}


def _direction(at: Moment, word: str | None) -> int:
    """Forwards, backwards, or 0 where the words measure a duration or count from a point in a story."""
    if word in ("ago", "back"):
        return -(word == "ago" or at.looks_back)
    return int(word == "from now" or (at.tense == "future" if word == "later" else not at.looks_back))


def _moved(day: date, amount: str, direction: int) -> tuple[date, str]:
    """The day that `amount` leads to, and the finest unit in it."""
    parts = sorted(re.findall(f"([0-9]+|a) ({UNIT})", amount), key=lambda part: -_length(part[1]))
    for count, unit in parts:
        day = shift(day, direction * (1 if count == "a" else int(count)), unit)
    return day, parts[-1][1]


def _length(unit: str) -> float:
    return DAYS_IN.get(unit) or MONTHS_IN[unit] * _MONTH_DAYS


def _anchor(at: Moment, unit: str) -> str:
    """Today, as finely as is useful beside `unit`."""
    return holding(at.today, "day" if unit in DAYS_IN else "month").name


@rule(f"{_ABOUT}({_AMOUNT}) {_HENCE}", f"in {_ABOUT}({_AMOUNT})(){_TIME}")
def _offset(at: Moment, about: str | None, amount: str, word: str) -> Period | None:
    if not (direction := _direction(at, word)):
        return None
    day, unit = _moved(at.today, amount, direction)
    period = holding(day, "year" if unit == "decade" else unit)
    if unit in ("week", "fortnight"):
        # What lies ahead is counted on a calendar, and what lies behind is rounded from memory.
        exact = holding(day, "day")
        return (exact if direction > 0 and not about else period)._replace(name=f"around {exact.name}", preposition="")
    if about or unit == "decade":
        return period._replace(name=f"around {period.name}", preposition="")
    return period


@rule(f"{_ABOUT}{_VAGUE_AMOUNT} {_HENCE}", f"in {_ABOUT}{_VAGUE_AMOUNT}(){_TIME}")
def _vague_offset(at: Moment, about: str | None, amount: str, word: str) -> Period | None:
    """No date can carry the hedge, so the words stay and are tied to the day on which they were said."""
    if not (direction := _direction(at, word)):
        return None
    unit = re.findall(UNIT, amount)[0]
    first, last = sorted(at.today + DAY * round(direction * count * _length(unit)) for count in _bounds(amount))
    words = f"{about or ''} {amount.replace(' - ', '-')}".strip().replace(f"{unit} or 2", f"{unit} or two")
    anchor = at.today.year if unit == "year" and any(word in amount for word in _VAGUE_COUNTS) else _anchor(at, unit)
    return Period(first, last, f"{words} {'after' if direction > 0 else 'before'} {anchor}", "")


def _bounds(amount: str) -> tuple[float, float]:
    """The least and the most that a loose count is likely to mean."""
    for word, bounds in _VAGUE_COUNTS.items():
        if word in amount:
            return bounds
    numbers = [float(number) for number in re.findall("[0-9.]+", amount)]
    if len(numbers) == 2 or (numbers and re.match(f"a {UNIT} or", amount)):
        return (numbers[0] if len(numbers) == 2 else 1), numbers[-1]
    count = (numbers[0] if numbers else 1) + (0.5 if "a half" in amount else -0.5 if "half a" in amount else 0)
    if re.search("over|more|least", amount):
        return count, count * 1.5
    return count * 0.75, count * (1 if re.search("under|less|almost|nearly", amount) else 1.25)


@rule("the other (?:day|night)")
def _the_other_day(at: Moment) -> Period | None:
    return read("a few days ago", at) if at.looks_back else None


@rule("([0-9]+|a) (hour|minute)s? (ago|from now)", "in ([0-9]+|a) (hour)s?()")
def _hours(at: Moment, count: str, unit: str, word: str) -> Period | None:
    direction = _direction(at, word) if word or at.tense == "future" else 0
    gap = timedelta(**{f"{unit}s": direction * (1 if count == "a" else int(count))})
    return holding((at.now + gap).date(), "day") if direction else None


@rule(f"([0-9]+) ({WEEKDAY})_s (ago|from now)")
def _weekdays_off(at: Moment, count: str, name: str, word: str) -> Period | None:
    nearest = read(f"{'past' if word == 'ago' else 'coming'} {name}", at)
    return nearest and weekday(shift(nearest.start, _direction(at, word) * (int(count) - 1), "week"))


@rule("in ([0-9]{1,2}) (?:business|working) days?")
def _working_days(at: Moment, count: str) -> Period | None:
    days = [day for number in range(150) if (day := at.today + DAY * (number + 1)).weekday() < 5]
    return None if at.looks_back else holding([at.today, *days][int(count)], "day")


@rule(f"within ({_AMOUNT})")
def _within(at: Moment, amount: str) -> Period | None:
    last = _moved(at.today, amount, 1)[0]
    return Period(at.today, last, holding(last, "day").name, "by") if at.tense == "future" else None


@rule(f"(?:in )?({_AMOUNT}|{THE}(?:day|night)) (from|after|before|ago) (?P<inner>.+)")
def _offset_from(at: Moment, amount: str, word: str, inner: str) -> Period | None:
    origin = read(inner, at)
    if not origin or origin.days > 1 or (word == "ago" and inner not in ("today", "yesterday", "tomorrow")):
        return None
    counted = re.match(_ONE_AMOUNT, amount)
    if word == "from" and (origin.suffix is not None or not counted):
        return None  # "for 2 weeks from May 3" is a duration and its start
    day, _ = _moved(origin.start, amount if counted else "a day", 1 if word in ("from", "after") else -1)
    return holding(day, "day")._replace(suffix=origin.suffix, guessed=origin.guessed)


@rule(f"(a week|a fortnight) (?:on )?(?P<inner>today|tomorrow|{WEEKDAY})")
def _a_week_on(at: Moment, amount: str, inner: str) -> Period | None:
    return None if at.looks_back else read(f"{amount} from {inner}", at)


@rule(f"{THE}{WHICH} ([0-9]+|{_VAGUE_COUNT}) ({UNIT})s")
def _stretch(at: Moment, which: str, count: str, unit: str) -> Period | None:
    direction = step(which)
    if not direction or (at.looks_back and (direction > 0 or which == "previous")):
        return None
    number = int(count) if count.isdigit() else round(_bounds(count)[1])
    if not number:
        return None
    if unit in ("quarter", "decade", "weekend"):  # these are counted whole
        ends = [holding(shift(at.today, direction * units, unit), unit) for units in (1, number)][::direction]
        first, last = ends[0].start, ends[1].end
    else:
        first, last = sorted((at.today + DAY * direction, shift(at.today, direction * number, unit)))
    words = unit if count == "1" else f"{count.replace(' - ', '-')} {unit}s"
    return Period(first, last, f"the {words} {'after' if direction > 0 else 'up to'} {_anchor(at, unit)}")


@rule(f"{THE}([0-9]+) {WHICH} ({UNIT}s)")
def _stretch_count_first(at: Moment, count: str, which: str, units: str) -> Period | None:
    return read(f"{which} {count} {units}", at)


@rule(f"{THE}{WHICH} (24|48|72) hours")
def _stretch_of_hours(at: Moment, which: str, hours: str) -> Period | None:
    period = read(f"{which} {int(hours) // 24} days", at)
    return period and period._replace(start=min(period.start, at.today), end=max(period.end, at.today))


@rule(f"the (coming) ({UNIT}s)")
def _open_stretch(at: Moment, which: str, units: str) -> Period | None:
    period = read(f"{which} few {units}", at)
    return period and period._replace(name=period.name.replace("few ", ""))


@rule(f"(?:this |next )?({WEEKDAY})(?: of| in| ,)? (?P<inner>.*\\bweek(?:end)?\\b.*)")
def _day_of_week(at: Moment, name: str, inner: str) -> Period | None:
    week = read(inner, at)
    if not week or week.days not in (2, 7) or inner.startswith("a "):
        return None
    day = week.start + DAY * ((WEEKDAYS.index(name) - week.start.weekday()) % 7)
    return weekday(day)._replace(suffix=week.suffix) if day <= week.end else None


@rule(f"(?P<inner>.+ week(?:end)?)(?: ,| -)?(?: on)? ({WEEKDAY})")
def _week_then_day(at: Moment, inner: str, name: str) -> Period | None:
    return read(f"{name} of {inner}", at)


@rule(f"the (week|weekend|{WEEKDAY}) (of|before|after) (?P<inner>.+)")
def _beside(at: Moment, name: str, word: str, inner: str) -> Period | None:
    origin = read(inner, at)
    if not origin or origin.days > (7 if word == "of" else 1):
        return None
    direction = {"before": -1, "of": 0, "after": 1}[word]
    if name in WEEKDAYS:
        ahead = (WEEKDAYS.index(name) - origin.start.weekday()) * direction % 7 or 7
        period = weekday(origin.start + DAY * ahead * direction)
    else:
        direction -= name == "weekend" and word == "after" and origin.start.weekday() < 5
        period = holding(shift(origin.start, direction, "week"), name)
    return period._replace(suffix=origin.suffix, guessed=origin.guessed)


def _whole(at: Moment, inner: str) -> Period | None:
    """What a part is taken of. Here "the month" is this one, unless a story or a habit is being told."""
    if re.fullmatch("(?:the )?(?:week|month|quarter|year)", inner):
        period = None if at.tense == "past" else read(f"this {inner.removeprefix('the ')}", at)
        return period and period._replace(guessed=True)
    return read(inner, at)


@rule(f"{THE}(#[0-9]+|last)(?: (day|weekend|week|month|quarter|half|{WEEKDAY}))? (?:of|in) (.+)")
def _nth(at: Moment, rank: str, unit: str | None, inner: str) -> Period | None:
    whole = _whole(at, inner)
    if not whole or whole.days < 28 or (not unit and (whole.days > 31 or rank == "last")):
        return None
    days = [whole.start + DAY * count for count in range(min(whole.days, 366))]
    index = -1 if rank == "last" else int(rank[1:]) - 1
    if unit in ("week", "half"):
        if unit == "week":
            days = days[-7:] if index < 0 else days[index * 7 : index * 7 + 7]
        else:
            middle = shift(whole.start, 6, "month") if whole.days >= 365 else days[len(days) // 2]
            days = [day for day in days if (day < middle) == (index == 0) and index < 2]
        ordinal = "last" if index < 0 else ("first", "second", "third", "fourth", "fifth", "")[min(index, 5)]
        period = Period(days[0], days[-1], f"the {ordinal} {unit} of {whole.name}") if days and ordinal else None
    else:
        if unit in ("month", "quarter"):
            days = [day for day in days if day.day == 1 and (unit == "month" or day.month % 3 == 1)]
        elif unit not in (None, "day"):
            days = [day for day in days if WEEKDAYS[day.weekday()] == ("sat" if unit == "weekend" else unit)]
        if index >= len(days):
            return None
        period = weekday(days[index]) if unit in WEEKDAYS else holding(days[index], unit or "day")
    return period and period._replace(suffix=whole.suffix, guessed=whole.guessed)


@rule(f"(?P<inner>(?:this|last|next) month)(?: on)? {THE}(#[0-9]+)")
def _month_then_day(at: Moment, inner: str, rank: str) -> Period | None:
    return read(f"{rank} of {inner}", at)


@rule(f"{THE}(beginning|start|middle|end) of (.+)", "(early|mid|late)(?: -| in)? (.+)")
def _third(at: Moment, word: str, inner: str) -> Period | None:
    whole = _whole(at, inner)
    if not whole or whole.days < 7 or not whole.preposition:
        return None
    third = _THIRDS[word]
    size, unit = (whole.days, "day") if whole.days < 80 else (round(whole.days / _MONTH_DAYS), "month")
    first, last = (shift(whole.start, size * count // 3, unit) for count in (third, third + 1))
    if word not in ("early", "mid", "late"):
        name, preposition = f"the {word} of {whole.name}", "in" if word == "middle" else "at"
    elif whole.name.startswith("the "):
        name, preposition = f"{word.replace('mid', 'midway')} in {whole.name}", ""
    else:
        name, preposition = f"{word}{'-' if word == 'mid' else ' '}{whole.name}", "in"
    return whole._replace(start=first, end=last - DAY, name=name, preposition=preposition)


@rule(f"{THE}(?:rest|remainder) of (.+)")
def _rest(at: Moment, inner: str) -> Period | None:
    whole = _whole(at, inner)
    if not whole or not whole.start <= at.today <= whole.end:
        return None
    return whole._replace(start=at.today, name=f"the rest of {whole.name}", preposition="for")


@rule("(week|month|quarter|year) to date")
def _to_date(at: Moment, unit: str) -> Period:
    whole = holding(at.today, unit)
    return whole._replace(end=at.today, name=f"{whole.name} up to {holding(at.today, 'day').name}")


@rule("(earlier|later)(?: on)? (?P<inner>today|tonight|this .+)")
def _earlier_or_later(at: Moment, word: str, inner: str) -> Period | None:
    whole = read(inner, at)
    if whole and whole.start <= at.today <= whole.end:
        return whole._replace(end=at.today) if word == "earlier" else whole._replace(start=at.today)
    return whole


@rule(f"(?:around |about )?this time (last|next) ({UNIT})")
def _this_time(at: Moment, which: str, unit: str) -> Period:
    period = holding(shift(at.today, step(which), unit), "day" if unit in DAYS_IN else "month")
    return period._replace(name=f"around {period.name}", preposition="")
