"""Telegram Desktop's result.json, of one chat or a whole account."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.formats.telegram_text import message_text
from memsift.readers.io.fields import first_message, label
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_CHAT_TYPES = ("_chat", "group", "_channel", "saved_messages")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a Telegram chat."""
    first = first_message(item)
    dated = "date_unixtime" in first or ("date" in first and first.get("type") in ("message", "service"))
    return "messages" in item and (dated or str(item.get("type")).endswith(_CHAT_TYPES))


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """What people typed in each chat."""
    return reading.each(items, partial(_chat, reading), "a Telegram chat with a list of `messages`")


def _chat(reading: Reading, chat: dict[str, Any]) -> Iterator[Record]:
    title = label(chat.get("name"))
    conversation = label(chat.get("id")) or title or label(chat.get("type")) or "telegram"
    bot = f"user{conversation}" if chat.get("type") == "bot_chat" else None
    convert = partial(_message, reading, conversation, title, bot)
    return reading.each(chat["messages"], convert, "a Telegram message")


def _message(
    reading: Reading, conversation: str, title: str | None, bot: str | None, row: dict[str, Any]
) -> Iterator[Record]:
    if row.get("type", "message") != "message":
        reading.leave_out("notice")
    elif "forwarded_from" in row:  # null when the author's account is gone
        reading.leave_out("forwarded")
    elif row.get("via_bot"):
        reading.leave_out("bot")
    else:
        name, account = label(row.get("from")), label(row.get("from_id"))
        speaker = f"user{account}" if account and account.isdigit() else account or name or "unknown"
        yield Record(
            conversation,
            title,
            label(row.get("id")),
            speaker,
            name or speaker,
            "assistant" if speaker == bot else "user",
            reading.time(row.get("date_unixtime") or row.get("date")),
            message_text(row),
            reading.time(row.get("edited_unixtime") or row.get("edited")),
        )
