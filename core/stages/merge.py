"""The one way that the messages table changes: records are staged on disk, then merged with what is stored."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from memsift.store import sql
from memsift.store.snapshot import among
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest
from memsift.transforms.patterns import SECRET_MARKER
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.secrets import SecretOptions, held_secret, mask_messages

# A longer conversation is judged in parts, so that an endless channel costs only its newest part each night.
PART_MESSAGES = 2000
FILE_BYTES = 32_000_000
# DuckDB spills to the store's scratch folder beyond this.
MERGE_MEMORY = "400MB"

STAGED = {**TABLES["messages"], "identity": pl.String, "deleted": pl.Boolean, "forced": pl.Boolean}
RECORDS = """
    SELECT
        *, (file_index::BIGINT << 32) + file_row_number AS row_key, deleted IS NOT NULL AS staged,
        md5_number(concat_ws(chr(31), scope, conversation_id)) AS conversation_key,
        regexp_matches(text, getvariable('marker')) AS masked
    FROM read_parquet(getvariable('files'), union_by_name = true, hive_partitioning = false)
"""


class Staging:
    """Masked records that wait to be merged."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.files: list[Path] = []
        self.reread: list[str] = []  # the origins of files that are read again under other settings
        self._waiting: list[pl.DataFrame] = []

    def add(self, records: pl.DataFrame) -> None:
        if records.height:
            self._waiting.append(pl.concat([pl.DataFrame(schema=STAGED), records], how="diagonal_relaxed"))
        if len(self._waiting) >= 200 or sum(rows.estimated_size() for rows in self._waiting) > FILE_BYTES:
            self._flush()

    def overrule(self, messages: pl.DataFrame) -> None:
        """Give these rows of the messages table their new text, whatever else is known. Null text erases the row."""
        self.add(messages.with_columns(deleted=pl.col("text").is_null(), forced=True))

    def merge(self, secrets: SecretOptions) -> int:
        """Rewrite the conversations that the records touch, and count the messages that are new."""
        self._flush()
        if not self.files:
            return 0
        store = self.transaction
        old_files, parts = store.files("messages"), []
        with sql.connect(memory_limit=MERGE_MEMORY, temp_directory=str(store.scratch / "spill")) as database:
            database.execute("SET VARIABLE files = ?", [[str(file) for file in (*self.files, *old_files)]])
            database.execute("SET VARIABLE marker = ?", [SECRET_MARKER])
            database.execute(f"CREATE TEMP VIEW records AS {RECORDS}")
            database.register("reread", pl.DataFrame({"origin": self.reread}, schema={"origin": pl.String}))
            for table in ("deletions", "forgotten"):
                database.register(table, store.read(table))
            merged = database.sql(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))

            new_files = []
            for messages in _whole_parts(pl.DataFrame(batch) for batch in merged.to_arrow_reader(10_000)):
                messages = _mask_seams(messages, secrets)
                parts.append(_describe_parts(messages))
                new_files.append(store.write("messages", messages))

            touched = database.sql("SELECT DISTINCT part_id FROM stored").pl()["part_id"]
            new, lost = (database.sql(query).pl() for query in (_NEW, _LOST))
            store.append("deletions", database.sql("FROM new_deletions").pl())

        was_masked = _markers(store.scan("messages").filter(among("part_id", touched)))
        store.remove("messages", among("part_id", touched))
        for file in new_files:
            store.adopt("messages", file)
        store.replace("parts", among("part_id", touched), pl.concat([pl.DataFrame(schema=TABLES["parts"]), *parts]))
        store.erased_parts.update(lost["part_id"], _newly_masked(was_masked, store))
        return int(new.item())

    def _flush(self) -> None:
        if self._waiting:
            self.transaction.scratch.mkdir(exist_ok=True)
            self.files.append(self.transaction.scratch / f"staged-{len(self.files)}.parquet")
            pl.concat(self._waiting).select(*STAGED).write_parquet(
                self.files[-1], compression="lz4", row_group_size=16_384, statistics=False
            )
            self._waiting.clear()


_NEW = "SELECT count(*) FROM winners ANTI JOIN stored USING (message_id)"
_LOST = """
    SELECT DISTINCT part_id FROM stored
    WHERE message_id NOT IN (SELECT message_id FROM winners)
        OR message_id IN (SELECT message_id FROM incoming WHERE forced)
"""


def _whole_parts(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Regroup sorted rows into frames of about one file, none of which cuts a part."""
    rows = None
    for batch in batches:
        batch = batch.with_columns(part_id=digest("scope", "conversation_id", pl.col("position") // PART_MESSAGES))
        rows = batch if rows is None else pl.concat([rows, batch])
        if rows.estimated_size() > FILE_BYTES:
            unfinished = pl.col("part_id") == rows["part_id"][-1]
            if (finished := rows.filter(~unfinished)).height:
                yield finished
            rows = rows.filter(unfinished)
    if rows is not None and rows.height:
        yield rows


def _mask_seams(messages: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    """Mask a bare password whose question arrived later, in another file."""
    spliced = pl.col("origin").n_unique().over("part_id") > 1
    return pl.concat([messages.filter(~spliced), mask_messages(messages.filter(spliced), secrets)])


def _describe_parts(messages: pl.DataFrame) -> pl.DataFrame:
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
