"""Cursor's agent transcripts, as JSON Lines or in the older plain text."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import section, text_blocks
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_TIMESTAMP = re.compile(r"<timestamp>([^<>]*)</timestamp>")
_OFFSET = re.compile(r"\((?:UTC|GMT)(?:([-+−])(\d\d?)(?::?(\d\d))?)?\)")
# An attached file may show these tags too, but comes before the prompt.
_QUERY = re.compile(r"(?s:.*)(?:^|>)[ \t]*<user_query>(?P<typed>(?s:.*))</user_query>", re.M)
_GENERATED = re.compile(
    r"Briefly inform the user about the task result|Perform any necessary follow-up actions|<[a-z]+(?:_[a-z]+)+[ >]"
)
_TEXT_START = re.compile(r"\s*user:[ \t]*\n(?s:.*?)(?:<user_query>|\nassistant:[ \t]*\n)")
_TEXT_SECTIONS = ("[Thinking]", "[Tool call]", "[Tool result]")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a row of a transcript."""
    is_turn = item.get("role") in ("user", "assistant") and "content" in section(item, "message")
    return (is_turn and "type" not in item) or item.get("type") == "turn_ended"


def recognises_text(head: str) -> bool:
    """Whether this is the start of a transcript in plain text."""
    return _TEXT_START.match(head) is not None


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and replies. Each row of a reply is a message, so that it keeps its identity as the file grows."""
    reading.may_be_empty = True
    if reading.file.path.parent.name == "subagents":
        reading.leave_out("subagent", sum(1 for _ in items))
        return
    convert = partial(_turn, reading, layout.bare_name(reading.file.path.name))
    yield from reading.each(items, convert, "a transcript row with a readable `message`")


def read_text(reading: Reading) -> Iterator[Record]:
    """The same for plain text."""
    return read(_text_rows(reading), reading)


def _turn(reading: Reading, conversation: str, row: dict[str, Any]) -> Iterator[Record]:
    if "role" not in row and "type" in row:
        return
    role, sent = row["role"], None
    text = "\n".join(text_blocks(row["message"]["content"]))
    if role == "user":
        query = _QUERY.match(text)
        if stamp := _TIMESTAMP.search(text, 0, query.start("typed") if query else 100):
            sent = reading.time(_OFFSET.sub(_iso_offset, stamp[1]))
        text = (query["typed"] if query else _TIMESTAMP.sub("", text, 1)).strip()
    else:
        text = text.removesuffix("[REDACTED]").strip()
    if not text or role not in ("user", "assistant") or (role == "user" and _GENERATED.match(text)):
        reading.leave_out("generated")
    else:
        who = reading.speaker(role)
        yield Record(conversation, None, None, who, who, role, sent, text)


def _iso_offset(offset: re.Match[str]) -> str:
    return f"{'+' if offset[1] in ('+', None) else '-'}{int(offset[2] or 0):02}:{offset[3] or '00'}"


def _text_rows(reading: Reading) -> Iterator[dict[str, Any]]:
    with reading.file.open_text(reading.options) as text:
        for (_, role), lines in groupby(_said_lines(reading.lines(text), reading), key=lambda line: line[:2]):
            yield {"role": role, "message": {"content": "".join(line for _, _, line in lines)}}


def _said_lines(lines: Iterable[str], reading: Reading) -> Iterator[tuple[int, str, str]]:
    """Each line with the number and role of its turn. A section of a reply goes on while its lines are indented."""
    turn, role, in_query, in_section = 0, "", False, False
    for line in lines:
        if not in_query and line.strip("\ufeff").rstrip() in ("user:", "assistant:"):
            turn, role, in_section = turn + 1, line.strip("\ufeff").rstrip()[:-1], False
        elif role == "assistant" and line.startswith(_TEXT_SECTIONS):
            in_section = True
            reading.leave_out("generated")
        elif role and not (in_section and line[0].isspace()):
            in_section = False
            in_query = role == "user" and (in_query or "<user_query>" in line) and "</user_query>" not in line
            yield turn, role, line
