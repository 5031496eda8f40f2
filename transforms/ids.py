"""Identifiers derived from content, the same on every machine and in every release."""

import polars as pl
import polars_hash


def digest(*parts: pl.Expr | str) -> pl.Expr:
    """24 hex digits of SHA-256 over the given columns. Polars' own `hash` may change between its versions."""
    columns = [(pl.col(part) if isinstance(part, str) else part).cast(pl.String).fill_null("") for part in parts]
    return polars_hash.concat_str(columns, separator="\x1f").chash.sha2_256().str.head(24)
