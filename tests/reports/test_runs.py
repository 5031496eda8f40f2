import shutil

import polars as pl
import pytest

from memsift.reports.runs import read_runs, record_run
from memsift.store.snapshot import Snapshot


@pytest.fixture
def store(demo_store, tmp_path):
    # Brackets and stars in a path must not be read as a pattern.
    return Snapshot.open(shutil.copytree(demo_store, tmp_path / "a [b]*", ignore=shutil.ignore_patterns("runs")))


def record(store, inputs=("chats",), **counts):
    return record_run(store, inputs=list(inputs), counts=counts, seconds={"judge": 1.5}, evaluation=None, pareto=None)


def test_a_record_describes_the_store(store):
    run = record(store, added=3)

    active = store.read("memories", pl.col("status") == "active")["text"]
    typed = store.read("messages", pl.col("role") == "user")["text"]
    assert read_runs(store.root) == [run]
    assert run["active"] == len(active)
    assert run["stored_share"] == pytest.approx(active.str.len_chars().sum() / typed.str.len_chars().sum())
    assert run["reasons"] == dict(store.read("decisions")["reason"].value_counts().iter_rows())
    assert run["settings"]["encoder.model"] == "sentence-transformers/all-MiniLM-L6-v2"
    assert (run["counts"], run["commit_id"]) == ({"added": 3}, store.manifest.commit_id)


def test_records_come_oldest_first_and_a_damaged_one_is_passed_over(store):
    assert read_runs(store.root) == []
    for number in range(4):
        record(store, added=number)
    sorted((store.root / "runs").iterdir())[1].write_text('{"time": "20')

    assert [run["counts"]["added"] for run in read_runs(store.root)] == [0, 2, 3]
    assert [run["counts"]["added"] for run in read_runs(store.root, last=2)] == [2, 3]


def test_a_path_that_is_not_utf8_is_recorded(store):
    record(store, inputs=["caf\udce9.json"])
    assert read_runs(store.root)[0]["inputs"] == ["caf?.json"]
