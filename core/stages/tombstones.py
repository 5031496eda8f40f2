"""What remains of forgotten messages: digests by which an export's copies of them are turned away.

A message without an id of its own is known by its speaker, time and text. `input.user`, `time.zone` and
`input.date_order` change the first two, so it also leaves traces that hold whatever those settings are.
"""

import polars as pl

from memsift.store.snapshot import among
from memsift.transforms.ids import digest

# What tells one message from another when it has no id.
IDENTITY = digest("scope", "conversation_id", "speaker", "sent_at", "text")
_NO_ID = pl.col("source_id").is_null()


def tombstones(messages: pl.DataFrame) -> pl.DataFrame:
    """The rows of the `forgotten` table for these messages, which still have their text."""
    days = [pl.col("sent_at") + pl.duration(days=shift) for shift in (-1, 0, 1)]
    traces = [_trace(speaker, day) for speaker in (pl.col("speaker"), pl.lit("")) for day in days]
    without_id = messages.filter(_NO_ID, ~pl.col("added"))
    keys = [without_id.select(message_id=key) for key in (IDENTITY, *traces)]
    return pl.concat([messages.select("message_id"), *keys]).unique()


def not_forgotten(records: pl.DataFrame, forgotten: pl.Series, user: str) -> pl.DataFrame:
    """Without the forgotten messages that other settings have given a new identity. The merge knows the rest by id."""
    if forgotten.is_empty() or not records.select(_NO_ID.any()).item():
        return records
    trace = _trace(pl.col("speaker").replace(user, ""), pl.col("sent_at"))
    renamed = _NO_ID & among("trace", forgotten) & ~among("identity", forgotten)
    return records.with_columns(trace=trace).filter(~renamed).drop("trace")


def _trace(speaker: pl.Expr, time: pl.Expr) -> pl.Expr:
    day_and_month = (time.dt.day(), time.dt.month())
    date = (time.dt.year(), pl.min_horizontal(day_and_month), pl.max_horizontal(day_and_month))
    # Time zones differ by whole quarters of an hour.
    return digest("scope", "conversation_id", "role", speaker, *date, time.dt.epoch("s") % 900, "text")
