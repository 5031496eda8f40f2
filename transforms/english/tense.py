"""Whether a word's clause looks back or ahead, from the selector's word classes."""

from typing import Literal

import polars as pl

from memsift.data import words as word_list
from memsift.transforms.english.lexicon import VERBS, only_past
from memsift.transforms.english.words import CLASS, LOWER, PLACE, ahead, back, following, latest

Tense = Literal["past", "perfect", "present", "future"]

# A contraction has the class of its pronoun, so these are known by their spelling.
_BE = r"^(?:am|is|are|im|isn'?t|aren'?t)$|'(?:m|re)$"
_HAVE = r"^(?:ive|ha(?:ve|s)(?:n'?t)?)$|'ve$"
_WAS = r"^(?:was|were|did|had|could)(?:n'?t)?$"
_PASSIVE = r"^(?:be|being|gets?|getting|to)$"


def with_tense(words: pl.DataFrame) -> pl.DataFrame:
    """Add the `tense` of each word's `governor`: the nearest verb before it in its clause, or else after."""
    shown = pl.col("shown")
    ends = LOWER.is_in([".", "!", "?", ";", "but", "because"]) | ((LOWER == "so") & ahead(CLASS == "pronoun"))
    words = _with_shown(words).with_columns(stops=shown.is_not_null() | ends)
    at, stops = pl.when(shown.is_not_null()).then(pl.int_range(pl.len())), pl.col("stops")
    # A reply with no verb has the tense of its question.
    asked = pl.when(latest(LOWER == "?", stops)).then(latest(at, shown.is_not_null()))
    governor = pl.col("governed_from")
    return (
        words.with_columns(governed_from=pl.coalesce(latest(at, stops), at, following(at, stops), asked))
        .with_columns(tense=shown.gather(governor), governor=LOWER.gather(governor))
        .drop("shown", "stops", "governed_from")
    )


def _with_shown(words: pl.DataFrame) -> pl.DataFrame:
    """Add the tense that a word has `shown` by itself. After "is" or "will" a verb leaves that to them."""
    verb_s = (LOWER == "'s") & (CLASS == "present")
    modal = (CLASS == "modal") & ~LOWER.str.contains("^(?:can|could|would|may)")
    listed = LOWER.is_in(word_list("english/future_words")) & ~back(CLASS == "determiner")
    words = words.with_columns(
        be=LOWER.str.contains(_BE) | verb_s,
        have=LOWER.str.contains(_HAVE) | verb_s,
        will=modal | listed | LOWER.str.ends_with("'ll"),
        was=LOWER.str.contains(_WAS),
    )
    be, have, will, was = map(pl.col, ("be", "have", "will", "was"))

    def after(condition: pl.Expr) -> pl.Expr:
        return latest(condition, CLASS != "adverb").fill_null(False)

    doing = (CLASS == "gerund") & ~LOWER.is_in(word_list("english/states"))
    done = CLASS.is_in(["past", "participle"]) | (CLASS.is_in([*VERBS, "other"]) & only_past(LOWER))
    done &= ~back(CLASS == "determiner") | (CLASS == "past")
    shown = (
        pl.when(will)
        .then(pl.when(after(was)).then(pl.lit("past")).otherwise(pl.lit("future")))
        .when(LOWER.is_in(word_list("english/intentions")) & ahead(LOWER == "to"))
        .then(pl.lit("future"))
        .when(done & after(have))
        .then(pl.when(LOWER == "got").then(pl.lit("present")).otherwise(pl.lit("perfect")))
        .when(LOWER == "been")
        .then(pl.lit("perfect"))
        .when(was | done)
        .then(pl.when(was | ~after(be | will | LOWER.str.contains(_PASSIVE))).then(pl.lit("past")))
        .when((be & (ahead(doing) | ahead(doing, 2))) | (doing & pl.col("lacks_am") & (PLACE == 0)))
        .then(pl.lit("future"))
        .when((be | have | (CLASS == "present") | LOWER.str.starts_with("can") & (CLASS == "modal")) & ~after(will))
        .then(pl.lit("present"))
    )
    return words.with_columns(shown=pl.when(LOWER != "", ~pl.col("person")).then(shown)).drop(
        "be", "have", "will", "was"
    )
