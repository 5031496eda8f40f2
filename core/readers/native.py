"""memsift's own format: one message on each line."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.fields import ROLES, label
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import FINAL, Record

# Speakers that stand for a role when none is given. "Ai" and "Claude" are people's names too.
_ROLE_SPEAKERS = {name: ROLES[name] for name in ("assistant", "chatgpt", "gpt", "bot", "system", "tool")}
_YES = {"true", "1", "1.0", "yes", "y", "t"}


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a native row, or the deletion of one."""
    return "text" in item or ("deleted" in item and "id" in item and "name" not in item)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """One record for each row."""
    return reading.each(items, partial(message, reading), "an object with a string under `text`")


def message(reading: Reading, row: dict[str, Any]) -> tuple[Record]:
    """The record of a row that has the native fields."""
    get = row.get
    source_id = label(get("id"))
    deleted = "deleted" in row and str(row["deleted"]).strip().lower() in _YES
    text = (get("text") if deleted and source_id else row["text"]) or ""
    if not isinstance(text, str):
        text = label(text) or ""
    name = label(get("speaker_name"))
    speaker = label(get("speaker")) or name
    stated = label(get("role"))
    role = ROLES.get(stated.lower()) if stated else _ROLE_SPEAKERS.get((speaker or "").lower(), "user")
    if role is None:
        raise UnreadableError("malformed", "has a `role` other than user, assistant, system or tool")
    speaker = speaker or reading.speaker(role)
    edited = reading.time(row["edited_at"]) if "edited_at" in row else None
    record = Record(
        label(get("conversation")) or "default",
        None,
        source_id,
        speaker,
        name or speaker,
        role,
        reading.time(get("timestamp")),
        text,
        edited,
        False,
        label(get("scope")),
    )
    return (record.erased(edited or FINAL) if deleted else record,)
