"""ChatGPT's data export: conversations.json, or its numbered shards."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.formats import branches
from memsift.readers.io.fields import label, section
from memsift.readers.log import UnreadableError
from memsift.readers.reading import WRONG_SHAPE, Reading
from memsift.readers.records import Record, short_digest

_SPOKEN = {"text", "multimodal_text"}
# A named entity is marked up like a citation, but its name is part of the sentence.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]{0,80}", ?"([^"]{0,200})"[^\ue200\ue201]*\ue201')
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]*†[^【】]*】|【[\\w:]{1,24}】", re.ASCII)
_PLAIN_ID = re.compile(r"[\w-]{1,64}")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a ChatGPT conversation."""
    return "mapping" in item


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The visible branch of each conversation."""
    return reading.each(items, partial(_conversation, reading), "a ChatGPT conversation with a `mapping` of messages")


def _conversation(reading: Reading, chat: dict[str, Any]) -> Iterator[Record]:
    given_id = label(chat.get("conversation_id") or chat.get("id"))
    if not isinstance(chat.get("mapping"), dict):
        which = f" {given_id}" if given_id and _PLAIN_ID.fullmatch(given_id) else ""
        raise UnreadableError("malformed", f"conversation{which} has no `mapping` of messages")
    nodes = {key: node for key, node in chat["mapping"].items() if isinstance(node, dict)}
    title, started = label(chat.get("title")), reading.time(chat.get("create_time"))
    conversation = given_id or short_digest(started or title, next(iter(nodes), ""))
    records, times = {}, {}
    for key, node in nodes.items():
        if not (message := node.get("message")):
            continue
        try:
            times[key] = reading.time(message.get("create_time"))
            role = message["author"]["role"]
            if not _is_spoken(message, role):
                reading.leave_out("generated")
            elif text := _text(message, role):
                who = reading.speaker(role)
                records[key] = Record(conversation, title, key, who, who, role, times[key] or started, text)
            else:
                reading.leave_out("no_text")
        except WRONG_SHAPE:
            reading.fault("malformed", "holds a message without a readable `author` or `content`")
    if chat.get("is_do_not_remember"):
        reading.leave_out("do_not_remember", len(records))
        yield from (record.erased() for record in records.values())
        return
    chain = branches.visible_chain(_parents(nodes), chat.get("current_node"), times)
    yield from branches.snapshot(records, chain, reading.time(chat.get("update_time")), reading)


def _parents(nodes: dict[str, dict[str, Any]]) -> dict[str, str | None]:
    if any("parent" in node for node in nodes.values()):
        return {key: node.get("parent") for key, node in nodes.items()}
    adopted = {child: key for key, node in nodes.items() for child in node.get("children") or ()}
    return {key: adopted.get(key) for key in nodes}


def _is_spoken(message: dict[str, Any], role: str) -> bool:
    metadata = section(message, "metadata")
    return (
        role in ("user", "assistant")
        and message.get("recipient") in ("all", None)
        and section(message, "content").get("content_type", "text") in _SPOKEN
        and not metadata.get("is_visually_hidden_from_conversation")
        and not metadata.get("is_user_system_message")
    )


def _text(message: dict[str, Any], role: str) -> str:
    content = message.get("content") or {}
    parts = content.get("parts") or [content.get("text")]
    pieces = [
        part.get("text")
        if isinstance(part, dict) and part.get("content_type") in ("audio_transcription", "text")
        else part
        for part in (parts if isinstance(parts, list) else [parts])
    ]
    text = "\n".join(piece for piece in pieces if isinstance(piece, str) and piece)
    if role == "assistant" and ("\ue200" in text or "【" in text or "\ue203" in text):
        text = _CITATION.sub("", _ENTITY.sub(r"\1", text))
    return text.strip()
