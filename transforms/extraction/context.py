"""A sentence that leans on an earlier one ("It reminds me of home") takes that one's main clause along."""

import polars as pl

from memsift.transforms.extraction.comments import OPENS_WITH_PRONOUN
from memsift.transforms.extraction.grammar import (
    AUXILIARY,
    CALENDAR_NAME,
    DETERMINER,
    PREPOSITION,
    SUBORDINATOR,
    content_words,
    rewrite,
)
from memsift.transforms.patterns import same_as_previous

_REACH = 8  # how many sentences back the context may lie
_TURNS = 2  # and how many changes of speaker
_DATE = (
    r"(?i:(?:on|in|around) (?:the (?:week|weekend|night|morning) of )?|a few \w+ before )"
    rf"(?:{CALENDAR_NAME},? )+(?:[\d-]+, )?\d{{4}},?"
)
_NEXT_CLAUSE = r"[;:] | - |,? (?:but|because) |, (?:and|so|which) |(?:,| and| so) (?P<subject>(?:it|they|he|she) )"
_LEANING_CLAUSE = rf"(?i)^(?:it|they|he|she|that|this|{AUXILIARY})\b"
_TRAILING_PHRASE = r"(?:,| (?:with|near|while|when|where|after|during|since|in front|next to|on top)\b| \()"
# Each cut leaves a whole phrase. Only the last, of what is still too long, does not.
_SHORTENED = (
    (rf"^{_DATE} | {_DATE}", ""),
    (rf"^(?i:{PREPOSITION}|{SUBORDINATOR}|apart|speaking|\w+ly)\b[^,]*, ", ""),
    (r"^[^\"]+? shared (a photo of )", "$1"),
    (rf"^(a photo of .{{12,}}?|.{{45,}}?\w{{3}}[^de\W]){_TRAILING_PHRASE}[^?]{{12,}}$", "$1"),
    (r"^(.{60,100}) .{15,}", "$1…"),
    (rf"(?: (?:{PREPOSITION}|{DETERMINER}|and))+…$", "…"),
)
# An opinion or a feeling seldom names the thing that a later "it" stands for.
_COMMENT = r"(?i)^(?:I (?:know|hope|feel|felt|agree|am glad)|here is to)\b|\byou\b.*[^?]$"
_POINTS_AT_PICTURE = r"(?i)^(?:\S+ ){0,3}(?:this|these|here|shared)\b"


def add_context(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `context` to each `dangling` row: the gist of the nearest sentence before it that names something.

    That sentence's message becomes `context_from`.
    """
    claim, found = pl.col("claim"), pl.col("found").struct
    tells = pl.col("reason").is_null() | pl.col("reason").is_in(["question", "generality", "comment"])
    # "I made a vase and love it" dangles at worst in its tail.
    names = pl.when("dangling").then((pl.col("content") > 2) & ~claim.str.contains(OPENS_WITH_PRONOUN))
    names = names.otherwise(pl.col("content") > 1) & ~claim.str.contains(_COMMENT)
    names &= ~(pl.col("fragment") & (pl.col("sentence") > 0)) | pl.col("attached") | pl.col("ask").is_not_null()
    frame = frame.with_columns(
        turn=(~same_as_previous("part_id", "speaker")).cum_sum(), usable=tells & names & pl.col("english")
    )
    # What a speaker says about a picture names it better than its caption does.
    spoken_too = (pl.col("usable") & ~pl.col("attached")).any().over("message_id")
    as_said = pl.col("quote") | ~pl.col("named")
    offer = pl.struct(
        pl.when(as_said).then(claim).otherwise("body").alias("body"),
        as_said.alias("quote"),
        "ask",
        "aside",
        "unmerged",
        "name",
        "part_id",
        "message_id",
        "turn",
    )
    earlier = pl.when(pl.col("usable") & ~(pl.col("attached") & spoken_too)).then(offer)
    shown = pl.when("attached").then(offer).backward_fill().over("message_id")
    frame = frame.with_columns(
        found=pl.coalesce(
            pl.when(claim.str.contains(_POINTS_AT_PICTURE)).then(shown), earlier.forward_fill(_REACH - 1).shift()
        )
    )
    near = (found["part_id"] == pl.col("part_id")) & (pl.col("turn") - found["turn"] <= _TURNS)
    leaning = frame.filter("dangling", near).select("row", found.unnest())
    contexts = _worded(leaning).select("row", "context", context_from="message_id")
    return frame.join(contexts, on="row", how="left", maintain_order="left")


def _worded(sources: pl.DataFrame) -> pl.DataFrame:
    """Add `context`: of the clauses of `body`, the one that says most."""
    clause, gist, asks = pl.col("clause"), pl.col("gist"), pl.col("ask").is_not_null()
    weight = (
        content_words(clause).cast(pl.Int32)
        - 10 * clause.str.contains(_LEANING_CLAUSE)
        + 2 * (pl.col("row") != pl.col("row").shift()).fill_null(True)
    )
    gists = (
        sources.select("row", clause=pl.col("body").str.replace_all(_NEXT_CLAUSE, "\n${subject}").str.split("\n"))
        .explode("clause")
        .with_columns(weight=weight)
        .group_by("row")
        .agg(gist=clause.get(pl.col("weight").arg_max()))
    )
    sources = sources.join(gists, on="row").with_columns(gist=rewrite(gist, *_SHORTENED))
    return sources.with_columns(
        context=pl.when("unmerged")
        .then(pl.format('"{} {}"', "aside", "body"))
        .when(asks)
        .then(pl.format('{} asked "{}"', "name", gist))
        .when("quote")
        .then(pl.format('"{}"', gist))
        .otherwise(gist)
    )
