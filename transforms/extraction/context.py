"""A sentence that leans on an earlier one ("It reminds me of home") takes that one's first clause along."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    CALENDAR_NAME,
    DETERMINER,
    PREPOSITION,
    SUBORDINATOR,
    WH_WORD,
    rewrite,
)

_REACH = 8  # how many sentences back the context may lie
_DATE = (
    rf"(?i:(?:on|in|around) (?:the week(?:end)? of )?|a few \w+ before )(?:{CALENDAR_NAME},? )+(?:[\d-]+, )?\d{{4}},?"
)
_NEXT_CLAUSE = r"(?:[;:(]|, (?:\D|$)| - |[–—]| (?:but|because|which|(?:and|so) (?:it|they|he|she|we|I|then|now))\b)"
_NEXT_PHRASE = rf" (?:{PREPOSITION}|{SUBORDINATOR}|{WH_WORD}|and)\b"
# A tab marks what is still too long.
_SHORTENED = (
    (rf"^{_DATE} | {_DATE}", ""),
    (rf"^(?i:{PREPOSITION}|{SUBORDINATOR}|apart|speaking|\w+ly)\b[^,]*, ", ""),
    (r"^[^\"]+? shared (a photo of )", "$1"),
    (rf"^((?:\S+ ){{3,}}?[^\s,;:]+){_NEXT_CLAUSE}.*", "$1"),
    (r"^(?:.{73,}|a photo of .{41,})$", "\t$0"),
    (rf"^\t(a photo of .{{15,40}}|.{{35,72}}){_NEXT_PHRASE}.*", "$1\t"),
    (rf"(?: (?:{PREPOSITION}|{DETERMINER}|and))*\t$", ""),
    (r"^\t(.{1,72}) .*", "$1…"),
)
# An opinion or a feeling seldom names the thing that a later "it" stands for.
_COMMENT = (
    r"(?i)^(?:it |I (?:think|know|hope|believe|feel|felt|agree)|(?:we|the \w+) (?:are|were|was)|having )|\byou\b.*[^?]$"
)


def add_context(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `context` to each `dangling` row: the gist of the nearest sentence before it that stands alone.

    That sentence's message becomes `context_from`.
    """
    tells = pl.col("reason").is_null() | (pl.col("reason") == "question")
    stands_alone = tells & pl.col("english") & ~pl.col("dangling") & ~pl.col("unmerged")
    stands_alone &= ~pl.col("claim").str.contains(_COMMENT)
    gist = pl.col("gist")
    frame = frame.with_columns(gist=rewrite(pl.when(stands_alone).then("body"), *_SHORTENED))
    frame = frame.with_columns(gist=pl.when(~gist.str.starts_with("\t") & (pl.col("content") > 1)).then(gist))
    # What a speaker says about a picture names it better than its caption does.
    spoken_too = (gist.is_not_null() & ~pl.col("attached") & pl.col("ask").is_null()).any().over("message_id")
    worded = (
        pl.when(pl.col("ask").is_not_null())
        .then(pl.col("name") + ' asked "' + gist + '"')
        .when("quote")
        .then('"' + gist + '"')
        .otherwise(gist)
    )
    usable = gist.is_not_null() & ~(pl.col("attached") & spoken_too)
    frame = frame.with_columns(found=pl.when(usable).then(pl.struct(worded.alias("gist"), "part_id", "message_id")))
    earlier = pl.col("found").forward_fill(_REACH - 1).shift()
    # "This is my dog" points at the picture that comes with it.
    shown = pl.when("attached").then(pl.struct("gist", "part_id", "message_id")).backward_fill().over("message_id")
    points = pl.col("claim").str.contains(r"(?i)^(?:\S+ ){0,3}(?:this|these|here)\b")
    frame = frame.with_columns(found=pl.coalesce(pl.when(points).then(shown), earlier))
    found = pl.col("found").struct
    applies = pl.col("dangling") & (found["part_id"] == pl.col("part_id"))
    return frame.with_columns(
        context=pl.when(applies).then(found["gist"]), context_from=pl.when(applies).then(found["message_id"])
    )
