"""Whether the words around a date look back or ahead, judged from the nearest verb."""

import re
from typing import Literal

from memsift.transforms.english.dates.tokens import WEEKDAYS, Sentence, word_set
from memsift.transforms.english.lexicon import past_forms

Tense = Literal["past", "perfect", "present", "future"]

_BE = frozenset(("am", "is", "are", "'s", "i'm", "im", "we're", "they're", "you're", "be", "isn't", "aren't"))
_HAVE = frozenset(("have", "has", "i've", "ive", "we've", "they've", "you've", "haven't", "hasn't", "havent"))
_CLAUSE_ENDS = frozenset((".", "!", "?", ";", "but", "because", "so"))
_BOOKING = re.compile(r"\b(?:signed up for|registered for|accepted|invited|booked|scheduled|tickets?)\b")
_REACH = 30  # words; a verb further off than this governs something else


def tense_at(sentence: Sentence, start: int, end: int, default: Tense) -> Tense:
    """The tense that governs the words from `start` up to `end`: that of the verb before them, or else after."""
    before = sentence.word(start - 1)
    if before == "since" or (before == "from" and "still" in sentence.words[max(start - 4, 0) : start]):
        return "past"
    for indexes in (range(start - 1, max(start - _REACH, -1), -1), range(end, min(end + _REACH, len(sentence.words)))):
        for index in indexes:
            if sentence.words[index] in _CLAUSE_ENDS:
                break
            if tense := _shown_by(sentence, index):
                return _as_arranged(sentence, index, start) or tense
    return default


def _shown_by(sentence: Sentence, index: int) -> Tense | None:
    word, before, after = sentence.words[index], sentence.word(index - 1), sentence.word(index + 1)
    if before in word_set("dates/determiners") or (sentence.typed(index).istitle() and not sentence.opens(index)):
        return None  # "a used car", "my will", "Ted"
    if word in word_set("dates/adverbs"):
        return None
    if before in word_set("dates/adverbs"):
        before = sentence.word(index - 2)
    if _looks_ahead(word):
        return "past" if before in ("was", "were") else "future"
    if after == "to" and word in word_set("dates/intentions"):
        return "future"
    if _is_past(word):
        if before in _BE or before in ("get", "gets", "getting", "being", "to", "can") or _looks_ahead(before):
            return None  # "is booked", "will quit": the verb before it tells
        if before in _HAVE or before == "'s":
            return "present" if word == "got" else "perfect"
        return "perfect" if word == "been" else "past"
    if word == "'s" and before in ("he", "she", "it") and after.endswith("ing"):
        word = "is"
    if word in _BE and word not in ("be", "'s"):
        doing = [word for word in sentence.words[index + 1 : index + 3] if word.endswith("ing")]
        return "future" if doing and doing[0] not in word_set("dates/states") else "present"
    if "did" in sentence.words[max(index - 3, 0) : index]:
        return None  # "did Ana start"
    return "present" if word in _HAVE or word in word_set("dates/present_verbs") else None


def _is_past(word: str) -> bool:
    listed = word.removesuffix("_") in past_forms() and word not in WEEKDAYS
    return listed or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed"))


def _looks_ahead(word: str) -> bool:
    return word.endswith("'ll") or word in word_set("dates/future_words")


def _as_arranged(sentence: Sentence, verb: int, start: int) -> Tense | None:
    """What was booked in the past may still lie ahead: surely if "for Friday", and perhaps if "on March 3"."""
    weekday, before = sentence.words[start] in WEEKDAYS, sentence.word(start - 1)
    towards = before in ("for", "to", "until") or (before == "from" and weekday)
    if towards and sentence.words[verb] in word_set("dates/arrangements"):
        return "future"
    return "present" if not weekday and _BOOKING.search(" ".join(sentence.words[verb:start])) else None
