"""memsift's own format: one message on each line."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import polars as pl

from memsift.readers.io.fields import ROLES, label
from memsift.readers.io.json_items import json_lines
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import FINAL, Piece, Record, sent_times
from memsift.transforms.schemas import RECORDS

# Speakers that stand for a role when none is given. "Ai" and "Claude" are people's names too.
_ROLE_SPEAKERS = {name: ROLES[name] for name in ("assistant", "chatgpt", "gpt", "bot", "system", "tool")}
_FIELDS = ("text", "speaker", "speaker_name", "role", "timestamp", "edited_at", "id", "conversation", "scope")
_SMALL_BLOCK_CHARS, _BLOCK_CHARS = 1 << 16, 1 << 21
# What Polars would turn into a string without complaint: a list, an object, a Boolean, or half a surrogate pair.
_COERCED = rf'"(?:{"|".join(_FIELDS)})"\s*:\s*[\[{{tf]|\\u[dD][89abAB]..(?:[^\\]|\\[^u])'
_ZONED_ISO = r"^2\d{3}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$"
_YES = {"true", "1", "1.0", "yes", "y", "t"}


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a native row, or the deletion of one."""
    return "text" in item or ("deleted" in item and "id" in item and "name" not in item)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """One record for each row."""
    return reading.each(items, partial(message, reading), "an object with a string under `text`")


def read_lines(reading: Reading) -> Iterator[Piece]:
    """The same for JSON Lines, in blocks. Polars converts a block of plain rows, several times faster."""
    done = 0
    with reading.file.open_text(reading.options) as text:
        while block := text.read(_BLOCK_CHARS):
            reading.line = done + block.count("\n") + 1
            block = reading.finish_line(block, text)
            if len(block) > _SMALL_BLOCK_CHARS and (frame := _plain_block(block, reading)) is not None:
                yield frame
            else:
                yield from read(json_lines(reading.lines(io.StringIO(block), first=done + 1), reading), reading)
            done += block.count("\n")


def message(reading: Reading, row: dict[str, Any]) -> tuple[Record]:
    """The record of a row that has the native fields."""
    get = row.get
    source_id = label(get("id"))
    deleted = "deleted" in row and str(row["deleted"]).strip().lower() in _YES
    text = (get("text") if deleted and source_id else row["text"]) or ""
    if not isinstance(text, str):
        text = label(text) or ""
    name = label(get("speaker_name"))
    speaker = label(get("speaker")) or name
    stated = label(get("role"))
    role = ROLES.get(stated.lower()) if stated else _ROLE_SPEAKERS.get((speaker or "").lower(), "user")
    if role is None:
        raise UnreadableError("malformed", "has a `role` other than user, assistant, system or tool")
    written_by = speaker or (role if stated else "")
    speaker = reading.speaker(speaker or role)
    edited = reading.time(get("edited_at"))
    record = Record(
        label(get("conversation")) or "default",
        None,
        source_id,
        speaker,
        name or speaker,
        role,
        reading.time(get("timestamp")),
        text,
        edited,
        False,
        label(get("scope")),
        written_by,
    )
    return (record.erased(edited or FINAL) if deleted else record,)


def _plain_block(block: str, reading: Reading) -> pl.DataFrame | None:
    """What `message` makes of each line, or None when some line needs a closer look."""
    try:
        if pl.Series([block]).str.contains(_COERCED).item():
            return None
        rows = pl.read_ndjson(block.encode(), schema=dict.fromkeys((*_FIELDS, "deleted"), pl.String))
        times = _times(rows["timestamp"], reading) | {"revised_at": _times(rows["edited_at"], reading)["sent_at"]}
    except (pl.exceptions.PolarsError, UnicodeError, UnreadableError):
        return None
    text, speaker, name, role = map(pl.col, ("text", "speaker", "speaker_name", "role"))
    labels = pl.exclude("text").str.strip_chars()
    implied = speaker.str.to_lowercase().replace_strict(_ROLE_SPEAKERS, default="user", return_dtype=pl.String)
    stated = role.str.to_lowercase().replace_strict(ROLES, default=None, return_dtype=pl.String)
    sized = text.str.contains(r"\S") & (text.str.len_chars() <= reading.options.max_message_chars)
    records = (
        rows.lazy()
        .with_columns(pl.when(labels != "").then(labels))
        .with_columns(speaker=speaker.fill_null(name))
        .with_columns(written_by=pl.coalesce(speaker, stated, pl.lit("")))
        .with_columns(role=pl.when(role.is_null()).then(implied).otherwise(stated))
        .with_columns(speaker=speaker.fill_null(role).replace("user", reading.options.user))
        .with_columns(
            conversation_id=pl.col("conversation").fill_null("default"),
            conversation_name=pl.lit(None, pl.String),
            source_id="id",
            speaker_name=name.fill_null(speaker),
            deleted=False,
            plain=sized & role.is_not_null() & (pl.col("deleted").fill_null("false") == "false"),
        )
        .collect()
    )
    return records.with_columns(**times).select(*RECORDS) if records["plain"].all(ignore_nulls=False) else None


def _times(written: pl.Series, reading: Reading) -> dict[str, pl.Series]:
    if written.str.contains(_ZONED_ISO).all():
        times = written.str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False)
        if times.null_count() == written.null_count():
            local = written.str.head(16).str.to_datetime("%Y-%m-%dT%H:%M", time_unit="us", time_zone="UTC")
            offsets = (local - times.dt.truncate("1m")).dt.total_minutes().cast(pl.Int32).replace(0, None)
            return {"sent_at": times, "utc_offset": offsets, "written_at": times.clear(len(times))}
    return sent_times(tuple(map(reading.clock.read, written)))
