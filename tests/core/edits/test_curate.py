import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import memsift
from memsift import Filters, MemsiftError, SecretError
from memsift.transforms.consolidation.memories import MEMORY_ID

LINES = {
    "nurse": "I work as a nurse at the city hospital.",
    "peanuts": "I am allergic to peanuts.",
    "cello": "I play the cello in a string quartet.",
    "thanks": "thanks!",
    "question": "How long does an egg take to boil?",
    "private": "<private>I owe the bank a fortune.</private>",
    "secret": "my password is otterPaddle42!",
}
EDITED = "Ana is a midwife on the island of Quillonia"
NOTHING_PASSES = ("gate.phatic=0", "gate.min_worth=1", "gate.lasting_only=true", "sentences.max_reply_words=0")


def message_id(chat, name):
    return chat.api.table("messages").filter(source_id=name)["message_id"].item()


def memory_of(chat, name):
    (memory,) = (
        m for m in chat.api.memories(filters=Filters(history=True)) if message_id(chat, name) in m.source_message_ids
    )
    return memory


def stored(chat):
    return dict(chat.api.table("memories").select("memory_id", "text").rows())


def recalled(chat, query, **filters):
    return [m.text for m in chat.api.recall(query, mode="cheap", k=1, min_score=0, filters=Filters(**filters)).memories]


@pytest.fixture(scope="module")
def plain(new_chat):
    chat = new_chat()
    rows = [chat.rows(f"ana: {line}")[0] | {"id": name} for name, line in LINES.items()]
    chat.said = [*rows, chat.rows("assistant: An egg takes six minutes.")[0] | {"id": "reply"}]
    chat.run(chat.said)
    return chat


@pytest.fixture(scope="module")
def corrected(plain, new_chat):
    chat = new_chat()
    shutil.copytree(plain.path, chat.path)
    chat.call("edit", memory_of(plain, "nurse").memory_id[:8], EDITED)
    chat.call("reject", memory_of(plain, "peanuts").memory_id)
    chat.call("pin", "thanks")  # which a rule dropped
    # The id that it had as a memory, under a release that kept it.
    old_id = plain.api.table("decisions").filter(source_id="question").with_columns(fact=0).select(MEMORY_ID).item()
    assert [memory.memory_id for memory in chat.api.pin(old_id[:8])] == [old_id]
    return chat


@pytest.fixture
def chat(corrected, new_chat):
    chat = new_chat()
    shutil.copytree(corrected.path, chat.path)
    return chat


def assert_corrected(chat, plain):
    was, now = memory_of(plain, "nurse"), memory_of(chat, "nurse")
    assert (now.text, now.edited, now.status) == (EDITED, True, "active")
    assert (now.memory_id, now.observed_at, now.source_message_ids) == (
        was.memory_id,
        was.observed_at,
        was.source_message_ids,
    )
    assert recalled(chat, "Who delivers babies on an island?") == [EDITED]
    assert memory_of(chat, "peanuts").status == "rejected"
    assert "peanuts" not in str(
        recalled(chat, "allergic to peanuts") + recalled(chat, "allergic to peanuts", history=True)
    )
    for name in ("thanks", "question"):
        memory = memory_of(chat, name)
        assert (memory.pinned, memory.tier, memory.status) == (True, "lasting", "active")
        assert recalled(chat, LINES[name], tier="lasting") == [memory.text]


def test_recall_and_show_see_corrections_at_once(corrected, plain):
    assert_corrected(corrected, plain)
    original = memory_of(plain, "nurse")
    assert json.loads(corrected.call("show", original.memory_id, "--json").stdout)["original"] == original.text
    assert original.text in corrected.call("show", original.memory_id).stdout


def test_they_survive_a_rebuild_under_other_settings(chat, plain):
    shutil.rmtree(chat.path / "cache")
    chat.call("run", "--direct", *(word for setting in NOTHING_PASSES for word in ("--set", setting)))
    assert "cello" not in str(chat.texts())
    assert_corrected(chat, plain)


def test_what_is_rejected_stays_hidden_when_it_is_said_again(chat):
    chat.run(chat.rows(f"2026-09-01 ana: {LINES['peanuts']}", conversation="autumn"))
    assert "peanuts" not in str(chat.api.memories())
    assert len(memory_of(chat, "peanuts").source_message_ids) == 2
    assert [memory.status for memory in chat.api.reset("peanuts")] == ["active"]


def test_reset_takes_each_back(chat, plain):
    for name in ("nurse", "peanuts", "thanks", "question"):
        chat.call("reset", memory_of(chat, name).memory_id)
    assert chat.api.table("memories").equals(plain.api.table("memories"))
    assert "nothing to take back" in chat.call("reset", "cello", exit_code=1).stderr


def test_a_pin_outranks_a_later_change_and_a_rejected_memory_replaces_nothing(new_chat):
    chat = new_chat()
    said = chat.rows("2026-01-05 ana: I love coffee.", "2026-06-05 ana: I don't like coffee anymore.")
    chat.run(
        [row | {"id": name} for row, name in zip(said, ("old", "new"), strict=True)],
        "--set",
        "consolidation.replace_from=0.1",
    )
    assert memory_of(chat, "old").status == "superseded"
    (pinned,) = chat.api.pin("old")
    assert (pinned.status, pinned.superseded_by, pinned.valid_until) == ("active", None, None)
    assert [memory.status for memory in chat.api.reset("old")] == ["superseded"]
    chat.api.reject("new")
    assert memory_of(chat, "old").status == "active"


def test_a_correction_follows_its_sentence_and_lapses_with_it(chat):
    edited = {"nurse": f"Hello there. {LINES['nurse']}", "peanuts": "I keep two goats on my farm."}
    later = {"edited_at": "2026-03-01T00:00:00Z"}
    stored = chat.api.table("messages").rows_by_key("source_id", named=True, unique=True)
    chat.run(
        [
            chat.rows(f"ana: {text}", conversation=stored[name]["conversation_id"])[0] | {"id": name} | later
            for name, text in edited.items()
        ]
    )
    assert (memory_of(chat, "nurse").text, memory_of(chat, "peanuts").status) == (EDITED, "active")


def test_a_correction_waits_while_its_import_is_undone(chat, plain):
    chat.call("undo")
    assert chat.texts() == []
    chat.run(chat.file(plain.said[::-1]))
    assert memory_of(chat, "nurse").text == EDITED


@pytest.mark.parametrize("way", ["forget", "pattern", "person", "deletion"])
def test_an_edit_is_erased_from_every_file(chat, plain, way):
    assert "quillonia" in chat.on_disk()
    if way == "forget":
        chat.api.forget(memory_of(chat, "nurse").memory_id)
    elif way == "deletion":
        chat.run([plain.said[0] | {"deleted": True}])
    elif way == "person":
        chat.run(chat.rows("quillonia: I keep two goats on my farm.", conversation="farm"))
        chat.api.forget(person="Quillonia")
    else:
        chat.call("run", "--direct", "--set", "secrets.patterns=Qu[a-z]+nia")
    assert "quillonia" not in chat.on_disk()
    assert (memory_of(chat, "peanuts").status, "nurse" in str(chat.texts())) == (
        "rejected",
        way in ("pattern", "person"),
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda api: api.edit("cello", "Her password is hunter2Xy99!"), SecretError, "holds a secret"),
        (lambda api: api.edit("cello", " \n"), MemsiftError, "is empty"),
        (lambda api: api.pin("secret"), SecretError, "held a secret"),
        (lambda api: api.pin("private"), MemsiftError, "not remembered"),
        (lambda api: api.pin("reply"), MemsiftError, "not typed by a person"),
        (lambda api: api.pin("cello", sentence=3), MemsiftError, "sentences 0 to 0"),
        (lambda api: api.pin("cello", scope="other"), MemsiftError, "No memory or message"),
        (lambda api: api.reject("abcdef012"), MemsiftError, "No memory or message"),
    ],
)
def test_refusals(plain, call, error, message):
    with pytest.raises(error, match=message):
        call(memsift.open_store(plain.path))
    assert not plain.api.table("memories").select(pl.any_horizontal("pinned", "edited").any()).item()


def test_corrections_of_a_store_of_release_0_1_outlast_its_upgrade(new_chat):
    chat = new_chat()
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "format-1" / "store", chat.path)
    porto, bees = (next(id for id, text in stored(chat).items() if word in text) for word in ("Porto", "bees"))
    chat.api.edit(porto, EDITED)
    chat.call("run", "--direct", "--set", "gate.phatic=0")
    assert bees in chat.call("diff", "--json").stdout
    chat.api.pin(bees)
    now = stored(chat)
    assert (now[porto], "bees" in now[bees]) == (EDITED, True)
