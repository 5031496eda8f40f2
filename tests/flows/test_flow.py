import json
import os
import socket
from pathlib import Path
from random import Random
from string import ascii_letters, digits

import pytest

from memsift.errors import MemsiftError, TransientError
from memsift.flows.text_free import text_free
from memsift.reports.runs import read_runs

# Polars quotes the value that it cannot convert.
FAIL_ON_CHAT_TEXT = """
import memsift.stages.judge as stage
stage.extract = lambda root, scored, settings: scored.filter(scored["text"].str.contains("goldfish"))["text"].cast(int)
"""
FOLLOW_CONNECTIONS = """
import sys
def note(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        address = args[1] if event == "socket.connect" else args
        assert address[0] in ("127.0.0.1", b"127.0.0.1"), print("left this machine", file=sys.stderr)
sys.addaudithook(note)
"""


def test_prefect_runs_each_stage_and_nothing_leaks(memsift, write_chat, decoded, prefect_rows, tmp_path):
    token, password, pattern = ("".join(Random(seed).choices(ascii_letters + digits, k=36)) for seed in range(3))
    secrets = [f"my token is ghp_{token}", f"the db password is {password[:14]}", f"Our door opens with {pattern[:6]}"]
    chat, store, home = tmp_path / "chat.jsonl", tmp_path / "store", Path(os.environ["PREFECT_HOME"])
    questions = tmp_path / "questions.jsonl"
    questions.write_text(json.dumps({"question": "Who has played the banjo?", "evidence": ["1-1"]}))
    command = ["run", chat, "--store", store, "--questions", questions, "--set", f"secrets.patterns={pattern[:6]}"]

    write_chat(chat, range(3), extra=secrets)
    good = memsift(*command, prelude=FOLLOW_CONNECTIONS)
    assert (good.returncode, good.stderr) == (0, "")
    tasks = {name.rpartition("-")[0] for (name,) in prefect_rows("SELECT name FROM task_run")}
    assert tasks >= {"ingest", "judge", "consolidate", "index", "evaluate", "report"}
    assert read_runs(store)[-1]["seconds"].keys() >= {"split", "guard", "score", "extract", "decide"}
    (artifact,) = prefect_rows("SELECT data FROM artifact ORDER BY created DESC")[0]
    figures = {row["measure"]: row["value"] for row in json.loads(json.loads(artifact))}
    assert figures["new_messages"] == 18
    assert figures["Recall"].startswith("cheap@3 1.00")

    write_chat(chat, range(4), extra=secrets)
    bad = memsift(*command, prelude=FAIL_ON_CHAT_TEXT)
    assert bad.returncode == 1
    assert bad.stderr.startswith("error: Unexpected InvalidOperationError")
    assert bad.stderr.count("\n") == 1

    in_store, in_prefect = decoded(store), decoded(home)
    printed = good.stdout + good.stderr + bad.stdout + bad.stderr
    assert "goldfish" in in_store
    assert "Unexpected InvalidOperationError" in decoded(home / "storage")
    for secret in (token[:12], password[:14], pattern[:6]):
        assert secret not in in_store + in_prefect + printed
    for word in ("goldfish", "banjo", "I live in"):
        assert word not in in_prefect + printed


@pytest.mark.parametrize("traceback", ["", "1"])
def test_an_error_loses_its_text_and_its_context(traceback, monkeypatch, capsys):
    monkeypatch.setenv("MEMSIFT_TRACEBACK", traceback)
    said = "my diagnosis"
    with pytest.raises(MemsiftError, match="Unexpected ValueError") as caught:
        text_free(lambda: int(said))
    assert said not in str(caught.value)
    assert caught.value.__context__ is None
    assert (said in capsys.readouterr().err) == bool(traceback)


def test_a_transient_error_stays_one():
    def busy():
        raise TransientError("Busy.")

    with pytest.raises(TransientError, match="Busy"):
        text_free(busy)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["no chat", "no model", "gate"])
def test_a_failure_inside_the_flow_is_one_line(fault, memsift, write_chat, prefect_rows, tmp_path):
    chat, store = write_chat(tmp_path / "chat.jsonl", range(2)), tmp_path / "store"
    flags, said = {
        "no chat": ([], "No chat messages"),
        "no model": (["--set", "encoder.model=nobody/nothing"], "Could not download"),
        "gate": (["--fail-over", "stored_share=0.01"], "over the maximum"),
    }[fault]
    if fault == "no chat":
        chat.write_text("A shopping list\n")
    done = memsift("run", chat, "--store", store, *flags, env={"HF_HUB_OFFLINE": "1"})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert said in done.stderr
    assert store.exists() == ("Memories" in done.stdout) == (fault == "gate")
    assert prefect_rows("SELECT state_type, run_count FROM flow_run ORDER BY created DESC")[0] == ("FAILED", 1)


@pytest.mark.slow
def test_two_first_runs_share_a_new_prefect_home(spawn, write_chat, tmp_path):
    chat = write_chat(tmp_path / "caf\udce9.jsonl", range(2))  # not UTF-8, which Prefect's JSON cannot hold
    with socket.socket() as proxy:  # bound, but it refuses connections
        proxy.bind(("127.0.0.1", 0))
        env = {"PREFECT_HOME": str(tmp_path / "home"), "http_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        runs = [spawn("ingest", chat, "--store", tmp_path / name, env=env | {"no_proxy": ""}) for name in "ab"]
        for run in runs:
            stdout, stderr = run.communicate(timeout=300)
            assert (run.returncode, stderr) == (0, "")
            assert "6 (6 new)" in stdout


@pytest.mark.slow
def test_a_named_server_that_is_down_is_one_line(memsift, write_chat, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"PREFECT_API_URL": f"http://127.0.0.1:{closed.getsockname()[1]}/api"}
        done = memsift("run", write_chat(tmp_path / "chat.jsonl", [0]), "--store", tmp_path / "store", env=env)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "PREFECT_API_URL cannot be reached" in done.stderr
