"""Rows of tables that share an id and are not one message, as when two files both count from 0.

The message that the store saw first keeps the id that it has. Each other one gets an id of its own, for good.
"""

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import polars as pl

_MINUTE = 60_000_000


class _Use(NamedTuple):
    """An id in an earlier sighting, which has a `message_id`, or in a new record, which has a `row_key`."""

    slot: str
    message_id: str | None
    row_key: int | None
    origin: str | None
    who: int | None
    who_read: int | None  # the speaker after `input.user`, which is all that format 1 kept
    sent_at: int | None
    written_at: int | None
    wording: int
    amends: bool  # a deletion or a dated edit, which need not repeat the speaker and the time
    from_format_1: bool

    @property
    def at(self) -> int | None:
        return self.sent_at if self.written_at is None else self.written_at

    @property
    def partial(self) -> bool:
        return self.who is None or self.at is None


def tell_apart(uses: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """The `message_id` of each `row_key` that needs another, and how many of those messages are new."""
    late = pl.col("amends") & (pl.col("who").is_null() | pl.col("sent_at").is_null())
    ordered = uses.sort("slot", pl.col("row_key").is_not_null(), late, "sent_at", "row_key", "message_id")
    rows = ordered.with_columns(pl.col("sent_at", "written_at").dt.epoch()).select(_Use._fields).iter_rows()
    renames, new = [], 0
    for slot, sharing in groupby(map(_Use._make, rows), lambda use: use.slot):
        messages = _Messages()
        for use in sharing:
            message_id = use.message_id or messages.find(use)
            if message_id is None:
                own = hashlib.sha256(f"{slot}\x1f{use.who}\x1f{use.at}".encode()).hexdigest()[:24]
                message_id = own if slot in messages.ids else slot
                new += message_id != slot
            messages.add(use._replace(message_id=message_id))
            if use.row_key is not None and message_id != slot:
                renames.append((use.row_key, message_id))
    return pl.DataFrame(renames, {"row_key": pl.Int64, "message_id": pl.String}, orient="row"), new


class _Messages:
    """The messages that have shared one id."""

    def __init__(self) -> None:
        self.ids: set[str | None] = set()
        self._by_key: dict[Hashable, str | None] = {}
        self._whole: list[_Use] = []
        self._partial: list[_Use] = []

    def add(self, use: _Use) -> None:
        self.ids.add(use.message_id)
        for key in _keys(use, use.who, zoned=use.written_at is None):
            self._by_key.setdefault(key, use.message_id)
        if use.from_format_1:
            self._by_key.setdefault(("wording", use.wording), use.message_id)
        (self._partial if use.partial else self._whole).append(use)

    def find(self, use: _Use) -> str | None:
        """The message that has this speaker and time, or else one of which it says nothing different."""
        if not (use.amends and use.partial):
            # The same instant counts if only one of the two names a zone.
            keys = [key for who in (use.who, use.who_read) for key in _keys(use, who, zoned=use.written_at is not None)]
            for key in (*keys, ("wording", use.wording)):
                if key in self._by_key:
                    return self._by_key[key]
        if use.partial:
            return _closest(use, (*self._whole, *self._partial))
        settled = {other.message_id for other in self._whole} if self._partial else set()
        return _closest(use, (other for other in self._partial if other.message_id not in settled))


def _keys(use: _Use, who: int | None, *, zoned: bool) -> Iterator[Hashable]:
    yield "written", who, use.at
    if use.sent_at is not None:
        yield "instant", who, use.sent_at, zoned
        yield "minute", who, use.sent_at // _MINUTE, use.wording  # a spreadsheet saves times without their seconds


def _closest(use: _Use, others: Iterable[_Use]) -> str | None:
    def agrees(other: _Use) -> bool:
        speaker = use.who is None or other.who in (None, use.who, use.who_read)
        time = None in (use.at, other.at) or use.at == other.at or use.sent_at == other.sent_at
        return speaker and time and (use.amends or other.amends or use.wording == other.wording)

    def nearness(other: _Use) -> tuple[bool, bool]:
        return other.origin == use.origin, other.message_id == use.slot

    found = max(filter(agrees, others), key=nearness, default=None)
    return found.message_id if found else None
