"""A user's own SQL over the documented tables."""

from datetime import datetime
from pathlib import Path
from typing import cast

import duckdb
import orjson
import polars as pl
from duckdb.sqltypes import DuckDBPyType
from pyarrow.dataset import Dataset, dataset

from memsift.errors import MemsiftError
from memsift.reports.runs import main_recall, read_runs
from memsift.stages.secrets import suspects
from memsift.store.snapshot import Snapshot
from memsift.store.sql import connect
from memsift.store.views import VIEWS, view
from memsift.transforms.schemas import TEXTS, TIME, Columns

_LARGE = ("messages", "decisions", "memories")
_COUNTS = (
    *("files", "unchanged_files", "records", "new_messages", "messages", "judged_messages", "held_back"),
    *("added", "removed", "memories", "active", "llm_tokens", "llm_failed_windows"),
)
RUN_COLUMNS: Columns = {
    "run_id": pl.String,
    "time": TIME,
    "commit_id": pl.String,
    "version": pl.String,
    "inputs": TEXTS,
    **dict.fromkeys(_COUNTS, pl.Int64),
    **dict.fromkeys(("stored_share", "recall", "seconds"), pl.Float64),
    "record": pl.String,
}

# DESCRIBE, SUMMARIZE and SHOW count as SELECT, and PIVOT as MULTI.
_READING = {"SELECT", "EXPLAIN", "MULTI"}
_PLAIN_TYPES = {
    *("boolean", "float", "double", "varchar", "date", "timestamp with time zone"),
    *(sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")),
}


def tables(store: Snapshot) -> dict[str, pl.LazyFrame | Dataset]:
    """What a query can read."""
    views = {name: view(store, name) for name in VIEWS}
    # Arrow streams the large tables, where a view would sort them in memory; SQL promises no order anyway.
    streamed = {
        name: dataset(store.files(name), schema=views[name].collect_schema().to_arrow())
        for name in _LARGE
        if store.is_plain(name)
    }
    return {
        **views,
        **streamed,
        "sources": store.scan("sources").select("scope", "file", "format", "records").sort("scope", "file"),
        "suspects": suspects(store),
        "runs": pl.defer(lambda: _runs(store.root), schema=RUN_COLUMNS),
    }


def run_query(store: Snapshot, query: str) -> pl.DataFrame:
    """The result of one query that only reads."""
    # DuckDB is handed the rows, so it needs no file at all, not even a temporary one.
    with connect(temp_directory="") as database:
        offered = tables(store)
        for name, table in offered.items():
            database.register(name, table)
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        try:
            statements = database.extract_statements(query)
            if len(statements) != 1 or statements[0].type.name not in _READING:
                raise MemsiftError(f"Give one query that only reads, such as a SELECT from {', '.join(offered)}.")
            result = database.sql(query)
            columns = [
                duckdb.SQLExpression(f"#{number}::{_plain(kind)}").alias(name)
                for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), start=1)
            ]
            rows: pl.DataFrame = database.from_arrow(result.to_arrow_table()).select(*columns).pl()
            return rows
        except duckdb.Error as error:
            # What follows a blank line repeats the query, with a caret under the fault.
            raise MemsiftError(" ".join(str(error).split("\n\n")[0].split())) from None


def _plain(kind: DuckDBPyType) -> str:
    """The nearest type that JSON, CSV and a terminal can all show."""
    if kind.id in ("list", "array"):
        item = _plain(cast("DuckDBPyType", kind.children[0][1]))
        return "JSON" if item.endswith(("[]", "JSON")) else f"{item}[]"
    others = {"hugeint": "BIGINT", "decimal": "DOUBLE", "struct": "JSON", "map": "JSON"}
    return kind.id if kind.id in _PLAIN_TYPES else others.get(kind.id, "VARCHAR")


def _runs(root: Path) -> pl.DataFrame:
    rows = [
        {
            **run["counts"],
            **run,
            "time": datetime.fromisoformat(run["time"]),
            "recall": main_recall(run["evaluation"]).value if run["evaluation"] else None,
            "seconds": sum(run["seconds"].values()),
            "record": orjson.dumps(run).decode(),
        }
        for run in read_runs(root)
    ]
    return pl.DataFrame([[row.get(column) for column in RUN_COLUMNS] for row in rows], RUN_COLUMNS, orient="row")
