"""The start of a questions file: a line for each chosen message, with the question left to write."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from memsift.errors import MemsiftError
from memsift.recall.details import shown_messages
from memsift.recall.lookup import identify
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.guards.opt_out import OPTED_OUT

# A sample leaves out shorter messages, about which there is seldom anything to ask.
SAMPLED_WORDS = 4


def starter_lines(
    store: Snapshot, ids: Sequence[str], *, matching: str | None, sample: int | None, scope: str | None
) -> list[dict[str, Any]]:
    """The messages that `ids` name, directly or through a memory, and then those that match or are drawn by lot.

    Whether a message was kept plays no part: questions about stored memories alone could not show what a guard lost.
    """
    chosen: list[str] = []
    for given in ids:
        table, found = identify(store, given, scope)
        cited = store.read("citations", pl.col("memory_id") == found, pl.col("primary"))["message_id"]
        chosen += [found] if table == "messages" else cited.to_list()
    if matching is not None or sample:
        text = pl.col("text")
        fits = (
            text.str.count_matches(r"\S+") >= SAMPLED_WORDS
            if matching is None
            else text.str.to_lowercase().str.contains(matching.lower(), literal=True)
        )
        typed = (pl.col("role") == "user") | pl.col("trusted")
        in_scope = pl.lit(True) if scope is None else pl.col("scope") == scope
        # Ids are digests, so their order is a lot that falls the same way every time.
        pool = store.scan("messages").filter(typed, in_scope, fits).select("message_id").sort("message_id")
        pool = pool.join(_open_messages(store), on="message_id", how="semi", maintain_order="left")
        chosen += pool.slice(0, sample).collect()["message_id"].to_list()

    these = among("message_id", chosen)
    if set(chosen).difference(_open_messages(store).filter(these).collect()["message_id"]):
        raise MemsiftError("That message is not judged yet, or its speaker asked that it is not remembered.")
    outcomes = store.read("decisions", these).sort("sentence").group_by("message_id").agg(outcomes="reason")
    messages = pl.DataFrame({"message_id": list(dict.fromkeys(chosen))}, schema={"message_id": pl.String})
    for table_rows in (shown_messages(store, store.read("messages", these)), outcomes):
        messages = messages.join(table_rows, on="message_id", how="left", maintain_order="left")
    return messages.select(
        question=pl.lit(""),
        answer=pl.lit(""),
        speaker="speaker_name",
        message="text",
        outcomes="outcomes",
        evidence=pl.concat_list("message_id"),
        scope="scope",
    ).to_dicts()


def _open_messages(store: Snapshot) -> pl.LazyFrame:
    """Those in which a run has found nothing that the speaker opted out of."""
    outcomes = store.scan("decisions").group_by("message_id").agg(withheld=(pl.col("reason") == OPTED_OUT).any())
    return outcomes.filter(~pl.col("withheld"))
