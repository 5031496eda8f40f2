"""What every reader yields, and how that becomes frames."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from memsift.readers.io.times import Written
from memsift.transforms import schemas

# The revision of a deletion that nothing can undo: the first day of the year 9000.
FINAL = 221_845_392_000_000_000

_FRAME_ROWS = 50_000
_FRAME_CHARS = 16_000_000
_PLAIN = Written()
_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(NamedTuple):
    """A row of `schemas.RECORDS`. Times are microseconds since 1970, and no scope means the run's own."""

    conversation_id: str
    conversation_name: str | None
    source_id: str | None
    speaker: str
    speaker_name: str
    role: str
    sent_at: int | None
    text: str
    revised_at: int | None = None
    deleted: bool = False
    scope: str | None = None
    # Only for a table's row, whose id may be any number that its maker had at hand: the speaker as the file has it.
    written_by: str | None = None

    def erased(self, revised_at: int | None = FINAL) -> "Record":
        """The record that deletes this message. Only one without an id needs its text to be found again."""
        return self._replace(text="" if self.source_id else self.text, deleted=True, revised_at=revised_at)


# A reader may also yield a frame of records that it has checked itself.
Piece = Record | pl.DataFrame


def short_digest(*parts: object) -> str:
    """A stable name for something that its export leaves nameless."""
    return hashlib.sha256("\x1f".join(map(str, parts)).encode(errors="replace")).hexdigest()[:16]


def frames(pieces: Iterable[Piece], scope: str) -> Iterator[pl.DataFrame]:
    """The records in order, in frames of bounded size."""
    parts: list[pl.DataFrame] = []
    batch: list[Record] = []
    rows = size = 0
    for piece in pieces:
        if isinstance(piece, Record):
            batch.append(piece)
            rows, size = rows + 1, size + len(piece.text)
        else:
            parts += [_frame(batch), piece]
            batch, rows, size = [], rows + piece.height, size + int(piece["text"].str.len_bytes().sum())
        if rows >= _FRAME_ROWS or size >= _FRAME_CHARS:
            yield _finished([*parts, _frame(batch)], scope)
            parts, batch, rows, size = [], [], 0, 0
    if rows:
        yield _finished([*parts, _frame(batch)], scope)


def _finished(parts: list[pl.DataFrame], scope: str) -> pl.DataFrame:
    text = pl.col("text").str.replace_many(["\r\n", "\r", "\0"], ["\n", "\n", ""], leftmost=True)
    return pl.concat(parts).with_columns(text, pl.col("scope").fill_null(pl.lit(scope))).rechunk()


def _frame(batch: list[Record]) -> pl.DataFrame:
    columns = dict(zip(Record._fields, zip(*batch, strict=True), strict=False))
    times = sent_times(columns.get("sent_at", ()))
    return pl.DataFrame(
        [times[name] if name in times else _series(name, columns.get(name, ())) for name in schemas.RECORDS]
    )


def sent_times(times: tuple[int | None, ...]) -> dict[str, pl.Series]:
    """The columns that say when messages were sent, and how that was written."""
    written = [time if isinstance(time, Written) else _PLAIN for time in times]
    columns = {
        "sent_at": times,
        "utc_offset": tuple([time.utc_offset for time in written]),
        "written_at": tuple([time.wall_clock for time in written]),
    }
    return {name: _series(name, values) for name, values in columns.items()}


def _series(name: str, values: tuple[object, ...]) -> pl.Series:
    dtype = schemas.RECORDS[name]
    if dtype == schemas.TIME:
        return pl.Series(name, values, pl.Int64).cast(dtype)
    try:
        return pl.Series(name, values, dtype)
    except UnicodeEncodeError:  # half a surrogate pair is valid JSON, but has no UTF-8 form
        return pl.Series(name, [_SURROGATE.sub("\ufffd", v) if isinstance(v, str) else v for v in values], dtype)
