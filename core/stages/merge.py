"""The one way that the messages table changes: records are staged on disk, then merged with what is stored."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from memsift.store import sql
from memsift.store.snapshot import among, scan_files
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest
from memsift.transforms.patterns import SECRET_MARKER
from memsift.transforms.schemas import MESSAGES
from memsift.transforms.secrets.masking import SecretOptions, held_secret, mask_messages

# A longer conversation is judged in parts, so that an endless channel costs only its newest part each night.
PART_MESSAGES = 2000
FILE_BYTES = 24_000_000
ROW_BYTES = 200  # beside its text
WINNERS_AT_ONCE = 100_000
# DuckDB spills to the store's scratch folder beyond this.
MERGE_MEMORY = "320MB"

STAGED = {**TABLES["messages"], "identity": pl.String, "deleted": pl.Boolean, "forced": pl.Boolean}
FILE_KEYS = 1 << 32  # a row's key is its file's number times this, plus its place there
RECORDS = f"""
    SELECT
        *, file_index::BIGINT * {FILE_KEYS} + file_row_number AS row_key, deleted IS NOT NULL AS staged,
        md5_number(concat_ws(chr(31), scope, conversation_id)) AS conversation_key,
        regexp_matches(text, getvariable('marker')) AS masked, coalesce(strlen(text), 0) AS bytes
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
        files, order = [*self.files, *store.files("messages")], store.scratch / "order.parquet"
        with sql.connect(memory_limit=MERGE_MEMORY, temp_directory=str(store.scratch / "spill")) as database:
            database.execute("SET VARIABLE files = ?", [[str(file) for file in files]])
            database.execute("SET VARIABLE marker = ?", [SECRET_MARKER])
            database.execute(f"CREATE TEMP VIEW records AS {RECORDS}")
            database.register("reread", pl.DataFrame({"origin": self.reread}, schema={"origin": pl.String}))
            for table in ("deletions", "forgotten"):
                database.register(table, store.read(table))
            database.sql(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")).write_parquet(str(order))
            touched = database.sql("SELECT DISTINCT part_id FROM stored").pl()["part_id"]
            new, lost = (database.sql(query).pl() for query in (_NEW, _LOST))
            store.append("deletions", database.sql("FROM new_deletions").pl())

        parts, new_files = [], []
        for winners in _whole_parts(pl.scan_parquet(order, glob=False)):
            messages = _mask_seams(_fetch(winners, files), secrets)
            parts.append(_describe_parts(messages))
            new_files.append(store.write("messages", messages))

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
    """The winners as whole messages, in their order."""
    columns = [name for name in TABLES["messages"] if name not in winners.columns]
    found = []
    for (number,), keys in winners.select("row_key").group_by(pl.col("row_key") // FILE_KEYS):
        rows = scan_files([files[number]], "messages").with_row_index("row")
        wanted = (keys["row_key"] % FILE_KEYS).cast(pl.UInt32)
        rows = rows.filter(pl.col("row").is_between(wanted.min(), wanted.max()), pl.col("row").is_in(wanted.implode()))
        found.append(rows.select(*columns, row_key=pl.col("row").cast(pl.Int64) + number * FILE_KEYS).collect())
    return winners.join(pl.concat(found), on="row_key", maintain_order="left").with_columns(
        part_id=digest("scope", "conversation_id", pl.col("position") // PART_MESSAGES)
    )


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
