"""One memory with all that surrounds it: its sources, their neighbours, and what has changed it."""

from typing import Any, NamedTuple

import polars as pl

from memsift.errors import MemsiftError
from memsift.recall import lookup
from memsift.records import Memory
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.guards.opt_out import OPTED_OUT
from memsift.transforms.outcomes import SENTENCE

NEIGHBOURS = (-2, -1, 1)
_SHOWN = ("message_id", "conversation_id", "sent_at", "speaker", "text")

Rows = list[dict[str, Any]]


class Details(NamedTuple):
    """What `show` prints."""

    memory: Memory
    sources: Rows
    neighbours: Rows
    changes: Rows
    history: list[Memory]
    original: str | None  # the text before it was edited


def details(store: Snapshot, given: str, scope: str | None) -> Details:
    """The memory that an id means."""
    table, whole_id = lookup.identify(store, given, scope)
    if table != "memories":
        raise MemsiftError("That is a message's id. `memsift explain` shows what became of it.")
    [memory] = lookup.memories_where(store, among("memory_id", [whole_id]))
    cited = among("message_id", memory.source_message_ids)
    sources = store.read("messages", cited)
    beside = pl.concat(sources.select("part_id", pl.col("position") + offset) for offset in NEIGHBOURS)
    # A message that no run has judged yet may hold something that its speaker opted out of.
    judged = store.scan("decisions").filter(among("part_id", sources["part_id"])).select("message_id").collect()
    around = store.read("messages", among("message_id", judged["message_id"]), ~cited)
    around = around.join(beside, on=["part_id", "position"], how="semi")
    shown = (
        shown_messages(store, rows).sort("sent_at", "position").select(_SHOWN).to_dicts() for rows in (sources, around)
    )
    edits = store.read("corrections", cited, pl.col("text") == memory.text).sort("made_at")["original"]
    original = edits[-1] if memory.edited and len(edits) else None
    changes, history = changes_to(store, whole_id), lookup.history(store, memory)
    return Details(memory, next(shown), next(shown), changes, history, original)


def shown_messages(store: Snapshot, messages: pl.DataFrame) -> pl.DataFrame:
    """Messages without what their speakers opted out of. Use this wherever a message's text is shown."""
    sentences = store.read("decisions", among("message_id", messages["message_id"])).sort(SENTENCE)
    withheld = sentences.filter((pl.col("rule_reason") == OPTED_OUT).any().over("message_id"))
    rest = withheld.group_by("message_id").agg(rest=pl.col("text").str.join(" "))
    found = messages.join(rest, on="message_id", how="left", maintain_order="left")
    return found.with_columns(text=pl.coalesce("rest", "text")).drop("rest")


def changes_to(store: Snapshot, memory_id: str) -> Rows:
    """The later sentences that replaced a memory or may have, each with its text, time and score."""
    changes = store.read("changes", pl.col("memory_id") == memory_id).drop("scope", "memory_id")
    if changes.is_empty():
        return []
    said = store.read("decisions", among("message_id", changes["message_id"])).select(*SENTENCE, text="statement")
    found = changes.join(said, on=SENTENCE).sort("changed_at", *SENTENCE)
    return found.with_columns(pl.col("score").cast(pl.Float64).round(3)).to_dicts()
