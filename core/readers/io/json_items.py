"""Streams the items of a JSON or JSON Lines file: its lines, the elements of its list, or the chats that it wraps.

The standard decoder runs over a sliding window. Unlike an event parser it accepts what exports really hold (lone
surrogates, NaN, raw control characters), knows the line of an error, and can carry on with the next item.
"""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TextIO

import orjson

from memsift.readers.io.files import MB
from memsift.readers.log import UnreadableError
from memsift.readers.reading import TOO_LARGE, Reading

_WINDOW = MB
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_ESCAPE = re.compile(r"\\(?:\\|x([0-9a-fA-F]{2}))")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.S)
# Keys under which an object keeps whole chats.
_WRAPPERS = ("chats", "left_chats", "list", "conversations", "data")
_CHAT_KEYS = {"list", "messages", "mapping", "chat_messages", "conversations"}
_BROKEN = object()


def json_items(head: str, rest: TextIO, reading: Reading) -> Iterator[Any]:
    """Each item in turn. A chat too large to hold has an iterator for its `messages`, good until the next item."""
    if is_json_lines(head):
        return json_lines(reading.lines(rest, head), reading)
    return _Cursor(head, rest, reading).items()


def is_json_lines(head: str) -> bool:
    """Whether the start of a file has several lines, with a whole object on the first or on most of them."""
    lines = [line for line in head.split("\n", 50)[:50] if line.strip()]
    objects = [isinstance(_parse_line(line), dict) for line in lines]
    if len(lines) < 2 or (lines[0].lstrip().startswith("[") and _parse_line(lines[0]) is _BROKEN):
        return False
    return objects[0] or 2 * sum(objects) >= len(lines) or (any(objects) and not lines[0].startswith(("[", "{")))


def _parse_line(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(_repair_escapes(line.strip().lstrip("\ufeff\0")))
        return _BROKEN


def _repair_escapes(text: str) -> str:
    """Telegram writes control characters as \\xNN. An escaped backslash is matched too, so that it stays whole."""
    return _ESCAPE.sub(lambda escape: f"\\u00{escape[1]}" if escape[1] else escape[0], text)


def json_lines(lines: Iterable[str], reading: Reading) -> Iterator[Any]:
    """The value on each line, even with a comma after it. A line that has none is reported."""
    for line in lines:
        item = _parse_line(line)
        if item is not _BROKEN or (item := _parse_line(line.rstrip(", \n"))) is not _BROKEN:
            yield item
        elif line.strip():
            cut = "" if line.endswith("\n") else ": the last line is incomplete"
            reading.fault("invalid_json", f"is not valid JSON{cut}")


def _is_wrapper(item: dict[str, Any], key: str) -> bool:
    """ShareGPT also has a key `conversations`, but keeps turns in it, not chats."""
    inner = item.get(key)
    members = inner if isinstance(inner, list) else [inner]
    return any(isinstance(member, dict) and not _CHAT_KEYS.isdisjoint(member) for member in members)


def _unwrapped(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        yield from value
    elif isinstance(value, dict) and (keys := [key for key in _WRAPPERS if _is_wrapper(value, key)]):
        for key in keys:
            yield from _unwrapped(value[key])
    else:
        yield value


class _Cursor:
    """A place in a JSON text, of which only a window is in memory."""

    def __init__(self, head: str, rest: TextIO, reading: Reading) -> None:
        self._text, self._rest, self._reading = head, rest, reading
        self._at = 0
        self._line, self._counted = 1, 0  # the line on which the offset `_counted` lies

    def items(self) -> Iterator[Any]:
        while opening := self._peek():
            if opening == "[":
                yield from self._elements()
            elif opening == "{":
                yield from self._chats(depth=0)
            elif opening == ",":
                self._at += 1
            else:
                raise self._invalid(self._at)

    def _chats(self, depth: int) -> Iterator[Any]:
        """An object whole if it is small and sound; else member by member, so that its lists are streamed."""
        if len(self._text) - self._at < _WINDOW:
            self._fill(_WINDOW)
        self._locate(self._at)
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except (ValueError, RecursionError):
            yield from self._members(depth)
        else:
            yield from _unwrapped(value)

    def _members(self, depth: int) -> Iterator[Any]:
        header: dict[str, Any] = {}
        streamed = False
        for _ in self._steps("}"):
            key = self._value()
            if not isinstance(key, str) or self._peek() != ":":
                raise self._invalid(self._at)
            self._at += 1
            opening = self._peek()
            if key == "messages" and opening == "[":
                messages, streamed = self._elements(), True
                header[key] = messages
                yield header  # and what follows the list is added to it later
                deque(messages, maxlen=0)
            elif key in _WRAPPERS and opening in ("[", "{") and depth < 3:
                streamed = True
                for _ in self._steps("]") if opening == "[" else [None]:
                    yield from self._chats(depth + 1) if self._peek() == "{" else [self._value()]
            elif (value := self._value()) is not _BROKEN:
                header[key] = value
        if not streamed:
            yield header

    def _elements(self) -> Iterator[Any]:
        for number, _ in enumerate(self._steps("]"), 1):
            self._reading.item = number
            if (value := self._value()) is not _BROKEN:
                yield value
        self._reading.item = 0

    def _steps(self, closing: str) -> Iterator[None]:
        """Enter a list or an object, and stop before each of its members. A missing or trailing comma is let pass."""
        self._at += 1
        while self._peek() != closing:
            yield None
            if self._peek() == ",":
                self._at += 1
        self._at += 1

    def _value(self) -> Any:
        """The next value, or _BROKEN after reporting and passing a list or an object that is not valid."""
        opening = self._peek()
        self._locate(self._at)
        repaired = False
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if cut and self._grow():
                    repaired = False
                elif error.msg.startswith("Invalid \\escape") and not repaired:
                    self._text = self._text[: self._at] + _repair_escapes(self._text[self._at :])
                    repaired = True
                else:
                    return self._pass_over(opening, self._invalid(error.pos))
            except (RecursionError, ValueError):
                fault = UnreadableError("too_deep", "is nested too deeply, or holds a number of thousands of digits")
                return self._pass_over(opening, fault)
            else:
                # A number may go on in the next window.
                if opening in '{["' or end < len(self._text) - 2 or not self._grow():
                    self._at = end
                    return value

    def _pass_over(self, opening: str, fault: UnreadableError) -> object:
        """Move past a broken list or object by its brackets alone. If they never close, the file ends here."""
        while opening in ("[", "{"):
            depth = 0
            for token in _STRING_OR_BRACKET.finditer(self._text, self._at):
                depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
                if depth > 10_000:
                    raise fault
                if depth == 0:
                    self._reading.fault(fault.cause, fault.detail)
                    self._at = token.end()
                    return _BROKEN
            if len(self._text) - self._at > 16 * MB or not self._grow():
                break
        raise UnreadableError(fault.cause, f"{fault.detail}; the rest is broken or truncated, so export it again")

    def _invalid(self, offset: int) -> UnreadableError:
        self._locate(offset)
        return UnreadableError("invalid_json", "is not valid JSON")

    def _peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._fill(_WINDOW):
                return self._text[self._at : self._at + 1]

    def _grow(self) -> bool:
        held, limit = len(self._text) - self._at, self._reading.options.max_record_mb * MB
        if held > limit:
            raise UnreadableError("record_too_large", TOO_LARGE)
        return self._fill(min(max(held, _WINDOW), limit - held + 1))

    def _fill(self, size: int) -> bool:
        if more := self._rest.read(size):
            self._count_lines(self._at)
            self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def _locate(self, offset: int) -> None:
        self._count_lines(offset)
        self._reading.line = self._line

    def _count_lines(self, offset: int) -> None:
        self._line += self._text.count("\n", self._counted, offset) - self._text.count("\n", offset, self._counted)
        self._counted = offset
