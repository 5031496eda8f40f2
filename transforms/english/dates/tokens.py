"""Gives each date word of a sentence one spelling: "three wks from tmrw" is "3 weeks from tomorrow".

Months and weekdays become their first three letters, numbers become digits, and ordinals become "#3".
"Mondays" is "mon_s", and a "may" or "sat" that is an ordinary word is "may_" or "sat_".
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from memsift.data import words
from memsift.transforms.english.dates.periods import MONTH_NAMES, WEEKDAY_NAMES
from memsift.transforms.english.parsing import Word

MONTHS = tuple(name[:3].lower() for name in MONTH_NAMES)
WEEKDAYS = tuple(name[:3].lower() for name in WEEKDAY_NAMES)

_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_ONES = "one|two|three|four|five|six|seven|eight|nine|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
# Single words to the tokeniser, and several to the grammar. A longer compound of words is a branch or a file.
_PARTS = re.compile(
    r"([0-9]{4}-[0-9]{2}-[0-9]{2})(T[0-9].*)?|(yesterday|today|tomorrow|tonight)(s)"
    r"|([0-9]+)(days?|weeks?|wks?|months?|mos?|years?|yrs?|hrs?)|(\w+)(-)(\w+)(?:(-)([0-9]\w*))?|([0-9]\w*)(-)(\w+)(-)(\w+)",
    re.IGNORECASE,
)
_LONGEST_NAME = 4  # words and marks, as in "New Year's Eve"
# Ordinary words too, so they name a month or a day only beside one of the cues.
_TWO_FACED = frozenset(("may", "march", "mar", "sat", "sun", "wed", "mon"))
_CUES = frozenset(("in", "on", "of", "by", "since", "until", "last", "next", "coming", "early", "mid", "late"))


@dataclass(frozen=True, slots=True)
class Sentence:
    """A text with the place and the plain spelling of each of its words."""

    text: str
    spans: list[tuple[int, int]]
    words: list[str]
    parsed: Sequence[Word]
    ends: list[int]  # where each of the parsed words ends

    def holder(self, place: int) -> int:
        """The number of the parsed word that has this character, or the gap before it."""
        return bisect_right(self.ends, place)

    def source(self, index: int) -> Word:
        """The parsed word in which this one begins."""
        return self.parsed[self.holder(self.spans[index][0])]

    def word(self, index: int) -> str:
        """The plain spelling, or nothing beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def typed(self, index: int) -> str:
        """The word as it was typed, or nothing beyond either end."""
        return self.text[slice(*self.spans[index])] if 0 <= index < len(self.words) else ""

    def opens(self, index: int) -> bool:
        """Whether a capital letter is expected here."""
        before = self.word(index - 1)
        return not before or (len(before) == 1 and not before.isalnum() and before not in ",;-&(")

    def closes(self, index: int) -> bool:
        """Whether the word here cannot continue a noun phrase, as "at" cannot and "meeting" can."""
        word = self.word(index)
        return not word[:1].isalpha() or word in word_set("dates/followers")


@cache
def word_set(name: str) -> frozenset[str]:
    """A packaged word list, for membership tests."""
    return frozenset(words(name))


@cache
def spellings() -> dict[str, str]:
    """Each way to type a date word, with its plain spelling."""
    plain = {name.lower(): name[:3].lower() for name in (*MONTH_NAMES, *WEEKDAY_NAMES)}
    for entry in words("dates/spellings"):
        target, variants = entry.split("=")
        plain |= dict.fromkeys(variants.strip().split("|"), target.strip())
    for tens in _TENS.split("|"):
        for ones in _ONES.split("|"):
            compound = plain[ones][:-1] + plain[tens][0] + plain[ones][-1]
            plain[f"{tens} {ones}"] = plain[f"{tens}-{ones}"] = compound
    for day in range(1, 32):
        plain |= {f"{day:0{width}}{end}": f"#{day}" for end in ("st", "nd", "rd", "th") for width in (1, 2)}
    return plain | {f"{month}.": plain.get(month, month) for month in (*MONTHS, "sept")}


def spell(parsed: Sequence[Word]) -> Sentence:
    """The sentence that is made of these words."""
    tokens = [word.gap + word.written for word in parsed]
    plain, text = spellings(), "".join(tokens)
    straight = text.replace("’", "'")
    spans = list(_with_names_whole(list(_parts(tokens)), straight))
    typed = [straight[start:end].lower() for start, end in spans]
    typed = [word if word[-1].isalnum() or word in plain else word[0] for word in typed]  # a smiley is one mark
    # A typed "#3" is a ticket or a rank, and must not pass for an ordinal.
    spelt = [plain.get(word) or word.replace("#", "№") for word in typed]
    sentence = Sentence(text, spans, spelt, parsed, list(accumulate(map(len, tokens))))
    for index, word in enumerate(typed):
        source = sentence.source(index)
        if word[0].isalnum() and (source.person or not source.word):  # April may be a person, or in a title
            spelt[index] = f"{word}_"
    if not _TWO_FACED.isdisjoint(typed):
        for index, word in enumerate(typed):
            if word in _TWO_FACED and not _names_a_date(sentence, index):
                spelt[index] = f"{word}_"
    return sentence


def _parts(tokens: list[str]) -> Iterator[tuple[int, int]]:
    end = 0
    for token in tokens:
        start, end = end + len(token) - len(token.lstrip()), end + len(token)
        match = _PARTS.fullmatch(token.lstrip())
        for part in filter(None, match.groups() if match else [token.strip()]):
            yield start, (start := start + len(part))


def _with_names_whole(spans: list[tuple[int, int]], text: str) -> Iterator[tuple[int, int]]:
    """With "twenty first", "Christmas Eve" and the "Jan." of "Jan. 5" as one word each."""
    done = 0
    for index, (start, end) in enumerate(spans):
        if start >= done:
            done = end
            for _, further in spans[index + 1 : index + _LONGEST_NAME]:
                name = text[start:further].lower()
                if name in spellings() and (name[-1] != "." or text[further + 1 : further + 2].isdigit()):
                    done = further
            yield start, done


def _names_a_date(sentence: Sentence, index: int) -> bool:
    typed, before, after = sentence.typed(index), sentence.word(index - 1), sentence.word(index + 1)
    if typed == "SAT":
        return False
    if len(sentence.words) == 1:
        return True
    if typed.istitle() and not sentence.opens(index):
        return sentence.closes(index + 1) or not sentence.typed(index + 1).istitle() or before in _CUES
    if sentence.word(index) in MONTHS:
        numbered = after.lstrip("#").isdigit() or (before.lstrip("#").isdigit() and not after[:1].isalpha())
        return numbered or before in _CUES - {"on"} or (before in ("this", "to", "for") and not after[:1].isalpha())
    ends = not after[:1].isalpha() or after in ("at", "and", "morning", "afternoon", "evening", "night", *MONTHS)
    return (before in _CUES - {"in", "of"} and sentence.closes(index + 1)) or (before in {"this", *_CUES} and ends)
