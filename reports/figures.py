"""The report's figures: the queries in sql/report_*.sql, run over a store's Parquet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from memsift.store.snapshot import Snapshot
from memsift.store.sql import attach, shared_connection

Row = dict[str, Any]
# Takes the NAME of a file sql/report_NAME.sql, and the query's parameters.
Figures = Callable[..., list[Row]]


@contextmanager
def figures_of(store: Snapshot, *tables: str) -> Iterator[Figures]:
    """A way to run the report's queries over these tables."""
    with shared_connection() as database:
        for table in tables:
            attach(database, store, table)

        def rows(name: str, **parameters: object) -> list[Row]:
            query = files("memsift.reports").joinpath("sql", f"report_{name}.sql").read_text(encoding="utf-8")
            result = database.execute(query, parameters)
            columns = [column[0] for column in result.description]
            return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]

        yield rows
