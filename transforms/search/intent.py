"""What a request is after. The request model says its kind; its pronouns and "the latest" are read from its words."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Self

import polars as pl

from memsift.transforms.english.dates import may_hold_date
from memsift.transforms.english.dates.mentions import keywords
from memsift.transforms.english.lexicon import SINGULAR
from memsift.transforms.english.parsing import Tagger, Word, parse
from memsift.transforms.english.tags import TAGS
from memsift.transforms.english.words import tokenise

LIKELY = 0.5
_FIRST_PERSON = {"does": "do", "is": "am", "has": "have"}


@dataclass(frozen=True)
class Intent:
    """How likely a request is to be of each kind. data/examples/requests/README.md defines them."""

    advice: float = 0
    own: float = 0
    known: float = 0
    task: float = 0
    social: float = 0

    @property
    def asks(self) -> float:
        """How likely it is to ask for something that was said."""
        return self.own + self.known

    def naming_someone(self, *, and_nothing_else: bool) -> Self:
        """The model cannot know that a name is a colleague's. With one, even a task is about what is known."""
        social = 0 if and_nothing_else else self.social
        return replace(self, known=1 - self.advice - social, own=0, task=0, social=social)

    def going_on(self) -> Self:
        """Within a conversation, "yes, do that" is no small talk: it stands for what came before."""
        return replace(self, social=0)


KINDS = tuple(kind.name for kind in fields(Intent))


def read_words(texts: Sequence[str], tag: Tagger | None = None) -> list[list[Word]]:
    """The words of each text. Only a date needs a tense, so the first is tagged only if it may hold one."""
    statements = pl.DataFrame({"statement": texts}, {"statement": pl.String}).with_row_index("unit")
    dated = statements.head(1).filter(may_hold_date(pl.col("statement")))
    if tag and dated.height:
        words = parse(
            statements.join(
                dated.select("unit", tags=tag(dated["statement"])), on="unit", how="left", maintain_order="left"
            )
        )
    else:
        words = tokenise(statements.with_columns(tags=pl.lit([], TAGS))).with_columns(tense=None, governor=None)
    found: list[list[Word]] = [[] for _ in texts]
    for unit, *word in words.select("unit", *Word._fields).rows():
        found[unit].append(Word(*word))
    return found


def wording(words: Sequence[Word]) -> set[str]:
    """What the request model reads beside the vector: words and pairs of words, with `^` and `$` for the ends."""
    plain = ["^", *("0" if word.word.isdigit() else word.word.replace("'", "") or '"' for word in words), "$"]
    return {*plain[1:-1], *map(" ".join, pairwise(plain))}


def speaks_of_self(words: Sequence[Word], intent: Intent) -> bool:
    """Whether the request concerns whoever makes it."""
    return intent.own + intent.advice >= LIKELY or any(word.word in SINGULAR for word in words)


def asks_only_of_self(words: Sequence[Word], intent: Intent) -> bool:
    """Whether only a fact about whoever asks can answer: "What is my name?", but not "Who do I ask for access?"."""
    possessive = any(word.word in ("my", "mine") for word in words)
    return intent.own >= LIKELY or (possessive and intent.own > max(intent.known, intent.advice))


def wants_newest(words: Sequence[Word]) -> bool:
    """Whether it asks for the latest of something. "Last May", "last name" and "how long did it last" do not."""
    plain = [word.word for word in words]
    pairs = list(pairwise([*plain, ""]))
    is_verb = ("how", "long") in pairs and ("the", "last") not in pairs and ("my", "last") not in pairs
    ranks = any(word == "last" and after != "name" and after not in keywords() - {"time"} for word, after in pairs)
    most_recent = ("most", "recent") in pairs or ("most", "recently") in pairs
    return (ranks and not is_verb) or most_recent or "latest" in plain or "newest" in plain


def in_first_person(words: Sequence[Word], speakers: Sequence[range]) -> str:
    """The text with these spans of names as "I" or "my", which is how those people's own sentences were embedded."""
    written = [word.gap + word.written for word in words]
    for span in speakers:
        possessive = span.stop < len(words) and words[span.stop].word == "'s"
        written[span.start : span.stop + possessive] = [""] * (len(span) + possessive)
        written[span.start] = words[span.start].gap + ("my" if possessive else "I")
        if span.start and not possessive and (verb := words[span.start - 1]).word in _FIRST_PERSON:
            written[span.start - 1] = verb.gap + _FIRST_PERSON[verb.word]
    return "".join(written)
