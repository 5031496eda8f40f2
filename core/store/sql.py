"""The one way to open DuckDB."""

import glob
from typing import Any

import duckdb

from memsift.store.snapshot import Snapshot


def connect(**config: Any) -> duckdb.DuckDBPyConnection:
    """An in-memory database in UTC that never downloads an extension."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={**offline, **config})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database


def attach(database: duckdb.DuckDBPyConnection, store: Snapshot, table: str) -> None:
    """Let queries read one of the store's tables, with its present columns."""
    if store.is_plain(table):
        paths = [glob.escape(str(file)) for file in store.files(table)]
        database.read_parquet(paths, hive_partitioning=False).create_view(table)
    else:
        database.register(table, store.scan(table))
