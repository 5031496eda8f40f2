"""The default extractor: the steps from a sentence to a draft memory, in order."""

import polars as pl

from memsift.transforms.extraction import cleaning, kinds, rejections, wording
from memsift.transforms.extraction.asks import separate_asks
from memsift.transforms.extraction.comments import attach_comments
from memsift.transforms.extraction.context import add_context
from memsift.transforms.extraction.dates import resolve_dates
from memsift.transforms.extraction.grammar import capitalised, content_words, is_no_clause, rewrite
from memsift.transforms.extraction.options import ExtractionOptions
from memsift.transforms.extraction.passing import mark_passing
from memsift.transforms.extraction.references import resolve_references
from memsift.transforms.extraction.replies import merge_replies
from memsift.transforms.extraction.subjects import restore_subject
from memsift.transforms.patterns import ATTACHMENT_NOTE, SECRET_MARKER, same_as_previous
from memsift.transforms.schemas import DRAFTS, SENTENCES

_PICTURE_OF = r"(?:an? (?:photo\w*|picture|image) of |there (?:is|are) )"
_ATTACHMENTS = (
    (rf"(?i)^\[(?:photo|image|picture): {_PICTURE_OF}?(.+)\]$", "I shared a photo of $1"),
    (r"^(I shared a photo of [\w ]+?) (?:that )?(?:is|are) (\w+(?:ing|ed)|lit|on|in)\b", "$1 $2"),
    (r"^\[([aeiou]\w+): (.+)\]$", "I shared an $1: $2"),
    (r"^\[(\w[\w ]*): (.+)\]$", "I shared a $1: $2"),
)


def extract(sentences: pl.DataFrame, options: ExtractionOptions, *, timezone: str) -> pl.DataFrame:
    """One draft for each sentence that passed the rules and continues no other. The other rows serve as context."""
    frame = _add_people(sentences.select(*SENTENCES, "english", passed=pl.col("reason").is_null()))
    own_words = (pl.col("role") == "user") & (pl.col("kind") == "prose") & ~pl.col("text").str.contains(SECRET_MARKER)
    frame = frame.filter(~pl.col("continues"), pl.col("passed") | own_words).with_row_index("row")

    frame = resolve_references(merge_replies(separate_asks(restore_subject(_add_claim(frame)))))
    frame = frame.filter("passed").with_columns(
        content=content_words(pl.col("claim")), no_clause=is_no_clause(pl.col("claim")) & pl.col("borrowed").is_null()
    )
    frame = mark_passing(frame).with_columns(first_answer=_first_answer())
    frame = frame.with_columns(reason=rejections.rejection(attachments=options.attachments))
    frame = add_context(attach_comments(wording.add_body(_add_dates(frame, timezone))))
    unclear = pl.when(rejections.too_unclear()).then(pl.lit("unclear_reference"))
    frame = frame.with_columns(reason=pl.coalesce("reason", unclear))

    claim = (
        pl.when(pl.col("trusted") | ~pl.col("english"))
        .then("statement")
        .when("unmerged")
        .then(cleaning.unshield(pl.format("{} {}", "aside", "claim")))
        .otherwise(cleaning.unshield(capitalised(pl.col("claim"))))
    )
    cited = pl.concat_list("source_message_ids", "borrowed", "context_from", pl.col("comments_from").fill_null([]))
    frame = frame.with_columns(
        text=wording.memory_text(),
        claim=claim,
        type=kinds.memory_type(),
        confidence=kinds.confidence(),
        detail=pl.col("reason").replace_strict(rejections.DETAILS, default=None, return_dtype=pl.String),
        source_message_ids=cited.list.drop_nulls().list.unique(maintain_order=True),
        observed_at="sent_at",
        subjects=None,
    )
    return frame.select(pl.col(name).cast(dtype) for name, dtype in DRAFTS.items())


def _add_people(sentences: pl.DataFrame) -> pl.DataFrame:
    """Add the speaker's `name`, everyone's `names` in lower case, and the `listener` where there is only one.

    `among_people` says that another person takes part, and `answering` that they have just asked something.
    """
    given = pl.coalesce(pl.col("speaker_name").replace("", None), "speaker", pl.lit("user"))
    was_asked = (
        (pl.col("role") == "user") & pl.col("text").str.contains(r"\?").any().over("message_id")
    ).shift() & same_as_previous("part_id")
    sentences = sentences.with_columns(
        name=pl.when(pl.col("role") == "assistant").then(pl.lit("the assistant")).otherwise(capitalised(given)),
        answering=pl.when(~same_as_previous("part_id", "speaker")).then(was_asked).forward_fill(),
        among_people=pl.col("speaker").filter(pl.col("role") == "user").n_unique().over("part_id") > 1,
    )
    name = pl.col("name")
    present = sentences.filter(pl.col("role").is_in(["user", "assistant"])).select("part_id", name)
    present = present.unique(maintain_order=True).with_columns(
        names=" " + name.str.join(" ").over("part_id").str.to_lowercase(),
        listener=pl.when(pl.len().over("part_id") == 2).then(name.reverse().over("part_id")),
    )
    return sentences.join(present, on=["part_id", "name"], how="left", maintain_order="left")


def _first_answer() -> pl.Expr:
    """Whether a row is the first of its message that says anything in answer to a question."""
    says = pl.col("content") > 0
    return (pl.col("answering") & says & (says.cum_sum().over("message_id") == 1)).fill_null(False)


def _add_claim(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `said`, the speaker's own part of the statement, and `claim`, the same in plain English, or empty."""
    statement, claim = pl.col("statement"), pl.col("claim")
    frame = frame.with_columns(
        said=pl.coalesce(statement.str.strip_prefix(pl.col("question") + " "), statement),
        attached=statement.str.contains(f"^{ATTACHMENT_NOTE}$"),
    )
    english_prose = pl.when((pl.col("kind") == "prose") & pl.col("english")).then("said").otherwise(pl.lit(""))
    frame = frame.with_columns(claim=cleaning.shield(rewrite(english_prose, *_ATTACHMENTS)))
    frame = cleaning.strip_vocative(frame.with_columns(claim=cleaning.expand_contractions(claim)), "claim")
    return frame.with_columns(claim=cleaning.strip_padding(claim))


def _add_dates(frame: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """Resolve the dates of `claim` together with those of the question, `aside`, that is stored beside it."""
    claim = pl.col("claim").str.strip_chars_end(":")
    frame = frame.with_columns(dated=claim + (" \n" + pl.col("aside")).fill_null(""))
    parts = pl.col("dated").str.split(" \n").list
    return resolve_dates(frame, column="dated", timezone=timezone).with_columns(
        claim=pl.coalesce(parts.first(), "claim"), aside=parts.get(1, null_on_oob=True)
    )
