"""Which rows are one message, and which of its texts counts."""

import json
import os
import shutil

import pytest

HEADER = "id,speaker,timestamp,text"


def ingest(chat, path, *flags):
    return chat.run(path, *flags, command="ingest")


def table(chat, name, *lines, header=HEADER):
    path = chat.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *lines]) + "\n")
    return path


def ids(chat):
    return dict(chat.api.table("messages").select("text", "message_id").rows())


def test_files_that_both_count_from_zero_keep_all_rows_and_their_ids(chat):
    january = table(chat, "jan/chat.csv", "0,ana,2026-01-05 09:00,one", "1,ben,2026-01-05 09:01,two")
    february = ("0,ana,2026-02-05 09:00,three", "1,cai,2026-01-05 09:01,four")
    ingest(chat, january)
    before = ids(chat)
    assert "share an id" in ingest(chat, table(chat, "feb/chat.csv", *february)).stderr
    after = ids(chat)
    assert set(after) == {"one", "two", "three", "four"}
    assert before.items() <= after.items()

    # An edit, under another time zone, and a deletion that gives only the id each find their own file's row.
    lines = ("0,ana,2026-02-05 09:00,five,", february[1] + ",", "1,,,,true")
    done = ingest(
        chat, table(chat, "feb/chat.csv", *lines, header=f"{HEADER},deleted"), "--set", "time.zone=Asia/Tokyo"
    )
    assert ids(chat) == before | {"five": after["three"]}
    assert "share an id" not in done.stderr
    assert "1 edited, 1 deleted" in done.stdout


def test_an_id_that_is_really_a_users_tells_no_messages_apart(chat):
    lines = [f"7,ana,2026-01-05 09:0{number}:15,line {number}" for number in range(3)]
    assert "share an id" in ingest(chat, table(chat, "chat.csv", *lines)).stderr
    before = ids(chat)
    assert len(before) == 3
    saved_by_a_spreadsheet = [line.replace(":15,", ",") for line in lines]
    assert "share an id" not in ingest(chat, table(chat, "chat.csv", *saved_by_a_spreadsheet)).stderr
    assert ids(chat) == before


def test_a_fresh_copy_of_an_old_export_does_not_revert_an_edit(chat):
    [row] = chat.rows("ana: at noon")
    old = chat.file([row])
    ingest(chat, old)
    ingest(chat, chat.file([{**row, "text": "at two"}]))
    assert "two texts" in ingest(chat, shutil.copy(old, chat.folder / "copy.jsonl")).stderr
    assert chat.texts("messages") == ["at two"]


def test_the_export_that_reaches_further_wins_whatever_the_files_times(chat):
    first, second, third = chat.rows("ana: at noon", "ben: fine", "ana: see you")
    chat.file([first, second])
    os.utime(chat.file([{**first, "text": "at two"}, second, third]), (1e9, 1e9))
    ingest(chat, chat.folder)
    assert chat.texts("messages")[0] == "at two"
    ingest(chat, chat.file([{**first, "text": "at three"}]))  # a correction repeats nothing, so it is no older export
    assert chat.texts("messages")[0] == "at three"


@pytest.mark.parametrize("setting", ["time.zone=Europe/Berlin", "input.user=ana", "input.date_order=mdy"])
def test_another_setting_does_not_double_a_file_without_ids_that_has_grown(chat, setting):
    lines, header = [f"user,03/04/2026 {hour}:00,ok" for hour in (10, 11, 12)], "speaker,timestamp,text"
    ingest(chat, table(chat, "monday.csv", *lines[:2], header=header), "--set", "input.date_order=dmy")
    before = set(chat.api.table("messages")["message_id"])
    ingest(chat, table(chat, "tuesday.csv", *lines, header=header), "--set", "input.date_order=dmy", "--set", setting)
    after = chat.api.table("messages")
    assert after.select("message_id").n_unique() == after.select("sent_at").n_unique() == after.height == 3
    assert before < set(after["message_id"])


def test_a_grown_file_that_is_read_by_other_columns_replaces_its_earlier_reading(chat):
    lines, header = ["ana,Ana R,hello", "ben,Ben K,hi"], "speaker,other,text"
    ingest(chat, table(chat, "chat.csv", lines[0], header=header))
    ingest(chat, table(chat, "chat.csv", *lines, header=header), "--set", "input.columns.speaker=other")
    assert sorted(chat.api.table("messages")["speaker"]) == ["Ana R", "Ben K"]
    chat.call("undo")
    assert chat.api.table("messages")["speaker"].to_list() == ["ana"]


def test_a_message_knows_every_run_and_file_that_held_it(chat):
    rows = chat.rows("ana: one", "ana: two")
    files = [chat.file(rows[:1]), chat.file(rows)]
    for file in files:
        ingest(chat, file)
    runs = [json.loads(line)["run_id"] for line in chat.call("runs", "--json").stdout.splitlines()]
    held = chat.api.table("provenance").filter(message_id=ids(chat)["one"])
    assert held.select("run_id", "file").rows() == list(zip(runs, map(str, files), strict=True))


def test_an_excluded_person_is_found_as_list_finds_them(chat):
    def said(name):
        return {"speaker": name.lower().replace(" ", "."), "speaker_name": name, "text": f"by {name}"}

    flags = ("--set", "exclude.people=Ana,Ben,Cai", "--set", "exclude.channels=hr")
    ingest(chat, [said("Ana Reis"), said("Dov Adler")])
    export = chat.file([said("Ben Okafor"), said("Ben"), said("Ana Reis") | {"text": "again"}])
    for _ in range(2):  # those who are left out leave no message by which the next run could know them
        warnings = ingest(chat, export, *flags).stderr
        assert sorted(chat.texts("messages")) == ["by Ben Okafor", "by Dov Adler"]
        assert [name for name in ("Ana", "Ben", "Cai", "hr") if f'"{name}" matches no' in warnings] == ["Cai", "hr"]
    assert "by ana" not in chat.on_disk()


def test_a_rows_own_scope_is_warned_of_only_where_it_overrides_the_flag(chat):
    export = chat.file(chat.rows("ana: hello", scope="theirs"))
    assert ingest(chat, export).stderr == ""
    assert "overrides --scope: 1" in ingest(chat, export, "--scope", "mine").stderr
