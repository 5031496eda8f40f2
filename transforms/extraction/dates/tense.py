"""Whether the words around a date look back or ahead, judged from the nearest verb."""

from typing import Literal

from memsift.transforms.extraction.dates.tokens import Sentence, word_set

Tense = Literal["past", "perfect", "present", "future"]

_BE = frozenset(("am", "is", "are", "'s", "i'm", "im", "we're", "they're", "you're", "be", "isn't", "aren't"))
_HAVE = frozenset(("have", "has", "i've", "ive", "we've", "they've", "you've", "haven't", "hasn't", "havent"))
_CLAUSE_ENDS = frozenset((".", "!", "?", ";", "but", "because", "so"))
_REACH = 30  # words; a verb further off than this governs something else


def tense_at(sentence: Sentence, start: int, end: int) -> Tense:
    """The tense that governs the words from `start` up to `end`: that of the verb before them, or else after."""
    before = sentence.word(start - 1)
    if before == "since":
        return "past"
    for indexes in (range(start - 1, max(start - _REACH, -1), -1), range(end, min(end + _REACH, len(sentence.words)))):
        for index in indexes:
            if sentence.words[index] in _CLAUSE_ENDS:
                break
            if tense := _shown_by(sentence, index):
                return "future" if before in ("for", "to", "until") and _arranges(sentence, index) else tense
    return "present"


def _shown_by(sentence: Sentence, index: int) -> Tense | None:
    word, before, after = sentence.words[index], sentence.word(index - 1), sentence.word(index + 1)
    if before in word_set("date_determiners") or (sentence.typed(index).istitle() and not sentence.opens(index)):
        return None  # "a used car", "my will", "Ted"
    if word in word_set("date_adverbs"):
        return None
    if before in word_set("date_adverbs"):
        before = sentence.word(index - 2)
    if word.endswith("'ll") or word in word_set("date_future_words"):
        return "past" if before in ("was", "were") else "future"
    if after == "to" and word in word_set("date_intentions"):
        return "future"
    if word in word_set("date_past_verbs") or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed")):
        if before in _BE or before in ("get", "gets", "getting", "being", "to"):
            return None  # "is booked": the verb before it tells
        return "perfect" if before in _HAVE or word == "been" else "past"
    if word in _BE and word not in ("be", "'s"):
        moving = after.endswith("ing") or sentence.word(index + 2).endswith("ing")
        return "future" if moving else "present"
    return "present" if word in _HAVE or word in word_set("date_present_verbs") else None


def _arranges(sentence: Sentence, index: int) -> bool:
    """A booking in the past is still "for Friday" in the future."""
    return sentence.words[index] in word_set("date_arrangements")
