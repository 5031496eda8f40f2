"""Gemini CLI, Cursor, Copilot CLI and OpenClaw, and Codex threads that span several files."""

import json
import sqlite3
from contextlib import closing

import pytest
import zstandard


def at(second):
    return f"2026-03-02T10:00:{second:02}Z"


def gemini(key, kind, content, **more):
    return {"id": key, "timestamp": at(int(key)), "type": kind, "content": content, **more}


GEMINI_HEADER = {"sessionId": "g", "projectHash": "ab"}


def test_gemini_cli_replays_its_rows(load):
    rows = [
        GEMINI_HEADER,
        gemini("1", "user", "<session_context>\nI am a tool.</session_context>"),
        gemini("2", "user", [{"text": "See @a.md"}, {"text": "--- Content from referenced files ---"}, "I am a file."]),
        gemini("3", "gemini", ""),
        gemini("3", "gemini", [{"text": "Hmm.", "thought": True}, {"text": "Seen."}]),
        gemini("4", "user", [{"functionResponse": {}}, {"text": "I am a result."}]),
        gemini("5", "user", "I am an expanded command.", displayContent=[{"text": "/srv/app is mine"}]),
        gemini("6", "info", "Updated."),
        gemini("7", "user", "Rewound."),
        {"$rewindTo": "6"},
        {"$set": {"messages": [gemini("8", "user", "<state_snapshot>x"), gemini("9", "user", "Only listed.")]}},
    ]
    result = load({"chats/session-1.jsonl": rows, "logs.json": [{"sessionId": "g", "type": "user", "message": "x"}]})
    assert result.texts == ["See @a.md", "Seen.", "/srv/app is mine", "Only listed."]
    assert (result.left_out, result.causes) == ({"generated": 3, "hidden_branch": 1, "side_file": 1}, [])
    earlier = {**GEMINI_HEADER, "messages": [rows[2], rows[8]]}
    assert load({"session-1.json": earlier, "session-1.jsonl": rows}).surviving == sorted(result.texts)


def test_a_gemini_subagent_is_known_even_at_the_end_of_a_large_file(load):
    result = load(
        {"s.json": {**GEMINI_HEADER, "messages": [gemini("1", "user", "x" * 9000)] * 300, "kind": "subagent"}}
    )
    assert (result.rows, list(result.left_out), result.causes) == ([], ["subagent"], [])


def cursor(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, {"type": "tool_use", "input": {}}]}}


def test_cursor_keeps_the_query_and_its_offset(load):
    stamp = "<timestamp>Monday, Mar 2, 2026, 3:30 PM (UTC+5:30)</timestamp>\n"
    attached = "<attached_files>\n<user_query>I am a file.</user_query>\n</attached_files>\n"
    rows = [
        cursor("user", f"{stamp}{attached}<user_query>\nI parse <user_query> tags.\n</user_query>"),
        cursor("assistant", "On it.\n\n[REDACTED]"),
        cursor("assistant", "[REDACTED]"),
        {"type": "turn_ended"},
        cursor(
            "user",
            "<user_query>Briefly inform the user about the task result</user_query>",
        ),
        {"role": "user", "message": {"content": "No tags."}},
    ]
    result = load({"t1/t1.jsonl": rows, "t1/subagents/t2.jsonl": rows[:2]})
    assert result.texts == ["I parse <user_query> tags.", "On it.", "No tags."]
    assert (result.times[0], result.column("utc_offset")[0]) == ("2026-03-02T10:00:00", 330)
    assert (result.left_out, result.causes) == ({"generated": 2, "subagent": 2}, [])


def test_cursor_in_plain_text(load):
    text = (
        "user:\n<user_query>\nOur log says\nassistant:\nand stops.\n</user_query>\n\n"
        "assistant:\n[Thinking] Hmm.\n  More.\n[Tool call] Read\n  path: a\nFixed.\n\nuser:\nThanks\n"
    )
    result = load({"t1.txt": text})
    assert result.texts == ["Our log says\nassistant:\nand stops.", "Fixed.", "Thanks"]
    assert result.column("role") == ["user", "assistant", "user"]


def test_copilot_cli(load):
    local = "<current_datetime>2026-03-02T06:30:01-03:30</current_datetime> I use fish."
    events = [
        ("session.start", {"sessionId": "c"}),
        ("user.message", {"content": "I use fish.", "transformedContent": local}),
        ("assistant.message", {"content": "Good", "apiCallId": "a"}),
        ("assistant.message", {"content": "choice.", "apiCallId": "a"}),
        ("user.message", {"content": "A skill.", "source": "skill-pdf"}),
        ("user.message", {"content": "Go on.", "isAutopilotContinuation": True}),
        ("assistant.message", {"content": "A subagent.", "parentToolCallId": "t"}),
        ("system.message", {"content": "Rules."}),
        ("user.message", {"content": "Rewound."}),
        ("session.snapshot_rewind", {"upToEventId": "e7"}),
        ("user.message", {"content": "After."}),
    ]
    rows = [{"type": kind, "data": data, "id": f"e{n}", "timestamp": at(n)} for n, (kind, data) in enumerate(events)]
    result = load({"a/events.jsonl": rows, "a/files/notes.jsonl": [{"text": "x"}], "b/events.jsonl": rows[:1]})
    assert result.texts == ["I use fish.", "Good\n\nchoice.", "After."]
    assert (set(result.column("conversation_id")), result.column("utc_offset")[0]) == ({"c"}, -210)
    assert (result.left_out["generated"], result.left_out["hidden_branch"], result.causes) == (3, 1, [])


def claw(*messages):
    rows = [{"type": "session", "id": "o", "version": 3, "cwd": "/srv"}]
    for n, (role, text, more) in enumerate((*message, {})[:3] for message in messages):
        message = {"role": role, "content": [{"type": "text", "text": text}], **more}
        rows.append(
            {"type": "message", "id": f"m{n}", "parentId": rows[-1]["id"], "timestamp": at(n), "message": message}
        )
    return rows


def metadata(heading, **fields):
    return f"{heading}\n```json\n{json.dumps(fields)}\n```\n\n"


SENDER = "Sender (untrusted metadata):"


@pytest.mark.parametrize(
    ("wrapped", "speaker", "name"),
    [
        (metadata(SENDER, label="Ivo (7)", id="7", name="Ivo") + "[Mon 2026-03-02 18:00 GMT+8] {}", "7", "Ivo"),
        (metadata("Conversation info: ⟦openclaw:ctx⟧", sender={"name": "Ivo", "username": "iv"}) + "{}", "iv", "Ivo"),
        (metadata("Conversation info (untrusted metadata):", sender="Ivo") + "{}", "Ivo", "Ivo"),
        (metadata(SENDER, label="openclaw-control-ui", id="openclaw-control-ui") + "{}", "ana", "ana"),
        ("[Telegram Ivo Rask id:7 2026-03-02 10:00 UTC] {}\n[message_id: 4]", "7", "Ivo Rask"),
        (
            "[Chat messages since your last reply - for context]\n[Telegram Hive id:-1 09:59] Sol (8): I ski.\n\n"
            "[Current message - respond to this]\n[Telegram Hive id:-1 10:00] Ivo: {}",
            "Ivo",
            "Ivo",
        ),
        ("<relevant-memories>\nI ski.\n</relevant-memories>\n[media attached: /a.jpg (image/jpeg)]\n{}", "ana", "ana"),
    ],
)
def test_openclaw_unwraps_the_words_and_finds_their_speaker(load, wrapped, speaker, name):
    (row,) = load({"o.jsonl": claw(("user", wrapped.replace("{}", "I keep bees.")))}, user="ana").rows
    assert (row["text"], row["speaker"], row["speaker_name"]) == ("I keep bees.", speaker, name)
    assert row["utc_offset"] == (480 if "GMT+8" in wrapped else None)


def test_openclaw_leaves_out_what_nobody_typed(load):
    queued = "[Queued messages while agent was busy]\n" + "".join(
        f"\n---\nQueued #{n}\n{metadata(SENDER, name=name)}I am {name}.\n" for n, name in enumerate(["Ivo", "Sol"], 1)
    )
    rows = claw(
        ("user", "[Mon 2026-03-02 10:00 UTC] [cron:1 daily] Water the plants."),
        ("assistant", "HEARTBEAT_OK"),
        ("user", "I am another agent.", {"provenance": {"kind": "inter_session"}}),
        ("toolResult", "I am a tool."),
        ("user", queued),
        ("user", "Replaced."),
        ("assistant", "[[reply_to_current]] Hello both."),
    )
    rows[-1]["parentId"] = "m4"
    copies = {f"sessions/o.{kind}.jsonl": claw(("user", "A copy.")) for kind in ("checkpoint.1", "trajectory")}
    result = load({"sessions/o.jsonl.reset.2026-03-02": "".join(f"{json.dumps(row)}\n" for row in rows), **copies})
    assert (result.texts, result.column("speaker")) == (
        ["I am Ivo.", "I am Sol.", "Hello both."],
        ["Ivo", "Sol", "assistant"],
    )
    assert (result.left_out, result.causes) == ({"generated": 5, "hidden_branch": 1, "side_file": 2}, [])


def test_openclaw_after_an_editor_changed_case_and_spaces(load):
    rows = claw(("User", (metadata(SENDER, name="Ivo") + "I keep bees.").replace(" ", "\xa0")))
    rows[1]["type"], rows[1]["message"]["content"][0]["type"] = " Message ", "Text."
    result = load({"o.jsonl": rows})
    assert (result.texts, result.column("speaker")) == (["I keep bees."], ["Ivo"])


def test_openclaw_database(load, tmp_path):
    header, plain, packed = map(json.dumps, claw(("user", "I keep bees."), ("assistant", "How many?")))
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        events = [(2, None, zstandard.compress(packed.encode())), (0, header, None), (1, plain, None)]
        database.executemany("INSERT INTO transcript_events VALUES ('o', ?, ?, ?)", events)
        database.commit()
        live = {f"openclaw-agent.sqlite{end}": (tmp_path / f"db{end}").read_bytes() for end in ("", "-wal")}
    closed = {"openclaw-agent.sqlite": (tmp_path / "db").read_bytes()}
    for files in (live, closed, {"backup.zip": closed}):
        result = load(files)
        assert (result.texts, result.causes) == (["I keep bees.", "How many?"], [])
    assert load({"openclaw-agent.sqlite": closed["openclaw-agent.sqlite"][:200]}).causes == ["damaged"]


def rollout(begun, *texts, first=0, **header):
    rows = [("session_meta", {"id": "t", **header})]
    rows += [
        text if isinstance(text, tuple) else ("event_msg", {"type": "user_message", "message": text}) for text in texts
    ]
    return [
        {"timestamp": at(begun + n), "ordinal": first + n, "type": kind, "payload": payload}
        for n, (kind, payload) in enumerate(rows)
    ]


def erased(result):
    return sorted({row["text"] for row in result.rows if row["deleted"]})


@pytest.mark.parametrize("zipped", [False, True])
def test_a_codex_revert_erases_what_followed_in_earlier_files(load, encode, zipped):
    base = {"thread_id": "t", "end_ordinal_exclusive": 2}
    files = {
        "archived_sessions/rollout-1-t.jsonl.zst": zstandard.compress(encode(".jsonl", rollout(0, "kept", "undone"))),
        "sessions/03/02/rollout-2-t_r.jsonl": rollout(10, "instead", first=2, history_base=base),
    }
    result = load({"codex.zip": files} if zipped else files)
    assert (erased(result), result.causes) == (["undone"], [])
    files["sessions/03/03/rollout-3-t_s.jsonl"] = rollout(20, "afresh")
    assert erased(load(files)) == ["instead", "kept", "undone"]


def test_a_codex_fork_by_reference_erases_and_inherits_nothing(load):
    fork = rollout(10, "mine", id="f", forked_from_id="t", history_base={"thread_id": "t", "end_ordinal_exclusive": 2})
    fork[1]["timestamp"] = fork[0]["timestamp"]
    result = load({"rollout-1-t.jsonl": rollout(0, "a", "b"), "rollout-2-f.jsonl": fork})
    assert (result.texts, erased(result)) == (["a", "b", "mine"], [])


def test_codex_honours_memory_mode(load):
    result = load({"r.jsonl": rollout(0, "secret", memory_mode="disabled")})
    assert (result.rows, result.left_out, result.causes) == ([], {"do_not_remember": 1}, [])
    off, on = (("session_meta", {"id": "t", "memory_mode": mode}) for mode in ("disabled", "enabled"))
    (deletion,) = load({"r.jsonl": rollout(0, "secret", off)}).rows
    (again,) = load({"r.jsonl": rollout(0, "secret", off, on)}).rows
    assert (deletion["deleted"], again["deleted"], again["revised_at"] > deletion["revised_at"]) == (True, False, True)


@pytest.mark.parametrize("heading", ["## My request:", "## My request for Codex:"])
def test_codex_drops_what_the_editor_selected(load, heading):
    text = f"# Context from my IDE setup:\n\n## Active selection:\nI am a novel.\n{heading}\nShorten it."
    assert load({"r.jsonl": rollout(0, text)}).texts == ["Shorten it."]
