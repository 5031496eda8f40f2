"""Frames as CSV that a spreadsheet shows as text."""

import polars as pl
import polars.selectors as cs


def for_csv(rows: pl.DataFrame) -> pl.DataFrame:
    """Join lists, and put an apostrophe before any cell that a spreadsheet would run as a formula."""
    joined = rows.with_columns(cs.list().cast(pl.List(pl.String)).list.join("; "))
    return joined.with_columns(cs.string().str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1"))
