"""DiscordChatExporter's JSON: one file for each channel or thread."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.io.fields import label, section
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_TYPED = {"Default", "Reply", "0", "19"}
_MENTION = re.compile(r"<@!?(\w+)>")
_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a Discord channel."""
    return "messages" in item and "guild" in item and isinstance(item.get("channel"), dict)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """What people typed in each channel."""
    return reading.each(items, partial(_channel, reading), "a Discord channel with a list of `messages`")


def _channel(reading: Reading, export: dict[str, Any]) -> Iterator[Record]:
    channel = export["channel"]
    name = label(channel.get("name"))
    convert = partial(_message, reading, label(channel.get("id")) or channel["name"], name)
    return reading.each(export["messages"], convert, "a Discord message with an `author`")


def _message(reading: Reading, channel: str, title: str | None, row: dict[str, Any]) -> Iterator[Record]:
    author, text = row["author"], row.get("content") or ""
    if str(row.get("type", "Default")) not in _TYPED:
        reading.leave_out("notice")
    elif author.get("isBot"):
        reading.leave_out("bot")
    elif row.get("forwardedMessage") and text in ("", section(row, "forwardedMessage").get("content")):
        reading.leave_out("forwarded")
    else:
        if "<" in text:
            handles = {user.get("id"): user.get("name") for user in row.get("mentions") or ()}
            text = _MENTION.sub(lambda mention: f"@{handles.get(mention[1]) or mention[1]}", _EMOJI.sub(r"\1", text))
        handle = _handle(author)
        name = label(author.get("nickname")) or label(author.get("name")) or handle
        sent, edited = reading.time(row.get("timestamp")), reading.time(row.get("timestampEdited"))
        yield Record(channel, title, label(row.get("id")), handle, name, "user", sent, text.strip(), edited)


def _handle(author: dict[str, Any]) -> str:
    """The account name, where it is one person's alone."""
    name, tag = label(author.get("name")), label(author.get("discriminator")) or ""
    if name is None or name == "Deleted User":
        return str(author["id"])
    return f"{name}#{tag}" if tag.strip("0") else name
