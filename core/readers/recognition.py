"""Recognises a file's format by its content, and hands it to its reader."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, Protocol, TextIO

from memsift.readers import layout
from memsift.readers.formats import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    copilot_cli,
    cursor,
    discord,
    gemini_cli,
    gemini_takeout,
    gemini_takeout_html,
    locomo,
    longmemeval,
    messenger,
    native,
    open_webui,
    openai_messages,
    openclaw,
    openclaw_database,
    slack,
    teams,
    telegram,
    whatsapp,
)
from memsift.readers.io import csv_file, files, parquet_file, table
from memsift.readers.io.json_items import is_json_lines, json_items
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import Piece

Chat = tuple[str, Iterator[Piece]]

_HEAD_CHARS = 1 << 16
_ITEMS_TRIED = 1000
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|null|\d+\s*,))')
_HTML_START = re.compile(r"\s*<(?:!doctype html|html|head|meta)", re.I)
_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!", b"BZh9", b"\xfd7zXZ")
_WHAT_TO_DO = "docs/exports.md lists the formats, and input.format forces one"


class JsonFormat(Protocol):
    """A module that reads one kind of JSON export."""

    def recognises(self, item: dict[str, Any]) -> bool: ...
    def read(self, items: Iterable[Any], reading: Reading) -> Iterator[Piece]: ...


# The most particular first.
_JSON_FORMATS: dict[str, JsonFormat] = {
    "locomo": locomo,
    "longmemeval": longmemeval,
    "chatgpt": chatgpt,
    "claude_ai": claude_ai,
    "discord": discord,
    "gemini_takeout": gemini_takeout,
    "gemini_cli": gemini_cli,
    "open_webui": open_webui,
    "teams": teams,
    "messenger": messenger,
    "telegram": telegram,
    "codex": codex,
    "copilot_cli": copilot_cli,
    "openclaw": openclaw,
    "cursor": cursor,
    "claude_code": claude_code,
    "slack": slack,
    "openai_messages": openai_messages,
    "json_rows": table,
    "native": native,
}
# These ask so little of a row that an export's own side files may pass for them.
_LOOSE_FORMATS = ("json_rows", "native")


def open_chat(stream: io.BufferedReader, reading: Reading) -> Chat:
    """The name of the file's format, and its records."""
    forced, start = reading.options.format, stream.peek(512)
    if not start:
        raise UnreadableError("empty_file", "is empty; export or download it again")
    if forced != "auto" and layout.is_side_file(reading.file.path):
        raise UnreadableError("other_json", "belongs to an export but holds no chat; give the whole export")
    if forced == "parquet" or (forced == "auto" and start.startswith(files.PARQUET)):
        return "parquet", parquet_file.read(reading)
    if start.startswith(_OTHER_ARCHIVES) or start[257:262] == b"ustar":
        raise UnreadableError("unknown_format", "is an archive other than zip, gzip or zstd; unpack it first")
    if start.startswith(openclaw_database.MAGIC):
        if forced in ("auto", "openclaw") and openclaw_database.recognises(reading):
            return "openclaw", openclaw_database.read(reading)
        raise UnreadableError("unknown_format", "is a database, and the only one that memsift reads is OpenClaw's")
    text = files.as_text(stream, reading.options)
    head = text.read(_HEAD_CHARS).lstrip("\ufeff")
    if forced == "whatsapp" or (forced == "auto" and whatsapp.recognises(head)):
        return "whatsapp", whatsapp.read(reading)
    if forced in ("auto", "cursor") and cursor.recognises_text(head):
        return "cursor", cursor.read_text(reading)
    if forced in ("auto", "gemini_takeout") and head.lstrip().startswith("<"):
        head += text.read(files.MB)
        if gemini_takeout_html.recognises(head):
            return "gemini_takeout", gemini_takeout_html.read(reading)
    if forced != "csv" and (forced != "auto" or _JSON_START.match(head) or is_json_lines(head)):
        return _json_chat(head, text, reading)
    if _HTML_START.match(head):
        raise UnreadableError("html", "is an HTML page, which is not read; export the chat again as JSON")
    is_table = forced == "csv" or re.search(r"\.[ct]sv(?:\.gz|\.zst)?$", reading.file.path.name, re.I)
    header = csv_file.find_header(head, reading.options)
    if header and (is_table or len(header.fields) > 1):
        return "csv", csv_file.read(header, reading)
    if is_table:
        raise table.no_text_column(reading.options)
    if ".json" in reading.file.path.name.lower():
        raise UnreadableError("unknown_format", "is not valid JSON; export or download it again")
    raise UnreadableError("unknown_format", f"is not a chat export that memsift knows; {_WHAT_TO_DO}")


def _json_chat(head: str, text: TextIO, reading: Reading) -> Chat:
    if head.count("\n") < 2 and head.lstrip().startswith("{"):  # a first line that holds an image can be long
        head += text.readline(8 * files.MB) + text.read(_HEAD_CHARS)
    items = json_items(head, text, reading)
    name: str | None = reading.options.format
    if name == "auto":
        name, items = _recognised(items, reading)
    if name == "native" and is_json_lines(head) and reading.line <= 1:
        return name, native.read_lines(reading)
    if name:
        return name, _JSON_FORMATS[name].read(items, reading)
    reading.line = reading.item = 0
    if "".join(head.split()) == "[]":
        if layout.is_slack_day(reading.file.path):
            return "slack", iter(())
        if layout.is_teams_export(reading.file.path):
            return "teams", teams.read((), reading)
    raise UnreadableError("other_json", f"is JSON, but holds no chat that memsift knows; {_WHAT_TO_DO}")


def _recognised(items: Iterator[Any], reading: Reading) -> tuple[str | None, Iterator[Any]]:
    """The format of the first item that has one, and the items from there on."""
    passed: list[tuple[int, int]] = []
    for item in islice(items, _ITEMS_TRIED):
        here = reading.line, reading.item
        if isinstance(item, dict) and (name := _format_of(item, reading)):
            for reading.line, reading.item in passed:
                reading.fault("malformed", f"lacks the fields of the {name} format, which the rest of the file has")
            reading.line, reading.item = here
            return name, chain([item], items)
        passed.append(here)
    return None, items


def _format_of(item: dict[str, Any], reading: Reading) -> str | None:
    ruled_out = _LOOSE_FORMATS if layout.is_side_file(reading.file.path) else ()
    if reading.options.columns and not ruled_out and table.locate(item, reading.options):
        return "json_rows"
    return next(
        (name for name, reader in _JSON_FORMATS.items() if name not in ruled_out and reader.recognises(item)), None
    )
