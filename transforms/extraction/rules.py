"""The default extractor: the steps from a sentence to a draft memory, in order."""

import polars as pl

from memsift.transforms.extraction import cleaning, kinds
from memsift.transforms.extraction.asks import separate_asks
from memsift.transforms.extraction.context import add_context
from memsift.transforms.extraction.dates import resolve_dates
from memsift.transforms.extraction.grammar import (
    FIRST_PERSON,
    capitalised,
    content_words,
    is_common_word,
    rewrite,
    uncapitalised,
)
from memsift.transforms.extraction.options import ExtractionOptions
from memsift.transforms.extraction.references import resolve_references
from memsift.transforms.extraction.replies import merge_replies
from memsift.transforms.extraction.voice import third_person
from memsift.transforms.patterns import ATTACHMENT_NOTE, SECRET_MARKER
from memsift.transforms.schemas import DRAFTS

_ATTACHMENTS = (
    (
        r"(?i)^\[(?:photo|image|picture): (?:an? (?:photo\w*|picture|image) of |there (?:is|are) )?(.+)\]$",
        "I shared a photo of ${1}",
    ),
    (r"^\[([aeiou]\w+): (.+)\]$", "I shared an ${1}: ${2}"),
    (r"^\[(\w[\w ]*): (.+)\]$", "I shared a ${1}: ${2}"),
)
_NO_STATEMENT = r"(?i)^(?:thanks?|congrat\w+|sorry|glad|hope|good luck)\b"
_GENERIC_YOU = (
    r"(?i)\b(?:when|if|whenever|where|once|until|lets?|makes?|helps?|gives?|allows?|keeps?|takes?|how|what|way) you\b"
    r"|\byou (?:can|never|just|get|have to|need|feel|know)\b"
)


def extract(sentences: pl.DataFrame, options: ExtractionOptions, *, timezone: str) -> pl.DataFrame:
    """One draft for each sentence that passed the rules and continues no other. The other rows serve as context."""
    wanted = pl.col("reason").is_null() & ~pl.col("continues")
    frame = _with_people(sentences).filter(wanted | _is_context()).with_row_index("row")
    frame = resolve_references(_claims(frame))
    frame = frame.with_columns(wanted=wanted, content=content_words(pl.col("claim")))
    frame = frame.with_columns(reason=kinds.rejection(attachments=options.attachments))
    frame = _word(resolve_dates(frame, column="claim", timezone=timezone))
    frame = _write(add_context(frame).filter("wanted"))
    as_written = pl.col("trusted") | ~pl.col("english")
    frame = frame.with_columns(type=kinds.memory_type(), confidence=kinds.confidence()).with_columns(
        claim=pl.when(as_written).then("said").otherwise(cleaning.unshield(capitalised(pl.col("claim")))),
        detail=pl.col("reason").replace_strict(kinds.DETAILS, default=None, return_dtype=pl.String),
        source_message_ids=pl.concat_list("source_message_ids", "borrowed", "context_from")
        .list.drop_nulls()
        .list.unique(maintain_order=True),
        observed_at="sent_at",
        subjects=None,
    )
    return frame.select(pl.col(name).cast(dtype) for name, dtype in DRAFTS.items())


def _is_context() -> pl.Expr:
    """What people said in their own words can be referred to, even where a guard rejected it."""
    own_words = (pl.col("role") == "user") & (pl.col("kind") == "prose") & ~pl.col("continues")
    return own_words & ~pl.col("statement").str.contains(SECRET_MARKER)


def _with_people(sentences: pl.DataFrame) -> pl.DataFrame:
    """Add the speaker's `name`, everyone's `names` in lower case, and the `listener` where there is only one."""
    given = pl.coalesce(pl.col("speaker_name").replace("", None), "speaker", pl.lit("user"))
    name = pl.when(pl.col("role") == "assistant").then(pl.lit("the assistant")).otherwise(capitalised(given))
    new_turn = (pl.col("speaker") != pl.col("speaker").shift()) | (pl.col("part_id") != pl.col("part_id").shift())
    was_asked = ((pl.col("role") == "user") & pl.col("text").str.ends_with("?")).shift()
    answering = (
        pl.when(new_turn.fill_null(True))
        .then((was_asked & (pl.col("part_id") == pl.col("part_id").shift())).fill_null(False))
        .forward_fill()
    )
    sentences = sentences.with_columns(name=name, answering=answering)
    present = (
        sentences.filter(pl.col("role").is_in(["user", "assistant"]))
        .select("part_id", "name")
        .unique(maintain_order=True)
    )
    two = pl.len().over("part_id") == 2
    present = present.with_columns(
        names=" " + pl.col("name").str.join(" ").over("part_id").str.to_lowercase(),
        listener=pl.when(two).then(pl.col("name").reverse().over("part_id")),
    )
    return sentences.join(present, on=["part_id", "name"], how="left", maintain_order="left")


def _claims(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `said`, the speaker's own part of the statement, and `claim`, what it tells in plain first-person English."""
    claim = pl.col("claim")
    said = pl.coalesce(pl.col("statement").str.strip_prefix(pl.col("question") + " "), "statement")
    frame = frame.with_columns(said=said, attached=pl.col("statement").str.contains(f"^{ATTACHMENT_NOTE}$"))
    prose = pl.when(pl.col("kind") == "prose").then("said").otherwise(pl.lit(""))
    frame = frame.with_columns(claim=cleaning.shield(rewrite(prose, *_ATTACHMENTS)))
    frame = frame.with_columns(claim=pl.when("english").then(cleaning.expand_contractions(claim)).otherwise(claim))
    frame = cleaning.strip_vocative(frame, "claim").with_columns(claim=cleaning.strip_padding(claim))
    frame = separate_asks(cleaning.restore_subject(frame, "claim"))
    return merge_replies(frame)


def _word(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `body`, the claim in the third person unless it has to be a `quote`, and whether it can `anchor` others."""
    claim = pl.col("claim")
    frame = frame.with_columns(
        claim=claim.str.strip_chars_end(":"), listener=pl.when(~claim.str.contains(_GENERIC_YOU)).then("listener")
    )
    fit = pl.col("reason").is_null() & pl.col("english") & pl.col("reported").is_null() & ~pl.col("unmerged")
    frame = third_person(frame.with_columns(told=pl.when(fit & ~claim.str.contains(_NO_STATEMENT)).then(claim)), "told")
    tells = pl.col("reason").is_null() | (pl.col("reason") == "question")
    return frame.with_columns(
        quote=pl.col("rewritten").is_null() & ~pl.col("trusted"),
        body=pl.coalesce("rewritten", capitalised(claim).str.replace("^Let us ", "Let's ")),
        anchor=tells & pl.col("wanted") & pl.col("english") & ~pl.col("dangling") & ~pl.col("unmerged"),
    )


def _write(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `text`: the body with its attribution and context."""
    claim, name, body = pl.col("claim"), pl.col("name"), pl.col("body")
    opens_with_name = ~is_common_word(claim.str.extract(r"^(\w+)")) & claim.str.contains(r"^\p{Lu}")
    attributed = (
        pl.when("unmerged")
        .then('Asked "' + pl.col("question") + '", ' + name + ' answered: "' + body + '"')
        .when("quote")
        .then(name + " " + pl.col("reported").fill_null("said") + ': "' + body + '"')
        .when(claim.str.contains(FIRST_PERSON) | opens_with_name)
        .then(capitalised(body))
        .otherwise(name + " said " + uncapitalised(body))
    )
    text = pl.concat_str(
        attributed,
        ' (and asked "' + pl.col("aside") + '")',
        " (context: " + pl.col("context") + ")",
        ignore_nulls=True,
    )
    judged = pl.col("english") & ~pl.col("trusted") & pl.col("question").is_null()
    return frame.with_columns(
        text=pl.when(pl.col("trusted") | pl.col("reason").is_not_null())
        .then("statement")
        .when(~pl.col("english"))
        .then(name + ' said: "' + pl.col("statement") + '"')
        .otherwise(cleaning.unshield(text)),
        reason=pl.coalesce("reason", pl.when(judged & kinds.too_unclear()).then(pl.lit("unclear_reference"))),
    )
