import gzip
import os

import pytest
import zstandard

from memsift.errors import MemsiftError
from memsift.readers import ReadLog, ReadOptions, discover, read

ROWS = [{"text": "I keep newts."}, {"text": "I fence on Sundays."}]
TEXTS = [row["text"] for row in ROWS]


def test_a_missing_path_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(MemsiftError, match="does not exist"):
        discover([tmp_path / "gone"], ReadOptions())
    with pytest.raises(MemsiftError, match="no files"):
        discover([tmp_path], ReadOptions())


def test_each_file_is_found_once_and_the_store_never(tmp_path):
    (tmp_path / "store").mkdir()
    for name in ("a [1].jsonl", "store/b.jsonl", ".DS_Store"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = discover([tmp_path, tmp_path / "a [1].jsonl"], ReadOptions(), skip=tmp_path / "store")
    assert [source.path.name for source in found] == ["a [1].jsonl"]


def test_a_slack_day_changes_with_the_list_of_users(tmp_path):
    day, users = tmp_path / "ops/2024-05-01.json", tmp_path / "users.json"
    day.parent.mkdir()
    day.write_text("[]")
    users.write_text("[]")
    before = discover([day], ReadOptions())
    assert discover([day], ReadOptions()) == before
    os.utime(users, (1, 1))
    assert discover([day], ReadOptions())[0].fingerprint != before[0].fingerprint


def test_a_broken_link_is_reported(tmp_path):
    (tmp_path / "chat.json").symlink_to(tmp_path / "gone")
    log = ReadLog()
    [source] = discover([tmp_path], ReadOptions())
    assert not list(read(source, ReadOptions(), log, scope="s", timezone="UTC"))
    assert [skip.cause for skip in log.skips] == ["unreadable"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
def test_any_mix_of_archives_under_any_name(load, encode, pack):
    inner = encode("inner.zip", {"chat": pack(encode("a.jsonl", ROWS)), "__MACOSX/._chat": b"\0", "a.jpg": b"\xff"})
    result = load({"download": pack(encode("outer.zip", {"../../deep/inner": inner}))})
    assert (result.texts, result.causes, list(result.log.formats.values())) == (TEXTS, [], ["native"])


def test_archives_past_a_limit_are_refused_by_name(load):
    nested = {"a.zip": {"b.zip": {"c.jsonl": ROWS}}}
    assert load(nested, max_archive_depth=2).texts == TEXTS
    assert "input.max_archive_depth" in load(nested, max_archive_depth=1).faults[0].detail
    spaces = b"[{}," + b" " * 5_000_000
    for files in ({"a.zip": {"a.json": spaces}}, {"a.json.gz": gzip.compress(spaces)}):
        assert load(files, free_expansion_mb=1).causes == ["archive_too_large"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.zip", b"PK\x03\x04 and no more", "damaged"),
        ("cut.jsonl.gz", gzip.compress(b'{"text": "x"}\n')[:15], "damaged"),
        ("empty.json", b"", "empty_file"),
        ("messages.html", "<!DOCTYPE html><html></html>", "html"),
        ("notes.txt", "Buy milk.", "unknown_format"),
        ("prices.json", {"milk": 2}, "other_json"),
        ("photos.zip", {"a.jpg": b"\xff"}, "unknown_format"),
        ("cut.parquet", b"PAR1 and no more", "damaged"),
    ],
)
def test_a_bad_file_is_named_and_costs_nothing_else(load, name, content, cause):
    result = load({name: content, "z.jsonl": ROWS})
    assert (result.texts, result.causes) == (TEXTS, [cause])
    assert result.faults[0].file.endswith(name)


def test_side_files_and_attachments_are_no_chats(load):
    export = {
        "chat.html": "<html></html>",
        "message_feedback.json": [{"user_id": "u1", "content": "{}"}],
        "file-1-notes.csv": "speaker,text\nIvo,An uploaded table",
        "mine.jsonl": ROWS,
    }
    for result in (load(export), load({"export.zip": export})):
        assert (result.texts, result.causes, result.left_out) == (TEXTS, [], {"side_file": 3})


def test_the_log_stays_small_and_holds_no_text(load):
    result = load({"a.jsonl": '{"text": "kept"}\n' + '{"text": "private words\n' * 3000})
    assert len(result.faults) <= 20
    assert sum(skip.count for skip in result.faults) == 3000
    assert result.faults[0].position == "line 2"
    assert "private words" not in repr(result.faults)
