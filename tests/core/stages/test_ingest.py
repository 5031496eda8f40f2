import itertools
import shutil

import polars as pl
import pytest

from memsift.stages import merge


def ingest(chat, rows, *flags):
    return chat.run(rows, *flags, command="ingest")


def test_overlapping_exports_give_one_conversation_in_any_order(new_chat):
    chat = new_chat()
    rows = chat.rows(*(f"ana: line {number}" for number in range(6)))
    files = [chat.file(rows[:3]), chat.file(rows[2:5]), chat.file(rows[4:])]
    for order in ([0, 1, 2], [2, 0, 1], [2, 1, 0]):
        chat = new_chat()
        for number in order:
            ingest(chat, files[number])
        assert chat.texts("messages") == [f"line {number}" for number in range(6)]


def test_the_file_orders_a_conversation_whose_clock_runs_backwards(chat):
    ingest(chat, chat.rows("2026-02-11 ana: first", "2026-02-10 ben: second", "2026-02-12 ana: third"))
    assert chat.texts("messages") == ["first", "second", "third"]


def test_identical_lines_without_ids_stay_two_and_are_not_doubled(chat):
    rows = [{"text": "ok", "speaker": "ana", "conversation": "c", "timestamp": "2026-02-11T12:00:00Z"}] * 2
    ingest(chat, rows)
    ingest(chat, [*rows, {**rows[0], "text": "bye"}])
    assert chat.texts("messages") == ["ok", "ok", "bye"]


def test_the_latest_edit_or_deletion_wins_in_any_order(new_chat):
    chat = new_chat()
    first, second = chat.rows("ana: at noon", "ana: oops")
    files = [
        chat.file([{**first, "text": "at two", "edited_at": "2026-02-12T09:00:00Z"}, {**second, "deleted": True}]),
        chat.file([first, second]),
    ]
    for order in itertools.permutations(files):
        chat = new_chat()
        for file in order:
            ingest(chat, file)
        assert chat.texts("messages") == ["at two"]


def test_an_absent_message_deletes_nothing(chat):
    rows = chat.rows("ana: one", "ana: two")
    path = chat.file(rows)
    ingest(chat, path)
    shutil.copy(chat.file(rows[1:]), path)
    ingest(chat, path)
    assert chat.texts("messages") == ["one", "two"]


def test_another_time_zone_does_not_double_messages_without_ids(chat):
    path = chat.file([{"text": "hello", "speaker": "ana", "timestamp": "2026-02-11T12:00:00"}])
    ingest(chat, path)
    ingest(chat, path, "--set", "time.zone=Asia/Tokyo")
    assert [time.hour for time in chat.api.table("messages")["sent_at"]] == [3]


def test_a_long_conversation_is_cut_into_parts_that_lose_nothing(chat, monkeypatch):
    monkeypatch.setattr(merge, "PART_MESSAGES", 4)
    monkeypatch.setattr(merge, "FILE_BYTES", 1)
    ingest(chat, chat.rows(*(f"ana: line {number}" for number in range(10))))
    messages = chat.api.table("messages")
    assert messages["position"].to_list() == list(range(10))
    assert messages["part_id"].n_unique() == 3


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_bare_password_is_masked_when_its_question_is_in_another_export(chat, order):
    secret = "otter" + "4471"
    rows = chat.rows("ben: what's the wifi password?", f"ana: {secret}")
    for number in order:
        ingest(chat, [rows[number]])
    assert secret not in chat.on_disk()


@pytest.mark.parametrize("command", ["run", "ingest"])
@pytest.mark.parametrize("setting", ["exclude.people=@Ben", "exclude.channels=#hr", r"secrets.patterns=zither\w*"])
def test_a_new_exclusion_or_pattern_erases_what_is_stored(chat, command, setting):
    chat.run(chat.rows("ana: I live in Oslo") + chat.rows("ben: I play the zither every day", conversation="hr"))
    assert "zither" in chat.on_disk()
    chat.run(chat.rows("ana: good morning"), "--set", setting, command=command)
    assert "zither" not in chat.on_disk()
    assert chat.texts() == ["Ana lives in Oslo"]


def test_a_later_export_cannot_unmask_when_the_pattern_is_missing(chat):
    rows = chat.rows("ana: the door code is ACME-123456")
    ingest(chat, rows, "--set", r"secrets.patterns=ACME-\d{6}")
    ingest(chat, rows)
    assert "123456" not in chat.on_disk()


def test_an_unchanged_file_is_not_parsed_again_but_its_faults_are_still_told(chat, monkeypatch):
    path = chat.file(chat.rows("ana: hello"))
    path.write_text(path.read_text() + "{torn\n")
    assert "line 2" in ingest(chat, path).stderr
    monkeypatch.delattr("memsift.readers.read")
    assert "line 2" in chat.call("ingest", path, "--direct", "--strict", exit_code=1).stderr


def test_an_export_of_several_batches_is_read_whole(chat):
    rows = [
        {"conversation": str(n // 50), "speaker": "ana", "text": f"Line {n} " + "x y " * 30} for n in range(130_000)
    ]
    chat.run(rows, command="ingest")
    assert sorted(chat.texts("messages")) == sorted(row["text"] for row in rows)


def test_a_lifted_exclusion_reads_the_file_again(chat):
    export = chat.file(chat.rows("ana: I live in Oslo", "sam: I keep bees"))
    chat.run(export, command="ingest")
    chat.run(chat.rows("ben: I like tea"), "--set", "exclude.people=sam", command="ingest")
    assert "I keep bees" not in chat.texts("messages")
    chat.run(export, command="ingest")
    assert "I keep bees" in chat.texts("messages")


@pytest.mark.parametrize(("suffix", "copies"), [(".jsonl", 1), (".jsonl", 400), (".csv", 1)])  # 400 are read in bulk
def test_a_message_keeps_the_utc_offset_that_its_time_is_written_with(chat, suffix, copies):
    offsets = {"T23:30:59.5-03:30": -210, "T01:00:00+09:00": 540, "T12:00:00Z": None, "T12:00:00+00:00": None}
    rows = pl.DataFrame(
        [{"text": time, "speaker": "ana", "timestamp": f"2026-02-11{time}"} for time in offsets] * copies
    )
    path = chat.folder / f"chat{suffix}"
    (rows.write_csv if suffix == ".csv" else rows.write_ndjson)(path)
    ingest(chat, path, "--set", "time.zone=Asia/Kolkata")
    assert set(chat.api.table("messages").select("text", "utc_offset").rows()) == set(offsets.items())
