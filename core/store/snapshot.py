"""Reading one state of a store, without a lock."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import polars as pl

from memsift.errors import MemsiftError
from memsift.store.checksums import damage, decodes, problem_with
from memsift.store.manifest import Manifest, open_marks, read_manifest, written_whole
from memsift.store.sweeping import finish_for_the_dead, strays
from memsift.store.tables import TABLES, conformed

Result = TypeVar("Result")

# Small row groups let a scan for a few parts skip most of a file.
ROW_GROUP_ROWS = 16_384
QUICK_BYTES = 4_000_000


@dataclass
class Snapshot:
    """A store as one manifest describes it. Its files never change."""

    root: Path
    manifest: Manifest

    @classmethod
    def open(cls, root: Path) -> "Snapshot":
        finish_for_the_dead(root)
        return cls(root, read_manifest(root))

    @property
    def state_id(self) -> str:
        """The same for as long as the store's content is."""
        return self.manifest.commit_id

    def files(self, table: str) -> list[Path]:
        names = [f"tables/{name}" for name in self.manifest.tables.get(table, [])]
        self._refuse(self._problems(names))
        # To Arrow and DuckDB, a relative path such as "night:1/…" or "~old/…" means something else.
        return [self.root.absolute() / name for name in names]

    def problems(self) -> dict[str, str]:
        """What is wrong with each damaged file of this state."""
        names = [name for path in sorted(self.manifest.paths()) for name in self.manifest.files_in(path)]
        found = self._problems(names)
        unknown = (name for name in names if name.endswith(".parquet") and name not in self.manifest.checksums)
        return {name: "is damaged" for name in unknown if not decodes(self.root / name)} | found

    def verify(self) -> None:
        """Raise if any file is damaged."""
        self._refuse(self.problems())

    def verify_index(self) -> None:
        """The same for the search index, but without reading its large files."""
        self._refuse(self._problems(self.manifest.files_in(self.manifest.index_folder), QUICK_BYTES))

    def _problems(self, names: Iterable[str], read_up_to: float = float("inf")) -> dict[str, str]:
        known, root = self.manifest.checksums, self.root.absolute()
        found = {name: problem_with(root / name, known.get(name), read_up_to=read_up_to) for name in names}
        return {name: problem for name, problem in found.items() if problem}

    def _refuse(self, problems: dict[str, str]) -> None:
        for name, problem in problems.items():
            raise damage(self.root / name, problem) from None

    def scan(self, table: str) -> pl.LazyFrame:
        return scan_files(self.files(table), table)

    def is_plain(self, table: str) -> bool:
        """Whether the table has files, all with just its present columns, so that any engine can read them as is."""
        return {_columns(file) for file in self.files(table)} == {tuple(TABLES[table])}

    def read(self, table: str, *where: pl.Expr) -> pl.DataFrame:
        return (self.scan(table).filter(*where) if where else self.scan(table)).collect()

    def count(self, table: str, *where: pl.Expr) -> int:
        return int(self.scan(table).filter(pl.lit(True), *where).select(pl.len()).collect().item())

    def new_name(self) -> str:
        """A name for a file, which shows the state that it was written for."""
        return f"{self.manifest.mark}-{uuid.uuid4().hex[:12]}"

    def write(self, table: str, rows: pl.DataFrame) -> str:
        """Write rows of a table to a new file, which belongs to no state until a transaction adopts it."""
        name = f"{table}/{self.new_name()}.parquet"
        with written_whole(self.root / "tables" / name) as partial:
            columns = [pl.col(column).cast(kind) for column, kind in TABLES[table].items()]
            rows.select(columns).write_parquet(partial, row_group_size=ROW_GROUP_ROWS)
        return name


def unknown_files(store: Snapshot) -> list[str]:
    """The files of tables and indexes that this state does not know, and that are not a writer's work in progress."""
    unfinished = open_marks(store.root)
    found = strays(store.root, store.manifest)
    return [name for name, mark in found.items() if mark not in unfinished and not name.startswith("spare/")]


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
        except (Exception, pl.exceptions.PanicException) as error:
            if read_manifest(root).commit_id != snapshot.manifest.commit_id:
                continue
            if not isinstance(error, MemsiftError):
                snapshot.verify()
            raise


def among(column: str, values: pl.Series | list[str]) -> pl.Expr:
    """A filter for rows whose `column` is one of `values`."""
    return pl.col(column).is_in(pl.Series(values, dtype=pl.String).implode())
