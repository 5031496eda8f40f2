import json
import signal
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import psutil
import pytest

from memsift.reports.runs import read_runs

pytestmark = pytest.mark.slow

# The nightly flow with short waits. The store is busy for its first `busy` attempts.
NIGHTLY = """
import sys, pathlib, filelock
from memsift.flows.server import prefect_api
with prefect_api():
    from memsift.flows import job, schedule
    chat, store, busy = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), int(sys.argv[3])
    store.mkdir()
    lock, run, attempts = filelock.FileLock(store / "writer.lock"), schedule._run, []
    def counted(job):
        attempts.append(job)
        lock.acquire() if len(attempts) <= busy else lock.release(force=True)
        return run(job)
    schedule._run = counted
    state = schedule.nightly(job.Job((chat,), store), (0.1, 0.1), return_state=True)
    print(len(attempts), state.name)
sys.exit()
"""


def test_it_fires_stops_with_its_server_and_fires_again(
    spawn, write_chat, memories, eventually, all_ended, prefect_rows, decoded, tmp_path, monkeypatch
):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
    exports, store, questions = tmp_path / "exports", tmp_path / "store", tmp_path / "questions.jsonl"
    write_chat(exports / "old.jsonl", range(3), extra=["Our door opens with zq-4417"])
    write_chat(exports / "going_on.jsonl", [7], start=datetime.now(UTC))
    questions.write_text(json.dumps({"question": "Who has played the banjo?", "evidence": ["1-1"]}))
    command = ["schedule", exports, "--store", store, "--cron", "* * * * *", "--timezone", "Asia/Tokyo"]
    command += ["--questions", questions, "--fail-under", "recall@3=0.9", "--set", "secrets.patterns=zq-4417"]

    def completed():
        return prefect_rows("SELECT count(*) FROM flow_run WHERE state_type = 'COMPLETED'")[0][0]

    served = spawn(*command)
    assert served.stdout.readline().startswith("Serving memsift-nightly/"), served.stderr.read()
    (server,) = served.children()
    (address,) = [link.laddr for link in server.net_connections() if link.status == psutil.CONN_LISTEN]
    assert address.ip == "127.0.0.1"
    assert httpx.post(f"http://127.0.0.1:{address.port}/api/flow_runs/filter", trust_env=False).status_code == 401
    eventually(completed, 400)
    served.send_signal(signal.SIGTERM)
    stdout, stderr = served.communicate(timeout=120)
    assert (served.returncode, stderr) == (0, "")
    assert all_ended([server])
    assert "Held back  1" in stdout
    assert {memory["source_username"] for memory in memories(store)} == {"member0", "member1", "member2"}
    assert "Asia/Tokyo" in prefect_rows("SELECT schedule FROM deployment_schedule")[0][0]
    assert "cheap@3 1.00" in prefect_rows("SELECT data FROM artifact")[0][0]
    assert "zq-4417" not in decoded(store) + decoded(tmp_path / "home")

    runs = completed()
    served = spawn(*command, "--set", "run.settle_minutes=0")
    eventually(lambda: served.poll() is None and len(read_runs(store)) > runs and completed() > runs, 400)
    assert "member7" in {memory["source_username"] for memory in memories(store)}
    children = served.children()
    server = min(children, key=psutil.Process.create_time)
    served.kill()
    eventually(lambda: all_ended([server]))
    # The next minute's run may have begun, and takes minutes to give up on its server.
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


@pytest.mark.parametrize(
    ("is_chat", "busy", "ending"), [(True, 1, "2 Completed"), (True, 9, "3 Failed"), (False, 0, "1 Failed")]
)
def test_only_transient_errors_are_retried(is_chat, busy, ending, memsift, write_chat, tmp_path):
    chat = write_chat(tmp_path / "chat.jsonl", [0] if is_chat else [])
    done = memsift(chat, tmp_path / "store", busy, prelude=NIGHTLY, env={"MEMSIFT_RUN__LOCK_WAIT_SECONDS": "0"})
    assert done.stdout.splitlines()[-1] == ending, done.stderr


@pytest.mark.parametrize("flags", [["--cron", "at three"], ["--timezone", "Mars/Olympus"]])
def test_a_bad_timetable_is_refused(flags, memsift, write_chat, tmp_path):
    done = memsift("schedule", write_chat(tmp_path / "chat.jsonl", [0]), *flags)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert flags[0] in done.stderr
