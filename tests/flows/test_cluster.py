import os
import socket
from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

SMALL_SHARDS = ["--set", "run.shard_messages=12"]


@pytest.fixture(scope="module")
def alone(cli, write_chat, memories, tmp_path_factory):
    """A chat, and the memories that a single process makes of it."""
    folder = tmp_path_factory.mktemp("alone")
    chat = write_chat(folder / "chat.jsonl", range(24))
    assert cli("run", chat, "--direct", "--store", folder / "store").exit_code == 0
    assert len(memories(folder / "store")) >= 24
    return chat, memories(folder / "store")


@pytest.fixture
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_local_cluster_makes_the_same_memories(alone, memsift, memories, prefect_rows, tmp_path):
    chat, expected = alone
    done = memsift("run", chat, "--cluster", "local", "--store", tmp_path / "store", *SMALL_SHARDS)
    assert (done.returncode, done.stderr) == (0, "")
    assert memories(tmp_path / "store") == expected
    last_run = "(SELECT id FROM flow_run ORDER BY created DESC LIMIT 1)"
    shards = prefect_rows(
        f"SELECT state_type FROM task_run WHERE name LIKE 'judge_shard%' AND flow_run_id = {last_run}"
    )
    assert shards == [("COMPLETED",)] * 6


def test_a_worker_is_killed_halfway_through_a_shard(alone, client, memsift, memories, tmp_path):
    def die_once(marker=str(tmp_path / "died")):
        from memsift.store.snapshot import Snapshot

        write = Snapshot.write

        def write_and_die(self, table, rows):
            name = write(self, table, rows)
            if not Path(marker).exists():
                Path(marker).touch()
                os.kill(os.getpid(), 9)
            return name

        Snapshot.write = write_and_die

    chat, expected = alone
    client.run(die_once)
    done = memsift("run", chat, "--cluster", client.scheduler.address, "--store", tmp_path / "store", *SMALL_SHARDS)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "died").exists()
    assert memories(tmp_path / "store") == expected
    assert len(list(tmp_path.glob("store/tables/decisions/*"))) == 6


def test_an_error_on_a_worker_is_one_line_without_chat_text(alone, client, memsift, decoded, tmp_path):
    def break_extraction():
        from memsift.stages import judge

        judge.extract = lambda root, scored, settings: scored["text"].tail(1).cast(int)

    client.run(break_extraction)
    done = memsift("run", alone[0], "--cluster", client.scheduler.address, "--store", tmp_path / "store")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Unexpected InvalidOperationError" in done.stderr
    assert "I live in" not in decoded(Path(os.environ["PREFECT_HOME"]))
    assert not (tmp_path / "store").exists()


def test_a_scheduler_that_is_down_is_one_line(alone, memsift, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = memsift("run", alone[0], "--cluster", address, "--store", tmp_path / "store")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No Dask scheduler" in done.stderr
