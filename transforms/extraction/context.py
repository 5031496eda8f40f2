"""A sentence that leans on an earlier one ("It reminds me of home") takes that one's main clause along."""

import polars as pl

from memsift.transforms.extraction.comments import OPENS_WITH_PRONOUN
from memsift.transforms.extraction.grammar import (
    AUXILIARY,
    CALENDAR_NAME,
    DETERMINER,
    PARTICULAR,
    PREPOSITION,
    SUBORDINATOR,
    content_words,
    rewrite,
)
from memsift.transforms.patterns import same_as_previous

_REACH = 8  # how many sentences back the context may lie
_TURNS = 2  # and how many changes of speaker
_SHORT = 80  # characters, up to which a sentence is given whole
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
    (rf"^(?i:{PREPOSITION}|{SUBORDINATOR}|apart|speaking|\w+ly)\b[^,]*, (\p{{Lu}}|the |an? )", "$1"),
    (r"^[^\"]+? shared (a photo of )", "$1"),
    (rf"^(a photo of .{{12,}}?|.{{70,}}?\w{{3}}[^de\W]){_TRAILING_PHRASE}[^?]{{12,}}$", "$1"),
    (r"^(.{80,125}) .{20,}", "$1…"),
    (rf"(?: (?:{PREPOSITION}|{DETERMINER}|and))+…$", "…"),
)
# An opinion or a feeling seldom names the thing that a later "it" stands for.
_COMMENT = r"(?i)^(?:I (?:know|hope|feel|felt|agree|am glad)|here is to)\b|\byou\b.*[^?]$"
_ORIGIN = r"(?i)\b(?:took|snapped|painted|drew|made|got|bought|found) (?:it|them|this|that)\b|\b(?:pic|photo)"
_OWN = r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur|me)\b"
_POINTS_AT_PICTURE = r"(?i)\b(?:this|these)\b|^(?:\S+ ){0,3}(?:here|shared)\b"


def add_context(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `context` to each `dangling` row: the gist of the nearest sentence before it that names something.

    That sentence's message becomes `context_from`.
    """
    claim, turn, found = pl.col("claim"), pl.col("turn"), pl.col("found").struct
    frame = _mark_sources(frame.with_columns(turn=(~same_as_previous("part_id", "speaker")).cum_sum()))
    as_said = pl.col("quote") | ~pl.col("named")
    wording = pl.when(as_said).then(claim).otherwise("body")
    offer = pl.struct("ask", "aside", "unmerged", "name", "part_id", "message_id", turn, body=wording, quote=as_said)
    frame = frame.with_columns(offer=offer).with_columns(
        nearest=pl.when("usable").then("offer").forward_fill(_REACH - 1).shift(),
        topic=pl.when("topical").then("offer").forward_fill(_REACH - 1).shift(),
        shown=pl.when("attached").then("offer").backward_fill().over("message_id"),
        picture=pl.when("attached").then("offer").forward_fill(),
    )
    # "I took it in May", said to someone who has admired a picture, is about that picture.
    own_picture = (pl.col("picture").struct["turn"] == turn - 2) & claim.str.contains(_ORIGIN)
    leaning = frame.filter("dangling").with_columns(
        found=pl.coalesce(
            pl.when(claim.str.contains(_POINTS_AT_PICTURE)).then("shown"),
            pl.when(pl.col("nearest").struct["turn"] == turn).then("nearest"),
            pl.when(own_picture).then("picture"),
            "topic",
        )
    )
    near = (found["part_id"] == pl.col("part_id")) & (turn - found["turn"] <= _TURNS)
    contexts = _worded(leaning.filter(near).select("row", found.unnest()))
    return frame.join(
        contexts.select("row", "context", context_from="message_id"), on="row", how="left", maintain_order="left"
    )


def _mark_sources(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `usable`: fit to be context within its turn; and `topical`: fit for a later turn too, as no maxim is."""
    claim, attached, asks = pl.col("claim"), pl.col("attached"), pl.col("ask").is_not_null()
    particular = claim.str.contains(PARTICULAR)
    tells = pl.col("reason").is_null() | pl.col("reason").is_in(["question", "generality", "comment"])
    # "I made a vase and love it" dangles at worst in its tail.
    leans = pl.col("dangling") & ((pl.col("content") < 3) | claim.str.contains(OPENS_WITH_PRONOUN))
    leans |= pl.col("fragment") & (pl.col("sentence") > 0) & ~attached & ~asks
    names = (pl.col("content") > 1) & (particular | ~claim.str.contains(_COMMENT))
    frame = frame.with_columns(usable=tells & ~leans & names & pl.col("english"))
    frame = frame.with_columns(topical=pl.col("usable") & (asks | particular | claim.str.contains(_OWN)))
    # What a speaker says about a picture names it better than its caption does.
    spoken_too = (pl.col("topical") & ~attached).any().over("message_id")
    return frame.with_columns(pl.col("usable", "topical") & ~(attached & spoken_too))


def _worded(sources: pl.DataFrame) -> pl.DataFrame:
    """Add `context`: `body` or, if that is long, the clause of it that says most."""
    clause, gist, asks = pl.col("clause"), pl.col("gist"), pl.col("ask").is_not_null()
    weight = (
        content_words(clause).cast(pl.Int32)
        - 10 * clause.str.contains(_LEANING_CLAUSE)
        + 2 * (pl.col("row") != pl.col("row").shift()).fill_null(True)
    )
    body = pl.col("body")
    cut = (
        pl.when(body.str.len_chars() > _SHORT).then(body.str.replace_all(_NEXT_CLAUSE, "\n${subject}")).otherwise(body)
    )
    gists = (
        sources.select("row", clause=cut.str.split("\n"))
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
