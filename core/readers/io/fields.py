"""Loosely typed JSON fields, read the same way in every format."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from memsift.readers.io.times import Written

ROLES = {
    **dict.fromkeys(("user", "human", "person", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "ai", "model", "bard", "bing", "claude"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "function_call", "function_response", "observation", "ipython"), "tool"),
    **dict.fromkeys(("tool_call", "tool_result", "tool_response"), "tool"),
}
_TEXT_TYPES = {"text", "input_text", "output_text"}


def label(value: Any) -> str | None:
    """An id or a name as text, or None when it is absent or blank."""
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, dict | list):
        raise TypeError("expected a string or a number")
    return None if value is None else str(value).removesuffix(".0")


def keyword(value: str) -> str:
    """The name of a kind, whatever an editor or a converter did to its case and spacing."""
    return unicodedata.normalize("NFKC", value).strip(" .").lower()


def section(item: dict[str, Any], key: str) -> dict[str, Any]:
    """The object under `key`, which may be absent or null."""
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def text_blocks(content: Any) -> list[str]:
    """The words in a model API's `content`: a string, nothing, or blocks of which only some are text."""
    blocks = content if isinstance(content, list) else [] if content is None else [content]
    return [text for block in blocks if (text := _block_text(block).strip())]


def _block_text(block: Any) -> str:
    if not isinstance(block, dict):
        return label(block) or ""
    if keyword(block.get("type", "text")) not in _TEXT_TYPES:
        return ""
    text = block.get("text") or block.get("value") or block.get("content")
    return label(text.get("value") if isinstance(text, dict) else text) or ""


def first_message(item: dict[str, Any], key: str = "messages") -> dict[str, Any]:
    """The first object in the list under `key`, or an empty one. A streamed list is left as if unread."""
    messages = item.get(key)
    if isinstance(messages, Iterator):
        opening = list(islice(messages, 1))
        item[key], messages = chain(opening, messages), opening
    return messages[0] if isinstance(messages, list) and messages and isinstance(messages[0], dict) else {}


def quoted(text: str) -> str:
    """Someone else's words, each line after a `>`. That marks a quotation only before a word, so bullets go."""
    return "\n".join(f"> {line.rstrip()}" for line in re.findall(r"[^\W_].*", text))


def fenced(code: str) -> str:
    """Code, marked as people mark it."""
    return "```\n" + code.strip("\n") + "\n```"


def with_offset(time: int | None, minutes: int | None) -> int | None:
    """A time with the offset from UTC that its export gives elsewhere."""
    if time is None or not minutes:
        return time
    zoned = Written(time)
    zoned.utc_offset = minutes
    return zoned


def without_spans(text: str, tags: tuple[str, ...]) -> str:
    """The text without what lies between these tags. A tag that never closes was typed, and stays."""
    for tag in tags:
        *closed, tail = text.split(f"</{tag}>")
        text = "".join(piece.partition(f"<{tag}>")[0] for piece in closed) + tail
    return text.strip()
