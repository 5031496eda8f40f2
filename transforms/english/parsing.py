"""From tagged statements to the words that every later step reads."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from memsift.transforms.english.lexicon import I_FORMS
from memsift.transforms.english.tags import WORD_CLASS
from memsift.transforms.english.tense import Tense, with_tense
from memsift.transforms.english.words import CLASS, LOWER, latest, seen, tokenise

# Gives each text's TAGS.
Tagger = Callable[[pl.Series], pl.Series]


class Word(NamedTuple):
    """A row of the words, for the few steps that go through one sentence in Python."""

    gap: str
    written: str
    word: str  # in lower case, or empty inside quotation marks
    person: bool
    tense: Tense | None
    governor: str | None


def parse(statements: pl.DataFrame) -> pl.DataFrame:
    """The words of rows of `unit`, `statement` and `tags`, with their tense."""
    return with_tense(tokenise(statements).with_columns(word_class=_corrected()))


def _corrected() -> pl.Expr:
    """The selector takes the "swim" of "I cycle and often swim" for an infinitive, though nothing governs one."""
    governs = CLASS.is_in(["infinitive", "modal"]) | LOWER.str.contains("^(?:do|does|did)(?:n'?t)?$|'(?:ll|d)$|na$")
    goes_on = (CLASS == "infinitive") & latest(LOWER == "and", CLASS != "adverb") & seen(LOWER.is_in(I_FORMS))
    return pl.when(goes_on, ~pl.col("capital"), ~seen(governs)).then(pl.lit("present", WORD_CLASS)).otherwise(CLASS)
