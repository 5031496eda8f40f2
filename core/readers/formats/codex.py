"""Codex rollouts, which store most turns twice: as an event, and as what the model was sent."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import label, section, text_blocks
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_EVENT_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_INJECTED = re.compile(
    r"<(?:[a-z]+(?:[_ ][a-z]+)++|skills?|/?image|INSTRUCTIONS)\b(?s:.*)>$|# AGENTS\.md"
    r"|Another language model started to solve|Warning: (?:apply_patch|The maximum number of unified exec)"
)
_EDITOR_PREAMBLE_END = "## My request for Codex:"
# A fork writes its parent's turns in one burst; the first longer pause ends them.
_BURST_MICROSECONDS = 500_000


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a row of a rollout. The earliest rollouts have no `payload` around their rows."""
    early_header = {"id", "timestamp", "instructions"} <= item.keys() or item.get("record_type") == "state"
    return early_header or (item.get("type") in _ROW_TYPES and "payload" in item)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and replies of a rollout, each once."""
    rollout = _Rollout(reading, layout.bare_name(reading.file.path.name))
    yield from reading.each(items, rollout.add, "a rollout row with a readable `payload`")
    yield from rollout.visible()


@dataclass
class _Turn:
    record: Record
    forms: set[str]  # "event", "item" or both
    inherited: bool


@dataclass
class _Rollout:
    reading: Reading
    thread: str
    header: dict[str, Any] | None = None
    turns: list[_Turn] = field(default_factory=list)
    copying_since: int | None = None  # the time of the latest row, while a fork's copied rows last

    def add(self, row: dict[str, Any]) -> tuple[()]:
        kind, payload, sent = row.get("type"), row.get("payload", row), self.reading.time(row.get("timestamp"))
        if self.copying_since and sent:
            in_burst = sent <= self.copying_since + _BURST_MICROSECONDS
            self.copying_since = max(sent, self.copying_since) if in_burst else None
        if self.header is None and (kind == "session_meta" or "instructions" in row):
            self.header, self.thread = payload, label(payload.get("id")) or self.thread
            self.copying_since = sent if payload.get("forked_from_id") else None
        elif kind == "event_msg":
            event = payload["item"] if payload.get("type") == "item_completed" else payload
            if role := _EVENT_ROLES.get(event.get("type")):
                self._turn("event", role, event.get("message") or event.get("content") or event.get("text"), sent)
            elif event.get("type") == "thread_rolled_back":
                self._roll_back(event["num_turns"])
        elif kind in ("response_item", "message") and payload.get("role") in ("user", "assistant"):
            self._turn("item", payload["role"], payload.get("content"), sent)
        return ()

    def visible(self) -> Iterator[Record]:
        header = self.header or {}
        if header.get("parent_thread_id") or "subagent" in section(header, "source"):
            self.reading.leave_out("subagent", max(len(self.turns), 1))
            return
        has_events = any(turn.record.role == "user" and "event" in turn.forms for turn in self.turns)
        for turn in self.turns:
            if turn.inherited:
                self.reading.leave_out("inherited")
            elif has_events and turn.record.role == "user" and "event" not in turn.forms:
                self.reading.leave_out("generated")
            else:
                yield turn.record

    def _turn(self, form: str, role: str, content: Any, sent: int | None) -> None:
        texts = text_blocks(content)
        if role == "user":
            texts = [text.rpartition(_EDITOR_PREAMBLE_END)[2].strip() for text in texts if not _INJECTED.match(text)]
        if not (text := "\n".join(texts)):
            self.reading.leave_out("generated")
            return
        who = self.reading.speaker(role)
        record = Record(self.thread, None, None, who, who, role, sent, text)
        for turn in reversed(self.turns[-4:]):
            if turn.record.role != role:
                break
            if form not in turn.forms and "".join(turn.record.text.split()) == "".join(text.split()):
                turn.forms.add(form)
                if role == "user" and form == "event":
                    turn.record = record
                return
        self.turns.append(_Turn(record, {form}, self.copying_since is not None))

    def _roll_back(self, prompts: int) -> None:
        for turn in reversed(self.turns):
            if prompts <= 0:
                break
            if not turn.record.deleted:
                prompts -= turn.record.role == "user" and "event" in turn.forms
                turn.record = turn.record.erased()
                self.reading.leave_out("hidden_branch")
