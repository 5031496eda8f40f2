"""Find the dates in a sentence, and pass over the words that only look like one."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from memsift.transforms.extraction.dates import counted  # noqa: F401  (importing it registers its rules)
from memsift.transforms.extraction.dates.named import HOLIDAYS
from memsift.transforms.extraction.dates.periods import DAYS_IN, MONTHS_IN, SEASONS, Period
from memsift.transforms.extraction.dates.rules import YEAR, Moment, matches, read, vocabulary
from memsift.transforms.extraction.dates.tense import Tense, tense_at
from memsift.transforms.extraction.dates.tokens import MONTHS, WEEKDAYS, Sentence, spellings, word_set

_NAMES = frozenset((*MONTHS, *WEEKDAYS, *HOLIDAYS, "q1", "q2", "q3", "q4"))
_UNITS = (*DAYS_IN, *MONTHS_IN, "hour", "minute")
# Every date holds one of these words, a year or an ordinal.
_KEYWORDS = frozenset((*_NAMES, *SEASONS, *_UNITS, *(f"{unit}s" for unit in _UNITS))) | frozenset(
    ("yesterday", "today", "tomorrow", "tonight", "morning", "afternoon", "evening", "night")
)
_LONGEST = 14  # words
_TIME_PREPOSITIONS = frozenset(("in", "since", "until", "by", "before", "after", "during", "through", "around", "from"))
_WORKS = "song|film|movie|book|novel|album|show|series|game|track|poem|play|band|podcast|musical"


class Mention(NamedTuple):
    """The words from `start` up to `end`, and the period that they name."""

    start: int
    end: int
    period: Period
    tense: Tense


@cache
def keywords() -> frozenset[str]:
    """The words, as typed, of which a date without a digit holds at least one."""
    typed = (word for word, plain in spellings().items() if plain in _KEYWORDS or plain.startswith("#"))
    return (
        _KEYWORDS | {re.split("[^a-z0-9]", word)[0] for word in typed if " " not in word and "-" not in word} | {"eve"}
    )


def find_mentions(
    sentence: Sentence, now: datetime | None, *, southern: bool = False, asking: bool = False
) -> Iterator[Mention]:
    """The dates in order. Without `now`, only those that are stated in full. A question looks back by default."""
    done = 0
    for start, ends in _candidates(sentence):
        if start < done:
            continue
        for end in ends:
            phrase = " ".join(sentence.words[start:end])
            if not matches(phrase) or _belongs_elsewhere(sentence, start, end):
                continue
            tense = tense_at(sentence, start, end)
            if tense == "perfect" and not phrase.startswith("in ") and "this" not in phrase:
                tense = "past"
            if asking and tense == "present" and phrase in MONTHS:
                tense = "past"
            period = read(phrase, Moment(now or datetime(2000, 1, 1), tense, southern))  # noqa: DTZ001
            mention = period and Mention(start, end, period, tense)
            if mention and (now or mention.period.suffix == "") and _is_meant(sentence, mention, asking):
                yield mention
            if mention or not phrase.endswith(tuple(_NAMES - {*MONTHS})) or end - start < 3:
                done = end
                break


def _candidates(sentence: Sentence) -> Iterator[tuple[int, range]]:
    """Each word that may start a date, with the places where that date may end, furthest first."""
    known, words = vocabulary(), sentence.words
    found, limit, key = [], len(words), None
    for index in range(len(words) - 1, -1, -1):
        word = words[index]
        if word in _KEYWORDS or word[0] == "#" or (word[0].isdigit() and len(word) >= 4):
            key = index
        elif word not in known and not word[0].isdigit():
            limit, key = index, None
        if key is not None:
            found.append((index, range(min(limit, index + _LONGEST), key, -1)))
    return reversed(found)


def is_particle(sentence: Sentence, index: int) -> bool:
    """Whether the preposition here belongs to the verb before it, as in "coming over" and "told you about"."""
    verb = sentence.word(index - (2 if sentence.word(index - 1) in ("you", "me", "it", "us", "them", "him") else 1))
    return f"{verb} {sentence.word(index)}" in _phrasal_verbs()


@cache
def _phrasal_verbs() -> frozenset[str]:
    entries = (entry.split() for entry in word_set("date_phrasal_verbs"))
    return frozenset(f"{v} {p}" for verbs, ends in entries for v in verbs.split("|") for p in ends.split("|"))


def _belongs_elsewhere(sentence: Sentence, start: int, end: int) -> bool:
    """Whether the first or last word is wanted by its neighbour, so that a shorter date should be looked for."""
    first, last, after = sentence.words[start], sentence.words[end - 1], sentence.word(end)
    if first in ("about", "over", "around") and is_particle(sentence, start):
        return True
    if first == "in" and after == "ago":
        return True
    if first in ("early", "late") and sentence.word(start + 1) in ("this", "last", "next"):
        return sentence.word(start - 1) in word_set("date_early_verbs")  # "working late this week"
    counts = last.isdigit() and end - start > 1 and len(last) < 4  # "in May 3 people left", "May 3 - 5 pm"
    return counts and (after in ("am", "pm", "%", "people", "times") or after.removesuffix("s") in _UNITS)


def _is_meant(sentence: Sentence, mention: Mention, asking: bool) -> bool:
    if _is_title(sentence, mention) or _is_figurative(sentence, mention) or not _stands_alone(sentence, mention):
        return False
    if mention.period.guessed and not asking:
        return not _recurs(sentence, mention) and not _is_in_another_year(sentence, mention)
    return sentence.words[mention.start] not in ("in", "within") or not _is_duration(sentence, mention)


def _is_title(sentence: Sentence, mention: Mention) -> bool:
    start, end = mention.start, mention.end
    if mention.period.suffix is not None:
        return False
    if sentence.word(start - 1) in ('"', "“", "'", "‘", "*", "_") and sentence.word(end) in ('"', "”", "'", "*", "_"):
        return sentence.word(start - 1) != "*" or sentence.typed(start).istitle()
    capitals = [i for i in range(start, end) if sentence.typed(i).istitle() and sentence.typed(i)[0].isalpha()]
    capitals = [i for i in capitals if sentence.words[i] not in _NAMES and sentence.words[i] not in SEASONS]
    before = " ".join(sentence.words[max(start - 4, 0) : start])
    if any(i > start for i in capitals) or re.search(f"favou?rite (?:{_WORKS}) is$|(?:{_WORKS}) called$", before):
        return True
    if sentence.opens(start):  # "Tomorrow Never Dies is ..."
        rest = next(i for i in range(end, len(sentence.words) + 1) if not sentence.typed(i).istitle())
        return rest - end > 1 and sentence.word(rest) == "is" and not sentence.word(rest + 1).endswith("ing")
    # A short reply keeps its capital when it is joined to its question: "My exam is Tomorrow".
    joined = sentence.word(start - 1) in ("is", "was", "are", "on") and not re.search(rf"\b(?:{_WORKS})\b", before)
    return bool(capitals) and not (joined and not sentence.typed(end).istitle())


def _is_figurative(sentence: Sentence, mention: Mention) -> bool:
    words = sentence.words
    before, after = words[max(mention.start - 4, 0) : mention.start], words[mention.end : mention.end + 3]
    around = " ".join(("", *before, f"[{' '.join(words[mention.start : mention.end])}]", *after, ""))
    return bool(_idioms().search(around))


@cache
def _idioms() -> re.Pattern[str]:
    patterns = (entry.replace("[", r"\[(?:").replace("]", r")\]") for entry in word_set("date_idioms"))
    return re.compile(f" (?:{'|'.join(patterns)}) ")


def _stands_alone(sentence: Sentence, mention: Mention) -> bool:
    """Whether the words are a date in their own right, unlike those of "my last day", "Black Friday" or "ask June"."""
    start, end, period = mention.start, mention.end, mention.period
    first, last = sentence.words[start], sentence.words[end - 1]
    before, after = sentence.word(start - 1), sentence.word(end)
    if (before == "-" and _touches(sentence, start)) or (after == "-" and _touches(sentence, end + 1)):
        beyond = (sentence.word(start - 2) if before == "-" else sentence.word(end + 1)).lstrip("#")
        if beyond not in _KEYWORDS and not beyond.isdigit() and period.suffix is None:
            return False  # "next week-end", "year-on-year"
    if end - start == 1 and re.fullmatch(YEAR, first):
        counts = after.endswith("s") and not sentence.closes(end)  # "in 2000 words"
        if before in ("of", "to", "for", "from", "by", "around", "and", "-"):
            return sentence.closes(end) and (before not in ("to", "and", "-", "for") or _follows_year(sentence, start))
        return before in _TIME_PREPOSITIONS and not counts
    if end - start == 1 and first in MONTHS:
        if after == "'s" or (sentence.typed(end).istitle() and not sentence.closes(end) and before != "in"):
            return False
        if first in ("apr", "may", "jun", "aug", "jan"):  # also people's names
            return before in _TIME_PREPOSITIONS - {"from", "by"} or _is_arranged(sentence, mention)
        return before in _TIME_PREPOSITIONS or before in ("for", "to", "is", "starting")
    if period.suffix is not None:
        return True
    if before in word_set("date_determiners") and first not in ("the", "this", "a", "in"):
        # "I saw her yesterday" and "did that last week", but not "her last week at work".
        pronoun = before in ("her", "that", "this") and not period.guessed
        return pronoun and not (before == "her" and first in ("last", "next") and _opens_phrase(sentence, start - 1))
    if first == "the" and period.guessed and end - start == 2:  # "the 15th", "the weekend", "the summer"
        cues = _TIME_PREPOSITIONS - {"in"} | {"on", "for", "is"} if last[0] == "#" else {"over", "at", "for", "in"}
        return before in cues and sentence.closes(end) and after != "of"
    if period.guessed and (first in WEEKDAYS or first in _NAMES or first in SEASONS):
        if sentence.typed(start - 1).istitle() and before in word_set("date_day_names"):
            return False
        led = before in _TIME_PREPOSITIONS or before in ("on", "at")
        return led or (first in WEEKDAYS and (sentence.closes(end) or before in ("for", "to")))
    if first == "the" and sentence.word(start + 1) in ("last", "next") and end - start == 3:
        return before in ("in", "over", "for", "during", "within", "on") and after not in ("of", "before", "at")
    ranked = any(word in ("last", "next", "previous", "following") for word in sentence.words[start:end])
    return not (ranked and after == "of" and last.removesuffix("s") in (*_KEYWORDS,))


def _touches(sentence: Sentence, index: int) -> bool:
    return 0 < index < len(sentence.words) and sentence.spans[index - 1][1] == sentence.spans[index][0]


def _opens_phrase(sentence: Sentence, index: int) -> bool:
    return sentence.closes(index - 1) or sentence.word(index - 1) == "'s"


def _follows_year(sentence: Sentence, index: int) -> bool:
    return bool(re.fullmatch(YEAR, sentence.word(index - 2)))


def _is_arranged(sentence: Sentence, mention: Mention) -> bool:
    """Whether a month after "for", "to" or "by" is a date that was set, and so not a person."""
    earlier = sentence.words[max(mention.start - 5, 0) : mention.start - 1]
    arranged = not word_set("date_arrangements").isdisjoint(earlier) or not set(MONTHS).isdisjoint(earlier)
    return sentence.word(mention.start - 1) in ("for", "to", "by") and arranged


def _recurs(sentence: Sentence, mention: Mention) -> bool:
    """Whether a bare weekday, month or day comes round again: a habit, a timetable or a birthday."""
    near = sentence.words[max(mention.start - 12, 0) : mention.end + 4]
    if not word_set("date_habit_words").isdisjoint(near) or "used to" in " ".join(near):
        return True
    if mention.tense == "present" and sum(word in WEEKDAYS for word in near) > 1:
        return True
    yearly = re.search(r"\b(?:born|(?:birthday|bday|anniversary)(?! party| dinner| trip))\b", " ".join(near))
    return bool(yearly) and mention.period.suffix is not None


def _is_in_another_year(sentence: Sentence, mention: Mention) -> bool:
    """Whether the sentence is set in some other year, where counting from today would be wrong."""
    text = " ".join(sentence.words[max(mention.start - 20, 0) : mention.end + 20])
    year = str(mention.period.start.year)
    if any(stated != year for stated in re.findall(rf"\b{YEAR}\b", text)):
        return True
    return mention.tense == "past" and bool(re.search(r"years? ago|that year|when \w+ was (?:[0-9]|a )", text))


def _is_duration(sentence: Sentence, mention: Mention) -> bool:
    """Whether "in 3 days" says how long something takes or has been, rather than when."""
    if sentence.words[mention.end - 1] in ("time", "now", "today", "tomorrow"):
        return False
    before = sentence.words[max(mention.start - 7, 0) : mention.start]
    rate = sentence.word(mention.start + 1) in ("a", "1") and any(word.isdigit() for word in before[-3:])
    marked = not word_set("date_duration_words").isdisjoint(before) or "#1 time" in " ".join(before)
    return rate or marked or sentence.word(mention.end) in ("of", "flat")
