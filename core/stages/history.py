"""What each run changed, kept for the last `run.history` runs so that they can be listed and undone."""

from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from memsift.store.snapshot import Snapshot, among
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction

ERASED = "[erased]"
COUNTED = ("added", "removed", "superseded")
ORDER = pl.Enum(("removed", "superseded", "expired", "reworded", "restored", "added"))
FOLD_AT_ONCE = 300_000
_CHANGE = [name for name in TABLES["diffs"] if name != "run"]


def changes(store: Transaction) -> pl.DataFrame:
    """How this transaction changes the memories, in the columns of the `diffs` table."""
    if store.manifest.tables.get("memories") == store.before.manifest.tables.get("memories"):
        return pl.DataFrame(schema=TABLES["diffs"])
    now, before = _worded(store), _worded(store.before)
    both = now.join(before, on="memory_id", suffix="_was")
    reworded = both.filter(pl.col("text") != pl.col("text_was")).collect()
    # An id comes from a sentence's place. If another sentence stands there now, it is another memory.
    replaced = among("memory_id", _said_otherwise(store, reworded))
    moved = both.filter(pl.col("status") != pl.col("status_was"), ~replaced)
    kinds = [
        before.join(now.filter(~replaced), on="memory_id", how="anti").with_columns(change=pl.lit("removed")),
        now.join(before.filter(~replaced), on="memory_id", how="anti").with_columns(change=pl.lit("added")),
        moved.with_columns(change=pl.col("status").replace("active", "restored")),
        reworded.lazy().filter(~replaced).with_columns(change=pl.lit("reworded")),
    ]
    found = pl.concat(kind.select(_CHANGE) for kind in kinds)
    ordered = found.sort(pl.col("change").cast(ORDER, strict=False), "scope", "text", "memory_id")
    return ordered.select(pl.lit(store.manifest.sequence, pl.Int32).alias("run"), *_CHANGE).collect()


def count_changes(changed: pl.DataFrame) -> dict[str, int]:
    """How many memories were added, removed and superseded."""
    return {kind: changed.filter(change=kind).height for kind in COUNTED}


def note_run(store: Transaction, changed: pl.DataFrame, inputs: Sequence[str], keep: int) -> None:
    """Enter a run that changes the store, and let go of what only runs before the last `keep` would need."""
    if store.changed:
        run = {"run": store.manifest.sequence, "run_id": store.run_id, "time": datetime.now(UTC), "undone": False}
        store.append("history", pl.DataFrame([run | count_changes(changed) | {"inputs": inputs}], TABLES["history"]))
        store.append("diffs", changed)
    runs = store.read("history")["run"].sort(descending=True)
    if len(runs) > keep and runs[keep] >= store.manifest.history_from:
        _expire(store, runs[keep] + 1)


def erase_changes(store: Transaction, where: pl.Expr) -> None:
    """Take the text out of these rows of the `diffs` table."""
    store.update("diffs", where & (pl.col("text") != ERASED), text=pl.lit(ERASED))


def quotes_erased_text(store: Transaction) -> pl.Expr:
    """Whether a row of `diffs` may: it is of a part that lost text, and is not a memory that is still there."""
    erased = among("part_id", list(store.erased_parts))
    messages = store.before.scan("messages").filter(erased).select("message_id").collect().to_series()
    affected = erased | among("message_id", messages)
    cited = store.scan("citations").filter(affected).select("memory_id")
    standing = store.scan("memories").join(cited, on="memory_id", how="semi").select("text").collect().to_series()
    return affected & ~among("text", standing)


def _worded(store: Snapshot) -> pl.LazyFrame:
    sources = store.scan("citations").filter("primary").select("memory_id", "part_id", "message_id", "sentence")
    return store.scan("memories").select("memory_id", "scope", "text", "status").join(sources, on="memory_id")


def _said_otherwise(store: Transaction, reworded: pl.DataFrame) -> pl.Series:
    """The ids of those memories whose former source sentence is no longer in its message."""
    sources = reworded.lazy().select("memory_id", message_id="message_id_was", sentence="sentence_was")
    these = among("message_id", reworded["message_id_was"])
    said = sources.join(store.before.scan("decisions").filter(these), on=["message_id", "sentence"])
    messages = store.scan("messages").filter(these).select("message_id", whole="text")
    still = said.join(messages, on="message_id").filter(pl.col("whole").str.contains(pl.col("text"), literal=True))
    return said.join(still, on="memory_id", how="anti").select("memory_id").collect().to_series()


def _expire(store: Transaction, first_kept: int) -> None:
    store.manifest.history_from = first_kept
    old = pl.col("run") < first_kept
    store.remove("diffs", old)
    store.remove("revisions", pl.col("needed_until") < first_kept)

    # A forgotten message keeps its id taken for good.
    needed = (pl.col("replaced_in") >= first_kept).fill_null(True) | among(
        "message_id", store.read("forgotten")["message_id"]
    )
    rows, batches = store.scan("sightings").filter(old, needed), store.count("sightings", old) // FOLD_AT_ONCE + 1
    folded = [
        store.write("sightings", _folded(rows.filter(pl.col("conversation_key") % batches == number)))
        for number in range(batches)
    ]
    store.remove("sightings", old)
    for file in folded:
        store.adopt("sightings", file)
    origins = store.scan("sightings").select("origin").unique().collect().to_series()
    store.remove("imports", old & ~among("origin", pl.concat([origins, store.read("sources")["origin"]])))


def _folded(sightings: pl.LazyFrame) -> pl.DataFrame:
    """One row for each version of a message, which ranks and sorts it as all its rows did. It names the last file."""
    keys = ("message_id", "version", "wording", "deleted", "slot", "turn", "replaced_in")
    order = ("order_at", "order_exported_at", "order_ordinal")
    extremes = ("revised_at", "horizon", "first_exported_at")
    return (
        sightings.sort("exported_at", "run", "ordinal")
        .group_by(keys)
        .agg(
            pl.exclude(*keys, *order, *extremes).last(),
            pl.col(order).sort_by(order).first(),
            pl.col("revised_at", "horizon").max(),
            pl.col("first_exported_at").min(),
        )
        .sort("conversation_key", "ordinal")
        .collect()
    )
