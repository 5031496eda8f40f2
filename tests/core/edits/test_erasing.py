"""What was forgotten or masked stays gone: under other file names, in history, and after a kill."""

import shutil

import polars as pl
import pytest

from memsift.edits.naming import names_person
from memsift.store import transaction
from memsift.store.manifest import Manifest
from memsift.store.snapshot import Snapshot

NAMING = {
    "Bill": (
        ["Ask Bill about it", "Bill hates golf", "bill said no", "thanks bill", "@bill ping", "Bill's car", "Bill, hi"],
        ["our AWS bill is 4000 dollars", "The Bill of Rights", "Bill the client", "we bill monthly", "a billion"],
    ),
    "Will": (["Will is away", "I met Will"], ["I will go", "Will you come?", "it will be fine"]),
    "May": (["May moved to Graz", "lunch with May"], ["we ship in May", "on May 3", "May I?", "it may rain"]),
    "Rose": (["Rose plays golf"], ["Rose petals are pink", "prices rose again"]),
    "Quentin Roy": (["my friend quentin left", "QUENTIN ROY", "see Quentin Friday"], ["Quentin Tarantino films"]),
}


@pytest.mark.parametrize("name", NAMING)
def test_a_name_is_told_from_the_word_that_it_is_spelt_like(name, tmp_path):
    person, word = NAMING[name]
    named = names_person(Snapshot(tmp_path, Manifest()), "default", [name, name.split()[0]])
    assert pl.DataFrame({"text": person + word}).filter(named)["text"].to_list() == person


def test_a_person_goes_and_the_word_stays_and_a_dry_run_tells_both(chat):
    talk = ("bill: I play the zither", "ana: Our AWS bill is 4000 dollars a month.", "ana: Bill hates golf")
    chat.run(chat.rows(*talk))
    files = {file: file.read_bytes() for file in chat.path.rglob("*") if file.is_file()}
    planned = chat.call("forget", "--person", "Bill", "--dry-run").stdout
    assert {file: file.read_bytes() for file in chat.path.rglob("*") if file.is_file()} == files
    assert all(words in planned for words in ("zither", "from 2 messages", "1 other message still mentions"))
    assert chat.api.forget(person="Bill").mentions == 1
    assert chat.texts("messages") == ["Our AWS bill is 4000 dollars a month."]


def test_a_forgotten_message_is_turned_away_under_any_file_name_and_counted(chat):
    export = chat.folder / "monday.csv"
    export.write_text("id,speaker,timestamp,text\n1,ana,2026-01-05 09:00,I play the zither\n2,ana,,I keep bees\n")
    chat.run(export, command="ingest")
    chat.api.forget("1", "2")
    for name, flags in (("tuesday.csv", ()), ("monday (1).csv", ()), ("other.csv", ("--set", "time.zone=Asia/Tokyo"))):
        assert "2 forgotten" in chat.run(shutil.copy(export, chat.folder / name), *flags, command="ingest").stdout
        assert chat.texts("messages") == []


def test_a_forgotten_name_leaves_the_names_of_files_for_good(chat):
    export = chat.folder / "Quentin" / "ChatWithQuentin_2026.jsonl"
    export.parent.mkdir()
    chat.file(chat.rows("quentin: I play the zither", "ana: I live in Oslo")).rename(export)
    export.write_text(export.read_text() + "{torn\n")
    chat.run(export)
    chat.call("forget", "--person", "quentin")
    assert "quentin" not in chat.on_disk()
    export.touch()
    chat.run(export)
    assert "quentin" not in chat.on_disk()
    assert "chatwith[forgotten]_2026" in chat.on_disk()


def test_any_command_finishes_the_erasing_of_a_forget_that_was_killed_after_its_commit(chat, monkeypatch):
    chat.run(chat.rows("ana: I play the zither"), command="ingest")
    with monkeypatch.context() as killed:
        killed.setattr(transaction, "sweep", lambda root: Snapshot.open(root).manifest)
        chat.call("forget", "chat0/0")
    assert "zither" in chat.on_disk()
    chat.call("list")
    assert "zither" not in chat.on_disk()


@pytest.mark.parametrize("erasure", ["pattern", "person", "twin"])
def test_erasing_reaches_text_that_an_edit_had_replaced(chat, erasure):
    first, second = chat.rows("ana: I sold my zither to Odalys"), chat.rows("ben: I keep bees")
    export = chat.file(first + second)
    chat.run(export)
    chat.run([{**first[0], "text": "I live in Oslo", "edited_at": "2026-02-12T09:00:00Z"}])
    assert "zither" in chat.on_disk()
    if erasure == "pattern":
        export.unlink()
        chat.call("run", "--direct", "--set", "secrets.patterns=zither")
    elif erasure == "person":
        chat.call("forget", "--person", "Odalys")
    else:
        chat.run(chat.rows("ana: I sold my zither to Odalys", conversation="again"), command="ingest")
        chat.call("forget", "again/0")
    assert "zither" not in chat.on_disk()
    chat.call("undo", chat.call("runs").stdout.splitlines()[2].split()[0])
    assert "zither" not in chat.on_disk()
    assert "I keep bees" in chat.texts("messages")
