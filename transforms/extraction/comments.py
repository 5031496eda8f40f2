"""A short comment joins the statement that it is about: "I bought a tandem. It is a Dawes" is one memory."""

from datetime import timedelta

import polars as pl

from memsift.transforms.extraction.grammar import FIRST_PERSON, PARTICULAR, capitalised
from memsift.transforms.patterns import same_as_previous

OPENS_WITH_PRONOUN = r"(?i)^(?:\w{3,},? |so )?(?:it|they|he|she|that|th(?:is|ese|ose) (?:is|was|are|were|has))\b"
_DESCRIBES = r"(?i)^(?:the|there (?:is|are|was|were)|every(?:one|thing))\b"
_SLIGHT = 6  # content words; a sentence with more is a memory of its own
_LONGEST = 300  # characters of a statement and its comments
_PAUSE = timedelta(minutes=5)


def comments_on_last() -> pl.Expr:
    """Whether a row is likely to join the one before it, and so is better off with its "it" than with a noun."""
    claim = pl.col("claim")
    after_statement = (claim.str.contains(FIRST_PERSON) & pl.col("passed") & ~pl.col("attached")).shift(
        fill_value=False
    )
    return (
        claim.str.contains("^(?i:it|they|he|she) ")
        & (claim.str.count_matches(" ") <= _SLIGHT)
        & after_statement
        & _runs_on()
    )


def attach_comments(frame: pl.DataFrame) -> pl.DataFrame:
    """Add to a statement the `comments` that follow it, with their date, and reject those as `comment`.

    Their messages become `comments_from`.
    """
    claim, body, reason, joins = pl.col("claim"), pl.col("body"), pl.col("reason"), pl.col("joins")
    personal, particular = claim.str.contains(FIRST_PERSON), claim.str.contains(PARTICULAR)
    leans = pl.col("dangling") & claim.str.contains(OPENS_WITH_PRONOUN)
    describes = claim.str.contains(_DESCRIBES) & ~personal & ~particular & pl.col("among_people")
    comment = (leans | describes) & _runs_on() & pl.col("content").is_between(1, _SLIGHT)
    comment &= (reason.is_null() | (reason == "generality")) & pl.col("aside").is_null()
    comment &= ~claim.str.contains(r"(?i)\byour?\b") & ~(pl.col("quote") & personal)
    tells = reason.is_null() & ~pl.col("quote") & ~pl.col("attached") & ~pl.col("trusted") & (personal | particular)
    # A comment is lost with its statement, so that has to be one which the guards will hardly reject.
    tells &= (pl.col("content") > 1) | claim.str.contains(r"\b(?:an?|some|two) \w")
    frame = frame.with_columns(joins=comment, tells=tells).with_columns(run=(~joins).cum_sum())

    fits = (body.str.len_chars().cum_sum() <= _LONGEST) & (pl.col("event_start").is_not_null().cum_sum() <= 1)
    frame = frame.with_columns(joins=joins & (fits & pl.col("tells").first()).over("run"))
    comments = (
        frame.filter(joins)
        .with_columns(body=capitalised(body))
        .group_by("run")
        .agg(
            comments=body.str.join(". "),
            comments_from="message_id",
            start=pl.min("event_start"),
            end=pl.max("event_end"),
        )
    )
    return frame.join(comments, on="run", how="left", maintain_order="left").with_columns(
        pl.when(~joins).then(pl.col("comments", "comments_from")),
        event_start=pl.coalesce("event_start", "start"),
        event_end=pl.coalesce("event_end", "end"),
        reason=pl.when(joins).then(pl.lit("comment")).otherwise(reason),
    )


def _runs_on() -> pl.Expr:
    """Whether a row comes from the same speaker as the one before it, with no long pause."""
    soon = (pl.col("sent_at").diff() <= _PAUSE).fill_null(True)
    return same_as_previous("part_id", "speaker") & soon
