"""Put each date's name in the place of its relative words, with the preposition that the sentence then needs."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from memsift.transforms.english.dates.lookalikes import is_particle
from memsift.transforms.english.dates.periods import SEASONS, days_name, holding
from memsift.transforms.english.dates.rules import Mention
from memsift.transforms.english.dates.tokens import Sentence, word_set

# After these a date's name follows directly. Of "on", "in" and "at", the name chooses its own.
_PREPOSITIONS = frozenset(
    (
        *("by", "until", "since", "from", "before", "after", "for", "of", "to", "through", "throughout", "during"),
        *("over", "within", "between", "than", "about", "around", "into", "towards", "versus", "vs", "unlike"),
    )
)
_LINKS = frozenset(("to", "until", "through", "-", "and", "or"))
_CLAUSE_OPENERS = frozenset((",", "and", "but", "so", "because", "that", "think", "hope", "guess", "said", "if", "-"))
_OBJECT_VERBS = frozenset(("spend", "spends", "spent", "spending", "dread", "dreads", "dreading", "enjoyed"))


def rewrite(sentence: Sentence, mentions: list[Mention]) -> list[str | None]:
    """For each parsed word what is to stand for it, or None. A date stands for its first word, and "" for the rest."""
    dated: list[str | None] = [None] * len(sentence.parsed)
    texts = [word.gap + word.written for word in sentence.parsed]
    # From the right, so that an edit moves no place that is still to be edited.
    for left, right, words in reversed(list(_edits(sentence, mentions))):
        first, last = sentence.holder(min(left, right - 1)), sentence.holder(right - 1)
        start, text = sentence.ends[first - 1] if first else 0, "".join(texts[first : last + 1])
        texts[first : last + 1] = [text[: left - start] + words + text[right - start :], *[""] * (last - first)]
        dated[first : last + 1] = [each.lstrip() for each in texts[first : last + 1]]
    return dated


def _edits(sentence: Sentence, mentions: list[Mention]) -> Iterator[tuple[int, int, str]]:
    """Which characters to replace, and with what."""
    bare_until = -2
    for mention in mentions:
        start, end = mention.start, mention.end
        if mention.period.suffix is not None:
            left = right = sentence.spans[end - 1][1]
            words, bare_until = mention.period.suffix, end
        else:
            linked = start == bare_until + 1 and sentence.word(start - 1) in _LINKS
            start, end, words = _replacement(sentence, mention, linked)
            left, right = sentence.spans[start][0], sentence.spans[end - 1][1]
            if start and sentence.opens(start) and sentence.text[left].isupper():
                words = words[0].upper() + words[1:]
            bare_until = end if sentence.word(mention.start - 1) in _PREPOSITIONS else -2
        if words:
            yield left, right, words


def event_range(sentence: Sentence, mentions: list[Mention]) -> tuple[date, date]:
    """The first date, stretched over those that are linked to it, as in "from Monday to Friday"."""
    periods = [mentions[0].period]
    for earlier, later in pairwise(mentions):
        if later.start - earlier.end > 2 or sentence.word(earlier.end) not in _LINKS:
            break
        periods.append(later.period)
    return min(period.start for period in periods), max(period.end for period in periods)


def _replacement(sentence: Sentence, mention: Mention, linked: bool) -> tuple[int, int, str]:
    """Which words to replace, and with what."""
    start, end, period, tense = mention
    before, after = sentence.word(start - 1), sentence.word(end)
    adverb = f"{period.preposition} {period.name}".strip()
    if after in ("noon", "midday", "midnight", "lunchtime"):
        adverb += " at"
    if after == "'s":
        following = sentence.word(end + 1)
        if following in word_set("dates/determiners") or following in ("going", "gonna", "been", "not", "when"):
            return start, end + 1, f"{period.name} {'has' if following == 'been' else 'is'}"
        return start, end + 1, f"the {_attributive(mention)}"
    # A bare weekday needs the preposition before it, while "tomorrow" leaves it to a verb that wants one.
    if is_particle(sentence, start - 1) and not (period.guessed and before in ("on", "to", "for")):
        return start, end, adverb
    if before == "for" and tense in ("past", "perfect") and " up to " in period.name and _has_been(sentence, start):
        unit = "month" if period.days > 27 else "day"
        if any(word.isdigit() for word in sentence.words[start:end]) or end - start == 3:
            return start - 1, end, f"since {holding(period.start, 'year' if period.days > 700 else unit).name}"
    if sentence.words[end - 1] in SEASONS and after in ("break", "semester", "term", "holidays", "vacation"):
        adverb = f"in the {period.name}"
        period = period._replace(name=f"the {period.name}")
    if before in ("on", "in") or (before == "at" and (period.guessed or period.preposition in ("at", ""))):
        return start - 1, end, adverb
    if before == "all":
        return start, end, f"through {period.name}"
    if before == "around" and period.name.startswith("around "):
        return start - 1, end, period.name
    leads = sentence.opens(start) or before in _CLAUSE_OPENERS
    subject = leads and after in word_set("dates/subject_verbs") and sentence.word(end + 1) not in ("to", "able")
    taken = before in _OBJECT_VERBS or (after == "off" and sentence.closes(end + 1))
    if subject or taken or linked or before in _PREPOSITIONS:
        return start, end, period.name
    return start, end, adverb


def _has_been(sentence: Sentence, index: int) -> bool:
    return any(word in ("been", "have", "has") or word.endswith("'ve") for word in sentence.words[:index][-12:])


def _attributive(mention: Mention) -> str:
    """The name as it stands before a noun: "the Feb 10, 2026 match"."""
    period = mention.period
    short = period.days <= 7 and period.name.startswith(("the ", "around "))
    return (
        days_name(period.start, period.end) if short or " up to " in period.name else period.name.removeprefix("the ")
    )
