"""Stores as earlier releases wrote them. Never write these fixtures again: add a folder for a new format."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda folder: folder.name)
def released(request, chat):
    shutil.copytree(request.param / "store", chat.path)
    return request.param


@pytest.mark.parametrize("table", ["messages", "memories", "people"])
def test_it_opens_whole(released, chat, table):
    then = [json.loads(line) for line in (released / f"{table}.jsonl").read_text(encoding="utf-8").splitlines()]
    now = [json.loads(line) for line in chat.call("export", table).stdout.splitlines()]
    assert [{column: row[column] for column in then[0]} for row in now] == then


def test_it_can_be_searched(released, chat):
    assert any("Porto" in memory.text for memory in chat.api.recall("Where does Nita live?", mode="cheap").memories)


def test_a_rebuild_keeps_what_was_added_named_and_forgotten(released, chat):
    chat.run(released / "chat.jsonl", "--set", "rules.min_chars=9")
    chat.run(chat.rows("cai: I play the bassoon"))
    texts = " ".join(chat.texts())
    assert all(word in texts for word in ("walnuts", "Porto", "bees", "bassoon"))
    assert "zither" not in chat.on_disk()
    assert "bassoon" in chat.api.recall("What does Cai play?", mode="cheap").memories[0].text
    assert any("Nita" in person.aliases for person in chat.api.people())
