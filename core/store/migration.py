"""From store format 1 to 2. It is part of the first write, so until that commits the store stays as it was."""

import polars as pl

from memsift.store.marks import slot_without_id, who, with_marks
from memsift.store.snapshot import Snapshot
from memsift.store.tables import BEFORE_HISTORY, TABLES, conformed


def from_format_1(store: Snapshot) -> dict[str, list[str]]:
    """The new files of the tables that change. Every id stays, and so does all that was forgotten or deleted."""
    zone = store.manifest.settings.get("time.zone", "UTC")
    files: dict[str, list[str]] = {"messages": [], "sightings": []}
    for file in store.files("messages"):
        old = pl.read_parquet(file, glob=False)
        # Format 1 does not say whether a time was written with a zone. If it was, the instant matches anyway.
        wall_clock = pl.col("sent_at").dt.convert_time_zone(zone).dt.replace_time_zone("UTC")
        messages = with_marks(conformed(old.lazy(), "messages").collect()).with_columns(written_at=wall_clock)
        files["messages"].append(store.write("messages", messages))
        seen = messages.hstack(old.select("revised_at", "exported_at", "ordinal", "^order_.*$"))
        files["sightings"].append(store.write("sightings", first_sightings(seen)))
    if (sources := store.read("sources")).height:
        imports = conformed(sources.with_columns(run=BEFORE_HISTORY).lazy(), "imports").collect()
        files["imports"] = [store.write("imports", imports)]
    return files


def first_sightings(messages: pl.DataFrame) -> pl.DataFrame:
    """A sighting for each of these imported messages, by no run that is known."""
    rows = messages.filter(~pl.col("added")).with_columns(pl.col("written_by").fill_null(who(pl.col("speaker"))))
    rows = rows.with_columns(slot=slot_without_id(), who="written_by").with_columns(
        run=BEFORE_HISTORY,
        deleted=False,
        turn=pl.when(pl.col("slot").is_not_null()).then(pl.col("position").rank("ordinal").over("slot")),
        first_exported_at="exported_at",
        horizon=pl.col("written_at").dt.epoch().max().over("origin", "conversation_key"),
    )
    return conformed(rows.lazy(), "sightings").cast(pl.Schema(TABLES["sightings"])).collect()
