"""OpenAI-style `messages` and ShareGPT `conversations`, whose keys often come mixed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from memsift.readers.io.fields import ROLES, first_message, label, text_blocks
from memsift.readers.io.files import DAMAGE
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import Record, frames, short_digest
from memsift.transforms.secrets.masking import SecretOptions, mask_messages

LISTS = ("messages", "conversations", "conversation")
_TURN_KEYS = {"role", "from", "content", "value", "name"}
_BATCH_CHARS = 2_000_000
_OPENING_CHARS = 2000


class _Chat(NamedTuple):
    given_id: str | None
    title: str | None
    turns: list[Record]
    place: tuple[int, int]  # its line and item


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
    seen: Counter[str] = Counter()
    batch: list[_Chat] = []
    size = 0
    try:
        for chat in reading.each(chats, partial(_chat, reading), "a conversation with a list of `messages`"):
            batch.append(chat)
            size += sum(len(turn.text) + 100 for turn in chat.turns)
            if size > _BATCH_CHARS:
                yield from _named(batch, seen, reading)
                batch, size = [], 0
    except (UnreadableError, *DAMAGE):  # the conversations before the damage are still good
        yield from _named(batch, seen, reading)
        raise
    yield from _named(batch, seen, reading)


def _is_bare_turn(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() <= _TURN_KEYS and _role(item) is not None and len(item) > 1


def _role(turn: dict[str, Any]) -> str | None:
    return ROLES.get(str(turn.get("role") or turn.get("from")).strip().lower())


def _chat(reading: Reading, item: dict[str, Any]) -> Iterator[_Chat]:
    turns = next((item[key] for key in LISTS if item.get(key) is not None), None)
    if not isinstance(turns, list | Iterator):
        raise TypeError("no list of turns")
    given, place = label(item.get("conversation_id", item.get("id"))), (reading.line, reading.item)
    records = list(reading.each(turns, partial(_turn, reading), "a turn with a known `role` and its `content`"))
    yield _Chat(given, label(item.get("title")) or given, records, place)


def _named(batch: list[_Chat], seen: Counter[str], reading: Reading) -> Iterator[Record]:
    """Ids are absent or mere row numbers, so the first exchange names a conversation, however long it grows."""
    here = reading.line, reading.item
    for chat, opening in zip(batch, _masked_openings(batch), strict=True):
        name = "/".join(filter(None, (chat.given_id, short_digest(*opening))))
        seen[name] += 1
        conversation = name if seen[name] == 1 else f"{name}/{seen[name]}"
        reading.line, reading.item = chat.place
        yield from (Record(conversation, chat.title, *turn[2:]) for turn in chat.turns)
    reading.line, reading.item = here


def _masked_openings(batch: list[_Chat]) -> list[list[str]]:
    """A digest of a password and the stored words around it would let the password be guessed."""
    turns = (Record(str(n), *turn[1:]) for n, chat in enumerate(batch) for turn in chat.turns[:2])
    openings: list[list[str]] = [[] for _ in batch]
    for frame in frames((turn._replace(text=turn.text[:_OPENING_CHARS]) for turn in turns), ""):
        for number, text in mask_messages(frame, SecretOptions()).select("conversation_id", "text").iter_rows():
            openings[int(number)].append(text)
    return openings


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
