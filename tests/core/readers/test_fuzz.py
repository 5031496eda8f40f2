"""Damaged exports never raise, never pass in silence, and never put their text in the log."""

import gzip
import random

import pytest
import zstandard

MARK = "quokka"
TIME = "2024-05-21T10:00:00Z"
BLOCKS = [{"type": "text", "text": MARK}]
CHATGPT_MESSAGE = {"author": {"role": "user"}, "create_time": 1.7e9, "content": {"parts": [MARK]}, "metadata": {}}
SAMPLES = {
    "native.jsonl": [{"text": MARK, "id": "1", "speaker": "ivo", "role": "user", "timestamp": TIME, "scope": "s"}] * 2,
    "rows.jsonl": [{"message": MARK, "author": "ivo", "date": "21/05/2024", "time": "10:00", "id": 1}] * 2,
    "chatgpt.json": [{"id": "c", "current_node": "a", "mapping": {"a": {"parent": None, "message": CHATGPT_MESSAGE}}}],
    "claude.json": [{"uuid": "c", "chat_messages": [{"uuid": "a", "sender": "human", "content": BLOCKS}]}],
    "ops/2024-05-21.json": [
        {"type": "message", "user": "U1", "ts": "1714557600.1", "text": MARK, "edited": {"ts": "1"}}
    ],
    "discord.json": {"guild": {}, "channel": {"id": "1"}, "messages": [{"content": MARK, "author": {"name": "ivo"}}]},
    "telegram.json": {"id": 1, "type": "personal_chat", "messages": [{"date": TIME, "from": "Ivo", "text": BLOCKS}]},
    "openai.jsonl": [{"id": 1, "messages": [{"role": "user", "content": BLOCKS}]}] * 2,
    "code.jsonl": [{"type": "user", "uuid": "a", "sessionId": "s", "timestamp": TIME, "message": {"content": BLOCKS}}]
    * 2,
    "codex.jsonl": [
        {"type": "session_meta", "timestamp": TIME, "payload": {"id": "t"}},
        {"type": "response_item", "timestamp": TIME, "payload": {"role": "user", "content": BLOCKS}},
    ],
    "takeout.json": [{"header": "Gemini", "title": f"Prompted {MARK}", "time": TIME, "safeHtmlItem": [{"html": "a"}]}],
    "takeout.html": '<html><div class="outer-cell"><div class="header-cell">Gemini</div><div class="content-cell">'
    f"Prompted {MARK}<br>21 May 2024, 10:00:00 GMT+2<br><p>a</p></div></div></html>",
    "gemini.jsonl": [{"sessionId": "s", "projectHash": "p"}, {"id": "a", "type": "user", "content": BLOCKS}],
    "cursor.jsonl": [{"role": "user", "message": {"content": BLOCKS}}] * 2,
    "copilot.jsonl": [{"type": "user.message", "id": "a", "timestamp": TIME, "data": {"content": MARK}}] * 2,
    "openclaw.jsonl": [
        {"type": "session", "id": "s", "cwd": "/"},
        {"type": "message", "id": "a", "parentId": "s", "message": {"role": "user", "content": BLOCKS}},
    ],
    "webui.json": [{"id": "c", "chat": {"history": {"messages": {"a": {"role": "user", "content": MARK}}}}}],
    "teams.json": [
        {"id": "1", "createdDateTime": TIME, "from": {"user": {"id": "u"}}, "body": {"content": MARK}}
        | {"channelIdentity": {"channelId": "c"}}
    ],
    "messenger.json": {
        "participants": [{"name": "Ivo"}],
        "messages": [{"sender_name": "Ivo", "timestamp_ms": 1.7e12, "content": MARK}],
        "title": "Ivo",
    },
    "chat.txt": f"[21.05.24, 10:00:00] Ivo: {MARK}\n[21.05.24, 10:00:01] Sol: {MARK}\n",
    "chat.csv": f'date,speaker,text\n21/05/2024 10:00,Ivo,"{MARK}"\n22/05/2024 10:00,Sol,{MARK}\n',
    "chat.zip": {"inner.zip": {"a.jsonl": [{"text": MARK}]}},
    "chat.gz": gzip.compress(f"speaker,text\nIvo,{MARK}".encode(), mtime=0),
    "chat.zst": zstandard.compress(f"speaker,text\nIvo,{MARK}".encode()),
}
ODD_VALUES = [None, True, -1, 1e308, 10**30, float("nan"), "", MARK, "\ud800", [], [[MARK]], [None], {}, {MARK: {}}]
ROUNDS = 40


def with_odd_value(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[key] = with_odd_value(copy[key], rng)
    return copy


def with_odd_bytes(data, rng):
    at = rng.randrange(len(data))
    inserted = rng.choice([b"", b'"', b"\\", b"[", b"}", b"\n", b"\0", b"\xff", b"9" * 5000, data[:at]])
    return data[:at] + inserted + data[at + rng.choice([0, 1, 9, len(data)]) :]


@pytest.mark.parametrize("name", SAMPLES)
def test_damage(load, encode, name):
    rng, sample = random.Random(name), SAMPLES[name]
    assert MARK in load({name: sample}).texts
    for _ in range(ROUNDS):
        if ".json" in name and rng.random() < 0.5:
            odd = with_odd_value(sample, rng)
            data = encode(name, odd if isinstance(odd, list | dict) else [odd])
        else:
            data = with_odd_bytes(encode(name, sample), rng)
        result = load({name: data})
        assert result.rows or result.log.skips or data == b"[]"
        assert all(row["speaker"] and row["speaker_name"] and row["conversation_id"] for row in result.rows)
        assert MARK not in repr([skip.detail for skip in result.log.skips if "`mapping`" not in skip.detail])
