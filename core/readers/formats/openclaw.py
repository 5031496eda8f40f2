"""OpenClaw sessions: trees of rows, in which a gateway wraps what any number of people typed."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import polars as pl

from memsift.readers import layout
from memsift.readers.formats import branches
from memsift.readers.io.fields import keyword, label, section, text_blocks, with_offset
from memsift.readers.io.files import UNDECODED
from memsift.readers.reading import NOT_UTF8, Reading
from memsift.readers.records import Record
from memsift.transforms.sentences import wrappers

_GENERATED = re.compile(
    r"\[(?:cron:|Inter-session message\]|Subagent |System Message\]|OpenClaw |Internal task)|Read HEARTBEAT\.md"
    r"|A new session was started via /new|Pre-compaction memory flush|A (?:background|subagent) task "
    r"|(?:A scheduled reminder has been triggered|An async command you ran earlier has completed)|/[a-z_]+$"
)
_SILENT_REPLIES = ("NO_REPLY", "HEARTBEAT_OK")
_REPLY_TAG = re.compile(r"\[\[\s*reply_to[^\[\]]*\]\]")
_QUEUED = re.compile(r"\n---\nQueued #\d+.*")
_METADATA = r"(?m)^(?:\[[^\n\]]*\] )?{}(?: \(untrusted metadata\):|: ⟦openclaw:ctx⟧)\s*```json\n((?s:.*?))\n```"
_SENDER, _CONVERSATION = (re.compile(_METADATA.format(name)) for name in ("Sender", "Conversation info"))
_OWN_CLIENT = re.compile(r"openclaw-[\w-]+|webchat(?:-ui)?|gateway-client|cli")
# Before it had metadata, the gateway named the sender in a last line, after the envelope, or inside it.
_NAMED_IN_TEXT = [
    re.compile(pattern, re.M)
    for pattern in (
        r"^\[from: (?P<name>[^\n\]]+?)(?: \((?P<id>[^()\n]+)\)| user id:(?P<number>\w+))?\]$",
        rf"^\[{wrappers.CHANNEL} [^\n\]]+\] (?P<name>[^\n:()]{{1,60}}) \((?P<id>[@+]?[\w.]+)\):",
        rf"^\[{wrappers.CHANNEL} [^\n\]]*(?:id:-|#|@g\.us)[^\n\]]*\] (?P<name>[^\n:]{{1,60}}): ",
        r"^\[Telegram (?P<name>[^\n\]]+?)(?: \(@(?P<id>\w+)\))? id:(?P<number>\d+)[^\n\]]*\]",
    )
]
_SURROGATE = re.compile("[\ud800-\udfff]")  # valid in JSON, but with no UTF-8 form
_CURRENT_MESSAGE = "[Current message - respond to this]"
_LOCAL_TIME = re.compile(r"(?m)^\[[^\n\]]*?(\d{4}-\d\d-\d\d \d\d:\d\d)[^\n\]]*\]")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is the header of a session, or one of its messages."""
    is_header = item.get("type") == "session" and "id" in item and ("cwd" in item or "version" in item)
    return is_header or (item.get("type") == "message" and "role" in section(item, "message"))


def read(items: Iterable[Any], reading: Reading, name: str | None = None) -> Iterator[Record]:
    """The visible branch of one session."""
    reading.may_be_empty = True
    session = _Session(reading, name or layout.bare_name(reading.file.path.name.partition(".jsonl")[0]))
    reading.until_damage(reading.each(items, session.add, "a session row with a readable `message`"))
    chain = branches.visible_chain(session.parents, session.tip, {})
    shown = [key for node in chain for key in session.keys.get(node, ())]
    yield from branches.snapshot(_unwrapped(session.records, reading), shown, None, reading)


@dataclass
class _Session:
    reading: Reading
    name: str
    records: dict[str, Record] = field(default_factory=dict)
    keys: dict[str, list[str]] = field(default_factory=dict)  # the records of each row
    parents: dict[str, str | None] = field(default_factory=dict)
    tip: str | None = None
    forked_at: int | None = None

    def add(self, row: dict[str, Any]) -> tuple[()]:
        kind, given = keyword(row["type"]), label(row.get("id"))
        node, previous = given or f"row {len(self.parents)}", next(reversed(self.parents), None)
        self.parents.setdefault(node, label(row["parentId"]) if "parentId" in row else previous)
        if kind in ("message", "branch_summary"):
            self.tip = node
        if kind == "session":
            self.name = given or self.name
            self.forked_at = self.reading.time(row.get("timestamp")) if row.get("parentSession") else None
        elif kind == "message":
            self._message(node, given, row["message"], row.get("timestamp") or row["message"].get("timestamp"))
        elif kind in ("custom_message", "compaction", "branch_summary"):
            self.reading.leave_out("generated")
        return ()

    def _message(self, node: str, given: str | None, message: dict[str, Any], time: Any) -> None:
        role, sent = keyword(message["role"]), self.reading.time(time)
        relayed = section(message, "provenance").get("kind") in ("inter_session", "internal_system")
        if role not in ("user", "assistant") or relayed:
            self.reading.leave_out("generated")
            return
        if sent and self.forked_at and sent < self.forked_at:
            self.reading.leave_out("inherited")
            return
        text = "\n".join(text_blocks(message.get("content")))
        # Messages that came while the agent was busy, from anyone, share one turn.
        parts = _QUEUED.split(text.replace("\xa0", " ")) if role == "user" else [text]
        self.keys[node] = [f"{node}/{number}" if number else node for number in range(len(parts))]
        for key, part in zip(self.keys[node], parts, strict=True):
            current = part.rpartition(_CURRENT_MESSAGE)[2].lstrip()
            sender = (_in_metadata(part) or _in_text(current)) if role == "user" else None
            handle, name = sender or (self.reading.speaker(role),) * 2
            self.records[key] = Record(self.name, None, given and key, handle, name, role, _local(sent, current), part)


def _metadata(block: re.Pattern[str], text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if (found := block.search(text)) and isinstance(fields := json.loads(found[1], strict=False), dict):
            return fields
    return {}


def _in_metadata(text: str) -> tuple[str, str] | None:
    """The sender's handle and name, unless it is the owner at one of the gateway's own clients."""
    about = _metadata(_CONVERSATION, text)
    sender = _metadata(_SENDER, text) or section(about, "sender") or {"name": about.get("sender")}
    name = next(filter(None, (label(sender.get(key)) for key in ("name", "label", "username", "e164", "id"))), None)
    handle = next(filter(None, (label(sender.get(key)) for key in ("username", "id", "e164", "label"))), None)
    handle = handle or label(about.get("sender_id")) or name
    return (handle, name) if handle and name and not _OWN_CLIENT.fullmatch(handle) else None


def _in_text(text: str) -> tuple[str, str] | None:
    for pattern in _NAMED_IN_TEXT:
        if found := pattern.search(text):
            parts = found.groupdict()
            return (parts.get("id") or parts.get("number") or parts["name"]).removeprefix("@"), parts["name"]
    return None


def _local(sent: int | None, text: str) -> int | None:
    """The stamp before a prompt is the sender's clock, whatever it calls the zone."""
    if sent and (stamp := _LOCAL_TIME.search(text)):
        with suppress(ValueError):
            minutes = (datetime.fromisoformat(stamp[1]).replace(tzinfo=UTC).timestamp() - sent / 1e6) / 60
            if abs(offset := 15 * round(minutes / 15)) <= 14 * 60 and abs(minutes - offset) < 3:
                return with_offset(sent, offset)
    return sent


def _unwrapped(records: dict[str, Record], reading: Reading) -> dict[str, Record]:
    """The records that hold someone's own words, with only those."""
    if any(record.role == "user" and UNDECODED.search(record.text) for record in records.values()):
        reading.fault("encoding", NOT_UTF8)
    texts = pl.Series([_SURROGATE.sub("\ufffd", record.text) for record in records.values()], dtype=pl.String)
    said = {}
    for (key, record), typed in zip(records.items(), wrappers.own_words(texts), strict=True):
        if record.role == "user":
            text = "" if _GENERATED.match(typed) else typed.removeprefix(f"{record.speaker_name}: ")
        else:
            text = "" if record.text in _SILENT_REPLIES else _REPLY_TAG.sub("", record.text).strip()
        if text:
            said[key] = record._replace(text=text)
        else:
            reading.leave_out("generated")
    return said
