"""The text of a memory: a rewrite where that is safe, else an attributed quote."""

import polars as pl

from memsift.transforms.extraction.cleaning import unshield
from memsift.transforms.extraction.grammar import (
    FIRST_PERSON,
    capitalised,
    opens_with_name,
    uncapitalised,
)
from memsift.transforms.extraction.voice import third_person

_FORMULA = r"(?i)^(?:thanks?|congrat\w+|sorry|glad|hope|good luck)\b"  # has no third person
# The "you" of "it lets you relax" is anyone, so the listener's name would make it false.
_GENERIC_YOU = (
    r"(?i)\b(?:when|if|whenever|where|once|until|how|what|way|(?:let|make|help|give|allow|keep|take)s?|making) you\b"
    r"|\byou (?:can|never|just|get|have to|need|feel|know)\b"
)
_PERSONAL_YOU = rf"{FIRST_PERSON}|^(?i:your?)\b"


def add_body(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `body`: the claim in the third person, or as it was said if it has to be a `quote`."""
    claim = pl.col("claim")
    rewritable = pl.col("reason").is_null() & pl.col("english") & pl.col("reported").is_null() & ~pl.col("unmerged")
    rewritable &= ~pl.col("trusted") & ~pl.col("no_clause") & ~claim.str.contains(_FORMULA)
    frame = frame.with_columns(
        told=pl.when(rewritable).then(claim),
        listener=pl.when(claim.str.contains(_PERSONAL_YOU) & ~claim.str.contains(_GENERIC_YOU)).then("listener"),
    )
    return third_person(frame, "told").with_columns(
        quote=pl.col("rewritten").is_null() & ~pl.col("trusted"),
        body=pl.coalesce("rewritten", capitalised(claim).str.replace("^Let us ", "Let's ")),
    )


def memory_text() -> pl.Expr:
    """The body with its attribution and context. A sentence that is trusted, or is no memory, stays as written."""
    claim, name, body = pl.col("claim"), pl.col("name"), pl.col("body")
    attributed = (
        pl.when("quote")
        .then(pl.format('{} {}: "{}"', name, pl.col("reported").fill_null("said"), body))
        .when(claim.str.contains(FIRST_PERSON) | opens_with_name(claim))
        .then(capitalised(body))
        .otherwise(pl.format("{} said {}", name, uncapitalised(body)))
    )
    aside, context = pl.format(' (and asked "{}")', "aside"), pl.format(" (context: {})", "context")
    english = (
        pl.when("unmerged")
        .then(pl.format('Asked "{}", {} answered: "{}"', "aside", name, body))
        .otherwise(pl.concat_str(attributed, aside, context, ignore_nulls=True))
    )
    return (
        pl.when(pl.col("trusted") | pl.col("reason").is_not_null())
        .then("statement")
        .when("english")
        .then(unshield(english))
        .when(pl.col("question").is_not_null())
        .then(pl.format('Asked "{}", {} answered: "{}"', "question", name, "said"))
        .otherwise(pl.format('{} said: "{}"', name, "statement"))
    )
