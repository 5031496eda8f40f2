"""Codex rollouts, which store most turns twice: as an event, and as what the model was sent."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import label, section, text_blocks
from memsift.readers.io.files import DAMAGE, GZIP, ZSTD, File, decompressed
from memsift.readers.io.json_items import json_lines
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import FINAL, Record

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_FOLDERS = ("sessions", "archived_sessions")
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
_EDITOR_PREAMBLE_END = re.compile(r"## My request for Codex:|^## My request:", re.M)
# A fork writes its parent's turns in one burst; the first longer pause ends them.
_BURST_MICROSECONDS = 500_000


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a row of a rollout. The earliest rollouts have no `payload` around their rows."""
    early_header = {"id", "timestamp", "instructions"} <= item.keys() or item.get("record_type") == "state"
    return early_header or (item.get("type") in _ROW_TYPES and "payload" in item)


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and replies of a rollout, each once."""
    rollout = _Rollout(reading, layout.bare_name(reading.file.path.name))
    rollout.read(items)
    yield from rollout.visible()
    yield from _reverted(rollout)


def _reverted(rollout: "_Rollout") -> Iterator[Record]:
    """A revert leaves a thread's files whole, and starts another that says how much of them still counts."""
    header, reading = rollout.header or {}, rollout.reading
    if not (header.get("history_base") or f"{rollout.thread}_" in reading.file.path.name) or rollout.is_subagent:
        return
    kept = section(header, "history_base").get("end_ordinal_exclusive") or rollout.first_ordinal
    said_again = {turn.record for turn in rollout.turns}
    for file in _files_of_thread(reading.file, rollout.thread):
        earlier = _Rollout(replace(reading.silenced(), file=file), "")
        with suppress(UnreadableError, *DAMAGE), _unpacked(file).open_text(reading.options) as text:
            earlier.read(json_lines(earlier.reading.lines(text), earlier.reading))
        if earlier.thread != rollout.thread or (earlier.begun_at or 0) >= (rollout.begun_at or 0):
            continue
        for turn in earlier.turns:
            if turn.ordinal is not None and turn.ordinal >= kept and turn.record not in said_again:
                reading.leave_out("hidden_branch")
                yield turn.record.erased()


def _files_of_thread(file: File, thread: str) -> Iterator[File]:
    """Each file lies in the folder of the day it was begun, or in the archive."""
    home = next((folder.parent for folder in file.path.parents if folder.name in _FOLDERS), None)
    for folder in [home / name for name in _FOLDERS] if home else [file.path.parent]:
        for path in sorted(path for path in file.below(folder) if thread in path.name and path != file.path):
            if other := file.find(path):
                yield other


def _unpacked(file: File) -> File:
    with file.open() as stream:
        magic = stream.peek(4)[:4]
    return decompressed(file, magic) if magic.startswith((GZIP, ZSTD)) else file


@dataclass
class _Turn:
    record: Record
    forms: set[str]  # "event", "item" or both
    inherited: bool
    ordinal: int | None  # its row's place in the thread's history, in releases that number rows


@dataclass
class _Rollout:
    reading: Reading
    thread: str
    header: dict[str, Any] | None = None
    turns: list[_Turn] = field(default_factory=list)
    copying_since: int | None = None  # the time of the latest row, while a fork's copied rows last

    begun_at: int | None = None
    first_ordinal: int = 0
    ordinal: int | None = None
    forgetful: bool = False  # whether the user has switched Codex's own memory off for this thread
    switched_at: int | None = None  # when that last changed, if it has

    @property
    def is_subagent(self) -> bool:
        header = self.header or {}
        return bool(header.get("parent_thread_id")) or "subagent" in section(header, "source")

    def read(self, items: Iterable[Any]) -> None:
        self.reading.until_damage(self.reading.each(items, self.add, "a rollout row with a readable `payload`"))

    def add(self, row: dict[str, Any]) -> tuple[()]:
        self.ordinal = int(row["ordinal"]) if row.get("ordinal") is not None else None
        kind, payload, sent = row.get("type"), row.get("payload", row), self.reading.time(row.get("timestamp"))
        if self.copying_since and sent:
            in_burst = sent <= self.copying_since + _BURST_MICROSECONDS
            self.copying_since = max(sent, self.copying_since) if in_burst else None
        if self.header is None and (kind == "session_meta" or "instructions" in row):
            self.header, self.thread = payload, label(payload.get("id")) or self.thread
            # A fork that points to its parent's history has no copy of it.
            self.copying_since = sent if payload.get("forked_from_id") and not payload.get("history_base") else None
            self.begun_at, self.first_ordinal = sent, self.ordinal or 0
            self.forgetful = payload.get("memory_mode") == "disabled"
        elif kind == "session_meta" and payload.get("id") == self.thread and (mode := payload.get("memory_mode")):
            if self.forgetful != (mode == "disabled"):
                self.forgetful, self.switched_at = not self.forgetful, sent or FINAL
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
        if self.is_subagent:
            self.reading.leave_out("subagent", max(len(self.turns), 1))
            return
        if self.forgetful:
            self.reading.leave_out("do_not_remember", max(len(self.turns), 1))
            if self.switched_at:  # an earlier run may have stored them
                yield from (turn.record.erased(self.switched_at) for turn in self.turns)
            return
        has_events = any(turn.record.role == "user" and "event" in turn.forms for turn in self.turns)
        for turn in self.turns:
            if turn.inherited:
                self.reading.leave_out("inherited")
            elif has_events and turn.record.role == "user" and "event" not in turn.forms:
                self.reading.leave_out("generated")
            else:
                yield turn.record if turn.record.deleted else turn.record._replace(revised_at=self.switched_at)

    def _turn(self, form: str, role: str, content: Any, sent: int | None) -> None:
        texts = text_blocks(content)
        if role == "user":
            texts = [_EDITOR_PREAMBLE_END.split(text)[-1].strip() for text in texts if not _INJECTED.match(text)]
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
        self.turns.append(_Turn(record, {form}, self.copying_since is not None, self.ordinal))

    def _roll_back(self, prompts: int) -> None:
        for turn in reversed(self.turns):
            if prompts <= 0:
                break
            if not turn.record.deleted:
                prompts -= turn.record.role == "user" and "event" in turn.forms
                turn.record = turn.record.erased()
                self.reading.leave_out("hidden_branch")
