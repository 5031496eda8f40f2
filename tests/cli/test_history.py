"""Seeing runs, holding them back and undoing them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from memsift.stages import brake, consolidate
from memsift.store.snapshot import Snapshot

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def lines(chat, *command):
    return [json.loads(line) for line in chat.call(*command, "--json").stdout.splitlines()]


def changed(chat, *run):
    return [(row["change"], row["text"]) for row in lines(chat, "diff", *run)]


def what_changed(chat):
    page = (chat.path / "report.html").read_text()
    return page[page.index('id="changes"') : page.index('id="attention"')]


def test_a_wrong_export_is_seen_and_undone_and_stays_out_until_it_is_named(chat, monkeypatch):
    def relate(pairs, *_):
        """A verdict that does not move with the pair model's weights."""
        replaces = np.array(["Oslo" in first and "Porto" in then for first, then in pairs], dtype=np.float32)
        return np.stack([replaces, 0 * replaces, 1 - replaces], axis=1)

    monkeypatch.setattr(consolidate, "relate", relate)
    right = chat.rows("2025-01-10 ana: I live in Oslo") + chat.rows("ben: I keep bees")
    chat.file(right)
    chat.run(chat.folder)
    wrong = chat.file([{**right[1], "text": "I play the zither"}, *chat.rows("ana: I moved to Porto")])
    before = chat.api.table("memories")
    chat.run(chat.folder)

    first, second = lines(chat, "runs")
    assert [second[key] for key in ("inputs", "added", "removed", "superseded")] == [[str(chat.folder)], 2, 1, 1]
    kinds = {"removed": "bees", "superseded": "Oslo", "added": "zither"}
    assert all(any(word in text for change, text in changed(chat) if change == kind) for kind, word in kinds.items())
    assert all(word in what_changed(chat) for word in kinds.values())
    assert [change for change, _ in changed(chat, first["run_id"][:5])] == ["added", "added"]

    chat.call("add", "I am allergic to walnuts", "--as", "Cai")
    state = Snapshot.open(chat.path).manifest
    assert "zither" in chat.call("undo", "--dry-run").stdout
    assert Snapshot.open(chat.path).manifest == state
    assert "1 removed, 1 restored" in chat.call("undo").stdout
    after = chat.api.table("memories")
    assert_frame_equal(after.filter(~after["text"].str.contains("walnuts")), before)
    assert after.height == before.height + 1
    assert "zither" not in chat.on_disk()
    assert "bees" in chat.api.recall("Who keeps bees?", mode="cheap").memories[0].text
    assert "undone already" in chat.call("undo", second["run_id"], exit_code=1).stderr

    wrong.write_bytes(wrong.read_bytes())  # as a nightly copy would
    assert "1 undone" in chat.run(chat.folder, command="ingest").stdout
    assert "I moved to Porto" not in chat.texts("messages")
    chat.run(wrong, command="ingest")
    assert "I moved to Porto" in chat.texts("messages")


def test_undoing_a_deletion_takes_the_text_from_its_export_or_says_that_it_cannot(chat):
    rows = chat.rows("ana: one", "ana: two")
    kept, lost = chat.file(rows[:1]), chat.file(rows[1:])
    chat.run(chat.folder, command="ingest")
    chat.run([{**row, "deleted": True} for row in rows], command="ingest")
    moved = lost.rename(chat.folder / "elsewhere")
    warning = chat.call("undo").stderr
    assert chat.texts("messages") == ["one"]
    assert (str(lost) in warning, str(kept) in warning) == (True, False)
    chat.run(moved.rename(lost), command="ingest")
    assert chat.texts("messages") == ["one", "two"]


def test_history_is_bounded_and_an_expired_edit_still_holds(chat):
    rows, short = chat.rows(*(f"ana: line {number}" for number in range(5))), ("--set", "run.history=2")
    original = chat.file(rows)
    chat.run(original, *short, command="ingest")
    for _ in range(5):
        chat.run([{**rows[0], "text": "edited"}, *rows[1:]], *short, command="ingest")
    store = Snapshot.open(chat.path)
    assert store.count("sightings") == 2 * len(rows) + len(rows) + 1  # two runs, and one row for each older version
    assert store.count("revisions") == 0
    assert "older than the history" in chat.call("undo", lines(chat, "runs")[3]["run_id"], exit_code=1).stderr
    chat.run(shutil.copy(original, chat.folder / "copy.jsonl"), *short, command="ingest")
    assert chat.texts("messages") == ["edited", *(row["text"] for row in rows[1:])]


def test_a_held_run_is_shown_and_publishes_nothing(chat):
    export, questions = chat.file(chat.rows("ana: I live in Oslo")), chat.folder / "questions"
    questions.write_text(json.dumps({"question": "Where does Ana live?", "evidence": ["chat0/0"]}))
    hold = ("--direct", "--hold-on-fail", "--questions", questions, "--fail-under", "recall@3=1")
    assert "is held" in chat.call("run", export, *hold, "--fail-over", "0.01", exit_code=1).stderr
    assert (chat.texts("messages"), len(changed(chat))) == ([], 1)
    chat.call("run", export, *hold)

    standing = {file: file.read_bytes() for file in chat.path.glob("[lmst]*/**/*") if file.is_file()}
    wrong = chat.file([{"conversation": "chat0", "id": "chat0/0", "deleted": True}, *chat.rows("ben: I keep bees")])
    chat.call("run", wrong, *hold, exit_code=1)
    assert {file: file.read_bytes() for file in chat.path.glob("[lmst]*/**/*") if file.is_file()} == standing
    assert "Oslo" in chat.api.recall("Where does Ana live?", mode="cheap").memories[0].text
    assert [change for change, _ in changed(chat)] == ["removed", "added"]
    assert all(word in what_changed(chat) for word in ("held", "bees"))
    assert [run["held"] for run in lines(chat, "runs")] == [True, False, True]
    chat.call("check")
    chat.call("forget", "chat0/0")
    assert "bees" not in chat.on_disk()


@pytest.fixture
def upgrading(chat, monkeypatch):
    """A store of release 0.1.0, from which the new release drops what Ben said, and of which no memory may go."""
    from memsift.stages import judge

    def stricter(scored, drafts, settings, decide=judge.decide):
        decisions, drafts = decide(scored, drafts, settings)
        return decisions, drafts.with_columns(accepted=drafts["accepted"] & ~drafts["text"].str.contains("bees"))

    shutil.copytree(FORMAT_1 / "store", chat.path)
    monkeypatch.setattr(judge, "decide", stricter)
    monkeypatch.setattr(brake, "PROTECTED_FROM", 1)
    return lambda *flags, **outcome: chat.call("run", "--direct", "--set", "run.max_removed_share=0", *flags, **outcome)


def test_the_brake_spares_only_what_an_upgrade_judges_otherwise(chat, upgrading):
    ids = chat.api.table("messages")["message_id"].to_list()
    speaker = chat.api.table("memories").filter(chat.api.table("memories")["text"].str.contains("Porto"))
    for setting in (f"exclude.people={speaker['source_username'][0]}", "rules.min_chars=200"):
        assert "would remove" in upgrading("--set", setting, exit_code=1).stderr
    assert Snapshot.open(chat.path).manifest.format_version == 1
    assert "from 0.1.0 to" in upgrading("--set", "rules.min_chars=9").stdout
    assert any(change == "removed" and "bees" in text for change, text in changed(chat))
    assert chat.api.table("messages")["message_id"].to_list() == ids
    assert "Upgrade" not in upgrading(FORMAT_1 / "chat.jsonl", "--set", "rules.min_chars=9").stdout
    assert chat.api.table("messages")["message_id"].to_list() == ids
    assert "zither" not in chat.on_disk()
