"""Recognises a file's format by its content, and hands it to its reader."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, Protocol

from memsift.readers import chatgpt, files, native, slack
from memsift.readers.json_items import is_json_lines, json_items
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_HEAD_CHARS = 1 << 16


class JsonFormat(Protocol):
    """A module that reads one kind of JSON export."""

    def recognises(self, item: dict[str, Any]) -> bool: ...
    def read(self, items: Iterable[Any], reading: Reading) -> Iterator[Record]: ...


_JSON_FORMATS: dict[str, JsonFormat] = {"chatgpt": chatgpt, "slack": slack, "native": native}


def open_chat(stream: io.BufferedReader, reading: Reading) -> tuple[str, Iterator[Record]]:
    """The name of the file's format, and its records."""
    text = files.as_text(stream, reading.options)
    head = text.read(_HEAD_CHARS)
    if head.lstrip().startswith(("{", "[")) or is_json_lines(head):
        items = json_items(head, text, reading)
        for item in islice(items, 1000):
            for name, reader in _JSON_FORMATS.items():
                if isinstance(item, dict) and reader.recognises(item):
                    return name, reader.read(chain([item], items), reading)
    raise UnreadableError("unknown_format", "is not a chat export that memsift knows")
