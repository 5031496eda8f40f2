"""CSV as programs, spreadsheets and people write it."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from memsift.readers.io import table
from memsift.readers.io.files import MB, UNDECODED
from memsift.readers.io.times import DateFields, date_fields, possible_orders
from memsift.readers.log import UnreadableError
from memsift.readers.options import ReadOptions
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_DELIMITERS = ",;\t|"
_TITLE_LINES = 30
_MAX_OPEN_QUOTES = 200
_SERIAL_DAY = re.compile(r"(?:3[7-9]|4\d|5[0-4])\d{3}(?:[.,]\d+)?")  # the years 2001 to 2050


@dataclass(frozen=True)
class Header:
    """Where a table's header lies, and what it says."""

    line: int
    delimiter: str
    names: list[str]
    fields: table.Fields
    padding: int = 0  # empty cells that end every row but not the header


def find_header(head: str, options: ReadOptions) -> Header | None:
    """The line near the top, and the delimiter, that name the most fields."""
    found = []
    for number, line in enumerate(head.split("\n", _TITLE_LINES)[:_TITLE_LINES], 1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                names = _without_padding(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
                if fields := table.locate(names, options):
                    found.append(Header(number, delimiter, names, fields))
    return max(found, key=lambda header: len(header.fields), default=None)


def read(header: Header, reading: Reading) -> Iterator[Record]:
    """One record for each row below the header."""
    csv.field_size_limit(max(csv.field_size_limit(), reading.options.max_record_mb * MB))
    header = _survey(header, reading)
    return table.read_rows(_fields(header, reading), reading)


def _survey(header: Header, reading: Reading) -> Header:
    """Settle what holds for the whole file, before any row is stored wrongly."""
    quiet = reading.silenced()
    dates: set[DateFields] = set()
    padding, first_time, at = MB, "", header.fields.get("timestamp")
    for cells, raw in _rows(header, quiet):
        if not raw.isascii() and UNDECODED.search(raw):
            reading.line = quiet.line
            raise UnreadableError("encoding", 'is not UTF-8; save it as "CSV UTF-8", or set input.encoding (cp1252?)')
        if len(cells) >= len(header.names):
            padding = min(padding, len(cells) - max(len(header.names), len(_without_padding(cells))))
        if at is not None and at < len(cells) and len(time := cells[at].strip()) < 80:
            first_time = first_time or time
            if time[4:5] != "-" and (fields := date_fields(time)):
                dates.add(fields)
    reading.clock.serial_days = _SERIAL_DAY.fullmatch(first_time) is not None
    if reading.clock.order == "auto":
        reading.clock.order, *others = possible_orders(dates)
        if others:
            detail = "has dates whose day and month cannot be told apart, so its messages are kept without a time"
            reading.fault("ambiguous_date", f"{detail}; set input.date_order to dmy or mdy")
            header = replace(header, fields={field: at for field, at in header.fields.items() if field != "timestamp"})
    return replace(header, padding=padding)


def _fields(header: Header, reading: Reading) -> Iterator[dict[str, str]]:
    width, at = len(header.names), header.fields["text"]
    for cells, raw in _rows(header, reading):
        if len(cells) > width:
            # Delimiters that nobody quoted belong to the text, with the spaces after them.
            spaced = next(csv.reader([raw], delimiter=header.delimiter)) if '"' not in raw else cells
            spaced = _without_padding(spaced) if at == width - 1 else spaced[: len(spaced) - header.padding]
            end = at + 1 + max(len(spaced) - width, 0)
            glue = header.delimiter if '"' not in raw or f"{header.delimiter} " not in raw else f"{header.delimiter} "
            cells = [*spaced[:at], glue.join(spaced[at:end]), *spaced[end:]]
        elif len(cells) <= at:
            reading.fault("malformed", "has too few cells to hold a message; is a line break outside quotes?")
            continue
        cells += [""] * (width - len(cells))
        yield {field: cells[position] for field, position in header.fields.items()}


def _rows(header: Header, reading: Reading) -> Iterator[tuple[list[str], str]]:
    """Each row with its source text. A quote that never closes costs no other row."""
    again: deque[str] = deque()
    taken: list[str] = []
    open_quotes, line = 0, header.line + 1
    with reading.file.open_text(reading.options) as text:
        lines = islice(reading.lines(text), header.line, None)

        def feed() -> Iterator[str]:
            size = 0
            while following := again.popleft() if again else next(lines, None):
                size = size + len(following) if taken else 0
                taken.append(following)
                if size > 2 * reading.options.max_message_chars + MB:
                    return
                yield following

        rows = csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
        while True:
            taken.clear()
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error:
                reading.line = line
                if len(taken) > 1:
                    open_quotes += 1
                    if open_quotes > _MAX_OPEN_QUOTES:
                        raise UnreadableError("bad_quotes", "has too many unclosed quotes to read further") from None
                    reading.fault("bad_quotes", "has a quote that does not close; the row was ended with its line")
                    again.extendleft(reversed(taken[1:]))
                    del taken[1:]
                cells = next(csv.reader(taken, delimiter=header.delimiter, skipinitialspace=True))
                rows = csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
            reading.line, line = line, line + len(taken)
            if any(map(str.strip, cells)) and cells[: len(header.names)] != header.names:
                yield cells, "".join(taken)


def _without_padding(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
