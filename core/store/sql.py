"""The one way to open DuckDB."""

from typing import Any

import duckdb


def connect(**config: Any) -> duckdb.DuckDBPyConnection:
    """An in-memory database in UTC that never downloads an extension."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={**offline, **config})
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database
