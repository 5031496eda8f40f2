"""Tell a date from words that only look like one: titles, idioms, names, habits and durations."""

import re
from functools import cache

from memsift.transforms.english.dates.named import HOLIDAYS
from memsift.transforms.english.dates.periods import DAYS_IN, MONTHS_IN, SEASONS
from memsift.transforms.english.dates.rules import YEAR, Mention
from memsift.transforms.english.dates.tokens import MONTHS, WEEKDAYS, Sentence, word_set

_NAMES = frozenset((*MONTHS, *WEEKDAYS, *(f"{day}_s" for day in WEEKDAYS), *SEASONS, *HOLIDAYS, "q1", "q2", "q3", "q4"))
_UNITS = frozenset(f"{unit}{end}" for unit in (*DAYS_IN, *MONTHS_IN, "hour", "minute") for end in ("", "s"))
_DAYS = ("yesterday", "today", "tomorrow", "tonight", "morning", "afternoon", "evening", "night")
DATE_WORDS = _NAMES | _UNITS | {*_DAYS}

_TIME_PREPOSITIONS = frozenset(("in", "since", "until", "by", "before", "after", "during", "through", "around", "from"))
_GIVEN_NAMES = ("jan", "apr", "may", "jun", "aug")
_WORKS = "song|film|movie|book|novel|album|show|series|game|track|poem|play|band|podcast|musical"
_QUOTES = frozenset("\"“”'‘_")


def is_particle(sentence: Sentence, index: int) -> bool:
    """Whether the preposition here belongs to the verb before it, as in "coming over" and "told you about"."""
    verb = sentence.word(index - (2 if sentence.word(index - 1) in ("you", "me", "it", "us", "them", "him") else 1))
    return (verb, sentence.word(index)) in _phrasal_verbs()


def belongs_elsewhere(sentence: Sentence, start: int, end: int) -> bool:
    """Whether the first or last word is wanted by its neighbour, so that a shorter date should be looked for."""
    first, last, after = sentence.words[start], sentence.words[end - 1], sentence.word(end)
    if first in ("about", "around"):
        return is_particle(sentence, start)
    if first in ("early", "late") and sentence.word(start + 1) in ("this", "last", "next"):
        return sentence.word(start - 1) in word_set("dates/early_verbs")  # "working late this week"
    if last.isdigit() and len(last) < 4:  # "in May 3 people left", "May 3 - 5 pm"
        return after in ("am", "pm", "%", "people", "times") or after in _UNITS
    return first == "in" and after == "ago"  # "moved in 2 days ago"


def is_lookalike(sentence: Sentence, mention: Mention) -> bool:
    """Whether the words, though the grammar reads them, are not used as a date here."""
    return (
        not _stands_alone(sentence, mention)
        or _is_duration(sentence, mention)
        or (mention.period.suffix is None and (_is_title(sentence, mention) or _is_idiom(sentence, mention)))
    )


def is_search_term(sentence: Sentence, mention: Mention) -> bool:
    """Whether this is a year or a month that needs no preposition in a query: "2024 goals", "March invoices"."""
    word, after = sentence.words[mention.start], sentence.word(mention.end)
    if mention.end - mention.start > 1 or after.lstrip("#").isdigit():
        return False
    if word.isdigit():
        return sentence.word(mention.start - 1) in ("", *word_set("dates/determiners"))
    return word in MONTHS and word not in _GIVEN_NAMES


def is_unanchored(sentence: Sentence, mention: Mention, earlier: list[Mention]) -> bool:
    """Whether counting from the day of the message would be wrong: the date recurs, or is counted from another."""
    if mention.period.guessed:
        return _recurs(sentence, mention) or _is_in_another_year(sentence, mention)
    words = sentence.words[mention.start : mention.end]
    return bool(earlier) and (words[-1] == "later" or "following" in words or words[:2] == ["the", "next"])


def _stands_alone(sentence: Sentence, mention: Mention) -> bool:
    """Whether the words are a date in their own right, unlike those of "my last day" or "Black Friday"."""
    start, end, period, _ = mention
    first, before, after = sentence.words[start], sentence.word(start - 1), sentence.word(end)
    if end - start == 1 and first.isdigit():
        return _is_year(sentence, start)
    if end - start == 1 and first in MONTHS:
        return _is_month(sentence, start)
    if period.suffix is not None:
        return True
    if _is_hyphenated(sentence, start, -1) or _is_hyphenated(sentence, end - 1, 1):
        return False
    if before in word_set("dates/determiners") and first not in ("the", "this", "a", "in"):
        # "I saw her yesterday" and "did that last week", but not "it was her last week".
        owns = before == "her" and first in ("last", "next") and sentence.word(start - 2) in ("is", "was", "'s", "on")
        return before in ("her", "that", "this") and not period.guessed and not owns
    if after == "of" and first not in _DAYS:  # "the last week of the course"
        return sentence.words[end - 1] not in DATE_WORDS and not period.guessed
    if period.guessed and (first in _NAMES or (first == "the" and end - start == 2)):
        return _is_led_in(sentence, mention)
    if first == "the" and sentence.word(start + 1) in ("last", "next") and end - start == 3:
        led = before in ("in", "over", "for", "during", "within", "on") or mention.tense == "future"
        return led and after not in ("before", "at")
    return True


def _is_hyphenated(sentence: Sentence, index: int, side: int) -> bool:
    """Whether this word is part of a compound, such as "week-long"."""
    if sentence.word(index + side) != "-" or not sentence.word(index + 2 * side).isalpha():
        return False
    left, right = sorted((index, index + 2 * side))
    joined = sentence.text[sentence.spans[left][1] : sentence.spans[right][0]] == "-"
    return joined and sentence.words[index + 2 * side] in ("long", "old", "end", "round", "time", "on", "to", "night")


def _is_year(sentence: Sentence, index: int) -> bool:
    before, after = sentence.word(index - 1), sentence.word(index + 1)
    if before in ("to", "and", "-"):
        return bool(re.fullmatch(YEAR, sentence.word(index - 2)))
    if before in ("of", "from", "by", "around", "between"):
        return sentence.closes(index + 1)
    return before in _TIME_PREPOSITIONS and (sentence.closes(index + 1) or not after.endswith("s"))  # "in 2000 words"


def _is_month(sentence: Sentence, index: int) -> bool:
    before, after = sentence.word(index - 1), sentence.word(index + 1)
    surname = sentence.typed(index + 1).istitle() and not sentence.closes(index + 1) and before != "in"
    if surname or after == "'s" or after.lstrip("#").isdigit():
        return False
    if before not in ("for", "to", "by", "from", "is", "starting"):
        return before in _TIME_PREPOSITIONS
    if sentence.words[index] not in _GIVEN_NAMES or before == "starting":
        return True
    # "A present for June" is a person's, and "booked for June" is not.
    near = {*sentence.words[max(index - 6, 0) : index], sentence.word(index + 2)}
    given = not near.isdisjoint(("gift", "present", "cake", "card", "flowers"))
    return before != "is" and not given and not near.isdisjoint({*word_set("dates/arrangements"), *MONTHS})


def _is_led_in(sentence: Sentence, mention: Mention) -> bool:
    """Whether a bare weekday, season or day has what makes it a date: a preposition, or the end of its phrase."""
    start, end = mention.start, mention.end
    last, before = sentence.words[end - 1], sentence.word(start - 1)
    if sentence.words[start] == "the":  # "on the 15th", "over the weekend"
        cues = _TIME_PREPOSITIONS - {"in"} | {"on", "for", "is"} if last[0] == "#" else {"over", "at", "for", "in"}
        return before in cues and sentence.closes(end)
    if sentence.words[start] not in WEEKDAYS:
        return before in _TIME_PREPOSITIONS or before in ("on", "at", "for")
    dated = sentence.word(end + (sentence.word(end) in (",", "the")))
    if before in word_set("dates/day_names") or dated in MONTHS or dated.startswith("#"):
        return False  # with a day of the month that does not fit it, the weekday is in doubt
    led = before in _TIME_PREPOSITIONS or before in ("on", "for", "to")
    return led or sentence.closes(end) or (sentence.word(end) == "'s" and before != "'s")


def _is_title(sentence: Sentence, mention: Mention) -> bool:
    start, end = mention.start, mention.end
    if sentence.word(start - 1) in _QUOTES and sentence.word(end) in _QUOTES:
        return True
    capitals = [i for i in range(start, end) if sentence.typed(i).istitle() and sentence.words[i] not in _NAMES]
    before = " ".join(sentence.words[max(start - 4, 0) : start])
    if any(index > start for index in capitals):
        return True
    if re.search(f"favou?rite (?:{_WORKS}) is$|(?:{_WORKS}) called$", before):
        return True
    if sentence.opens(start):  # "Tomorrow Never Dies is ..."
        rest = next(index for index in range(end, len(sentence.words) + 1) if not sentence.typed(index).istitle())
        return rest - end > 1 and sentence.word(rest) == "is" and not sentence.word(rest + 1).endswith("ing")
    # A short reply keeps its capital when it is joined to its question: "My exam is Tomorrow".
    reply = sentence.word(start - 1) in ("is", "was", "are", "on") and not re.search(rf"\b(?:{_WORKS})\b", before)
    return bool(capitals) and not (reply and not sentence.typed(end).istitle())


def _is_idiom(sentence: Sentence, mention: Mention) -> bool:
    words, start, end = sentence.words, mention.start, mention.end
    around = ("", *words[max(start - 5, 0) : start], f"[{' '.join(words[start:end])}]", *words[end : end + 3], "")
    return bool(_idioms().search(" ".join(around)))


def _is_duration(sentence: Sentence, mention: Mention) -> bool:
    """Whether "in 3 days" says how long something takes or has been, rather than when."""
    start, end = mention.start, mention.end
    if (sentence.word(start - 1), sentence.words[start]) == ("from", "last") and sentence.word(start + 1).isdigit():
        return True  # in Indian English, "from last 3 months" is "for 3 months"
    if sentence.words[start] not in ("in", "within") or sentence.words[end - 1] in ("time", "now", *_DAYS):
        return False
    before = sentence.words[max(start - 7, 0) : start]
    rate = sentence.word(start + 1) in ("a", "1") and any(word.isdigit() for word in before[-3:])
    first_since = before[-2:] == ["#1", "time"] or ("#1" in before and sentence.words[end - 1] == "years")
    return (
        rate
        or first_since
        or not word_set("dates/duration_words").isdisjoint(before)
        or sentence.word(end) in ("of", "flat")
    )


def _recurs(sentence: Sentence, mention: Mention) -> bool:
    """Whether a bare weekday, month or day comes round again: a habit, a timetable or a birthday."""
    near = sentence.words[max(mention.start - 12, 0) : mention.end + 4]
    text, last = " ".join(near), sentence.words[mention.end - 1]
    if not word_set("dates/habit_words").isdisjoint(near) or "used to" in text:
        return True
    if sentence.word(mention.end) in ("mornings", "afternoons", "evenings", "nights"):
        return True
    if (last in SEASONS or last in HOLIDAYS) and mention.tense != "future":
        return True  # "in summer" and "at Christmas" mostly mean any year's
    if mention.tense != "future" and re.search(r"\bmon (?:to|-|through) fri\b", text):
        return True
    if mention.tense == "present":
        timetable = last == "weekend" or sum(word in WEEKDAYS for word in near) > 1
        if timetable or re.search(r"\b(?:love|like|hate|prefer|enjoy)s?\b", text):
            return True
    yearly = re.search(r"\b(?:born|(?:birthday|bday|anniversary)(?! party| dinner| trip))\b", text)
    return bool(yearly) and mention.period.suffix is not None


def _is_in_another_year(sentence: Sentence, mention: Mention) -> bool:
    text = " ".join(sentence.words[max(mention.start - 20, 0) : mention.end + 20])
    if any(int(year) != mention.period.start.year for year in re.findall(rf"\b{YEAR}\b", text)):
        return True
    return mention.tense == "past" and bool(re.search(r"years? ago|that year|when \w+ was (?:[0-9]|a )", text))


@cache
def _phrasal_verbs() -> frozenset[tuple[str, str]]:
    entries = (entry.split() for entry in word_set("dates/phrasal_verbs"))
    return frozenset((verb, end) for verbs, ends in entries for verb in verbs.split("|") for end in ends.split("|"))


@cache
def _idioms() -> re.Pattern[str]:
    patterns = (entry.replace("[", r"\[(?:").replace("]", r")\]") for entry in word_set("dates/idioms"))
    return re.compile(f" (?:{'|'.join(patterns)}) ")
