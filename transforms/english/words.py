"""The one tokeniser: a row for each word of a statement, with the selector's tags.

Rows are in the order of the text. Words belong to a `unit`, first their statement and later their fact, and the
expressions here look around a word without leaving its unit.
"""

import re

import polars as pl

from memsift.transforms.english.tags import MARKS, WORD_CLASS
from memsift.transforms.patterns import EMOJI

# A word keeps its contraction, except 's, which may be a verb of its own.
_WORD = r"[$€£#@]?\w+(?:['’](?:[^sS\W]\w*|[sS]\w+))?"
_CLITIC = r"['’][sS]\b"
SMILEY = rf"(?:{EMOJI}+|:[a-z][a-z0-9_+-]*:|[:;]-?(?:[()]+|[DPp]\b)|<3\b)"
# Code, links, paths, flags and identifiers are single words, which no edit can enter.
_LITERAL = (
    r"`[^`]+`|(?:https?://|www\.)\S*[\w/]|(?:--?|\.{0,2}/|~/|\.)\w[\w/=.:-]*\w|-\w\b|[$€£#@]?\w+(?:[-.:/_@=]\w+)+"
)
# Parts the facts of a sentence from which one was forgotten, so that the others keep their numbers.
FACT_GAP = "[⋯]"
_TOKEN = rf"\s*(?:{re.escape(FACT_GAP)}|{SMILEY}|\.\.+ |\.\.\.+|{_LITERAL}|{_CLITIC}|{_WORD}|\S)"

WRITTEN, LOWER, CLASS, UNIT = pl.col("written"), pl.col("word"), pl.col("word_class"), pl.col("unit")
PLACE = pl.col("place")


def tokens(text: pl.Expr) -> pl.Expr:
    """A text's words and marks, each with the space before it."""
    return text.str.extract_all(_TOKEN)


def tokenise(statements: pl.DataFrame) -> pl.DataFrame:
    """Words of rows of `unit`, `statement` and `tags`.

    Each has its `start` and `place`, the `gap` before it, how it was `written`, and that in lower case as `word`.
    `word` is empty where it is `literal`: in quotation marks or a title, where "my" is not the speaker's.
    """
    token, size = pl.col("token"), pl.col("token").str.len_chars()
    tags = statements.select("unit", "tags").explode("tags").unnest("tags").drop_nulls("start")
    found = (
        statements.select("unit", token=tokens(pl.col("statement")))
        .explode("token")
        .drop_nulls("token")
        .with_columns(gap=token.str.extract(r"^\s*", 0), written=token.str.strip_chars_start())
        .with_columns(start=size.cum_sum().over("unit") - WRITTEN.str.len_chars())
        .pipe(_with_tags, tags)
        .with_columns(
            pl.col(*MARKS).fill_null(False),
            CLASS.fill_null("other"),
            word=WRITTEN.str.to_lowercase().str.replace("’", "'", literal=True),
            is_word=WRITTEN.str.contains(r"\w") & ~WRITTEN.str.contains(f"^{SMILEY}$"),
            capital=WRITTEN.str.contains(r"^@?\p{Lu}"),
        )
        .pipe(numbered)
    )
    mark = LOWER.is_in(['"', "“", "”"])
    quoted = (mark.cum_sum().over("unit") % 2 == 1) & (mark.cum_sum(reverse=True).over("unit") > 0) & ~mark
    titled = WRITTEN.is_in(["Me", "My", "Mine", "You", "Your", "We", "Us", "Our", "Her"]) & back(pl.col("is_word"))
    titled &= back(pl.col("capital")) | ahead(pl.col("capital"))
    literal = quoted | titled | (WRITTEN == "US") | (WRITTEN.is_in(["ME", "IT", "IM"]) & (CLASS != "pronoun"))
    # Typed without their apostrophe, these are also words of their own.
    contracted = ahead(CLASS.is_in(["infinitive", "present", "adverb"])) & ~back(CLASS.is_in(["determiner", "present"]))
    plain = pl.when(contracted & (WRITTEN != "ID")).then(LOWER.replace({"ill": "i'll", "id": "i'd"})).otherwise(LOWER)
    return (
        found.with_columns(literal=literal)
        .with_columns(word=pl.when("literal").then(pl.lit("")).otherwise(plain))
        .drop("token")
    )


def _with_tags(words: pl.DataFrame, pieces: pl.DataFrame) -> pl.DataFrame:
    """A word has the tags of its first piece. But the "you" of Youssef misleads, so for some the others count too."""
    place = ["unit", "start"]
    starts = words.select(*place, word_start="start")
    pieces = pieces.join_asof(starts, on="start", by="unit", check_sortedness=False)
    tags = pieces.group_by("unit", start="word_start").agg(
        pl.col("word_class", "speakers", "lacks_am", "new_fact").first(),
        pl.len().alias("pieces"),
        pl.col("subject").any(),
        pl.col("aside").all(),
        person=pl.col("person").mean() >= 0.5,
    )
    words = words.join(tags, on=place, how="left", maintain_order="left")
    misread = (CLASS == "pronoun") & (pl.col("pieces") > 1) & WRITTEN.str.contains(r"^\p{Lu}\p{Ll}{5,}$")
    return words.with_columns(word_class=pl.when(misread).then(pl.lit("name", WORD_CLASS)).otherwise(CLASS)).drop(
        "pieces"
    )


def numbered(words: pl.DataFrame) -> pl.DataFrame:
    """With `place` counted afresh in each unit."""
    return words.with_columns(place=pl.int_range(pl.len()).over("unit"))


def before(value: pl.Expr, steps: int = 1) -> pl.Expr:
    """The value so many words earlier, or null."""
    return pl.when(UNIT.shift(steps) == UNIT).then(value.shift(steps))


def back(condition: pl.Expr, steps: int = 1) -> pl.Expr:
    """Whether the condition holds so many words earlier."""
    return before(condition, steps).fill_null(False)


def ahead(condition: pl.Expr, steps: int = 1) -> pl.Expr:
    """Whether the condition holds so many words later."""
    return back(condition, -steps)


def latest(value: pl.Expr, where: pl.Expr) -> pl.Expr:
    """The value at the last earlier word for which `where` holds, or null."""
    found = pl.when(where).then(pl.int_range(pl.len())).forward_fill().shift()
    return pl.when(UNIT.gather(found) == UNIT).then(value.gather(found))


def following(value: pl.Expr, where: pl.Expr) -> pl.Expr:
    """The value at the next word for which `where` holds, or null."""
    found = pl.when(where).then(pl.int_range(pl.len())).backward_fill().shift(-1)
    return pl.when(UNIT.gather(found) == UNIT).then(value.gather(found))


def seen(condition: pl.Expr) -> pl.Expr:
    """Whether the condition holds at any earlier word."""
    return latest(UNIT, condition).is_not_null()


def anywhere(condition: pl.Expr) -> pl.Expr:
    """Whether the condition holds at any word of the unit."""
    return condition.any().over("unit")


def joined(written: pl.Expr) -> pl.Expr:
    """Aggregates words into their text, with the gaps that were typed. An empty word takes its gap along."""
    return pl.when(written != "").then(pl.col("gap") + written).str.join().str.strip_chars()
