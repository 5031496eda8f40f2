"""Claude.ai's data export, or one downloaded chat."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.formats import branches
from memsift.readers.io.fields import ROLES, label, text_blocks
from memsift.readers.log import UnreadableError
from memsift.readers.reading import WRONG_SHAPE, Reading
from memsift.readers.records import Record, short_digest

_ROOT = "00000000-0000-4000-8000-000000000000"
_MANIFEST_LIST = re.compile(r"file|link|url|download|part|batch|export", re.I)
_MESSAGE_KEYS = ("text", "content", "message", "messages", "body", "ts")
_FILLER = re.compile(r"(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a Claude.ai conversation."""
    return "chat_messages" in item or "data_files" in item or bool(_linked_zips(item))


def _linked_zips(item: dict[str, Any]) -> list[str]:
    """The zips that a manifest of download links names. A large export comes as such a manifest."""
    lists = (value for key, value in item.items() if isinstance(value, list) and _MANIFEST_LIST.search(key))
    entries = (entry.values() if isinstance(entry, dict) else [entry] for value in lists for entry in value[:100])
    linked = (list(map(str, values)) for values in entries if any(str(v).startswith("https://") for v in values))
    names = [value.partition("?")[0].rpartition("/")[2] for values in linked for value in values]
    return [name for name in names if name.endswith(".zip")] if item.keys().isdisjoint(_MESSAGE_KEYS) else []


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The visible branch of each conversation."""
    return reading.each(items, partial(_conversation, reading), "a Claude conversation with a list of `chat_messages`")


def _conversation(reading: Reading, chat: dict[str, Any]) -> Iterator[Record]:
    if "chat_messages" not in chat and recognises(chat):
        beside = (reading.file.find(reading.file.path.with_name(name)) for name in _linked_zips(chat))
        if reading.named or not any(beside):
            detail = (
                "is a manifest of download links and holds no chats; download the zips that it lists, and give those"
            )
            raise UnreadableError("links_only", detail)
        reading.may_be_empty = True
        return
    title = label(chat.get("name"))
    conversation = label(chat.get("uuid")) or short_digest(chat.get("created_at") or title)
    records: dict[str, Record] = {}
    parents: dict[str, str | None] = {_ROOT: None}
    times: dict[str, int | None] = {}
    previous = _ROOT
    for number, message in enumerate(chat["chat_messages"]):
        try:
            source_id = label(message.get("uuid"))
            key = source_id or str(number)
            # Messages from before the export had branches name no parent, and follow one another.
            parents[key], previous = label(message.get("parent_message_uuid")) or previous, key
            times[key] = reading.time(message.get("created_at"))
            role = ROLES[message["sender"]]
            if text := _text(message):
                who = reading.speaker(role)
                records[key] = Record(conversation, title, source_id, who, who, role, times[key], text)
            else:
                reading.leave_out("no_text")
        except WRONG_SHAPE:
            reading.fault("malformed", "holds a message without a readable `sender` or `content`")
    chain = branches.visible_chain(parents, chat.get("current_leaf_message_uuid"), times)
    yield from branches.snapshot(records, chain, reading.time(chat.get("updated_at")), reading)


def _text(message: dict[str, Any]) -> str:
    blocks = message.get("content")
    if not blocks:
        return _FILLER.sub("", message.get("text") or "").strip()
    texts = text_blocks(blocks)
    if not texts and isinstance(blocks, list):  # a voice note is the message only where nothing was typed
        notes = [block for block in blocks if isinstance(block, dict) and block.get("type") == "voice_note"]
        texts = text_blocks([note.get("text") for note in notes])
    return "\n\n".join(texts)
