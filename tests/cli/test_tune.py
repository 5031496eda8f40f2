import csv
import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import memsift
from memsift import data
from memsift.reports.evaluation.questions import read_questions
from memsift.reports.tuning.choice import split
from memsift.settings import flat, load_settings

DEMO_QUESTIONS = data.ROOT / "demo" / "questions.jsonl"
FEW = ("--questions", "few.jsonl")


@pytest.fixture(autouse=True)
def store(demo_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read_questions(DEMO_QUESTIONS).gather_every(4).write_ndjson("few.jsonl")
    return shutil.copytree(demo_store, tmp_path / "memsift-store")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "cache" not in path.parts}


def test_the_written_settings_give_the_confirmed_figures(cli, store):
    Path("memsift.toml").write_text('[input]\nuser = "ana"  # me\n', encoding="utf-8")
    before = contents(store)
    done = cli("tune", *FEW, "--max-share", 0.5, "--min-score", 0.33, "--output", "memsift.toml", "--json")
    assert done.exit_code == 0, done.stderr
    assert contents(store) == before
    result = json.loads(done.stdout)
    (point,) = (point for point in result["points"] if point["chosen"])
    assert (point["on_front"], point["changes"]) == (True, result["chosen"])
    assert flat(load_settings()).items() >= {**result["chosen"], "recall.cheap_min_score": 0.33}.items()
    assert 'user = "ana"  # me' in Path("memsift.toml").read_text(encoding="utf-8")
    loosest, *_, strictest = result["recall_min_scores"]
    for figure in ("recall", "returned", "unrelated_answered"):
        assert loosest[figure] > strictest[figure]

    assert "built with other settings" in cli("tune").stderr
    assert cli("run", "--direct", "--allow-removal").exit_code == 0
    split(read_questions(Path("few.jsonl"))).filter("held_out").write_ndjson("held_out.jsonl")
    real = json.loads(cli("eval", "--questions", "held_out.jsonl", "--mode", "cheap", "--json").stdout)
    confirmed = result["confirmation"]["chosen"]
    assert real["questions"] == result["questions"]["held_out"]
    assert real["metrics"]["cheap"]["recall@3"] == confirmed["recall"]
    assert real["stored_share"] == confirmed["stored_share"] <= 0.5
    assert result["confirmation"]["verdict"] == "too_few"


def test_a_choice_that_fits_only_the_tuning_half_is_refuted_and_not_written(cli):
    decisions = memsift.open_store("memsift-store").table("decisions").filter(outcome="kept")
    best = (
        decisions.group_by("source_id")
        .agg(pl.col("text").first(), score=pl.col("storable").max())
        .sort("score", "source_id")
    )
    rows = best.select(question="text", evidence=pl.concat_list("source_id"), score="score")
    # Each question is its message's own text, which recall finds. One half is asked of sure facts, and one of doubtful.
    pl.concat([rows.head(12), rows.tail(12)]).write_ndjson("all.jsonl")
    halves, doubtful = split(read_questions(Path("all.jsonl"))), pl.col("number") <= 12
    # Whichever half a question falls in, it can be made unanswerable without moving it.
    halves.with_columns(
        question=pl.when(doubtful & ~pl.col("held_out")).then(pl.lit("?")).otherwise("question")
    ).write_ndjson("skewed.jsonl")
    done = cli("tune", "--questions", "skewed.jsonl", "--output", "tuned.toml")
    assert (done.exit_code, Path("tuned.toml").exists()) == (1, False)
    for shown in ("Pareto front", "chosen", "(now)", "Refuted"):
        assert shown in done.stdout
    assert "rests on 12 questions" in done.stderr


def test_without_questions_it_shows_what_flips_and_labels_estimate_the_loss(cli):
    done = cli("tune")
    assert re.search(r"^0\.98 +\d+\.\d% +-\d+ +\S", done.stdout, re.MULTILINE)

    assert cli("tune", "--sample", "sample.csv").exit_code == 0
    with Path("sample.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), list(rows[0])) == (100, ["keep", "text", "message_id", "sentence"])
    assert "no labelled rows" in cli("tune", "--labels", "sample.csv").stderr
    kept = set(memsift.open_store("memsift-store").table("decisions").filter(outcome="kept")["statement"])
    pl.DataFrame([row | {"keep": row["text"].lstrip("'") in kept} for row in rows]).write_csv("sample.csv")

    done = cli("tune", "--labels", "sample.csv", "--json")
    steps = [step for step in json.loads(done.stdout)["steps"] if step["threshold"] == "gate.min_score"]
    (now,), strict = (step for step in steps if step["current"]), steps[-1]
    low, high = strict["more_facts_lost_interval"]
    assert now["facts_lost"] < 0.05 < low <= strict["lost"] / len(kept) <= high
    assert now["stored_share"] == pytest.approx(json.loads(cli("eval", "--json").stdout)["stored_share"], abs=0.02)
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--within 0.02", 2, "--within needs questions"),
        ("--output tuned.toml", 2, "--output needs questions"),
        ("--questions few.jsonl --within 0 --max-share 0.5", 2, "Choose one"),
        ("--questions few.jsonl --output few.jsonl", 2, "left alone"),
        ("--questions few.jsonl --sample new.csv", 2, "only writes sentences"),
        ("--sample few.jsonl", 1, "may hold labels"),
        ("--set gate.min_score=0.11", 1, "built with other settings"),
        ("--store nowhere", 1, "There is no store"),
    ],
)
def test_refusals(cli, store, flags, code, message):
    before = contents(store.parent)
    done = cli("tune", *flags.split())
    assert (done.exit_code, done.stdout, message in done.stderr) == (code, "", True)
    assert contents(store.parent) == before


def test_what_a_speaker_opted_out_of_is_in_no_sample_starter_or_report(chat):
    lines = ("ana: I play the cello in a string quartet.", "ana: <private>I owe the bank a fortune.</private>")
    chat.run([row | {"id": f"id-{at}"} for at, line in enumerate(lines) for row in chat.rows(line)])
    chat.call("tune", "--sample", "sample.csv")
    for text in (Path("sample.csv").read_text(encoding="utf-8"), chat.call("questions").stdout):
        assert ("cello" in text, "fortune" in text or "withheld" in text) == (True, False)
    assert "[withheld]" not in (chat.path / "report.html").read_text(encoding="utf-8")
    chat.call("questions", "--matching", "fortune", exit_code=1)
    chat.call("questions", "id-1", exit_code=1)


def test_questions_start_from_any_message_and_are_read_back(cli):
    api = memsift.open_store("memsift-store")
    memory, dropped = api.table("memories").row(0, named=True), api.table("decisions").filter(reason="low_score")
    done = cli("questions", memory["memory_id"][:8], dropped["message_id"][0], "--matching", "HARBOUR baths")
    first, second, *matching = lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert first["evidence"][0] in memory["source_message_ids"]
    assert "low_score" in second["outcomes"]
    assert {"Harbour Baths" in line["message"] for line in matching} == {True}

    first["question"] = memory["text"]
    Path("started.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    result = json.loads(cli("eval", "--questions", "started.jsonl", "--mode", "cheap", "--json").stdout)
    assert (result["metrics"]["cheap"]["recall@3"], result["unscored_questions"]) == (1, len(lines) - 1)

    sampled = [json.loads(line) for line in cli("questions").stdout.splitlines()]
    assert (len(sampled), {"accepted" in line["outcomes"] for line in sampled}) == (20, {True, False})
    assert cli("questions", "--matching", "no such words").exit_code == 1
