import polars as pl
import pytest

import memsift
from memsift import data

TALK = (
    "ana: I live in Oslo. I play the zither every day.",
    "assistant: The zither is a lovely choice. Shall I find you a teacher?",
    "ben: I keep bees",
    "ben: Are you allergic to penicillin?",
    "ana: Yes",
)


def memory_with(chat, word, scope="default"):
    [memory] = [memory for memory in chat.api.memories(scope=scope) if word in memory.text]
    return memory


def cached_vectors(chat):
    return pl.read_parquet(chat.path / "cache/vectors-*/*.parquet").height


def test_a_memory_leaves_every_file_and_stays_forgotten(chat):
    rows = chat.rows(*TALK)
    chat.run(rows)
    handle, vectors = chat.api, cached_vectors(chat)
    assert "zither" in handle.recall("Who plays the zither?", mode="cheap").memories[0].text
    old_index = set(chat.path.glob("lance/*.lance"))

    chat.call("forget", memory_with(chat, "zither").memory_id[:8])

    assert "zither" not in chat.on_disk()
    assert cached_vectors(chat) < vectors
    assert not old_index & set(chat.path.glob("lance/*.lance"))  # its encoded words cannot be searched for
    assert "zither" not in str(handle.recall("Who plays the zither?", mode="cheap", k=9, min_score=0).memories)
    chat.run(rows, "--set", "gate.enabled=false")
    assert "zither" not in chat.on_disk()
    assert {"Ana lives in Oslo", "Ben keeps bees"} <= set(chat.texts())
    assert "Shall I find you a teacher?" in chat.texts("messages")


def test_a_short_answer_takes_its_question_with_it(chat):
    chat.run(chat.rows(*TALK))
    assert chat.api.forget(memory_with(chat, "penicillin").memory_id).memories == 1
    assert "penicillin" not in chat.on_disk()


def test_a_person_goes_with_all_said_by_and_of_them_in_one_scope_only(chat):
    talk = ("quentin: I play the zither", "ana: Thanks Quentin! I live in Oslo.", "ana: Quentin hates golf")
    rows = chat.rows(*talk) + chat.rows("quentin: I keep bees", scope="other")
    chat.run(rows)
    chat.call("alias", "Quinn", "quentin")
    chat.call("forget", "--person", "Quinn")
    chat.run(rows)
    assert sorted(chat.texts()) == ["Ana lives in Oslo", "Quentin keeps bees"]
    assert [person.name for person in chat.api.people()] == ["Ana"]
    chat.call("forget", "--person", "quentin", "--scope", "other")
    assert not any(word in chat.on_disk() for word in ("quentin", "quinn", "zither", "hates golf"))


def test_a_conversation_goes_whole_even_if_it_is_the_last(chat):
    rows = chat.rows(*TALK, conversation="o'clock")
    chat.run(rows)
    everything = memsift.Forgotten(memories=len(chat.texts()), messages=5)
    assert chat.api.forget(conversation="o'clock") == everything
    chat.run(rows)
    assert chat.texts("messages") == []
    assert chat.api.recall("bees", min_score=0).memories == []


def test_an_unknown_target_or_one_in_another_scope_changes_nothing(chat):
    chat.run(chat.rows("ana: I live in Oslo"))
    memory = memory_with(chat, "Oslo")
    for ids, target in [
        ([memory.memory_id, "0" * 24], {}),
        ([memory.memory_id], {"scope": "other"}),
        ([""], {}),
        ([], {"person": "' OR 1=1 --"}),
        ([], {"conversation": "%"}),
    ]:
        with pytest.raises(memsift.MemsiftError):
            chat.api.forget(*ids, **target)
    assert chat.texts() == [memory.text]


@pytest.mark.parametrize("setting", ["time.zone=Pacific/Auckland", "input.user=ana", "input.date_order=mdy"])
def test_a_message_without_an_id_stays_forgotten_when_a_setting_changes_how_it_is_read(chat, setting):
    export = chat.folder / "chat.csv"
    lines = ["timestamp,speaker,text", "03/04/2026 09:00,user,I play the zither", "03/04/2026 09:01,user,I keep bees"]
    export.write_text("\n".join(lines))
    chat.run(export, "--set", "input.date_order=dmy")
    chat.api.forget(memory_with(chat, "zither").memory_id)
    export.write_text("\n".join([*lines, "03/04/2026 09:02,user,I live in Oslo"]))
    chat.run(export, "--set", "input.date_order=dmy", "--set", setting)
    assert "zither" not in chat.on_disk()
    assert "I live in Oslo" in chat.texts("messages")


def test_the_twin_of_a_forgotten_line_is_another_message(chat):
    line = {"speaker": "ana", "text": "Yes"}
    chat.run([line], command="ingest")
    chat.api.forget(chat.api.table("messages")["message_id"].item())
    chat.run([line, line], command="ingest")
    assert chat.texts("messages") == ["Yes"]


def test_a_person_goes_before_their_messages_are_judged(chat):
    chat.run(chat.rows("quentin: I play the zither", "ana: I live in Oslo"), command="ingest")
    chat.call("forget", "--person", "quentin")
    assert not any(word in chat.on_disk() for word in ("quentin", "zither"))
    assert chat.texts("messages") == ["I live in Oslo"]


def test_a_channel_goes_by_its_name(chat):
    chat.run(data.ROOT / "demo" / "slack", command="ingest")
    before = set(chat.api.table("messages")["conversation_id"])
    chat.call("forget", "--conversation", "#General")
    assert before - set(chat.api.table("messages")["conversation_id"]) == {"C01GENERAL"}


def test_a_person_goes_by_their_listed_id_or_by_a_name_that_is_only_mentioned(chat):
    chat.run(chat.rows("quentin: I play the zither", "ana: Thanks, Odalys! I live in Oslo."))
    listed = {row.split()[1]: row.split()[0] for row in chat.call("people").stdout.splitlines()[1:]}
    assert "Odalys" not in listed
    chat.call("forget", "--person", listed["Quentin"])
    chat.call("forget", "--person", "odalys")
    for no_name in ("", "live", "I"):
        chat.call("forget", "--person", no_name, exit_code=1)
    assert not any(word in chat.on_disk() for word in ("quentin", "odalys"))
    assert chat.texts() == ["Ana lives in Oslo"]


def test_the_other_memories_of_a_message_keep_their_ids(chat):
    rows = chat.rows("ben: Do you like golf?", "ana: I play the zither. I keep bees. I live in Oslo.")
    chat.run(rows)
    zither, bees, oslo = (memory_with(chat, word) for word in ("zither", "bees", "Oslo"))
    assert chat.api.forget(zither.memory_id).memories == 1
    chat.call("forget", zither.memory_id, exit_code=1)  # and not the next sentence in its place
    assert chat.api.forget(bees.memory_id).memories == 1
    chat.run(rows, "--set", "gate.enabled=false")
    assert [(memory.memory_id, memory.text) for memory in chat.api.memories()] == [(oslo.memory_id, oslo.text)]
    chat.api.forget(oslo.memory_id)
    assert chat.texts("messages") == ["Do you like golf?"]


@pytest.mark.parametrize("forgotten", ["Hull", "piano"])
def test_forgetting_one_fact_of_a_sentence_spares_the_other(chat, forgotten):
    chat.run(chat.rows("ana: I live in Hull and teach piano. I keep bees."))
    before = dict(chat.api.table("memories").select("text", "memory_id").rows())
    assert len(before) == 3
    [text] = [text for text in before if forgotten in text]
    chat.api.forget(before.pop(text))
    assert dict(chat.api.table("memories").select("text", "memory_id").rows()) == before
    assert forgotten.lower() not in chat.on_disk()
