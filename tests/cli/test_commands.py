import csv
import json

import polars as pl
import pytest


@pytest.fixture(scope="module")
def chat(new_chat):
    chat = new_chat()
    chat.run(
        chat.rows(
            "2025-01-10 ana: I live in Oslo",
            "2025-06-10 ana: I moved to Porto",
            "2025-06-10 ben: Thanks!",
            "2025-06-11 ben: Ana hates [bold]golf\x1b[2J",
            "2025-06-12 ben: =1+1",
            conversation="c",
        )
    )
    return chat


def lines(result):
    return [json.loads(line) for line in result.stdout.split("\n") if line]


def test_list_shows_who_it_is_about_the_source_and_the_trust(chat):
    header, row = chat.call("list", "--trust", "hearsay").stdout.splitlines()
    assert header.split() == ["ID", "Said", "Tier", "Type", "About", "Source", "Trust", "Memory"]
    assert row.split()[4:7] == ["Ana", "@ben", "hearsay"]
    assert "[bold]golf" in row
    assert "\x1b" not in row


def test_show_gives_sources_and_history(chat):
    [memory] = [memory for memory in lines(chat.call("list", "--json")) if "Porto" in memory["text"]]
    shown = chat.call("show", memory["memory_id"][:6]).stdout
    assert "I moved to Porto" in shown
    assert "superseded  Ana lives in Oslo" in shown
    [explained] = lines(chat.call("explain", memory["memory_id"], "--json"))
    assert explained["outcome"] == "kept"
    assert {"name": "phatic", "must_be": "below", "threshold": 0.8}.items() < explained["checks"][0].items()


def test_explain_takes_the_exports_own_id(chat):
    assert "Dropped (too_short): Content too short (7 chars, minimum 10)" in chat.call("explain", "c/2").stdout


def test_people(chat):
    assert [row.split()[1:3] for row in chat.call("people").stdout.splitlines()[1:]] == [
        ["Ana", "@ana"],
        ["Ben", "@ben"],
    ]


def test_queries_are_answered_in_order(chat):
    queries = [{"query": "Where does Ana live?"}, {"query": "Where does Ana live?", "scope": "none"}, {"query": ""}]
    answers = lines(chat.call("recall", "--queries", chat.file(queries), "--mode", "cheap", "-k", 1))
    assert [list(answer) for answer in answers] == [["query", "mode", "reasons", "memories"]] * 3
    assert [len(answer["memories"]) for answer in answers] == [1, 0, 0]
    assert answers[0]["memories"][0]["observed_at"] == "2025-06-10T12:01:00Z"
    assert "line 1" in chat.call("recall", "--queries", chat.file([{"question": "x"}]), exit_code=1).stderr


def test_prompt_format(chat):
    assert chat.call("recall", "Where does Ana live?", "--format", "prompt").stdout.startswith("<memories>")
    assert chat.call("recall", "what is 17 × 23?", "--format", "prompt").stdout == ""


def test_export_formats_agree_and_a_formula_stays_text(chat, tmp_path):
    messages = lines(chat.call("export", "messages"))
    assert messages[0]["sent_at"] == "2025-01-10T12:00:00Z"
    for name in ("out.parquet", "out.csv"):
        chat.call("export", "messages", "--output", tmp_path / name)
    assert pl.read_parquet(tmp_path / "out.parquet")["text"].to_list() == [message["text"] for message in messages]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file))[-1]["text"] == "'=1+1"
    assert {edge["name"] for edge in lines(chat.call("export", "about"))} == {"Ana"}


@pytest.mark.parametrize(
    "usage", [["recall"], ["forget"], ["list", "--set", "gate.nope=1"], ["export", "memories", "-o", "out.xlsx"]]
)
def test_wrong_usage_exits_2(chat, usage):
    assert chat.call(*usage, exit_code=2).stderr


def test_a_missing_store_is_one_line(cli, tmp_path):
    done = cli("recall", "anything", "--store", tmp_path / "nowhere")
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert "memsift run" in done.stderr


def test_paths_and_scopes_as_a_shell_hands_them_over(chat, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(chat.folder))
    assert cli("export", "people", "--store=~/store", "--output=~/new/people.csv").exit_code == 0
    assert "Ana" in (chat.folder / "new" / "people.csv").read_text()
    assert "--scope is empty" in chat.call("forget", "--person", "ana", "--scope", "", exit_code=2).stderr


def test_recall_warns_of_a_name_that_nobody_has(chat):
    asked = ("recall", "Where do I live?", "--mode", "cheap", "--as")
    assert "warning" not in chat.call(*asked, "ana").stderr
    assert "name given to --as" in chat.call(*asked, "anna").stderr


def test_days_are_shown_in_the_stores_time_zone(new_chat):
    chat = new_chat()
    chat.run(chat.rows("2026-02-11 ana: My exam is tomorrow"), "--set", "time.zone=Pacific/Auckland")
    assert "2026-02-12" in chat.call("list").stdout
    prompt = chat.api.recall("When is the exam?", mode="cheap").to_prompt()
    assert "[said 2026-02-12] Ana's exam is on Feb 13, 2026" in prompt
