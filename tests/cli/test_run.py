import json
import shutil
import subprocess
import sys

import pytest

from memsift import data, open_store
from memsift.reports.runs import read_runs

DEMO = data.ROOT / "demo"


@pytest.fixture
def store(demo_store, tmp_path):
    return shutil.copytree(demo_store, tmp_path / "store")


@pytest.fixture
def chat(tmp_path):
    path = tmp_path / "chat.jsonl"
    path.write_text(json.dumps({"speaker": "Noor", "text": "I keep three beehives on my roof in Ghent."}) + "\n")
    return path


def files_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def memory_ids(store):
    return {memory_id[:8] for memory_id in open_store(store).table("memories")["memory_id"]}


def assert_refused(done, words, exit_code=1):
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (exit_code, "", 1)
    assert words in done.stderr


@pytest.mark.parametrize("way", [[], ["--direct"]])
@pytest.mark.parametrize("fault", ["does not exist", "holds no files", "not valid JSON", "Upgrade memsift"])
def test_cheap_faults_are_refused_before_prefect_starts(fault, way, cli, store, chat, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
    (tmp_path / "empty").mkdir()
    (tmp_path / "questions").write_text("Who keeps bees?")
    if fault == "Upgrade memsift":
        (store / "manifest.json").write_text('{"format_version": 99}')
    arguments = {
        "does not exist": [tmp_path / "missing"],
        "holds no files": [tmp_path / "empty"],
        "not valid JSON": [chat, "--questions", tmp_path / "questions"],
    }.get(fault, [chat])
    before = files_of(tmp_path)
    assert_refused(cli("run", *arguments, *way, "--store", store), fault)
    assert files_of(tmp_path) == before


def test_a_file_that_is_no_chat_and_a_missing_model_change_nothing(cli, store, chat, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    (tmp_path / "list.txt").write_text("eggs\nmilk\n")
    before = files_of(tmp_path)
    for target in (store, tmp_path / "new"):
        assert_refused(cli("run", tmp_path / "list.txt", "--direct", "--store", target), "No chat messages")
        no_model = ["--set", "encoder.model=nobody/nothing"]
        assert_refused(cli("run", chat, "--direct", "--store", target, *no_model), "Could not download")
    assert files_of(tmp_path) == before


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--fail-under", "recall@3=0.5"], "--questions"),
        (["--fail-over", "60"], "stored_share"),
        (["--cluster", "local", "--direct"], "--direct"),
        (["--dry-run", "--fail-over", "0.5"], "--dry-run"),
    ],
)
def test_wrong_usage(flags, words, cli, chat, tmp_path):
    assert_refused(cli("run", chat, *flags, "--store", tmp_path / "new"), words, exit_code=2)


def test_no_path_and_no_store(cli, tmp_path):
    assert_refused(cli("run", "--store", tmp_path / "new"), "Give the path", exit_code=2)


def test_a_cluster_without_the_extra(cli, chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    assert_refused(cli("run", chat, "--cluster", "local"), "memsift[dask]")


def test_gates_fail_the_run_but_keep_its_work(cli, store, chat, tmp_path):
    questions = tmp_path / "questions.jsonl"
    asked = (DEMO / "questions.jsonl").read_text().splitlines()[:4]
    questions.write_text("\n".join([*asked, json.dumps({"question": "Who sails?", "evidence": ["unknown"]})]))
    command = ["run", chat, "--direct", "--store", store, "--questions", questions]

    failed = cli(*command, "--fail-under", "recall@3=0.9", "--fail-over", "stored_share=0.01")
    assert failed.exit_code == 1
    assert "under the minimum of 0.9" in failed.stderr
    assert "over the maximum of 0.01" in failed.stderr
    assert "(1 new, 0 removed" in failed.stdout
    assert "keeping everything" in failed.stdout
    assert cli(*command, "--fail-under", "recall@3=0.2").exit_code == 0
    assert cli(*command, "--fail-under", "recall@3=0.2", "--set", "recall.cheap_min_score=1").exit_code == 1
    assert cli(*command, "--fail-under", "heavy:recall@10=0.2").exit_code == 0
    measured = [set(run["evaluation"]["metrics"]) for run in read_runs(store, last=2)]
    assert measured == [{"cheap"}, {"cheap", "heavy"}]


def test_strict_fails_on_unreadable_input_and_stores_the_rest(cli, chat, tmp_path):
    chat.write_text(chat.read_text() * 3 + '{"text": broken\n')
    command = ["ingest", chat, "--direct", "--store", tmp_path / "new"]
    assert cli(*command, "--strict").exit_code == 1
    lenient = cli(*command)
    assert (lenient.exit_code, "(0 new)" in lenient.stdout) == (0, True)
    assert "warning: skipped" in lenient.stderr


def test_no_text_keeps_chat_out_of_the_report(cli, chat, tmp_path):
    for flags in ([], ["--no-text"]):
        assert cli("run", chat, "--direct", "--store", tmp_path / "new", *flags).exit_code == 0
        assert ("beehives" in (tmp_path / "new/report.html").read_text()) == (not flags)


def test_a_run_with_nothing_new_loads_nothing_heavy(cli, chat, tmp_path):
    questions = tmp_path / "questions.jsonl"
    questions.write_text(json.dumps({"question": "Who keeps bees?", "evidence": ["unknown"]}))
    command = ["run", chat, "--direct", "--store", tmp_path / "new", "--questions", questions]
    assert cli(*command).exit_code == 0
    python = [sys.executable, "-X", "importtime", "-m", "memsift.cli"]
    done = subprocess.run([*python, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"prefect", "lancedb", "onnxruntime", "torch", "tokenizers"}
    assert "(0 new, 0 removed" in done.stdout


def test_a_dry_run_shows_what_the_real_run_then_does(cli, store, chat, tmp_path):
    command = ["run", chat, "--store", store, "--set", "gate.min_score=0.9", "--allow-removal"]
    files, before = files_of(tmp_path), memory_ids(store)
    lines = cli(*command, "--dry-run").stdout.splitlines()
    assert files_of(tmp_path) == files
    assert cli(*command, "--direct").exit_code == 0
    added, removed = ({line.split()[1] for line in lines if line.startswith(sign)} for sign in "+-")
    assert added
    assert removed
    assert (added, removed) == (memory_ids(store) - before, before - memory_ids(store))


def test_a_dry_run_creates_no_store(cli, chat, tmp_path):
    assert "beehives" in cli("run", chat, "--dry-run", "--store", tmp_path / "a/b").stdout
    assert list(tmp_path.iterdir()) == [chat]


def test_without_a_path_the_store_follows_new_settings(cli, store):
    assert cli("run", "--direct", "--store", store, "--set", "exclude.people=ben", "--allow-removal").exit_code == 0
    speakers = set(open_store(store).table("memories")["source_username"])
    assert "ana" in speakers
    assert "ben" not in speakers


def test_the_demo_ignores_personal_settings(cli, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "memsift.toml").write_text("not toml")
    store.rename("memsift-demo")
    done = cli("demo", "--direct")
    assert done.exit_code == 0, done.stderr
    for words in ("invented", "(0 new, 0 removed", "keeping everything", "shellfish", "Try next"):
        assert words in done.stdout


def test_the_demo_keeps_out_of_a_real_store(cli, chat, tmp_path):
    assert cli("ingest", chat, "--direct", "--store", tmp_path / "real").exit_code == 0
    assert_refused(cli("demo", "--direct", "--store", tmp_path / "real"), "other chats")
