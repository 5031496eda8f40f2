"""Reads one source: through its archives, down to each chat, leaving nothing out in silence."""

from collections.abc import Iterator
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import polars as pl

from memsift.readers import layout
from memsift.readers.customers import by_customer
from memsift.readers.io import files
from memsift.readers.io.files import File
from memsift.readers.io.times import Clock
from memsift.readers.log import ReadLog, UnreadableError
from memsift.readers.options import ReadOptions
from memsift.readers.reading import DAMAGED, NOT_UTF8, WRONG_SHAPE, Reading
from memsift.readers.recognition import open_chat
from memsift.readers.records import Piece, Record, frames
from memsift.readers.sources import Source

# These explain a file that yields nothing. So does being one day of a Slack channel, which may hold only a notice.
_WHOLE_FILE_CAUSES = {"private", "subagent", "inherited", "do_not_remember", "other_product"}
_NO_CHAT = ("unknown_format", "other_json", "html", "empty_file")


def read(source: Source, options: ReadOptions, log: ReadLog, *, scope: str, timezone: str) -> Iterator[pl.DataFrame]:
    """The source's records, in frames of `schemas.RECORDS`. Whatever cannot be read goes to `log`."""

    def once(into: ReadLog) -> Iterator[pl.DataFrame]:
        return frames(_Walk(source, options, into, scope, ZoneInfo(timezone)).records(), scope)

    return by_customer(once, options, log, source.name) if options.scope_per_customer else once(log)


@dataclass
class _Walk:
    source: Source
    options: ReadOptions
    log: ReadLog
    scope: str
    zone: ZoneInfo
    accounted: bool = False  # whether a chat was recognised or a fault reported

    def records(self) -> Iterator[Piece]:
        file = files.on_disk(self.source, self.options)
        if not self.source.named and self._is_enclosure(file):
            return
        yield from self._file(file)
        if not self.accounted and (self.source.named or layout.promises_chat(file.path)):
            detail = "holds no chat export that memsift knows; docs/exports.md lists them"
            self.log.add(file.name, "", "unknown_format", detail, expected=False)

    def _file(self, file: File) -> Iterator[Piece]:
        clock, named = Clock(self.zone, self.options.date_order), self.source.named and file.name == self.source.name
        reading = Reading(file, self.options, self.log, self.scope, clock, named)
        try:
            yield from self._content(reading)
        except UnreadableError as error:
            if error.cause in _NO_CHAT and self._is_side_file(file, error.cause):
                self._leave_out(file)
            elif not (error.cause in _NO_CHAT and reading.faulty):
                reading.fault(error.cause, error.detail)
        except UnicodeError:
            reading.fault("encoding", "is not in the expected encoding; save it as UTF-8, or set input.encoding")
        except (*files.DAMAGE, *WRONG_SHAPE) as error:
            if reason := getattr(error, "strerror", None):
                reading.fault("unreadable", f"cannot be read: {reason}")
            else:
                reading.fault("damaged", DAMAGED)
        self.accounted |= reading.faulty

    def _content(self, reading: Reading) -> Iterator[Piece]:
        file = reading.file
        with file.open() as stream:
            magic = stream.peek(4)[:4]
            if not magic.startswith((files.ZIP, files.GZIP, files.ZSTD)):
                name, records = open_chat(stream, reading)
                self.log.recognise(self.source.name, name)
                self.accounted = True
                yield from _checked(records, reading)
                return
        if file.depth >= self.options.max_archive_depth:
            raise UnreadableError("archive_too_deep", "is nested deeper than input.max_archive_depth; unpack it first")
        if magic != files.ZIP:
            yield from self._file(files.decompressed(file, magic))
            return
        for entry in files.entries(file):
            if not self._is_enclosure(entry):
                yield from self._file(entry)

    def _is_enclosure(self, file: File) -> bool:
        if found := layout.is_enclosure(file.path, lambda path: file.find(path) is not None):
            self._leave_out(file)
        return found

    def _is_side_file(self, file: File, cause: str) -> bool:
        """Exports keep gaining JSON files of their own, so inside a zip any sound one passes without a warning."""
        if file.name == self.source.name:
            return not self.source.named and not layout.promises_chat(file.path)
        return cause == "other_json" or not layout.promises_chat(file.path)

    def _leave_out(self, file: File) -> None:
        entry = file.name.removeprefix(self.source.name).removeprefix("/")
        self.log.add(self.source.name, entry, "side_file", "media, or another file that is no chat", expected=True)


def _checked(pieces: Iterator[Piece], reading: Reading) -> Iterator[Piece]:
    """The records that have text of a usable size, and a warning if a file has none."""
    limit, found = reading.options.max_message_chars, False
    for piece in pieces:
        if isinstance(piece, Record) and not piece.deleted:
            text = piece.text
            if not text or text.isspace():
                reading.leave_out("no_text")
                continue
            if len(text) > limit:
                reading.fault("message_too_long", "has a message longer than input.max_message_chars")
                continue
            if not text.isascii() and files.UNDECODED.search(text):
                reading.fault("encoding", NOT_UTF8)
        found = True
        yield piece
    if found or reading.faulty or reading.causes & _WHOLE_FILE_CAUSES or layout.is_slack_day(reading.file.path):
        return
    reading.line = reading.item = 0
    if reading.may_be_empty and not reading.named:
        reading.leave_out("no_text", 0 if reading.causes else 1)
    else:
        what = "holds no message that a person typed"
        if "no_text" in reading.causes:
            what = "has only empty messages, with no text"
        reading.fault("no_messages", f"{what}; check the exporter's settings and permissions")
