"""The one way that the messages table changes: records are staged on disk, then merged with what is stored."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import polars as pl

from memsift.stages.shared_ids import tell_apart
from memsift.store import sql
from memsift.store.marks import short
from memsift.store.snapshot import among, scan_files
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest
from memsift.transforms.patterns import SECRET_MARKER
from memsift.transforms.schemas import MESSAGES, TEXTS, TIME, Columns
from memsift.transforms.secrets.masking import SecretOptions, held_secret, mask_messages

# A longer conversation is judged in parts, so that an endless channel costs only its newest part each night.
PART_MESSAGES = 2000
FILE_BYTES = 24_000_000
ROW_BYTES = 200  # beside its text
WINNERS_AT_ONCE = 100_000
SIGHTINGS_AT_ONCE = 200_000
# DuckDB spills to the store's scratch folder beyond this.
MERGE_MEMORY = "320MB"

STAGED: Columns = {
    **TABLES["messages"],
    "revised_at": TIME,
    "exported_at": TIME,
    "ordinal": pl.Int64,
    "identity": pl.String,
    "slot": pl.String,
    "who": pl.UInt64,
    "who_read": pl.UInt64,
    "traces": TEXTS,
    **dict.fromkeys(("deleted", "forced", "loose_id", "traced"), pl.Boolean),
}
FILE_KEYS = 1 << 32  # a row's key is its file's number times this, plus its place there
RECORDS = f"""
    SELECT
        *, file_index::BIGINT * {FILE_KEYS} + file_row_number AS row_key, deleted IS NOT NULL AS staged,
        NOT staged AND file_index < getvariable('first_revisions') AS current,
        coalesce(len(regexp_extract_all(text, getvariable('marker'))), 0) AS markers, coalesce(strlen(text), 0) AS bytes
    FROM read_parquet(getvariable('files'), union_by_name = true, hive_partitioning = false)
"""


@dataclass(frozen=True)
class Merged:
    """What a merge did. It has no chat text."""

    new: int = 0
    edited: int = 0
    removed: int = 0
    shared_ids: int = 0  # new messages whose id another speaker or time has already
    overruled: int = 0  # messages of which a file had another text, which lost though no `edited_at` decided it
    forgotten: dict[str, int] = field(default_factory=dict)  # the records that were turned away, by origin
    textless: tuple[str, ...] = ()  # the messages whose latest wording is known of, but has been erased


class Staging:
    """Masked records that wait to be merged. Without a `run` they only supply text for sightings that are known."""

    def __init__(self, transaction: Transaction, run: int | None = None) -> None:
        self.transaction, self.run = transaction, run
        self.files: list[Path] = []
        self.reread: list[tuple[str, str]] = []  # a file's origin under earlier settings, and its origin now
        self.conversations: list[int] = []  # the keys of those to merge though no record is theirs
        self._waiting: list[pl.DataFrame] = []

    def add(self, records: pl.DataFrame) -> None:
        if records.height:
            self._waiting.append(pl.concat([pl.DataFrame(schema=STAGED), records], how="diagonal_relaxed"))
        if len(self._waiting) >= 200 or sum(rows.estimated_size() for rows in self._waiting) > FILE_BYTES:
            self._flush()

    def overrule(self, messages: pl.DataFrame) -> None:
        """Give these rows of the messages table their new text, and erase their revisions. Null text erases the row."""
        if "conversation_key" not in messages:  # added by hand
            messages = messages.with_columns(conversation_key=short("scope", "conversation_id"))
        self.add(messages.with_columns(deleted=pl.col("text").is_null(), forced=True))

    def merge(self, secrets: SecretOptions) -> Merged:
        """Rewrite the conversations that the records touch."""
        if not (self.files or self._waiting or self.conversations):
            return Merged()
        self._flush()
        store = self.transaction
        current = [*self.files, *store.files("messages")]
        files, order = [*current, *store.files("revisions")], store.scratch / "order.parquet"
        with sql.connect(memory_limit=MERGE_MEMORY, temp_directory=str(store.scratch / "spill")) as database:
            self._offer(database, files, first_revisions=len(current))
            database.execute(_script("identify"))
            renamed, shared_ids = tell_apart(database.sql("FROM sharing").pl())
            database.register("renamed", renamed)
            database.execute("INSERT INTO renames FROM renamed")
            database.sql(_script("merge")).write_parquet(str(order))
            found = {name: database.sql(query).pl() for name, query in _RESULTS.items()}
            self._retire(found["misread"])
            for batch in database.sql("FROM new_sightings").to_arrow_reader(SIGHTINGS_AT_ONCE):
                store.append("sightings", pl.DataFrame(batch))

        self._rewrite(pl.scan_parquet(order, glob=False), found["kept"], files, found["touched"].to_series(), secrets)
        store.erased_parts.update(found["lost"].to_series())
        store.append("forgotten", found["traces"])
        return Merged(
            **found["counts"].row(0, named=True),
            shared_ids=shared_ids,
            forgotten=dict(found["forgotten"].iter_rows()),
            textless=tuple(found["textless"].to_series()),
        )

    def _offer(self, database: duckdb.DuckDBPyConnection, files: list[Path], first_revisions: int) -> None:
        store = self.transaction
        variables = {
            "files": [glob.escape(str(file)) for file in files],
            "first_revisions": first_revisions,
            "marker": SECRET_MARKER,
            "run": self.run,
            "history_from": store.manifest.history_from,
        }
        for name, value in variables.items():
            database.execute(f"SET VARIABLE {name} = ?", [value])
        database.execute(f"CREATE TEMP VIEW records AS {RECORDS}")
        reread = pl.DataFrame(self.reread, {"earlier": pl.String, "origin": pl.String}, orient="row")
        database.register("reread", reread)
        database.register("conversations", pl.Series("key", self.conversations, pl.UInt64).to_frame())
        for table in ("deletions", "forgotten"):
            database.register(table, store.read(table))
        if store.files("sightings"):
            sql.attach(database, store, "sightings")
        else:
            database.register("sightings", store.read("sightings"))

    def _retire(self, misread: pl.DataFrame) -> None:
        if misread.height:
            pair = pl.concat_str("message_id", "origin")
            these = pair.is_in(misread.select(pair).to_series().implode()) & pl.col("replaced_in").is_null()
            self.transaction.update("sightings", these, replaced_in=pl.lit(self.run))

    def _rewrite(
        self, order: pl.LazyFrame, kept: pl.DataFrame, files: list[Path], touched: pl.Series, secrets: SecretOptions
    ) -> None:
        store, these = self.transaction, pl.col("conversation_key").is_in(touched.implode())
        old_parts = store.scan("messages").filter(these).select("part_id").unique().collect().to_series()
        was_masked = _markers(store.scan("messages").filter(these))
        parts, new_files = [pl.DataFrame(schema=TABLES["parts"])], []
        for winners in _whole_parts(order):
            part_id = digest("scope", "conversation_id", pl.col("position") // PART_MESSAGES)
            messages = _mask_seams(_fetch(winners, files).with_columns(part_id=part_id), secrets)
            parts.append(describe_parts(messages))
            new_files.append(store.write("messages", messages))

        for table in ("messages", "revisions"):
            store.remove(table, these)
        for file in new_files:
            store.adopt("messages", file)
        store.replace("parts", among("part_id", old_parts), pl.concat(parts))
        store.erased_parts.update(_newly_masked(was_masked, store))
        if kept.height:
            # A bare password shows only beside its question, so an unmasked twin of a masked message may hold one.
            has_mask = held_secret(pl.col("text"))
            masked = store.scan("messages").filter(these, has_mask).select("message_id").collect().to_series()
            for rows in kept.sort("row_key").iter_slices(WINNERS_AT_ONCE):
                store.append("revisions", _fetch(rows, files).filter(has_mask | ~among("message_id", masked)))

    def _flush(self) -> None:
        self.transaction.scratch.mkdir(exist_ok=True)
        self.files.append(self.transaction.scratch / f"staged-{len(self.files)}.parquet")
        pl.concat(self._waiting or [pl.DataFrame(schema=STAGED)]).select(*STAGED).cast(pl.Schema(STAGED)).write_parquet(
            self.files[-1], compression="lz4", row_group_size=16_384, statistics=False
        )
        self._waiting.clear()


_RESULTS = {
    "touched": "FROM touched",
    "misread": "FROM misread",
    "kept": "SELECT row_key, message_id, needed_until FROM kept",
    "forgotten": "SELECT origin, count(*) FROM turned_away GROUP BY origin",
    "counts": """
        SELECT
            count(*) FILTER (was.row_key IS NULL) AS new,
            count(*) FILTER (was.wording <> winners.wording) AS edited,
            count(*) FILTER (winners.row_key IS NULL) AS removed,
            (
                SELECT count(DISTINCT message_id) FROM arrivals AS lost JOIN winners USING (message_id)
                WHERE lost.wording <> winners.wording AND lost.revised_at IS NOT DISTINCT FROM winners.revised_at
                    AND NOT deleted AND lost.row_key NOT IN (SELECT row_key FROM turned_away)
                    AND winners.row_key NOT IN (SELECT row_key FROM texts WHERE markers > 0)
            ) AS overruled
        FROM winners FULL JOIN (FROM stored WHERE current) AS was USING (message_id)
    """,
    "textless": """
        SELECT message_id FROM ranked ANTI JOIN winners USING (message_id, wording)
        WHERE best AND message_id NOT IN (FROM forgotten)
    """,
    # The parts of which some text is now neither a message nor a revision.
    "lost": """
        SELECT DISTINCT coalesce(part_id, '') FROM stored
        WHERE forced IS NULL AND (
            message_id IN (SELECT message_id FROM stored WHERE forced)
            OR NOT EXISTS (
                FROM (SELECT message_id, wording FROM winners UNION ALL SELECT message_id, wording FROM kept) AS still
                WHERE still.message_id = stored.message_id AND still.wording IS NOT DISTINCT FROM stored.wording
            )
        )
    """,
    # A message that was forgotten in format 1, or edited since, leaves the traces of its text now.
    "traces": """
        SELECT unnest(traces) AS message_id FROM records
        WHERE traces IS NOT NULL AND row_key IN (SELECT row_key FROM turned_away WHERE by_id)
        EXCEPT FROM forgotten
    """,
}


def _script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8")


def _whole_parts(winners: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Regroup sorted rows into frames whose messages fill about one file, and none of which cuts a part."""
    size = pl.col("bytes") + ROW_BYTES
    starts_at = pl.when(pl.col("position") % PART_MESSAGES == 0).then(size.cum_sum() - size).forward_fill()
    rest: list[pl.DataFrame] = []
    for start in range(0, winners.select(pl.len()).collect().item(), WINNERS_AT_ONCE):
        rows = pl.concat([*rest, winners.slice(start, WINNERS_AT_ONCE).collect()])
        frames = [frame for _, frame in rows.group_by(starts_at // FILE_BYTES, maintain_order=True)]
        yield from frames[:-1]
        rest = frames[-1:]
    yield from rest


def _fetch(winners: pl.DataFrame, files: list[Path]) -> pl.DataFrame:
    """These rows as whole messages, in their order."""
    columns = [name for name in TABLES["messages"] if name not in winners.columns]
    found = []
    for (number,), keys in winners.select("row_key").group_by(pl.col("row_key") // FILE_KEYS):
        rows = scan_files([files[number]], "messages").with_row_index("row")
        wanted = (keys["row_key"] % FILE_KEYS).cast(pl.UInt32)
        rows = rows.filter(pl.col("row").is_between(wanted.min(), wanted.max()), pl.col("row").is_in(wanted.implode()))
        found.append(rows.select(*columns, row_key=pl.col("row").cast(pl.Int64) + number * FILE_KEYS).collect())
    return winners.join(pl.concat(found), on="row_key", maintain_order="left")


def _mask_seams(messages: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    """Mask a bare password whose question arrived later, in another file."""
    spliced = pl.col("origin").n_unique().over("part_id") > 1
    return pl.concat([messages.filter(~spliced), mask_messages(messages.filter(spliced), secrets)])


def describe_parts(messages: pl.DataFrame) -> pl.DataFrame:
    """The rows of the `parts` table for whole parts, whose messages are in order."""
    content = pl.concat_str([pl.col(name).cast(pl.String).fill_null("") for name in MESSAGES], separator="\x1f")
    return (
        messages.with_columns(content=content)
        .group_by("part_id", "scope", "conversation_id", maintain_order=True)
        .agg(
            pl.col("content").str.join("\x1e"),
            messages=pl.len().cast(pl.Int64),
            last_sent_at=pl.col("sent_at").max(),
            added=pl.col("added").any(),
        )
        .with_columns(content=digest("content"))
    )


def _markers(messages: pl.LazyFrame) -> pl.DataFrame:
    return messages.select("message_id", "part_id", markers=pl.col("text").str.count_matches(SECRET_MARKER)).collect()


def _newly_masked(before: pl.DataFrame, store: Transaction) -> pl.Series:
    """The parts that held, in the clear, something that is now masked."""
    if before.is_empty():
        return before["part_id"]
    after = _markers(store.scan("messages").filter(held_secret(pl.col("text"))))
    return before.join(after, on="message_id").filter(pl.col("markers_right") > pl.col("markers"))["part_id"]
