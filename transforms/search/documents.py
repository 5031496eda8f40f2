"""What the index holds for a memory: its own sentence, blended with the messages around it.

An answer often shares no word with a later query, while the question before it does. So sentences that were dropped
still lend their words and vectors to the memories beside them.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memsift.transforms.ids import digest
from memsift.transforms.schemas import MEMORIES, TEXTS, TIME
from memsift.transforms.search.options import IndexOptions
from memsift.transforms.search.terms import terms

Vectors = NDArray[np.float32]

# The fields of `IndexOptions`, and where their messages stand relative to the memory's own.
SURROUNDINGS = {"message": (0,), "previous": (-1,), "next": (1,), "nearby": (-2, 2)}
# A very long message counts in stretches of this many sentences, each the neighbour of the next.
STRETCH_SENTENCES = 12
# Of what no person typed, only the end is context: that is where an assistant asks its question.
UNTYPED_CHARS = 300
PASSAGE_CHARS = 240
LEAD_CHARS = 100

# All that ranking needs. It is stored as one JSON column, because LanceDB's cost of fetching a row is per column.
FEATURES = pl.Struct(
    {
        "memory_id": pl.String,
        "message_id": pl.String,
        "sitting": pl.String,  # a conversation on one day
        "source_key": pl.String,
        "subject_person_ids": TEXTS,
        "trust": pl.String,
        # These four are null in an index of release 0.1.
        "detail": pl.Boolean,  # text that could not be judged is none
        "shared": pl.Boolean,  # a decision or a team's rule, which concerns more people than its speaker
        "own_rule": pl.Boolean,  # an instruction that holds for its speaker alone
        "observed_at": TIME,
        "said_day": pl.Date,
        "event_start": pl.Date,
        "event_end": pl.Date,
        "passage": pl.String,  # what the reranker reads
        **{f"{field}_terms": pl.String for field in ("own", *SURROUNDINGS)},
    }
)
LIKELY_LASTING = 0.4


def filter_columns(zone: str) -> dict[str, pl.Expr]:
    """What filters need beside a memory's own columns. Names are digests, so that no filter holds a user's text."""
    said, ended = (pl.col(name).dt.convert_time_zone(zone).dt.date() for name in ("observed_at", "valid_until"))
    return {
        "scope_key": digest("scope"),
        "source_key": source_key(pl.col("source_username")),
        "said_day": said,
        "ended_day": ended,
        "first_day": pl.coalesce("event_start", said),
        "last_day": pl.coalesce("event_end", said),
    }


def source_key(handle: pl.Expr) -> pl.Expr:
    """How the index names who said something."""
    return digest(handle.str.to_lowercase())


def documents(
    memories: pl.DataFrame, sentences: pl.DataFrame, vectors: Vectors, options: IndexOptions, zone: str
) -> pl.DataFrame:
    """Index rows for `memories`, which carry the `message_id` and `sentence` of their primary citation.

    `sentences` are the decisions of whole parts in order, and `vectors` has a row for each, zero where it has none.
    """
    starts = pl.col("sentence") % STRETCH_SENTENCES == 0
    sentences = sentences.with_row_index("row").with_columns(stretch=starts.cum_sum() - 1)
    anchors = sentences.select("message_id", "sentence", "row", "stretch", passage=_passage(), to_team=_to_team())
    rows = memories.join(anchors, on=["message_id", "sentence"]).with_columns(**filter_columns(zone))
    stretches = _stretches(sentences)

    # A longer sentence says more about what its message is about.
    lengths = np.sqrt(sentences["statement"].str.len_chars().fill_null(0).clip(upper_bound=120).to_numpy())
    gists = _unit(np.add.reduceat(vectors * lengths[:, None].astype(np.float32), stretches["row"].to_numpy()))
    blended = vectors[rows["row"].to_numpy()]
    found: dict[str, pl.Series | pl.Expr] = {"own_terms": _spaced(terms(rows["text"]))}
    for field, offsets in SURROUNDINGS.items():
        words = []
        for offset in offsets:
            at = (rows["stretch"].cast(pl.Int64) + offset).clip(0, stretches.height - 1)
            there = (at == rows["stretch"].cast(pl.Int64) + offset) & (stretches["part_id"][at] == rows["part_id"])
            blended += np.float32(getattr(options, field)) * gists[at.to_numpy()] * there.to_numpy()[:, None]
            words.append(pl.when(there).then(stretches["terms"][at]))
        found[f"{field}_terms"] = pl.concat_str(words, ignore_nulls=True)

    # What is a detail only because it cannot stand alone is as good an answer as any.
    only_leans = pl.col("quote") & (pl.col("worth") >= LIKELY_LASTING)
    rows = rows.with_columns(
        **found,
        sitting=digest("part_id", "said_day"),
        detail=(pl.col("tier") == "detail") & pl.col("worth").is_not_null() & ~only_leans,
        shared=(pl.col("type") == "decision") | (pl.col("instruction") & pl.col("to_team")),
        own_rule=pl.col("instruction") & ~pl.col("to_team"),
    )
    return rows.select(
        *MEMORIES,
        *filter_columns(zone),
        search_text=pl.concat_str("own_terms", "own_terms", "message_terms", "previous_terms"),
        features=pl.struct([field.name for field in FEATURES.fields]).struct.json_encode(),
        record=pl.struct(*MEMORIES).struct.json_encode(),  # as with the features, one column is quick to fetch
        vector=pl.Series(_unit(blended)),
    )


def _context() -> pl.Expr:
    """A sentence as context. Code, pastes and what stood beside a secret are no guide to a memory."""
    typed = (pl.col("role") == "user") | pl.col("trusted")
    noise = (
        (pl.col("kind") == "code")
        | pl.col("rule_reason").eq_missing("secret")
        | pl.col("role").is_in(["system", "tool"])
    )
    return pl.when(noise).then(pl.lit("")).when(typed).then("text").otherwise(pl.col("text").str.tail(UNTYPED_CHARS))


def _to_team() -> pl.Expr:
    """Whether a sentence was said among several people, and not in an exchange with an assistant."""
    role = pl.col("role")
    turn = pl.when(pl.col("sentence") == 0)
    before, after = turn.then(role.shift(1).fill_null("")).forward_fill(), turn.then(role).shift(-1).backward_fill()
    several = pl.col("speaker").filter(role == "user").n_unique() > 1
    return (several & before.ne_missing("assistant") & after.ne_missing("assistant")).over("part_id")


def _stretches(sentences: pl.DataFrame) -> pl.DataFrame:
    stretches = sentences.group_by("stretch", maintain_order=True).agg(
        pl.col("part_id", "row").first(), text=_context().str.join(" ")
    )
    return stretches.with_columns(terms=_spaced(terms(stretches["text"])))


def _passage() -> pl.Expr:
    """The sentence with what leads up to it and follows it, under its speaker's name."""
    said = pl.when(pl.col("rule_reason").is_null()).then("text").otherwise(pl.lit(""))
    before, after = (said.shift(steps).over("message_id").fill_null("") for steps in (1, -1))
    answering = pl.when((pl.col("sentence") == 0) & pl.col("text").shift(1).str.contains(r"\?\s*$"))
    prompt = answering.then(pl.col("text").shift(1).str.tail(LEAD_CHARS) + " ").forward_fill().over("part_id")
    return pl.concat_str(
        pl.when(pl.col("sentence") < 3).then(prompt).fill_null(""),
        "speaker_name",
        pl.lit(": "),
        before.str.tail(LEAD_CHARS),
        pl.lit(" "),
        pl.col("statement").str.head(PASSAGE_CHARS),
        pl.lit(" "),
        after.str.head(LEAD_CHARS),
    )


def _spaced(term_lists: pl.Series) -> pl.Series:
    """Terms with a space on either side of each, so that finding one is a plain substring test."""
    return " " + term_lists.list.join(" ") + " "


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), dtype=np.float32)
