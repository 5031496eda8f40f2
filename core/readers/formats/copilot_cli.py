"""GitHub Copilot CLI sessions: a log of events, of which two kinds are the chat."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import label, with_offset
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_ROLES = {"user.message": "user", "assistant.message": "assistant"}
_MACHINE_SOURCES = ("skill-", "agent-", "schedule-", "system")
_MACHINE_TEXT = ("<skill-context", "<system_notification>")
_LOCAL_TIME = re.compile(r"<current_datetime>[^<>]*([-+])(\d\d):(\d\d)</current_datetime>")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is an event of a session."""
    return isinstance(item.get("data"), dict) and item.get("type") in ("session.start", "session.resume", *_ROLES)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and replies of a session, and deletions for those that were rewound."""
    path, reading.may_be_empty = reading.file.path, True
    name = layout.bare_name(path.name)
    session = _Session(reading, (path.parent.name if name == "events" else "") or name)
    reading.until_damage(reading.each(items, session.add, "an event with a `type` and readable `data`"))
    yield from session.records


@dataclass
class _Session:
    reading: Reading
    name: str
    records: list[Record] = field(default_factory=list)
    records_before: dict[str | None, int] = field(default_factory=dict)  # how many precede each event
    call: str | None = None  # the call to the model that the last record came from

    def add(self, row: dict[str, Any]) -> tuple[()]:
        kind = row["type"]
        self.records_before.setdefault(label(row.get("id")), len(self.records))
        if kind == "session.start":
            self.name = label(row["data"].get("sessionId")) or self.name
        elif kind == "session.snapshot_rewind" and (target := label(row["data"].get("upToEventId"))):
            self._rewind(self.records_before.get(target, len(self.records)))
        elif role := _ROLES.get(kind):
            self._message(role, row, row["data"])
        elif kind in ("system.message", "system.notification", "assistant.reasoning", "tool.execution_complete"):
            self.reading.leave_out("generated")
        return ()

    def _message(self, role: str, row: dict[str, Any], data: dict[str, Any]) -> None:
        text, call = label(data.get("content")) or "", label(data.get("apiCallId"))
        injected = str(data.get("source")).startswith(_MACHINE_SOURCES) or text.startswith(_MACHINE_TEXT)
        if row.get("agentId") or data.get("parentToolCallId"):
            self.reading.leave_out("subagent")
        elif not text or (role == "user" and (injected or data.get("isAutopilotContinuation"))):
            self.reading.leave_out("generated")
        elif role == "assistant" and call and call == self.call:
            begun, revised = self.records[-1], self.reading.time(row.get("timestamp"))
            self.records[-1] = begun._replace(text=f"{begun.text}\n\n{text}", revised_at=revised)
        else:
            who, sent = self.reading.speaker(role), self.reading.time(row.get("timestamp"))
            if local := _LOCAL_TIME.search(str(data.get("transformedContent"))):
                sent = with_offset(sent, int(f"{local[1]}1") * (60 * int(local[2]) + int(local[3])))
            self.records.append(Record(self.name, None, label(row.get("id")), who, who, role, sent, text))
            self.call = call if role == "assistant" else None

    def _rewind(self, kept: int) -> None:
        self.reading.leave_out("hidden_branch", sum(not record.deleted for record in self.records[kept:]))
        self.records[kept:], self.call = [record.erased() for record in self.records[kept:]], None
