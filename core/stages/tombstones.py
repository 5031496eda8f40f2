"""What remains of what was forgotten: digests, by which an export's copies of it are turned away.

A message is known by its id, and by traces of its speaker, time and text. Those hold in any conversation, since a
conversation's id may be no more than the name of its file. A name is known by its digest, to keep it out of file names.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import polars as pl

from memsift.store.marks import WRITTEN_TIME, who
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.ids import digest

# What tells one message from another when it has no id.
IDENTITY = digest("scope", "conversation_id", "speaker", "sent_at", "text")
NAMELESS = "[forgotten]"
# A shorter name is too often part of another word to be looked for inside one.
SHORTEST_INNER_NAME = 5
_NO_ID = pl.col("source_id").is_null()
_NAME = "name:"


def tombstones(messages: pl.DataFrame) -> pl.DataFrame:
    """The rows of the `forgotten` table for these messages, which still have their text."""
    days = [pl.col("sent_at") + pl.duration(days=shift) for shift in (-1, 0, 1)]
    rough = [_rough_trace(speaker, day) for speaker in (pl.col("speaker"), pl.lit("")) for day in days]
    from_format_1 = messages.filter(_NO_ID, ~pl.col("added"), pl.col("written_by").is_null())
    keys = [from_format_1.select(message_id=key) for key in (IDENTITY, *rough)]
    return pl.concat([messages.select("message_id"), traces_of(messages), *keys]).unique()


def traces_of(messages: pl.DataFrame) -> pl.DataFrame:
    """The rows of the `forgotten` table that turn these wordings away, and leave others of the same messages be."""
    return messages.filter(~pl.col("added")).select(message_id=_traces()).explode("message_id").drop_nulls()


def with_traces(records: pl.DataFrame, forgotten: pl.Series, user: str) -> pl.DataFrame:
    """Mark the records that are copies of something forgotten. The merge knows the rest by id."""
    if forgotten.is_empty():
        return records.with_columns(traced=False)
    rough = _rough_trace(pl.col("speaker").replace(user, ""), pl.col("sent_at"))
    records = records.with_columns(traces=_traces(), rough=pl.when(_NO_ID).then(rough))
    renamed = among("rough", forgotten) & ~among("identity", forgotten)
    copied = pl.any_horizontal(pl.col("traces").list.get(at).is_in(forgotten.implode()) for at in range(4))
    return records.with_columns(
        traced=(renamed | copied).fill_null(False),
        traces=pl.when(among("message_id", forgotten) | among("identity", forgotten)).then("traces"),
    )


def _traces() -> pl.Expr:
    """With the speaker and the time both as they were written and as they were read."""
    # Without a time, only an id tells a copy from someone saying the same again.
    times = [pl.coalesce(time.dt.epoch().cast(pl.String), "source_id") for time in (pl.col("sent_at"), WRITTEN_TIME)]
    as_read = who(pl.col("speaker"))
    return pl.concat_list(
        pl.when(time.is_not_null()).then(digest("scope", speaker, time, "wording"))
        for speaker in (as_read, pl.coalesce("written_by", as_read))
        for time in times
    )


def _rough_trace(speaker: pl.Expr, time: pl.Expr) -> pl.Expr:
    """Format 1 did not keep how a time was written, so this holds under any time zone and order of dates."""
    day_and_month = (time.dt.day(), time.dt.month())
    date = (time.dt.year(), pl.min_horizontal(day_and_month), pl.max_horizontal(day_and_month))
    # Time zones differ by whole quarters of an hour.
    return digest("scope", "conversation_id", "role", speaker, *date, time.dt.epoch("s") % 900, "text")


def name_tombstones(names: Iterable[str]) -> pl.DataFrame:
    """The rows of the `forgotten` table that keep each word of these names out of the names of files."""
    words = {_plain(word) for name in names for word in re.findall(r"[^\W_]{2,}", unicodedata.normalize("NFC", name))}
    return pl.Series("message_id", sorted(map(_name_key, words)), pl.String).to_frame()


class Nameless:
    """Takes forgotten names out of paths."""

    def __init__(self, store: Snapshot) -> None:
        self._keys = set(store.read("forgotten", pl.col("message_id").str.starts_with(_NAME))["message_id"])
        self._lengths = sorted({int(key.split(":")[1]) for key in self._keys}, reverse=True)
        self._word = cache(self._without_names)

    def __call__(self, path: str) -> str:
        if not self._keys:
            return path
        composed = unicodedata.normalize("NFC", path)
        hidden = re.sub(rf"{re.escape(NAMELESS)}|[^\W_]+", lambda word: self._word(word[0]), composed)
        return path if hidden == composed else hidden

    def column(self, paths: pl.Expr) -> pl.Expr:
        return paths.map_elements(self, pl.String) if self._keys else paths

    def _without_names(self, word: str) -> str:
        def is_edge(at: int) -> bool:
            before, after = word[max(at - 1, 0) : at], word[at : at + 1]
            return not (before.isalpha() and after.islower()) and not (before.isupper() and after.isupper())

        for length in self._lengths if word != NAMELESS else ():
            for start in range(len(word) - length + 1):
                end = start + length
                alone = length >= SHORTEST_INNER_NAME or (is_edge(start) and is_edge(end))
                if alone and _name_key(_plain(word[start:end])) in self._keys:
                    return self._word(word[:start]) + NAMELESS + self._word(word[end:])
        return word


def _plain(word: str) -> str:
    """In lower case and without accents, which file names often drop, at the same length."""
    return "".join(
        unicodedata.normalize("NFD", letter.lower())[0] if letter < "\u0250" else letter.lower()[0] for letter in word
    )


def _name_key(word: str) -> str:
    return f"{_NAME}{len(word)}:{hashlib.sha256(word.encode(errors='replace')).hexdigest()[:24]}"
