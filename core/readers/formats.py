"""Recognises a file's format by its content, and hands it to its reader."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, Protocol, TextIO

from memsift.readers import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    csv_file,
    discord,
    files,
    layout,
    native,
    openai_messages,
    parquet_file,
    slack,
    table,
    telegram,
    whatsapp,
)
from memsift.readers.json_items import is_json_lines, json_items
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import Record

Chat = tuple[str, Iterator[Record]]

_HEAD_CHARS = 1 << 16
_ITEMS_TRIED = 1000
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{"\]]|null|\d+\s*,))')
_HTML_START = re.compile(r"\s*<(?:!doctype html|html|head|meta)", re.I)
_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!", b"BZh9", b"\xfd7zXZ")
_WHAT_TO_DO = "docs/exports.md lists the formats, and input.format forces one"


class JsonFormat(Protocol):
    """A module that reads one kind of JSON export."""

    def recognises(self, item: dict[str, Any]) -> bool: ...
    def read(self, items: Iterable[Any], reading: Reading) -> Iterator[Record]: ...


# The most particular first.
_JSON_FORMATS: dict[str, JsonFormat] = {
    "chatgpt": chatgpt,
    "claude_ai": claude_ai,
    "discord": discord,
    "telegram": telegram,
    "codex": codex,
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
    text = files.as_text(stream, reading.options)
    head = text.read(_HEAD_CHARS).lstrip("\ufeff")
    if forced == "whatsapp" or (forced == "auto" and whatsapp.recognises(head)):
        return "whatsapp", whatsapp.read(reading)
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
    if (forced := reading.options.format) != "auto":
        return forced, _JSON_FORMATS[forced].read(items, reading)
    passed: list[tuple[int, int]] = []
    for item in islice(items, _ITEMS_TRIED):
        if isinstance(item, dict) and (chat := _recognised(item, items, reading)):
            here = reading.line, reading.item
            for reading.line, reading.item in passed:
                reading.fault("malformed", f"lacks the fields of the {chat[0]} format, which the rest of the file has")
            reading.line, reading.item = here
            return chat
        passed.append((reading.line, reading.item))
    reading.line = reading.item = 0
    if not passed and not reading.faulty:
        raise UnreadableError("other_json", "holds no messages: its list is empty")
    raise UnreadableError("other_json", f"is JSON, but no chat export that memsift knows; {_WHAT_TO_DO}")


def _recognised(item: dict[str, Any], following: Iterator[Any], reading: Reading) -> Chat | None:
    is_side_file = layout.is_side_file(reading.file.path)
    if reading.options.columns and not is_side_file and table.locate(item, reading.options):
        return "json_rows", table.read(chain([item], following), reading)
    for name, reader in _JSON_FORMATS.items():
        if not (is_side_file and name in _LOOSE_FORMATS) and reader.recognises(item):
            return name, reader.read(chain([item], following), reading)
    return None
