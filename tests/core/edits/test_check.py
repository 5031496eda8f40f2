"""Each kind of file is damaged in each way."""

import shutil
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from memsift.store.snapshot import Snapshot

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1" / "store"
DISPOSABLE = ("cache", "runs", "report.html")


def flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


HARMS = {"deleted": Path.unlink, "truncated": truncate, "flipped": flip}


@pytest.fixture(scope="module")
def sound(new_chat):
    """A store that has every kind of file."""
    chat = new_chat()
    rows = chat.rows("ana: I live in Oslo", "ben: I keep bees", "ben: I play the zither")
    chat.run(rows)
    chat.call("forget", "chat0/2")
    chat.call("alias", "Nita", "ana")
    chat.run([{**rows[0], "text": "I live in Porto", "edited_at": "2026-02-12T09:00:00Z"}])
    return chat


@pytest.fixture
def store(sound, chat):
    return shutil.copytree(sound.path, chat.path)


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != "writer.lock"}


def assert_mended(chat, sound):
    assert "Gone" not in chat.call("check", "--repair").stdout
    chat.call("check")
    for table in ("messages", "memories", "people"):
        assert_frame_equal(chat.api.table(table), sound.api.table(table))
    assert "Porto" in chat.api.recall("Where does Nita live?", mode="cheap").memories[0].text


@pytest.mark.parametrize("harm", HARMS)
def test_check_names_every_damaged_file(chat, store, harm):
    chat.call("check")
    for file, content in files(store).items():
        name = file.relative_to(store).as_posix()
        HARMS[harm](file)
        if harm == "deleted" and name.startswith(DISPOSABLE):
            chat.call("check")
        else:
            assert name in chat.call("check", exit_code=1).stdout
        file.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "patterns"),
    [
        ("deleted", ["manifest.json", "tables/*/*"]),
        ("truncated", ["spare/**/*.*", "lance/*/data/*", "report.html"]),
        ("flipped", ["manifest.json", "tables/memories/*", "cache/*/*", "runs/*"]),
        ("deleted", ["manifest.json", "spare/manifest.json"]),
        ("flipped", ["*/messages/*"]),
    ],
)
def test_repair_restores_the_same_memories(chat, sound, store, harm, patterns):
    for file in [file for pattern in patterns for file in store.glob(pattern)]:
        HARMS[harm](file)
    assert_mended(chat, sound)
    chat.run(sound.folder / "export1.jsonl", command="ingest")
    assert "zither" not in chat.on_disk()


@pytest.mark.slow
@pytest.mark.parametrize("table", ["decisions", "parts", "progress"])
def test_repair_derives_a_table_again(chat, sound, store, table):
    flip(Snapshot.open(store).files(table)[0])
    assert_mended(chat, sound)


def test_repair_names_what_is_gone_and_the_export_that_has_it(chat):
    export = chat.file(chat.rows("ana: I live in Oslo"))
    chat.run(export)
    moved = export.rename(chat.folder / "elsewhere")
    for file in chat.path.glob("*/messages/*"):
        file.unlink()
    told = chat.call("check", "--repair").stdout
    assert all(words in told for words in ("Oslo", "1 messages", str(export)))
    chat.run(moved.rename(export))
    assert "Oslo" in chat.texts()[0]


def test_other_commands_name_the_damaged_file_and_a_cache_heals_itself(chat, sound, store):
    for file in store.glob("cache/*/*"):
        truncate(file)
    chat.call("run", "--direct", "--set", "index.next=0.2")
    assert chat.texts() == sound.texts()

    state = Snapshot.open(store)
    shutil.rmtree(store / "lance")
    for command in (["run", "--direct"], ["recall", "bees"]):
        assert state.manifest.index in (error := chat.call(*command, exit_code=1).stderr)
        assert "memsift check" in error
    flip(memories := state.files("memories")[0])
    assert memories.name in chat.call("list", exit_code=1).stderr


@pytest.mark.parametrize("manifest", ["missing", "older"])
def test_no_write_sweeps_a_store_whose_manifest_is_missing_or_older(chat, store, manifest):
    older = (store / "manifest.json").read_bytes()
    chat.run(chat.rows("cai: I play the oboe", conversation="new"), command="ingest")
    (store / "manifest.json").unlink()
    if manifest == "older":
        (store / "manifest.json").write_bytes(older)
    before = files(store)
    for command in (["ingest", chat.file(chat.rows("ana: hi")), "--direct"], ["add", "I live in Graz"], ["undo"]):
        assert "memsift check" in chat.call(*command, exit_code=1).stderr
    assert files(store) == before
    chat.call("check", "--repair")
    assert "I play the oboe" in chat.texts("messages")


def test_a_file_that_no_dead_run_explains_is_left_alone_and_then_set_aside(chat, store):
    stray = shutil.copy(Snapshot.open(store).files("names")[0], store / "tables" / "names" / f"{'0' * 32}.parquet")
    assert "memsift check" in chat.run(chat.rows("ana: hi"), command="ingest").stderr
    assert stray.name in chat.call("check", exit_code=1).stdout
    chat.call("check", "--repair")
    assert (store / "set-aside" / "tables" / "names" / stray.name).exists()


def test_a_store_of_format_1_is_checked_without_a_write_and_survives_its_manifest(chat):
    shutil.copytree(FORMAT_1, chat.path)
    before, messages = files(chat.path), chat.api.table("messages")
    chat.call("check")
    chat.api.recall("Where does Nita live?", mode="cheap")
    assert files(chat.path) == before
    (chat.path / "manifest.json").unlink()
    assert "memsift check" in chat.call("add", "I live in Graz", exit_code=1).stderr
    chat.call("check", "--repair")
    chat.call("check")
    assert_frame_equal(chat.api.table("messages"), messages)
    assert all(word in " ".join(chat.texts()) for word in ("walnuts", "Porto"))
