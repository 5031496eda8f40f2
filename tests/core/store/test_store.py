import json
import stat

import polars as pl
import pytest

import memsift
from memsift.errors import text_free_errors
from memsift.store.snapshot import Snapshot, read_current
from memsift.store.transaction import writing


def put(root, message_id, *, erase=False):
    with writing(root, 0, create=True) as store:
        store.replace("forgotten", pl.col("message_id").is_not_null(), pl.DataFrame({"message_id": [message_id]}))
        store.erased_parts.update(["part"] * erase)
        store.commit()


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_store_is_private(tmp_path):
    put(tmp_path / "store", "a")
    assert stat.S_IMODE((tmp_path / "store").stat().st_mode) == 0o700


def test_what_is_not_committed_leaves_no_trace(tmp_path):
    put(tmp_path / "old", "a")
    before = files(tmp_path)
    for name in ("old", "new"):
        with pytest.raises(ZeroDivisionError), writing(tmp_path / name, 0, create=True) as store:
            store.append("forgotten", pl.DataFrame({"message_id": ["b"]}))
            raise ZeroDivisionError
    assert files(tmp_path) == before
    assert not (tmp_path / "new").exists()


def test_a_reader_keeps_its_state_through_a_commit_and_starts_again_after_an_erasure(tmp_path):
    put(tmp_path, "a")
    reader = Snapshot.open(tmp_path)
    put(tmp_path, "b")
    assert reader.read("forgotten").item() == "a"

    erasures = ["c"]

    def read_while_erasing(snapshot):
        if erasures:
            put(tmp_path, erasures.pop(), erase=True)
        return snapshot.read("forgotten").item()

    assert read_current(tmp_path, read_while_erasing) == "c"


def test_a_folder_of_other_files_is_never_taken_for_a_store(tmp_path):
    (tmp_path / "tables" / "mine").mkdir(parents=True)
    (tmp_path / "tables" / "mine" / "sales.csv").write_text("1")
    with pytest.raises(memsift.MemsiftError, match="not a memsift store"):
        put(tmp_path, "a")
    assert (tmp_path / "tables" / "mine" / "sales.csv").exists()


def test_a_newer_format_is_refused(chat):
    put(chat.path, "a")
    (chat.path / "manifest.json").write_text(json.dumps({"format_version": 2, "something": "new"}))
    before = files(chat.path)
    for command in (["list"], ["recall", "x"], ["add", "I live in Oslo"], ["export", "messages"]):
        assert "Upgrade memsift" in chat.call(*command, exit_code=1).stderr
    assert files(chat.path) == before


def test_a_library_error_never_quotes_the_text():
    private = "zither"
    with pytest.raises(memsift.MemsiftError, match="InvalidOperationError") as raised, text_free_errors():
        pl.Series([private]).cast(pl.Int64)
    assert private not in str(raised.value)
