"""Claude Code transcripts, in which most rows of role `user` were not typed by anyone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memsift.readers import layout
from memsift.readers.io.fields import label, section, text_blocks, without_spans
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_BOOKKEEPING_KEYS = ("sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate")
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage", "toolUseResult")
_HUMAN_ORIGINS = (None, "human", "user")
_INJECTED_SPANS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_MACHINE_TEXT = re.compile(
    r"<(?:command-|local-command-|bash-|task-notification|teammate-message|user-prompt-submit-hook|tool_use_error)"
    r"|Caveat:|\[Request interrupted|Stop hook feedback:|Base directory for this skill:"
    r"|This session is being continued from a previous conversation",
    re.I,
)


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a row of a transcript."""
    is_turn = item.get("type") in ("user", "assistant") and "content" in section(item, "message")
    return is_turn or ("type" in item and any(key in item for key in _BOOKKEEPING_KEYS))


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """The prompts and replies of a transcript. Only their text is held while the file is read."""
    transcript = _Transcript(reading, layout.bare_name(reading.file.path.name))
    yield from reading.each(items, transcript.add, "a transcript row with a readable `message`")
    yield from transcript.visible()


@dataclass
class _Transcript:
    reading: Reading
    session: str
    records: list[Record] = field(default_factory=list)
    parents: dict[str, str | None] = field(default_factory=dict)
    prompts: list[str] = field(default_factory=list)  # the uuids of what was typed between turns
    stored: set[str] = field(default_factory=set)
    queue: list[Record] = field(default_factory=list)  # typed mid-turn, and not yet seen in a row of its own
    absorbed: list[Record] = field(default_factory=list)  # taken from the queue and already stored
    reply_id: str | None = None

    def add(self, row: dict[str, Any]) -> tuple[()]:
        self.session = label(section(row, "forkedFrom").get("sessionId") or row.get("sessionId")) or self.session
        kind, uuid, attachment = row.get("type"), label(row.get("uuid")), section(row, "attachment")
        if uuid in self.stored:
            return ()
        if uuid:
            self.parents[uuid] = label(row.get("parentUuid"))
        if kind == "queue-operation":
            self._queue_operation(row)
        elif kind not in ("user", "assistant") and attachment.get("type") != "queued_command":
            pass
        elif row.get("isSidechain"):
            self.reading.leave_out("subagent")
        elif kind == "assistant":
            self._reply(row)
        elif kind == "user":
            self._prompt(row, row["message"]["content"], mid_turn=False)
        elif attachment.get("commandMode", "prompt") == "prompt":
            self._prompt({**attachment, **row}, attachment["prompt"], mid_turn=True)
        return ()

    def visible(self) -> Iterator[Record]:
        """The records in order, with deletions for what a rewind replaced: a prompt typed again from the same place."""
        latest = {self.parents[prompt]: prompt for prompt in self.prompts}
        hidden = {prompt for prompt in self.prompts if (at := self.parents[prompt]) and latest[at] != prompt}
        current = next(
            (record.source_id for record in reversed(self.records) if record.source_id in self.parents), None
        )
        ancestors = dict(self.parents)
        while current in ancestors:
            hidden.discard(current)
            current = ancestors.pop(current)
        for uuid, parent in self.parents.items():
            if parent in hidden:
                hidden.add(uuid)
        for record in self.records:
            if record.source_id in hidden:
                self.reading.leave_out("hidden_branch")
                yield record.erased()
            else:
                yield record

    def _record(self, row: dict[str, Any], role: str, text: str) -> Record:
        who, sent = self.reading.speaker(role), self.reading.time(row.get("timestamp"))
        return Record(self.session, None, label(row.get("uuid")), who, who, role, sent, text)

    def _store(self, record: Record, row: dict[str, Any]) -> None:
        self.records.append(record)
        self.reply_id = None
        if uuid := label(row.get("uuid")):
            self.stored.add(uuid)

    def _reply(self, row: dict[str, Any]) -> None:
        message = row["message"]
        text = "\n\n".join(text_blocks(message["content"]))
        if not text or _is_generated(row) or message.get("model") == "<synthetic>":
            self.reading.leave_out("generated")
            return
        record = self._record(row, "assistant", text)
        if self.reply_id and self.reply_id == message.get("id"):
            begun = self.records.pop()
            whole = text if text.startswith(begun.text) else f"{begun.text}\n\n{text}"
            record = begun._replace(text=whole, revised_at=record.sent_at)
        self._store(record, row)
        self.reply_id = message.get("id")

    def _prompt(self, row: dict[str, Any], content: Any, *, mid_turn: bool) -> None:
        text = _typed(content)
        queued, absorbed = _take(self.queue, text), _take(self.absorbed, text)
        if not text or _is_generated(row):
            self.reading.leave_out("generated")
            if absorbed:
                self.records.remove(absorbed)
        elif not (absorbed and mid_turn):
            self._store(queued if queued and mid_turn else self._record(row, "user", text), row)
            if not mid_turn and (uuid := label(row.get("uuid"))):
                self.prompts.append(uuid)

    def _queue_operation(self, row: dict[str, Any]) -> None:
        text = _typed(row.get("content"))
        if row.get("operation") == "enqueue" and text and not _is_generated(row):
            # Named by its time, which every row that may follow it shares, and kept only for a short while.
            record = self._record(row, "user", text)
            self.queue = [*self.queue[-50:], record._replace(source_id=f"queued-{record.sent_at}-{len(text)}")]
        elif row.get("reason") == "absorbed_mid_turn":
            oldest = self.queue[0].text if self.queue and row.get("content") is None else text
            if queued := _take(self.queue, oldest):
                self._store(queued, row)
                self.absorbed = [*self.absorbed[-50:], queued]
        elif row.get("operation") == "dequeue":
            del self.queue[:1]


def _take(records: list[Record], text: str) -> Record | None:
    found = next((record for record in records if record.text == text), None)
    if found:
        records.remove(found)
    return found


def _is_generated(row: dict[str, Any]) -> bool:
    return any(row.get(flag) for flag in _MACHINE_FLAGS) or section(row, "origin").get("kind") not in _HUMAN_ORIGINS


def _typed(content: Any) -> str:
    texts = (without_spans(text, _INJECTED_SPANS) for text in text_blocks(content))
    return "\n\n".join(text for text in texts if text and not _MACHINE_TEXT.match(text))
