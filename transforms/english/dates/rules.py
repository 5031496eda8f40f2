"""The machinery of the grammar: a rule is a pattern over plainly spelt words, and a function of what it captures."""

import re
from collections.abc import Callable
from datetime import date, datetime
from functools import cache, lru_cache
from typing import NamedTuple

from memsift.transforms.english.dates.periods import SEASONS, Period
from memsift.transforms.english.dates.tokens import MONTHS, WEEKDAYS
from memsift.transforms.english.tense import Tense

MONTH = f"(?:{'|'.join(MONTHS)})"
WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
SEASON = f"(?:{'|'.join(SEASONS)})"
UNIT = "(?:day|weekend|week|fortnight|month|quarter|year|decade)"
DAY_PART = "(?:morning|afternoon|evening|night)"
YEAR = "(?:19|20)[0-9]{2}"
THE = "(?:the )?"
COMMA = "(?: ,)?"
WHICH = "(this|last|previous|next|following|(?:this )?(?:past|coming))"


class Moment(NamedTuple):
    """When and how something was said."""

    now: datetime  # on the speaker's clock
    tense: Tense
    southern: bool = False  # whether the seasons are those south of the equator

    @property
    def today(self) -> date:
        return self.now.date()

    @property
    def looks_back(self) -> bool:
        return self.tense in ("past", "perfect")


class Mention(NamedTuple):
    """The words of a sentence from `start` up to `end`, and the period that they name."""

    start: int
    end: int
    period: Period
    tense: Tense


Reader = Callable[..., Period | None]
_RULES: list[tuple[str, Reader]] = []


def rule(*patterns: str) -> Callable[[Reader], Reader]:
    """Register a function of the moment and a pattern's groups. It returns None where the words name no date."""

    def register(reader: Reader) -> Reader:
        _RULES.extend((pattern, reader) for pattern in patterns)
        return reader

    return register


def read(phrase: str, at: Moment) -> Period | None:
    """The period that the whole of `phrase` names."""
    for reader, groups in matches(phrase):
        try:
            if period := reader(at, *groups):
                return period
        except (ValueError, OverflowError):  # Feb 30, or further off than the calendar goes
            continue
    return None


@lru_cache(maxsize=16384)
def matches(phrase: str) -> tuple[tuple[Reader, tuple[str | None, ...]], ...]:
    """The rules that fit `phrase`. A group called `inner` must itself fit one."""
    found = ((reader, pattern.fullmatch(phrase)) for pattern, reader in _compiled())
    return tuple(
        (reader, match.groups())
        for reader, match in found
        if match and ("inner" not in match.re.groupindex or matches(match["inner"]))
    )


@cache
def vocabulary() -> frozenset[str]:
    """Every word that a rule mentions. Apart from numbers, no other can be part of a date."""
    mentioned = {word for pattern, _ in _RULES for word in re.findall("[a-z_]+", pattern)}
    plurals = {f"{word}_s" if word in WEEKDAYS else f"{word}s" for word in mentioned}
    return frozenset({*mentioned, *plurals, ",", "-", "'", "'s"})


@cache
def _compiled() -> list[tuple[re.Pattern[str], Reader]]:
    return [(re.compile(pattern), reader) for pattern, reader in _RULES]
