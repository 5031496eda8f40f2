import json

import polars as pl
import pytest

import memsift
from memsift.stages import intake

TOKENS = [f"ghp_{letter * 3}7Kq2Zx9LmB4vTn8RwY1cHs6JdF3gUe5Pa" for letter in "abcdef"]
PASSWORD = "Harbour19Lamp"
SAID = f"I work as a nurse in Leeds. I log in to the rota with ana.k and {PASSWORD}."


def query(chat, sql):
    return [json.loads(line) for line in chat.call("sql", sql, "--json").stdout.splitlines()]


def test_a_token_survives_in_no_field_and_masked_people_stay_apart(chat):
    rows = [
        *chat.rows(f"{TOKENS[0]}: I am allergic to peanuts.", conversation=TOKENS[2], speaker_name=TOKENS[0]),
        *chat.rows(f"{TOKENS[1]}: I work as a nurse in Leeds.", conversation=TOKENS[3], speaker_name=TOKENS[1]),
        *chat.rows("mira116406: I pay for the Wi-Fi and never remember its password."),
    ]
    export, questions = chat.file([*rows, "no message"]), chat.folder / "questions.jsonl"
    questions.write_text(json.dumps({"question": "peanuts", "evidence": [rows[0]["id"]], "category": TOKENS[4]}))
    done = chat.run(export.rename(export.with_stem(TOKENS[5])), "--questions", questions)

    seen = chat.on_disk() + (done.stdout + done.stderr).lower()
    assert [token for token in TOKENS if token.lower() in seen] == []
    messages = chat.api.table("messages")
    assert messages.select(pl.col("speaker", "conversation_id", "source_id").n_unique()).row(0) == (3, 3, 3)
    assert any("peanuts" in text for text in chat.texts())
    assert "Unknown" not in done.stdout
    assert "secret" not in chat.api.table("decisions")["reason"]


@pytest.mark.parametrize("ids", [{}, {"id": None, "conversation": TOKENS[0]}])
def test_stored_messages_are_reported_and_masked_only_on_request(chat, monkeypatch, ids):
    rows = chat.rows(f"ana: {SAID}", **ids)
    with monkeypatch.context() as first_release:  # it knew the narrow signals alone
        first_release.setattr(intake, "mask_arriving", lambda store, records, secrets: records)
        chat.run(rows, "--set", "secrets.identity_numbers=false", command="ingest")

    later = chat.rows(f"2026-03-01 ana: {SAID.replace('19', '20')}", conversation=rows[0]["conversation"], id="new")
    done = chat.run([*rows, *later])
    assert chat.texts("messages") == [SAID, SAID.replace(PASSWORD, "[secret:password]")]
    assert "1 of the stored messages may hold a secret" in done.stderr
    assert SAID in [row["value"] for row in query(chat, "FROM suspects")]
    assert "nurse" in str(chat.texts())
    assert PASSWORD not in str(chat.texts())

    assert "may hold a secret" not in chat.call("run", "--direct", "--set", "secrets.mask_stored=true").stderr
    chat.run([*rows, *later], command="ingest")
    assert len(chat.texts("messages")) == 2
    assert "nurse" in str(chat.texts())
    assert [secret for secret in (PASSWORD, TOKENS[0]) if secret.lower() in chat.on_disk()] == []


def test_identity_numbers_leave_and_rejoin_the_memories_with_their_setting(chat):
    keep_all, off = ("--set", "gate.enabled=false"), ("--set", "secrets.identity_numbers=false")
    chat.run(chat.rows("ana: My passport number is X4830917."), *keep_all, *off)
    assert "X4830917" in str(chat.texts())
    chat.call("run", "--direct", *keep_all)
    assert (chat.texts(), chat.texts("messages")) == ([], ["My passport number is X4830917."])
    chat.call("run", "--direct", *keep_all, *off)
    assert "X4830917" in str(chat.texts())


@pytest.mark.parametrize("text", [SAID, "my password is X", "-----BEGIN PRIVATE " + "KEY-----"])
def test_adding_refuses_what_the_wide_signals_find(chat, text):
    with pytest.raises(memsift.SecretError):
        chat.api.add(text, speaker="ana")


def test_control_characters_never_reach_the_terminal(chat):
    text = "red\x1b[31m\x9b2J\x7f\u202e\x07"
    chat.run(chat.rows(f"ana: {text}"), command="ingest")
    as_json = [chat.call(*command).stdout for command in (("export", "messages"), ("sql", "FROM messages", "--json"))]
    assert [json.loads(line)["text"] for line in as_json] == [text, text]
    printed = "".join([*as_json, chat.call("sql", "FROM messages", "--csv").stdout])
    assert printed.replace("\n", "").isprintable()
