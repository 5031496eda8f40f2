import json
from datetime import UTC, datetime, timedelta

import pytest
from polars.testing import assert_frame_equal

from memsift.models import selector
from memsift.models.encoder import Encoder
from memsift.stages import index, judge
from memsift.store import transaction

TALK = (
    "2025-01-10 ana: I live in Oslo",
    "2025-01-10 ben: Are you allergic to penicillin?",
    "2025-01-10 ana: Yes",
    "2025-03-01 ben: Ana likes skiing",
    "2025-06-10 ana: I moved to Porto",
    "2025-06-10 ben: I play the oboe",
)


@pytest.fixture
def embedded(monkeypatch):
    """Every text that reaches the encoder, alone or under the selector."""
    seen, encode, read = [], Encoder.encode, selector.read
    monkeypatch.setattr(selector, "read", lambda texts, model: (seen.extend(texts), read(texts, model))[1])
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: (seen.extend(texts), encode(self, texts))[1])
    return seen


def commit_id(chat):
    return json.loads((chat.path / "manifest.json").read_text())["commit_id"]


def test_one_import_and_many_in_another_order_give_the_same_memories_and_recall(new_chat):
    whole, pieces = new_chat(), new_chat()
    rows = whole.rows(*TALK)
    whole.run(rows)
    for piece in (rows[4:], rows[2:4], rows[:2]):
        pieces.run(piece)
    assert len(whole.texts()) == 5
    assert_frame_equal(whole.api.table("memories"), pieces.api.table("memories"))
    answers = [chat.api.recall("Who plays music?", mode="cheap", k=9, min_score=0) for chat in (whole, pieces)]
    assert answers[0] == answers[1]


def test_a_run_with_nothing_new_commits_nothing(chat):
    path = chat.file(chat.rows(*TALK))
    chat.run(path)
    before = commit_id(chat)
    chat.run(path)
    assert commit_id(chat) == before


def test_only_new_sentences_are_embedded_and_only_their_conversations_extracted(chat, embedded, monkeypatch):
    rows = chat.rows(*TALK) + chat.rows("cai: I keep bees")
    chat.run(rows)
    embedded.clear()
    extracted, extract = [], judge.extract
    monkeypatch.setattr(
        judge, "extract", lambda root, rows, *a: (extracted.extend(rows["text"]), extract(root, rows, *a))[1]
    )
    chat.run([*rows, {**rows[-1], "id": "new", "text": "My hives are in Graz."}])
    assert embedded == ["My hives are in Graz."]
    assert extracted == ["I keep bees", "My hives are in Graz."]


def test_a_new_threshold_neither_scores_nor_extracts_again(chat, monkeypatch):
    path = chat.file(chat.rows(*TALK))
    chat.run(path)
    memories = chat.api.table("memories")
    monkeypatch.delattr(judge, "score")
    monkeypatch.delattr(judge, "extract")
    chat.run(path, "--set", "gate.phatic=0")
    assert chat.texts() == []
    assert chat.api.recall("Where does Ana live?", min_score=0).memories == []
    chat.run(path)
    assert_frame_equal(chat.api.table("memories"), memories)


def test_an_edit_replaces_its_memory_and_a_deletion_erases_it(chat):
    [row] = chat.rows("ana: I play the zither")
    chat.run([row, *chat.rows("ben: I keep bees")])
    chat.run([{**row, "text": "I play the ocarina", "edited_at": "2026-02-12T09:00:00Z"}])
    recalled = chat.api.recall("instrument", mode="cheap", min_score=0).memories
    assert sorted(memory.text for memory in recalled) == ["Ana plays the ocarina", "Ben keeps bees"]
    chat.run([{**row, "deleted": True}])
    assert "ocarina" not in chat.on_disk()
    assert "zither" not in chat.on_disk()


def test_a_conversation_that_is_going_on_waits_for_a_later_run(chat):
    lately = (datetime.now(UTC) - timedelta(minutes=5)).isoformat()
    path = chat.file(chat.rows("ana: I live in Oslo") + chat.rows("ben: I keep bees", timestamp=lately))
    chat.run(path, "--set", "run.settle_minutes=30")
    assert chat.texts() == ["Ana lives in Oslo"]
    chat.run(path, "--set", "run.settle_minutes=2")
    assert chat.texts() == ["Ana lives in Oslo", "Ben keeps bees"]


def test_many_nights_leave_few_files_and_versions(chat, monkeypatch):
    monkeypatch.setattr(index, "MAX_UPDATES", 2)
    monkeypatch.setattr(transaction, "MAX_SMALL_FILES", 2)
    hobbies = ("chess", "golf", "tennis", "rugby", "poker", "darts")
    for hobby in hobbies:
        chat.run(chat.rows(f"ana: I play {hobby} on Sundays"))
    manifest = json.loads((chat.path / "manifest.json").read_text())
    assert max(map(len, manifest["tables"].values())) <= 2
    assert len(list(chat.path.glob("tables/messages/*"))) <= 4
    assert manifest["index_updates"] <= 2
    assert len(chat.api.recall("games", mode="cheap", k=9, min_score=0).memories) == len(hobbies)


def test_every_sentence_has_one_outcome_and_counts_reconcile(demo_store):
    import memsift

    store = memsift.open_store(demo_store)
    decisions, memories = store.table("decisions"), store.table("memories")
    assert set(decisions["message_id"]) == set(store.table("messages")["message_id"])
    assert not decisions.select("message_id", "sentence").is_duplicated().any()
    assert decisions.select("outcome", "reason", "detail").null_count().row(0) == (0, 0, 0)
    assert set(decisions.filter(outcome="kept")["message_id"]) <= set(memories["source_message_ids"].explode())


def test_trusted_input_is_stored_as_written_but_never_with_a_secret(chat):
    secret = "otter" + "4471"
    chat.run(chat.rows("system: plan=gold", "assistant: ok", f"system: my password is {secret}"), "--trusted")
    assert sorted(chat.texts()) == ["ok", "plan=gold"]
    assert secret not in chat.on_disk()
