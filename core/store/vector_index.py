"""The LanceDB table that recall searches. Importing this module takes a second, so do it late."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import chain
from typing import Any

os.environ.setdefault("LANCEDB_LOG", "error")  # read once, when the library loads

import lancedb
import polars as pl
import pyarrow as pa
from lancedb.expr import col
from lancedb.index import FTS, Bitmap, BTree, IvfSq, LabelList
from lancedb.query import MatchQuery
from numpy.typing import NDArray

from memsift.store.snapshot import Snapshot, among
from memsift.store.tables import conformed
from memsift.store.transaction import Transaction

# Up to this many memories, comparing every vector is quick, and exact.
EXACT_ROWS = 10_000
PROBED_SHARE = 0.23  # of the partitions; a fixed number of them would miss more as the table grows
NEVER = timedelta(days=36_500)


class VectorIndex:
    """The table at the version that a snapshot names."""

    def __init__(self, store: Snapshot) -> None:
        store.verify_index()
        self._table = _connect(store).open_table(store.manifest.index)
        self._table.checkout(store.manifest.index_version)
        self.columns = set(self._table.schema.names)  # an earlier release wrote fewer
        self._probes = max(1, math.ceil(PROBED_SHARE * math.isqrt(self._table.count_rows())))

    def nearest(self, vector: NDArray[Any], where: str, limit: int, scope_rows: int) -> list[int]:
        """Row ids by cosine similarity. `scope_rows` is the size of the scope that `where` selects from."""

        def search() -> Any:
            return self._table.search(vector).distance_type("dot").where(where).limit(limit).select(["_distance"])

        if scope_rows <= EXACT_ROWS:
            return _row_ids(search().bypass_vector_index())
        found = _row_ids(search().nprobes(self._probes))
        return found if len(found) == limit else _row_ids(search())  # a narrow filter needs every partition

    def matching(self, terms: Sequence[str], where: str, limit: int) -> list[int]:
        """Row ids by BM25."""
        search = self._table.search(MatchQuery(" ".join(terms), "search_text"))
        return _row_ids(search.where(where).limit(limit).select(["_score"]))

    def take(self, row_ids: Iterable[int], columns: Iterable[str]) -> pl.DataFrame:
        """Those columns of those rows, with `_rowid`, in any order."""
        wanted = list(columns)
        held = [name for name in wanted if name in self.columns]
        rows = pl.DataFrame(self._table.take_row_ids(sorted(row_ids)).select(held).with_row_id().to_arrow())
        return rows if held == wanted else conformed(rows.lazy(), "memories", [*wanted, "_rowid"]).collect()

    def rows_except(self, memory_ids: pl.Series) -> Iterator[pl.DataFrame]:
        for batch in self._table.search().limit(None).to_batches(8192):
            yield pl.DataFrame(batch).filter(~among("memory_id", memory_ids))


def rewrite(store: Transaction, batches: Iterable[pl.DataFrame], largest_scope: int) -> None:
    """Write a new table in place of the old one, whose folder goes whole: data, versions and indices.

    This both compacts and erases. LanceDB's own clean-up keeps deleted rows and their words in several cases.
    """
    tables = (_arrow(batch) for batch in batches if batch.height)
    store.manifest.index, store.manifest.index_version, store.manifest.index_updates = None, 0, 0
    if (first := next(tables, None)) is None:
        return
    name = store.new_name()
    failures: list[Exception] = []

    def record_batches() -> Iterator[pa.RecordBatch]:
        try:
            for table in chain([first], tables):
                yield from table.to_batches()
        except Exception as error:  # LanceDB would wrap it, and its message with it, in an error of its own
            failures.append(error)

    table = _connect(store).create_table(name, pa.RecordBatchReader.from_batches(first.schema, record_batches()))
    if failures:
        raise failures[0]
    # The terms are stemmed already.
    as_given = FTS(
        base_tokenizer="whitespace", lower_case=False, stem=False, remove_stop_words=False, ascii_folding=False
    )
    table.create_index("search_text", config=as_given)
    if (rows := table.count_rows()) > EXACT_ROWS:
        # A B-tree lists every matching row on each query, which is slow for a value that most rows have.
        lookups = {"scope_key": Bitmap, "status": Bitmap, "source_key": Bitmap, "subject_person_ids": LabelList}
        for column, kind in (
            lookups | dict.fromkeys(("memory_id", "said_day", "first_day", "last_day"), BTree)
        ).items():
            table.create_index(column, config=kind())
    if largest_scope > EXACT_ROWS:
        clusters = IvfSq(distance_type="dot", num_partitions=math.isqrt(rows), max_iterations=8, sample_rate=48)
        table.create_index("vector", config=clusters)
    store.manifest.index, store.manifest.index_version = name, table.version


def upsert(store: Transaction, batches: Iterable[pl.DataFrame], removed_ids: pl.Series) -> None:
    """Change the table in place. Readers stay on the version that the committed manifest names."""
    table = _connect(store).open_table(store.manifest.index)
    if table.version != store.manifest.index_version:  # a run died after writing here
        table.restore(store.manifest.index_version)
    for ids in removed_ids.to_frame().iter_slices(5000):
        table.delete(col("memory_id").isin(ids.to_series().to_list()))
    for batch in batches:
        merge = table.merge_insert("memory_id").when_matched_update_all().when_not_matched_insert_all()
        merge.execute(_arrow(batch))
    table.optimize(cleanup_older_than=NEVER)  # indexes the new rows; old versions go at the next rewrite
    store.manifest.index_version = table.version
    store.manifest.index_updates += 1


def _connect(store: Snapshot) -> Any:
    return lancedb.connect(store.root.resolve() / "lance")


def _row_ids(search: Any) -> list[int]:
    return list(search.with_row_id(True).to_arrow()["_rowid"].to_pylist())


def _arrow(rows: pl.DataFrame) -> pa.Table:
    return rows.to_arrow(compat_level=pl.CompatLevel.oldest())
