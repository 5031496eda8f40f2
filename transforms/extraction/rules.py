"""The default extractor: the steps from a sentence to a draft memory, in order."""

import polars as pl

from memsift.transforms.extraction import cleaning, kinds
from memsift.transforms.extraction.asks import separate_asks
from memsift.transforms.extraction.dates import resolve_dates
from memsift.transforms.extraction.grammar import FIRST_PERSON, capitalised, is_common_word, rewrite, uncapitalised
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
_GENERIC_YOU = (
    r"(?i)\b(?:when|if|whenever|where|once|until|lets?|makes?|helps?|gives?|allows?|keeps?|takes?|how|what|way) you\b"
    r"|\byou (?:can|never|just|get|have to|need|feel|know)\b"
)


def extract(sentences: pl.DataFrame, options: ExtractionOptions, *, timezone: str) -> pl.DataFrame:
    """One draft for each sentence that passed the rules and continues no other. The other rows serve as context."""
    wanted = pl.col("reason").is_null() & ~pl.col("continues")
    frame = _with_people(sentences).filter(wanted | _is_context()).with_row_index("row")
    frame = resolve_references(_claims(frame)).filter(wanted)
    frame = frame.with_columns(reason=kinds.rejection(attachments=options.attachments))
    frame = _write(resolve_dates(frame, column="claim", timezone=timezone))
    as_written = pl.col("trusted") | ~pl.col("english")
    frame = frame.with_columns(type=kinds.memory_type(), confidence=kinds.confidence()).with_columns(
        claim=pl.when(as_written).then("said").otherwise(cleaning.unshield(capitalised(pl.col("claim")))),
        detail=pl.col("reason").replace_strict(kinds.DETAILS, default=None, return_dtype=pl.String),
        source_message_ids=pl.concat_list("source_message_ids", "borrowed")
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
    name = pl.when(pl.col("role") == "assistant").then(pl.lit("the assistant")).otherwise(given.replace("user", "User"))
    sentences = sentences.with_columns(name=name)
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


def _write(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `text` and `quote`."""
    claim, name, rewritten = pl.col("claim"), pl.col("name"), pl.col("rewritten")
    about = (" (about " + pl.col("topic") + ")").fill_null("")
    frame = frame.with_columns(
        claim=claim.str.strip_chars_end(":"),
        listener=pl.when(~claim.str.contains(_GENERIC_YOU)).then("listener"),
    ).with_columns(told=claim + about)
    frame = third_person(frame, "told")
    quote = rewritten.is_null() | pl.col("reported").is_not_null() | pl.col("unmerged") | ~pl.col("english")
    opens_with_name = ~is_common_word(claim.str.extract(r"^(\w+)")) & claim.str.contains(r"^\p{Lu}")
    verb = pl.col("reported").replace("instruction", "asked").fill_null("said")
    text = (
        pl.when("trusted")
        .then("statement")
        .when(~pl.col("english"))
        .then(name + ' said: "' + pl.col("statement") + '"')
        .when("unmerged")
        .then('Asked "' + pl.col("question") + '", ' + name + ' answered: "' + claim + '"')
        .when(quote)
        .then(name + " " + verb + ': "' + capitalised(claim) + '"' + about.str.replace_all(r"\b(?:my|our)\b", "their"))
        .when(claim.str.contains(FIRST_PERSON) | opens_with_name)
        .then(pl.when(rewritten.str.starts_with(name)).then(rewritten).otherwise(capitalised(rewritten)))
        .otherwise(name + " said " + uncapitalised(rewritten))
    )
    return frame.with_columns(text=text, quote=quote & ~pl.col("trusted")).with_columns(
        text=pl.when(pl.col("trusted") | ~pl.col("english")).then("text").otherwise(cleaning.unshield(pl.col("text")))
    )
