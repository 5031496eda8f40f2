import json
import stat

import polars as pl
import pytest

import memsift
from memsift.errors import text_free_errors
from memsift.store import sql, transaction
from memsift.store.snapshot import Snapshot, read_current
from memsift.store.tables import DEFAULTS, TABLES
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
    (chat.path / "manifest.json").write_text(json.dumps({"format_version": 3, "something": "new"}))
    before = files(chat.path)
    for command in (["list"], ["recall", "x"], ["add", "I live in Oslo"], ["export", "messages"]):
        assert "Upgrade memsift" in chat.call(*command, exit_code=1).stderr
    assert files(chat.path) == before


def test_a_library_error_never_quotes_the_text():
    private = "zither"
    with pytest.raises(memsift.MemsiftError, match="InvalidOperationError") as raised, text_free_errors():
        pl.Series([private]).cast(pl.Int64)
    assert private not in str(raised.value)


def test_files_with_other_columns_read_as_the_table_is_now(tmp_path, monkeypatch):
    monkeypatch.setitem(TABLES, "names", {"name": pl.String, "retired": pl.Int64})
    with writing(tmp_path, 0, create=True) as store:
        for name in "ab":
            store.append("names", pl.DataFrame({"name": [name, name * 2], "retired": 1}))
        store.commit()
    monkeypatch.setitem(TABLES, "names", {"name": pl.String, "kind": pl.String, "person": pl.String})
    monkeypatch.setitem(DEFAULTS, "names", {"kind": "alias"})
    monkeypatch.setattr(transaction, "MAX_SMALL_FILES", 3)
    expected = [("a", "alias", None), ("b", "alias", None), ("bb", "alias", None), ("c", None, "ana")]
    with writing(tmp_path, 0) as store, sql.connect() as database:
        store.append("names", pl.DataFrame([expected[-1]], TABLES["names"], orient="row"))
        store.remove("names", (pl.col("name") == "aa") & (pl.col("kind") == "alias"))
        sql.attach(database, store, "names")
        assert database.sql("FROM names ORDER BY name").fetchall() == expected
        store.commit()
    assert len(store.files("names")) == 1
    assert store.read("names").sort("name").rows() == expected
