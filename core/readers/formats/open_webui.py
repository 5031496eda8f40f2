"""Open WebUI's export of chats, each a tree of messages."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.formats import branches
from memsift.readers.io.fields import label, section, text_blocks
from memsift.readers.reading import WRONG_SHAPE, Reading
from memsift.readers.records import Record, short_digest

_WORKINGS = re.compile(
    r"""<details\s[^<>]*?type=["'](?:reasoning|tool_calls|code_interpreter)["'].*?(?:</details>|\Z)"""
    r"|\A\s*<think>.*?</think>",
    re.S,
)


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a chat, with or without the row of the database around it."""
    chat = section(item, "chat")
    has_tree = isinstance(section(chat or item, "history").get("messages"), dict)
    return has_tree or isinstance(chat.get("messages"), list)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The visible branch of each chat. An administrator's export holds the private chats of many accounts."""
    chats = reading.until_damage(reading.each(items, partial(_chat, reading), "a chat with `history.messages`"))
    shared = len({owner for owner, _ in chats if owner}) > 1
    for owner, records in chats:
        if not shared:
            yield from records
        elif not reading.options.include_private:
            reading.leave_out("private", len(records))
        else:
            account = owner or "unknown"
            for record in records:
                who = account if record.role == "user" else record.speaker
                yield record._replace(speaker=who, speaker_name=who, scope=f"{reading.scope}/{account}")


def _chat(reading: Reading, item: dict[str, Any]) -> Iterator[tuple[str | None, list[Record]]]:
    chat = section(item, "chat") or item
    history, title = section(chat, "history"), label(item.get("title") or chat.get("title"))
    nodes = history.get("messages")
    if not nodes:  # early chats have only the list of their visible messages
        listed = enumerate(chat["messages"] if nodes is None else chat.get("messages") or ())
        nodes = {label(node.get("id")) or str(number): {**node, "parentId": None} for number, node in listed}
    conversation = label(item.get("id")) or label(chat.get("id")) or _root(nodes) or short_digest(title)
    records: dict[str, Record] = {}
    parents: dict[str, str | None] = {}
    times: dict[str, int | None] = {}
    for key, node in nodes.items():
        try:
            parents[key], times[key] = label(node.get("parentId")), reading.time(node.get("timestamp"))
            if (role := node["role"]) not in ("user", "assistant"):
                reading.leave_out("generated")
            elif text := "\n".join(text_blocks(node.get("content"))) if role == "user" else _reply(node):
                who = reading.speaker(role)
                records[key] = Record(conversation, title, key, who, who, role, times[key], text)
            else:
                reading.leave_out("no_text")
        except WRONG_SHAPE:
            reading.fault("malformed", "holds a message without a readable `role` or `content`")
    chain = branches.visible_chain(parents, label(history.get("currentId")), times)
    updated = reading.time(item.get("updated_at"))
    yield label(item.get("user_id")), list(branches.snapshot(records, chain, updated, reading))


def _root(nodes: dict[str, Any]) -> str | None:
    """The id of the earliest message, which names a chat that has no id. A mere position does not."""
    roots = (node for node in nodes.values() if isinstance(node, dict) and not node.get("parentId"))
    return label(min(roots, key=lambda node: node.get("timestamp") or 0, default={}).get("id"))


def _reply(node: dict[str, Any]) -> str:
    """`content` and `output` repeat each other, and either may be empty."""
    if text := _WORKINGS.sub("", "\n".join(text_blocks(node.get("content")))).strip():
        return text
    messages = [part for part in node.get("output") or () if part.get("type") == "message"]
    return "\n\n".join(text for message in messages for text in text_blocks(message.get("content")))
