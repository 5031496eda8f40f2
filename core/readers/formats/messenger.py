"""Messenger and Instagram chats from "Download your information", and Messenger's download of encrypted chats."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import first_message, label
from memsift.readers.reading import Reading
from memsift.readers.records import Record, short_digest

# Notices look like any message. These are the English ones, which stand alone or follow someone's name.
_NOTICE = re.compile(
    r"(?:Reacted \S+ to your message|Liked a message|The video (?:call|chat) ended|This poll is no longer available"
    r"|(?:Audio|Video) call (?:started|ended)|You are now connected on Messenger|Say hi to your new Facebook friend.*"
    r"|You can now (?:message and call|call) each other.*|Message unavailable)\.?"
)
_NOTICE_AFTER_NAME = re.compile(
    r"(?P<name>[^\n]{1,60}?) (?:reacted \S+ to your message|(?:liked|pinned|unpinned|unsent) a message"
    r"|(?:sent|shared) (?:an attachment|a (?:photo|video|link|sticker|story|post|reel|GIF|voice message|live location))"
    r"|sent \d+ (?:photos|videos|attachments)|created (?:a poll: .*|the group)"
    r"|(?:voted for|changed \w+ vote to) .* poll.*"
    r"|(?:left|joined) the (?:group|call|video (?:call|chat))|(?:added|removed) .+ (?:to|from) the (?:group|chat)"
    r"|named the group .+|changed the (?:group (?:photo|name)|(?:chat )?theme|chat colou?rs)(?: to .+)?"
    r"|(?:set|cleared) (?:the|your|his|her|their)(?: own)? (?:nickname|emoji|quick reaction)\b.*"
    r"|started (?:a|an) (?:audio |video )?(?:call|chat)"
    r"|missed (?:your|a) (?:video )?(?:call|chat)(?: (?:from|with) .+)?"
    r"|waved (?:at .+|hello to the group))[.!]?"
)
_FORMER_ACCOUNTS = ("facebook user", "instagram user", "")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a chat."""
    first = first_message(item)
    named = "thread_path" in item or "threadName" in item or {"sender_name", "timestamp_ms"} <= first.keys()
    return "messages" in item and (named or ("participants" in item and "senderName" in first))


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """What people typed in each chat, oldest first."""
    reading.may_be_empty = True
    # A chat's name and path follow its messages, so those of a large file are known only at its end.
    chats = reading.until_damage(reading.each(items, partial(_chat, reading), "a chat with a list of `messages`"))
    for chat, records in chats:
        conversation, title = _identity(chat, reading)
        for record in sorted(records if "threadName" in chat else records[::-1], key=lambda r: r.sent_at or 0):
            # Everyone who has left the service has the same name.
            former = f"former member of {conversation}" if record.speaker.lower() in _FORMER_ACCOUNTS else None
            handle, name = former or record.speaker, record.speaker or "unknown"
            yield Record(conversation, title, None, handle, name, *record[5:])


def _chat(reading: Reading, chat: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[Record]]]:
    convert = partial(_message, reading, _people(chat))
    yield chat, reading.until_damage(reading.each(chat["messages"], convert, "a message with a sender"))


def _people(chat: dict[str, Any]) -> list[str]:
    listed = chat.get("participants") or ()
    return [_decoded(entry.get("name") or "") if isinstance(entry, dict) else entry for entry in listed]


def _identity(chat: dict[str, Any], reading: Reading) -> tuple[str, str | None]:
    """A chat's id and title. Its folder changes when it is archived or renamed, but for the number at its end."""
    path = reading.file.path
    if name := label(chat.get("threadName")):
        title = re.sub(r"_\d+$", "", name)  # its place in this download
        return short_digest(title, *sorted(_people(chat))), title
    title = _decoded(chat.get("title") or "")
    folder = label(chat.get("thread_path")) or (path.parent.name if layout.is_messenger_part(path) else "")
    if number := re.search(r"_(\d+)$", folder):
        return number[1], title or None
    return folder.rpartition("/")[2] or short_digest(title, *sorted(_people(chat))), title or None


def _message(reading: Reading, people: list[str], row: dict[str, Any]) -> Iterator[Record]:
    if "senderName" in row:
        name, text, time = row["senderName"].strip(), (row.get("text") or "").strip(), row.get("timestamp")
    else:
        name, text, time = _decoded(row["sender_name"]), _decoded(row.get("content") or ""), row.get("timestamp_ms")
    is_event = row.get("type") in ("Call", "Subscribe", "Unsubscribe", "placeholder") or "call_duration" in row
    if is_event or row.get("is_unsent") or row.get("isUnsent") or _is_notice(text, [name, *people]):
        reading.leave_out("notice")
    elif text and text == _decoded((row.get("share") or {}).get("share_text") or ""):
        reading.leave_out("forwarded")
    else:
        yield Record("", None, None, name, name, "user", reading.time(time), text.removesuffix(" (edited)"))


def _is_notice(text: str, people: list[str]) -> bool:
    if len(text) > 400:
        return False
    if notice := _NOTICE_AFTER_NAME.fullmatch(text):
        return any(f"{name} ".startswith(f"{notice['name']} ") for name in ("You", "A contact", *people))
    return _NOTICE.fullmatch(text) is not None


def _decoded(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    with suppress(UnicodeError):
        text = unicodedata.normalize("NFC", text).encode("latin-1").decode()
    return text.strip()
