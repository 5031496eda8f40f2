"""Arithmetic on probabilities."""

import polars as pl


def times_odds(score: pl.Expr, factor: pl.Expr | float) -> pl.Expr:
    """The probability whose odds are `factor` times those of `score`."""
    return (score * factor / (score * factor + 1 - score)).round(3).cast(pl.Float32)
