import csv
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from memsift import data
from memsift.reports.query import tables
from memsift.store.snapshot import Snapshot

MANUAL = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")


@pytest.fixture
def store(demo_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(demo_store, tmp_path / "memsift-store")


def rows(cli, query):
    done = cli("sql", query, "--json")
    assert (done.exit_code, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_report_is_written_again_and_can_measure_recall(cli, store):
    (store / "report.html").unlink()
    assert cli("report").stdout.strip() == str(Path("memsift-store/report.html"))
    assert 'data-chart="recall"' not in (store / "report.html").read_text(encoding="utf-8")

    Path("few.jsonl").write_bytes(b"\n".join((data.ROOT / "demo" / "questions.jsonl").read_bytes().splitlines()[:2]))
    done = cli("report", "--questions", "few.jsonl", "--no-text", "-o", "out/ci.html")
    assert done.exit_code == 0, done.stderr
    page = Path("out/ci.html").read_text(encoding="utf-8")
    assert 'data-chart="recall"' in page
    assert "Slotbook" not in page


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["report", "--output", "memsift-store/manifest.json"], 2, "must end in .html"),
        (["report", "--store", "nowhere"], 1, "There is no store"),
        (["report", "--questions", "missing.jsonl"], 1, "missing.jsonl"),
        (["sql", "FROM runs", "--json", "--csv"], 2, "choose one"),
    ],
)
def test_wrong_arguments(cli, store, arguments, code, message):
    done = cli(*arguments)
    assert (done.exit_code, message in done.stderr) == (code, True)


@pytest.mark.parametrize("table", ["messages", "decisions", "memories", "people", "about", "skips"])
def test_sql_gives_the_rows_that_export_does(cli, store, table):
    queried, exported = cli("sql", f"FROM {table}", "--json"), cli("export", table)
    assert sorted(queried.stdout.splitlines()) == sorted(exported.stdout.splitlines()) != []


def test_runs_and_sources_agree(cli, store):
    (run,) = rows(cli, "SELECT *, record->'settings'->>'gate.min_score' AS min_score FROM runs")
    assert rows(cli, "SELECT count(*) AS files, sum(records) AS records FROM sources") == [
        {"files": run["files"], "records": run["records"]}
    ]
    assert float(run["min_score"]) == Snapshot.open(store).manifest.settings["gate.min_score"]


def test_any_result_can_be_printed(cli, store):
    query = """SELECT 1.5 AS a, 2 AS a, INTERVAL 1 DAY AS gap, {'n': [1]} AS nested, [1, 2] AS list,
        TIMESTAMPTZ '2026-02-11 10:00:00+01' AS time, '=1+1' || chr(27) AS text; -- the end"""
    plain = {"a": 1.5, "a_1": 2, "gap": "1 day", "nested": '{"n":[1]}', "time": "2026-02-11T09:00:00Z"}
    assert rows(cli, query) == [plain | {"list": [1, 2], "text": "=1+1\x1b"}]

    (cells,) = csv.DictReader(io.StringIO(cli("sql", query, "--csv").stdout))
    assert (cells["list"], cells["text"][:5]) == ("1; 2", "'=1+1")
    assert "=1+1\ufffd" in cli("sql", query).stdout
    assert len(cli("sql", "FROM range(500)").stdout.splitlines()) > 500
    assert rows(cli, "PIVOT memories ON status USING count(*) GROUP BY scope")[0]["active"] > 0


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT txt FROM memories", 'Referenced column "txt" not found'),
        ("SELEC 1", "syntax error"),
        ("", "one query that only reads"),
        ("DELETE FROM memories", "only reads"),
        ("SELECT 1; SELECT 2", "one query"),
        ("COPY memories TO 'copy.csv'", "only reads"),
        ("ATTACH 'new.db'", "only reads"),
        ("LOAD 'mine.duckdb_extension'", "only reads"),
        ("SET enable_external_access = true", "only reads"),
        ("EXPLAIN ANALYZE COPY memories TO '{table}' (USE_TMP_FILE false)", "disabled"),
        ("EXPLAIN ANALYZE COPY memories TO '.tmp'", "disabled"),
        ("COPY (PIVOT memories ON status USING count(*) GROUP BY scope) TO 'copy.csv'", "disabled"),
        ("FROM read_text('memsift-store/manifest.json')", "disabled"),
        ("FROM glob('*')", "disabled"),
    ],
)
def test_a_bad_query_gets_one_line_and_touches_no_file(cli, store, query, message):
    before = contents(store.parent)
    done = cli("sql", query.format(table=Snapshot.open(store).files("memories")[0]))
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    assert contents(store.parent) == before


def test_the_manual_has_every_table_and_column(cli, store):
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", MANUAL, re.MULTILINE | re.DOTALL))
    documented = {
        table: set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|[^|]+", text, re.MULTILINE))))
        for table, text in sections.items()
    }
    documented["decisions"] |= documented["messages"]
    assert documented == {
        table: {column["column_name"] for column in rows(cli, f"DESCRIBE {table}")}
        for table in tables(Snapshot.open(store))
    }


def test_the_manuals_examples_run(cli, store):
    commands = re.findall(r"^memsift (sql .*)", MANUAL, re.MULTILINE)
    assert [bool(cli(*shlex.split(command)).stdout) for command in commands] == [True] * 3

    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    assert list(names["near_misses"]["reason"]) == ["low_score"] * 5
