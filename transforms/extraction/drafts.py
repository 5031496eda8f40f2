"""The default extractor: the steps from a statement to its draft memories, in order."""

import polars as pl

from memsift.transforms.english.clauses import CLAUSES, clauses
from memsift.transforms.english.dates import dated, local_time, with_dates
from memsift.transforms.english.lexicon import capitalised
from memsift.transforms.english.parsing import parse
from memsift.transforms.english.people import PERSON, with_speakers
from memsift.transforms.english.words import FACT_GAP, WRITTEN, anywhere, joined, numbered
from memsift.transforms.extraction import wording
from memsift.transforms.extraction.facts import facts
from memsift.transforms.extraction.options import ExtractionOptions
from memsift.transforms.extraction.referents import with_referents
from memsift.transforms.extraction.replies import as_statements
from memsift.transforms.extraction.voice import restore_subject, voices
from memsift.transforms.patterns import ATTACHMENT_NOTE, same_as_previous
from memsift.transforms.schemas import DRAFTS, SELECTION, SENTENCES

# After a longer silence, a sentence does not go on from the one before.
FOLLOWS_WITHIN = pl.duration(hours=1)
LIKELY = 0.5


def extract(sentences: pl.DataFrame, options: ExtractionOptions, *, timezone: str) -> pl.DataFrame:
    """A draft for each fact of each statement that passed. `sentences` are scored, with `tags` and `orphans`."""
    statements = _statements(sentences)
    as_written = pl.col("trusted") | ~pl.col("english") | pl.col("attached") | (pl.col("kind") != "prose")
    words = _with_context(
        with_speakers(parse(statements), statements, sentences.filter(role="user")), statements, timezone
    )
    rewritable = pl.col("unit").is_in(statements.filter(~as_written)["unit"].implode())
    own, answered = _own_words(words.filter(rewritable))
    stated = with_dates(with_referents(restore_subject(facts(own)), words, statements), timezone)
    found = voices(stated).join(clauses(stated), on="unit").drop("unit")
    untouched = with_dates(words.filter(~rewritable | pl.col("asked")), timezone)
    if (whole := untouched.filter(~rewritable)).height:
        found = pl.concat([found, clauses(whole).rename({"unit": "row"})], how="diagonal")
    verbatim = untouched.group_by(row="unit").agg(
        verbatim=joined(dated(WRITTEN)), asked_start=pl.first("event_start"), asked_end=pl.first("event_end")
    )

    one_of_several = (pl.len().over("row") > 1) | (pl.col("statement").str.contains(FACT_GAP, literal=True))
    frame = (
        statements.drop("tags")
        .rename({"unit": "row"})
        .join(found, on="row", how="left")
        .join(answered, on="row", how="left")
        .join(verbatim, on="row", how="left")
        .sort("row", "fact")
        .with_columns(pl.col("fact").fill_null(0))
        .pipe(wording.with_bodies)
        .with_columns(embedded=pl.when(one_of_several).then("claim").when("english").then("statement"))
    )
    frame = wording.with_texts(wording.join_continuations(frame)).with_columns(
        reason=pl.coalesce(
            "barred", pl.when(pl.col("attached") & (not options.attachments)).then(pl.lit("attachment"))
        ),
        span=pl.concat_list("first", "last"),
        observed_at="sent_at",
        subjects=None,
        detail=None,
    )
    return frame.select(pl.col(name).cast(dtype) for name, dtype in (DRAFTS | CLAUSES).items())


def _statements(sentences: pl.DataFrame) -> pl.DataFrame:
    """Those that passed, with the speaker's `name`, the only `listener`, and whether each `follows` the last."""
    people = sentences.filter(role="user").select("part_id", "speaker", name=_name()).unique(["part_id", "speaker"])
    listeners = people.filter(pl.len().over("part_id") == 2).select(
        "part_id", "speaker", listener=pl.col("name").reverse().over("part_id")
    )
    passed, statement = pl.col("rule_reason").is_null(), pl.col("statement")
    soon = (pl.col("sent_at") - pl.col("sent_at").shift() <= FOLLOWS_WITHIN).fill_null(True)
    return (
        sentences.select(*SENTENCES, *SELECTION, "english", "rule_reason", "tags", "orphans")
        .filter(~pl.col("continues"))
        .with_columns(follows=same_as_previous("part_id") & soon & passed.shift(fill_value=False))
        .filter(passed)
        .join(listeners, on=["part_id", "speaker"], how="left", maintain_order="left")
        .with_row_index("unit")
        .with_columns(
            name=_name(),
            attached=statement.str.contains(f"^{ATTACHMENT_NOTE}$"),
            asked_chars=pl.col("question").str.len_chars().fill_null(0),
            # A bare "When?" asks about what the speaker has just said.
            asks_when=pl.col("question").str.contains(r"(?i)^\W*(?:\w+,? )?when\W*$").fill_null(False),
        )
    )


def _name() -> pl.Expr:
    return capitalised(pl.coalesce(pl.col("speaker_name").replace("", None), "speaker", pl.lit("user")))


def _with_context(words: pl.DataFrame, statements: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """With what the edits need to know of each word's statement, and whether the word `is_orphan` or was `asked`."""
    known = ("unit", "part_id", "speaker", "listener", "asked_chars", "answers", "instruction", "asks_when", "orphans")
    context = statements.select(*known, habit=pl.col("type") == "preference", now=local_time(timezone))
    marked = pl.col("orphans").list.contains(pl.col("start")).fill_null(False)
    last_tense = pl.col("tense").forward_fill().over("part_id", "speaker")
    words = words.join(context, on="unit", how="left", maintain_order="left").with_columns(
        is_orphan=marked & pl.col("is_word") & ~pl.col("literal") & ~PERSON,
        asked=pl.col("start") < pl.col("asked_chars"),
        tense=pl.when("asks_when").then(last_tense).otherwise("tense"),
    )
    return words.drop("orphans")


def _own_words(words: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The speaker's words, with questions merged in where they fit, and whether each reply's `row` `merged`."""
    asked = pl.col("asked")
    says_it_all = anywhere(~asked & (pl.col("subject") | pl.col("speakers"))) & (pl.col("answers") < LIKELY)
    replies = words.filter(anywhere(asked) & ~says_it_all.fill_null(False))
    merged = as_statements(replies).select(words.columns) if replies.height else replies
    rest = numbered(words.filter(~asked).join(merged, on="unit", how="anti", maintain_order="left"))
    rest = rest.with_columns(pl.col("speakers") & ~pl.col("unit").is_in(replies["unit"].implode()))
    answered = replies.select(pl.col("unit").unique().alias("row"))
    answered = answered.with_columns(merged=pl.col("row").is_in(merged["unit"].implode()))
    return pl.concat([rest, merged]).sort("unit", "place"), answered
