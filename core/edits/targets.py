"""What an id means to a correction: a memory, or a sentence that would have that id if it were one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from memsift.errors import MemsiftError, SecretError, SettingsError
from memsift.recall.lookup import identify
from memsift.recall.people import SHORTEST_ID
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.consolidation.corrections import DRAFT
from memsift.transforms.consolidation.memories import MEMORY_ID
from memsift.transforms.guards.opt_out import OPTED_OUT
from memsift.transforms.ids import digest
from memsift.transforms.outcomes import SENTENCE

TYPED = (pl.col("role") == "user") | pl.col("trusted")
_ALLOWED = TYPED & ~pl.col("reason").is_in(["secret", OPTED_OUT]) & (pl.col("statement").str.strip_chars() != "")


@dataclass(frozen=True)
class Target:
    """A memory, or a dropped sentence, which has no `tier`."""

    scope: str
    memory_id: str
    text: str
    tier: str | None
    drafts: dict[tuple[str, int, int], dict[str, str]]  # with their digests; the one that gives the id is first


def find(
    store: Snapshot, given: str, sentence: int | None, scope: str | None, *, dropped_first: bool = False
) -> list[Target]:
    """By the id of a memory, of one that was dropped, or of a message. Raises if that can never be a memory."""
    given, in_scope = given.strip(), pl.lit(True) if scope is None else pl.col("scope") == scope
    try:
        table, whole_id = identify(store, given, scope)
    except MemsiftError:
        places = _places(store, in_scope & MEMORY_ID.str.starts_with(given) & (len(given) >= SHORTEST_ID))
        if places.height != 1:
            raise
    else:
        if table == "messages":
            places = _of_message(store, whole_id, sentence, dropped_first)
            return _targets(store, _checked(store, places))
        places = _places(store, MEMORY_ID == whole_id, ["citations"])
    if sentence is not None:
        raise SettingsError("That is a memory's id, and a sentence's number goes with a message's.")
    return _targets(store, _checked(store, places))


def find_drafts(store: Snapshot, ids: Sequence[str]) -> dict[str, Target]:
    """By whole id, without those that are not there or can be no memory."""
    places = _places(store, MEMORY_ID.is_in(list(ids)))
    allowed = store.read("decisions", among("message_id", places["message_id"]), _ALLOWED, ~pl.col("continues"))
    places = places.join(allowed, on=SENTENCE, how="semi")
    return dict(zip(places.select(MEMORY_ID).to_series(), _targets(store, places), strict=True))


def _places(
    store: Snapshot, where: pl.Expr, tables: Sequence[str] = ("citations", "drafts", "decisions")
) -> pl.DataFrame:
    """The drafts that fit. A sentence that has none counts as its own first fact."""
    first = pl.lit(0, pl.Int32).alias("fact")
    each = (store.scan(name).select("scope", *SENTENCE, first if name == "decisions" else "fact") for name in tables)
    return pl.concat(each).unique().filter(where).collect()


def _of_message(store: Snapshot, message_id: str, sentence: int | None, dropped_first: bool) -> pl.DataFrame:
    sentences = store.read("decisions", pl.col("message_id") == message_id).sort("sentence")
    if sentences.is_empty():
        raise MemsiftError("That message is ingested but not judged yet. Run `memsift run`.")
    if sentence is not None:
        chosen = sentences.filter(sentence=sentence)
    else:
        chosen = sentences.filter(~pl.col("continues") | (pl.col("sentence") == 0))
        likely = chosen.filter(outcome="dropped" if dropped_first else "kept")
        chosen = likely if likely.height == 1 else chosen
    if chosen.height != 1:
        raise MemsiftError(
            f"That message has the sentences 0 to {sentences.height - 1}. Choose one with --sentence; "
            "`memsift explain` shows them."
        )
    return _places(store, (pl.col("message_id") == message_id) & (pl.col("sentence") == chosen["sentence"].item()))


def _checked(store: Snapshot, places: pl.DataFrame) -> pl.DataFrame:
    """The drafts of one sentence, or the statement that it is a fragment of."""
    this = (pl.col("message_id") == places["message_id"][0]) & (pl.col("sentence") == places["sentence"][0])
    row = store.read("decisions", this).with_columns(typed=TYPED, allowed=_ALLOWED).row(0, named=True)
    if row["reason"] == "secret":
        raise SecretError("That sentence held a secret, so it cannot be a memory.")
    if row["reason"] == OPTED_OUT:
        raise MemsiftError("The speaker asked that this is not remembered, so it cannot be a memory.")
    if not row["allowed"]:
        problem = "has no words" if row["typed"] else "was not typed by a person"
        raise MemsiftError(f"That sentence {problem}. `memsift add` stores a memory in your own words.")
    if not row["continues"]:
        return places.sort("fact")
    part = store.read("decisions", pl.col("part_id") == row["part_id"]).sort("position", "sentence")
    head = part.filter(~pl.col("continues"), this.cum_sum() == 0).tail(1)
    return head.select("scope", *SENTENCE, fact=pl.lit(0, pl.Int32))


def _targets(store: Snapshot, places: pl.DataFrame) -> list[Target]:
    """One for each of `places`, in their order."""
    citing = store.read("citations", among("message_id", places["message_id"])).select("memory_id", *DRAFT)
    places = places.join(citing.unique(DRAFT), on=DRAFT, how="left", maintain_order="left")
    these = among("memory_id", places["memory_id"].drop_nulls())
    memories = store.read("memories", these).rows_by_key("memory_id", named=True, unique=True)
    places = places.with_columns(pl.col("memory_id").fill_null(MEMORY_ID))
    members = pl.concat([places, store.read("citations", these).select(places.columns)]).unique()

    sources = among("message_id", members["message_id"])
    drafts = store.read("drafts", sources)
    # A sentence that is joined to the one before it comes and goes with that one.
    joined = (
        drafts.drop_nulls("continued").join(members, on=DRAFT).select("memory_id", pl.col("continued").struct.unnest())
    )
    described = (
        members.join(joined, on=["memory_id", *SENTENCE], how="anti")
        .join(
            store.read("decisions", sources).select(*SENTENCE, "statement", sentence_digest=digest("text")), on=SENTENCE
        )
        .join(store.read("messages", sources).select("message_id", message_digest=digest("text")), on="message_id")
        .join(drafts.select(*DRAFT, "text"), on=DRAFT, how="left")
        .sort(pl.col("memory_id") != MEMORY_ID, *DRAFT)
        .rows_by_key("memory_id", named=True)
    )

    def target(memory_id: str, rows: list[dict[str, Any]]) -> Target:
        memory = memories.get(memory_id, {"text": rows[0]["text"] or rows[0]["statement"], "tier": None})
        digests = {
            (row["message_id"], row["sentence"], row["fact"]): {
                name: row[name] for name in ("sentence_digest", "message_digest")
            }
            for row in rows
        }
        return Target(rows[0]["scope"], memory_id, memory["text"], memory["tier"], digests)

    return [target(memory_id, described[memory_id]) for memory_id in places["memory_id"]]
