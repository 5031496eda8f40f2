"""DiscordChatExporter's JSON: one file for each channel or thread."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.io.fields import label, section
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_TYPED = {"Default", "Reply", "0", "19"}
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
        text = _EMOJI.sub(r"\1", _with_handles(text, row.get("mentions") or ()) if "@" in text else text)
        handle = _handle(author)
        name = label(author.get("nickname")) or label(author.get("name")) or handle
        sent, edited = reading.time(row.get("timestamp")), reading.time(row.get("timestampEdited"))
        yield Record(channel, title, label(row.get("id")), handle, name, "user", sent, text.strip(), edited)


def _with_handles(text: str, mentioned: Iterable[dict[str, Any]]) -> str:
    """Each mention as one word, the handle of its person. The exporter writes an id, or a nickname with its spaces."""
    by_id = {label(user.get("id")): _handle(user) for user in mentioned}
    by_name = {name: _handle(user) for key in ("name", "nickname") for user in mentioned if (name := user.get(key))}
    by_name |= {handle: handle for handle in by_id.values() if handle not in by_name}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True))) or "(?!)"
    return re.sub(
        rf"<@!?(\w+)>|(?<!\w)@({names})(?!\w)",
        lambda mention: "@" + (by_id.get(mention[1], mention[1]) if mention[1] else by_name[mention[2]]),
        text,
    )


def _handle(author: dict[str, Any]) -> str:
    """The account name, where it is one person's alone."""
    name, tag = label(author.get("name")), label(author.get("discriminator")) or ""
    if name is None or name == "Deleted User":
        return str(author["id"])
    return f"{name}#{tag}" if tag.strip("0") else name
