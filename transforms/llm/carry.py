"""What a store keeps of its drafts while a window has no reply."""

import polars as pl

from memsift.transforms.english.dates import Dater
from memsift.transforms.llm.drafts import PLACE, as_drafts
from memsift.transforms.llm.support import tokens
from memsift.transforms.outcomes import SENTENCE


def carry_over(
    drafts: pl.DataFrame, before: pl.DataFrame, now: pl.DataFrame, waiting: pl.DataFrame, resolve: Dater
) -> pl.DataFrame:
    """The earlier `drafts` of the `waiting` sentences. `before` and `now` are all sentences of their parts.

    A memory can draw on more than its own sentence. So one is left behind if it has a word of erased or edited text
    that its sources no longer hold.
    """
    same = ["message_id", "statement"]
    kept = (
        drafts.filter(pl.col("reason").is_null())
        .join(before.select(*SENTENCE, "statement").unique(SENTENCE), on=SENTENCE, maintain_order="left")
        .drop(set(PLACE) - set(same))
        .join(waiting.select(*PLACE, "statement").unique(same, keep="first"), on=same, maintain_order="left")
        .unique([*SENTENCE, "text"], keep="first", maintain_order=True)
        .with_row_index("draft")
    )
    gone = before.join(now, on=["message_id", "text"], how="anti")
    sources = kept.select("draft", message_id="source_message_ids").explode("message_id")
    sources = sources.join(now, on="message_id", maintain_order="left")
    remaining = (
        _words(sources, resolve)
        .group_by("draft")
        .agg(remaining=pl.col("word"), source_message_ids=pl.col("message_id").unique(maintain_order=True))
    )
    erased = _words(gone, resolve).group_by("conversation_id", "scope").agg(erased=pl.col("word").unique())
    kept = (
        kept.with_columns(words=tokens(kept["text"]))
        .drop("source_message_ids")
        .join(remaining, on="draft", maintain_order="left")
        .join(erased, on=["conversation_id", "scope"], how="left", maintain_order="left")
    )
    lost = pl.col("words").list.set_difference("remaining").list.set_intersection(pl.col("erased").fill_null([]))
    return as_drafts(kept.filter(lost.list.len() == 0))


def _words(sentences: pl.DataFrame, resolve: Dater) -> pl.DataFrame:
    """A row for each `word` that a memory could have taken from a sentence: its text, its dates and its speaker."""
    said = pl.concat_str("text", "resolved", "speaker", "speaker_name", separator=" ", ignore_nulls=True)
    texts = resolve(sentences).select(said).to_series()
    return sentences.with_columns(word=tokens(texts)).explode("word")
