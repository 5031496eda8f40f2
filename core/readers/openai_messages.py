"""OpenAI-style `messages` and ShareGPT `conversations`, whose keys often come mixed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from memsift.readers.fields import ROLES, first_message, label, text_blocks
from memsift.readers.reading import Reading
from memsift.readers.records import Record, short_digest

LISTS = ("messages", "conversations", "conversation")
_TURN_KEYS = {"role", "from", "content", "value", "name"}


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a list of turns, or the first turn of a bare list."""
    turns = (first_message(item, key) for key in LISTS)
    return _is_bare_turn(item) or any(
        "role" in turn or {"from", "value"} <= turn.keys() or _role(turn) for turn in turns
    )


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The turns of each conversation."""
    items = iter(items)
    first = list(islice(items, 1))
    chats: Iterable[Any] = chain(first, items)
    if first and _is_bare_turn(first[0]):
        chats = [{"messages": chats}]
    return reading.each(chats, partial(_conversation, reading, Counter()), "a conversation with a list of `messages`")


def _is_bare_turn(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() <= _TURN_KEYS and _role(item) is not None and len(item) > 1


def _role(turn: dict[str, Any]) -> str | None:
    return ROLES.get(str(turn.get("role") or turn.get("from")).strip().lower())


def _conversation(reading: Reading, seen: Counter[str], chat: dict[str, Any]) -> Iterator[Record]:
    turns = next((chat[key] for key in LISTS if chat.get(key) is not None), None)
    if not isinstance(turns, list | Iterator):
        raise TypeError("no list of turns")
    records = reading.each(turns, partial(_turn, reading), "a turn with a known `role` and its `content`")
    opening = list(islice(records, 4))
    # Ids are often row numbers, which recur in every file, so the first exchange names a conversation too. It stays
    # the same while the conversation grows.
    given = label(chat.get("conversation_id", chat.get("id")))
    name = short_digest(*[record.text for record in opening if record.role in ("user", "assistant")][:2])
    name = f"{given}/{name}" if given else name
    seen[name] += 1
    conversation = name if seen[name] == 1 else f"{name}/{seen[name]}"
    title = label(chat.get("title")) or given
    for record in chain(opening, records):
        yield Record(conversation, title, *record[2:])


def _turn(reading: Reading, turn: dict[str, Any]) -> Iterator[Record]:
    role = _role(turn)
    if role is None:
        raise ValueError("unknown role")
    text = "\n".join(text_blocks(turn.get("content") or turn.get("value") or turn.get("text")))
    if role in ("user", "assistant") and not text.startswith("<tool_response>"):
        who = (role == "user" and label(turn.get("name"))) or reading.speaker(role)
        yield Record(
            "", None, None, who, who, role, reading.time(turn.get("timestamp") or turn.get("created_at")), text
        )
    else:
        reading.leave_out("generated")
