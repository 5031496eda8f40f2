"""Reading one state of a store, without a lock."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import polars as pl

from memsift.store.manifest import Manifest, read_manifest, written_whole
from memsift.store.tables import TABLES, conformed

Result = TypeVar("Result")

# Small row groups let a scan for a few parts skip most of a file.
ROW_GROUP_ROWS = 16_384


@dataclass
class Snapshot:
    """A store as one manifest describes it. Its files never change."""

    root: Path
    manifest: Manifest

    @classmethod
    def open(cls, root: Path) -> "Snapshot":
        return cls(root, read_manifest(root))

    def files(self, table: str) -> list[Path]:
        # To Arrow and DuckDB, a relative path such as "night:1/…" or "~old/…" means something else.
        return [self.root.absolute() / "tables" / name for name in self.manifest.tables.get(table, [])]

    def scan(self, table: str) -> pl.LazyFrame:
        return scan_files(self.files(table), table)

    def is_plain(self, table: str) -> bool:
        """Whether the table has files, all with just its present columns, so that any engine can read them as is."""
        return {_columns(file) for file in self.files(table)} == {tuple(TABLES[table])}

    def read(self, table: str, *where: pl.Expr) -> pl.DataFrame:
        return (self.scan(table).filter(*where) if where else self.scan(table)).collect()

    def count(self, table: str, *where: pl.Expr) -> int:
        return int(self.scan(table).filter(pl.lit(True), *where).select(pl.len()).collect().item())

    def write(self, table: str, rows: pl.DataFrame) -> str:
        """Write rows of a table to a new file, which belongs to no state until a transaction adopts it."""
        name = f"{table}/{uuid.uuid4().hex}.parquet"
        with written_whole(self.root / "tables" / name) as partial:
            columns = [pl.col(column).cast(kind) for column, kind in TABLES[table].items()]
            rows.select(columns).write_parquet(partial, row_group_size=ROW_GROUP_ROWS)
        return name


def scan_files(files: Sequence[Path], table: str) -> pl.LazyFrame:
    """Files of a table, in order and with its present columns, whichever release wrote them."""
    runs = [conformed(pl.scan_parquet(list(alike), glob=False), table) for _, alike in groupby(files, _columns)]
    return pl.concat(runs) if runs else pl.LazyFrame(schema=TABLES[table])


@lru_cache(maxsize=4096)  # a file never changes
def _columns(file: Path) -> tuple[str, ...]:
    return tuple(pl.scan_parquet(file, glob=False).collect_schema())


def read_current(root: Path, read: Callable[[Snapshot], Result]) -> Result:
    """Call `read` on the current state, and again if a commit removed that state's files meanwhile."""
    while True:
        snapshot = Snapshot.open(root)
        try:
            return read(snapshot)
        except Exception:
            if read_manifest(root).commit_id == snapshot.manifest.commit_id:
                raise


def among(column: str, values: pl.Series | list[str]) -> pl.Expr:
    """A filter for rows whose `column` is one of `values`."""
    return pl.col(column).is_in(pl.Series(values, dtype=pl.String).implode())
