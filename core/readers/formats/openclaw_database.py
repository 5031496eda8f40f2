"""The SQLite database in which later releases of OpenClaw keep the rows of their sessions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import zstandard

from memsift.readers.formats import openclaw
from memsift.readers.io.files import MB
from memsift.readers.io.json_items import json_lines
from memsift.readers.log import UnreadableError
from memsift.readers.reading import TOO_LARGE, Reading
from memsift.readers.records import Record

MAGIC = b"SQLite format 3\0"


def recognises(reading: Reading) -> bool:
    """Whether this database has OpenClaw's table of events."""
    try:
        with closing(_connect(reading)) as database:
            columns = {column["name"] for column in database.execute("PRAGMA table_info(transcript_events)")}
    except sqlite3.Error:
        return "openclaw" in reading.file.path.name  # so that its damage is reported
    return {"session_id", "seq", "event_json"} <= columns


def read(reading: Reading) -> Iterator[Record]:
    """The visible branch of each session."""
    if reading.file.depth and _has_journal(reading):
        reading.fault("damaged", "has its newest rows in a -wal file, which is not read in an archive; unpack it")
    try:
        with closing(_connect(reading)) as database:
            rows = database.execute("SELECT * FROM transcript_events ORDER BY session_id, seq")
            for session, events in groupby(rows, key=lambda row: row["session_id"]):
                lines = (_event(row, reading) for row in events)
                yield from openclaw.read(json_lines(lines, reading), reading, str(session))
    except sqlite3.Error:
        raise UnreadableError("damaged", "is a database that is damaged or locked; try again, or copy it") from None


def _event(row: sqlite3.Row, reading: Reading) -> str:
    reading.item += 1
    event = row["event_json"]
    if not event:
        with zstandard.ZstdDecompressor().stream_reader(row["event_zstd"]) as stream:
            event = stream.read(reading.options.max_record_mb * MB)
    return f"{event.decode(errors='surrogateescape') if isinstance(event, bytes) else event}\n"


def _has_journal(reading: Reading) -> bool:
    path = reading.file.path
    return reading.file.find(path.with_name(f"{path.name}-wal")) is not None


def _connect(reading: Reading) -> sqlite3.Connection:
    """A connection that changes nothing, and leaves no file beside the database."""
    file = reading.file
    if file.depth:
        limit = reading.options.max_record_mb * MB
        with file.open() as stream:
            content = bytearray(stream.read(limit + 1))
        if len(content) > limit:
            raise UnreadableError("record_too_large", f"{TOO_LARGE}, or unpack it")
        content[18:20] = b"\1\1"  # a database in memory cannot be in WAL mode
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.deserialize(content)
    else:
        mode = "mode=ro" if _has_journal(reading) else "immutable=1"
        database = sqlite3.connect(f"{Path(file.path).as_uri()}?{mode}", uri=True, check_same_thread=False)
    database.row_factory = sqlite3.Row
    return database
