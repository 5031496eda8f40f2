"""Gemini CLI sessions: one JSON object, or a log of rows that add, replace and rewind messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import keyword, label, section, text_blocks, without_spans
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_ROLES = {"user": "user", "gemini": "assistant"}
_GENERATED = {
    "user": re.compile(
        r"<(?:session_context|hook_context|state_snapshot|scratchpad)>|/[\w:-]+(?:\s|$)|\?"
        r"|(?:System: )?Please continue\.$"
        r"|System: Potential loop detected|I ran the following shell command:|This is the Gemini CLI\. We are setting"
        r"|Here is (?:the user's editor context|a summary of changes in the user's editor context)"
    ),
    "assistant": re.compile(r"Got it\. Thanks for the (?:additional )?context!$"),
}
_FILES_START = "--- Content from referenced files ---"
_MESSAGE = "a Gemini CLI message with an `id` and a `type`"


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is the header of a session, or a row that only a session has."""
    is_reply = item.get("type") == "gemini" and {"id", "content"} <= item.keys()
    return {"sessionId", "projectHash"} <= item.keys() or "$set" in item or is_reply


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and replies of a session, and deletions for those that were rewound."""
    session = _Session(reading)
    reading.until_damage(reading.each(items, session.add, _MESSAGE))
    header, reading.may_be_empty = session.header, True
    if header.get("kind") == "subagent":
        reading.leave_out("subagent", max(len(session.messages), 1))
        return
    conversation = label(header.get("sessionId")) or layout.bare_name(reading.file.path.name)
    rewound = [record.erased() for key, record in session.rewound.items() if record and key not in session.messages]
    reading.leave_out("hidden_branch", len(rewound))
    reading.leave_out("generated", sum(record is None for record in session.messages.values()))
    for record in filter(None, (*session.messages.values(), *rewound)):
        yield record._replace(conversation_id=conversation)


@dataclass
class _Session:
    reading: Reading
    header: dict[str, Any] = field(default_factory=dict)
    messages: dict[str, Record | None] = field(default_factory=dict)  # None for what nobody said
    rewound: dict[str, Record | None] = field(default_factory=dict)

    def add(self, row: dict[str, Any]) -> Iterable[None]:
        if "$rewindTo" in row:
            while row["$rewindTo"] in self.messages:
                self.rewound.update([self.messages.popitem()])
            return ()
        if "$set" not in row and "sessionId" not in row:
            return self._message(row)
        self.header = self.header or ({} if "$set" in row else row)
        # Compression sets a list without the early turns, which were said all the same. So a list only adds.
        return self.reading.each((section(row, "$set") or row).get("messages") or (), self._message, _MESSAGE)

    def _message(self, row: dict[str, Any]) -> tuple[()]:
        key, role = str(row["id"]), _ROLES.get(keyword(row["type"]))
        self.messages[key] = None
        if role and (text := _text(row.get("displayContent") or row.get("content"), role)):
            who = self.reading.speaker(role)
            self.messages[key] = Record("", None, key, who, who, role, self.reading.time(row.get("timestamp")), text)
        return ()


def _text(content: Any, role: str) -> str:
    parts = content if isinstance(content, list) else [content]
    if any(isinstance(part, dict) and "functionResponse" in part for part in parts):
        return ""  # what follows a tool's result is the file that it read
    text = "\n".join(text_blocks([part for part in parts if not (isinstance(part, dict) and part.get("thought"))]))
    if role == "user":
        text = without_spans(text.partition(_FILES_START)[0], ("hook_context",))
    return "" if _GENERATED[role].match(text) else text
