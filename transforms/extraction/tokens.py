"""A row for each word of a claim, so that a rule can look at the words around it, which Polars' patterns cannot."""

import polars as pl

from memsift.data import words
from memsift.transforms.extraction.grammar import (
    ADVERB,
    AUXILIARY,
    DETERMINER,
    MODAL,
    PREPOSITION,
    RELATION,
    SUBORDINATOR,
    WH_WORD,
    inflect,
    is_past,
)

_TOKEN = r" *(?:(?i:kind of|sort of|no longer)\b|\w+(?:['./@-]\w+)*|\S)"
_ACRONYMS = ("US", "ME", "IT")
_CLASSES = {
    "adverb": ADVERB,
    "modal": MODAL,
    "auxiliary": AUXILIARY,
    "preposition": PREPOSITION,
    "opens_object": rf"{DETERMINER}|{PREPOSITION}|it|them|out|up|\d.*|\w+ly|\w+ing",
    "opens_clause": f"{SUBORDINATOR}|{WH_WORD}|he|she|they|we|i",
    "relation": RELATION,
    "group": f"{RELATION}s|children|people|family|team|they|them|their",
}


def tokenize(frame: pl.DataFrame, text: pl.Expr) -> pl.DataFrame:
    """A row for each `token` of `text`, leading space included, with its lower-case `word` and its classes.

    `before` and `after` are the neighbouring words, adverbs aside, and empty at either end.
    """
    written, word, row = pl.col("written"), pl.col("word"), pl.col("row")
    tokens = frame.with_columns(token=text.str.extract_all(_TOKEN)).explode("token").drop_nulls("token")
    number = pl.int_range(pl.len())
    tokens = tokens.with_columns(
        written=pl.col("token").str.strip_chars_start(),
        place=number - pl.when(row.ne_missing(row.shift())).then(number).forward_fill(),
        last=row.ne_missing(row.shift(-1)),
    )
    lexicon = (
        tokens.select(written.unique())
        .with_columns(word=pl.when(written.is_in(_ACRONYMS)).then(written).otherwise(written.str.to_lowercase()))
        .with_columns(
            **{name: word.str.contains(f"^(?:{pattern})$") for name, pattern in _CLASSES.items()},
            capital=written.str.contains(r"^\p{Lu}."),
            third=inflect(word, "third"),
            past=is_past(word),
            own_past=inflect(word, "past") == word,
            plain_verb=word.is_in(words("extraction/verbs")),
            noun_verb=word.is_in(words("extraction/noun_verbs")),
        )
    )
    following = pl.when(~pl.col("adverb") | pl.col("last")).then(word).backward_fill().shift(-1)
    return tokens.join(lexicon, on="written", how="left", maintain_order="left").with_columns(
        before=latest(word, ~pl.col("adverb")), after=pl.when("last").then(pl.lit("")).otherwise(following)
    )


def back(condition: pl.Expr, steps: int = 1) -> pl.Expr:
    """Whether `condition` holds so many words earlier in the sentence."""
    return (pl.col("place") >= steps) & condition.shift(steps, fill_value=False)


def ahead(condition: pl.Expr) -> pl.Expr:
    """Whether `condition` holds at the next word of the sentence."""
    return ~pl.col("last") & condition.shift(-1, fill_value=False)


def latest(value: pl.Expr, where: pl.Expr) -> pl.Expr:
    """The `value` at the last earlier word of the sentence for which `where` holds, or the empty string."""
    return pl.when(pl.col("place") == 0).then(pl.lit("")).when(where.shift()).then(value.shift()).forward_fill()


def seen(condition: pl.Expr) -> pl.Expr:
    """Whether `condition` holds at any earlier word of the sentence."""
    return pl.when(pl.col("place") == 0).then(False).when(condition.shift()).then(True).forward_fill()
