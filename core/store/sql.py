"""The one way to open DuckDB."""

import glob
from functools import cache
from typing import Any

import duckdb

from memsift.store.snapshot import Snapshot


def connect(**config: Any) -> duckdb.DuckDBPyConnection:
    """An in-memory database in UTC that never downloads an extension."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={**offline, **config})
    database.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database


def shared_connection() -> duckdb.DuckDBPyConnection:
    """A connection for queries that need no settings. What it makes has to be temporary, and then goes with it."""
    return _shared().cursor().execute("SET enable_progress_bar = false")


@cache
def _shared() -> duckdb.DuckDBPyConnection:
    """Opening a database takes longer than most queries. This one outlives a forget, so it keeps nothing of a file."""
    return connect(enable_external_file_cache=False)


def attach(database: duckdb.DuckDBPyConnection, store: Snapshot, table: str) -> None:
    """Let queries read one of the store's tables, with its present columns."""
    if store.is_plain(table):
        paths = [glob.escape(str(file)) for file in store.files(table)]
        database.register(table, database.read_parquet(paths, hive_partitioning=False))
    else:
        database.register(table, store.scan(table))
