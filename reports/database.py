"""Runs the packaged SQL files over a store's Parquet."""

from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from memsift.store.snapshot import Snapshot
from memsift.store.sql import attach, shared_connection

_STORE_TABLES = ("messages", "decisions", "memories", "citations")


def query(name: str, tables: dict[str, pl.DataFrame], store: Snapshot | None = None, **parameters: Any) -> pl.DataFrame:
    """The result of `sql/NAME.sql`, which sees `tables`, the store's main tables, and the macros."""
    with shared_connection() as database:
        database.execute(_text("macros"))
        if store:
            for table in _STORE_TABLES:
                attach(database, store, table)
        for table, rows in tables.items():
            database.register(table, rows)
        result: pl.DataFrame = database.sql(_text(name), params=parameters).pl()
        return result


@cache
def _text(name: str) -> str:
    return (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
