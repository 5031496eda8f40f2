"""Find the dates in a sentence: from left to right, the longest run of words that the grammar can read."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from memsift.transforms.english.dates import counted  # noqa: F401  (importing it registers its rules)
from memsift.transforms.english.dates.lookalikes import (
    DATE_WORDS,
    belongs_elsewhere,
    is_lookalike,
    is_search_term,
    is_unanchored,
)
from memsift.transforms.english.dates.rules import Mention, Moment, matches, read, vocabulary
from memsift.transforms.english.dates.tokens import WEEKDAYS, Sentence, spellings, word_set
from memsift.transforms.english.tense import Tense

_LONGEST = 14  # words
_BOOKING = re.compile(r"\b(?:signed up for|registered for|accepted|invited|booked|scheduled|tickets?)\b")
_ANY_TIME = datetime(2000, 1, 1)  # noqa: DTZ001  (stands in for an unknown time; nothing counted from it is kept)


@cache
def keywords() -> frozenset[str]:
    """Words as they are typed. Every date holds one of them, or a year."""
    typed = {word for word, plain in spellings().items() if plain in DATE_WORDS or plain.startswith("#")}
    possessives = {"yesterdays", "todays", "tomorrows", "tonights"}
    return frozenset(word for word in DATE_WORDS | typed | possessives if word.isalnum())


def find_mentions(
    sentence: Sentence, now: datetime | None, *, southern: bool = False, asking: bool = False
) -> list[Mention]:
    """The dates in order. Without `now`, only those that are stated in full.

    When `asking`, the sentence is a query: it looks back unless a verb says otherwise, and "in summer" is no habit.
    """
    mentions: list[Mention] = []
    done = 0
    for start, ends in _candidates(sentence):
        for end in ends if start >= done else ():
            phrase = " ".join(sentence.words[start:end])
            if not matches(phrase) or belongs_elsewhere(sentence, start, end):
                continue
            tense = _tense_of(sentence, start) or ("past" if asking else "present")
            if period := read(phrase, Moment(now or _ANY_TIME, tense, southern)):
                mention, done = Mention(start, end, period, tense), end
                known = period.suffix == "" or (now and (asking or not is_unanchored(sentence, mention, mentions)))
                if known and ((asking and is_search_term(sentence, mention)) or not is_lookalike(sentence, mention)):
                    mentions.append(mention)
                break
    return mentions


def _tense_of(sentence: Sentence, start: int) -> Tense | None:
    """The clause's, but what was booked may still lie ahead: surely if "for Friday", and perhaps if "on March 3"."""
    source, before, weekday = sentence.source(start), sentence.word(start - 1), sentence.words[start] in WEEKDAYS
    earlier = sentence.words[:start]
    if before == "since" or (before == "from" and "still" in earlier[-4:]):
        return "past"
    towards = before in ("for", "to", "until") or (before == "from" and weekday)
    if towards and source.governor in word_set("dates/arrangements"):
        return "future"
    from_verb = earlier[start - 1 - earlier[::-1].index(source.governor) :] if source.governor in earlier else []
    return "present" if not weekday and _BOOKING.search(" ".join(from_verb)) else source.tense


def _candidates(sentence: Sentence) -> Iterator[tuple[int, range]]:
    """Each word that may start a date, with the places where that date may end, furthest first."""
    known, words = vocabulary(), sentence.words
    found, limit, key = [], len(words), None
    for index in range(len(words) - 1, -1, -1):
        word = words[index]
        if word in DATE_WORDS or word[0] == "#" or (word[0].isdigit() and len(word) >= 4):
            key = index
        elif word not in known and not word[0].isdigit():
            limit, key = index, None
        if key is not None:
            found.append((index, range(min(limit, index + _LONGEST), key, -1)))
    return reversed(found)
