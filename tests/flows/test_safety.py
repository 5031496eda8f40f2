"""What happens at three in the morning: kills, full disks, other writers and other readers."""

import json
import shutil
import signal
import subprocess
import time

import pytest

from memsift import open_store
from memsift.stages import index
from memsift.store import transaction

# Dies just before the process renames or removes its Nth file in the store, or the one named. Lists them if it lives.
KILL_AT = """
import atexit, os, signal, sys
changes = []
def watch(event, args):
    if event in ("os.rename", "os.remove", "shutil.rmtree") and {store!r} in str(args[0]) and os.path.exists(args[0]):
        changes.append(os.path.basename(str(args[1])))
        if {point!r} in (len(changes), changes[-1]):
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
atexit.register(lambda: print(*changes, sep="\\n", file=sys.stderr))
"""
# LanceDB writes from native threads, so these deaths go by the number of files that it has added.
KILL_INSIDE_LANCEDB = """
import os, signal, threading, time
def count():
    return sum(len(files) for _, _, files in os.walk({store!r} + "/lance"))
def watch(limit=count() + {files}):
    while count() < limit:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGKILL)
threading.Thread(target=watch, daemon=True).start()
"""
HOLD_LOCK = """
import sys, pathlib
from memsift.store.transaction import writing
with writing(pathlib.Path(sys.argv[1]), 0):
    print("locked", flush=True)
    sys.stdin.read()
sys.exit()
"""
ASSISTANT = """
import json, sys, memsift
handle = memsift.open_store(sys.argv[1])
for query in sys.stdin:
    print(json.dumps([m.text for m in handle.recall(query, mode="cheap", k=50, min_score=0).memories]), flush=True)
sys.exit()
"""
LIMIT_FILE_SIZE = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"


def state(store):
    """The memories, and what the search index makes of them."""
    handle = open_store(store)
    found = handle.recall("Who plays an instrument?", mode="cheap", k=50, min_score=0).memories
    return handle.table("memories").to_dicts(), sorted(memory.memory_id for memory in found)


@pytest.fixture(scope="module")
def nights(cli, write_chat, tmp_path_factory):
    """A store after one night, the exports of the next, and the states before and after an undisturbed run."""
    folder = tmp_path_factory.mktemp("nights")
    exports, first, second = folder / "exports", folder / "first", folder / "second"
    write_chat(exports / "monday.jsonl", range(8))
    assert cli("run", exports, "--direct", "--store", first).exit_code == 0
    write_chat(exports / "tuesday.jsonl", range(6, 11), extra=["I am allergic to walnuts."])
    assert cli("run", exports, "--direct", "--store", shutil.copytree(first, second)).exit_code == 0
    before, after = state(first), state(second)
    assert 0 < len(before[1]) < len(after[1])
    return first, exports, before, after


@pytest.fixture
def disturbed(nights, cli, tmp_path):
    """Calls `disturb(command, store)` on the second night, and checks the store then and after one more run."""
    first, exports, before, after = nights

    def night(disturb, *, new_store=False):
        store = tmp_path / "store"
        shutil.rmtree(store, ignore_errors=True)
        if not new_store:
            shutil.copytree(first, store)
        command = ["run", exports, "--direct", "--store", store]
        result = disturb(command, store)
        if (store / "manifest.json").exists() or not new_store:
            assert state(store) in (before, after)
        assert cli(*command).exit_code == 0
        assert state(store) == after
        assert not list(store.rglob("*.partial"))
        return result

    return night


@pytest.fixture
def killed(disturbed, memsift):
    def night(prelude, *, new_store=False, **values):
        def disturb(command, store):
            return memsift(*command, prelude=prelude.format(store=str(store), **values))

        return disturbed(disturb, new_store=new_store)

    return night


@pytest.mark.slow
def test_a_kill_between_the_index_and_the_commit(killed):
    assert killed(KILL_AT, point="manifest.json").returncode == -signal.SIGKILL


@pytest.mark.slow
@pytest.mark.parametrize("new_store", [False, True])
def test_kills_before_at_and_after_the_commit(killed, new_store):
    *changed, _ = killed(KILL_AT, point=0, new_store=new_store).stderr.split("\n")
    commit = max(number for number, name in enumerate(changed, 1) if name == "manifest.json")
    assert 10 < commit < len(changed)
    for point in (commit // 2, commit) if new_store else (1, commit // 2, commit, commit + 1):
        assert killed(KILL_AT, point=point, new_store=new_store).returncode == -signal.SIGKILL


@pytest.mark.slow
@pytest.mark.parametrize(("files", "new_store"), [(1, False), (4, False), (2, True)])
def test_a_kill_inside_lancedb(killed, files, new_store):
    assert killed(KILL_INSIDE_LANCEDB, files=files, new_store=new_store).returncode == -signal.SIGKILL


@pytest.mark.slow
def test_a_killed_flow_takes_its_server_along(disturbed, spawn, eventually, all_ended):
    def disturb(command, store):
        run = spawn(*(part for part in command if part != "--direct"))
        eventually(lambda: (store / "scratch").exists(), 300)
        servers = run.children()
        run.kill()
        assert servers
        eventually(lambda: all_ended(servers))

    disturbed(disturb)


@pytest.mark.slow
@pytest.mark.parametrize("free_kb", [0, 128, 1000])
def test_a_full_disk(disturbed, memsift, tmp_path, free_kb):
    private_mounts = ["unshare", "--user", "--map-root-user", "--mount"]
    probe = [*private_mounts, "mount", "-t", "tmpfs", "none", tmp_path]
    can_mount = shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0

    def disturb(command, store):
        if not can_mount:
            return memsift(*command, prelude=LIMIT_FILE_SIZE.format(free_kb * 100))
        # The run sees a small disk with a copy of the store, and what it leaves there is copied back.
        script = f"""
            mkdir {tmp_path}/disk && mount -t tmpfs none {tmp_path}/disk && mv {store} {tmp_path}/disk/ &&
            mount -o remount,size=$(( $(du -sk {tmp_path}/disk | cut -f1) + {free_kb} ))k {tmp_path}/disk || exit 9
            "$@"; status=$?
            mv {tmp_path}/disk/store {store}; exit $status
        """
        return memsift(*command[:-1], tmp_path / "disk/store", before=[*private_mounts, "sh", "-c", script, "sh"])

    done = disturbed(disturb)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "Free some disk space" in done.stderr


def test_a_second_writer_is_told_and_the_lock_dies_with_its_process(disturbed, spawn, cli, nights):
    def disturb(command, store):
        holder = spawn(store, prelude=HOLD_LOCK)
        assert holder.stdout.readline() == "locked\n"
        refused = cli(*command, "--set", "run.lock_wait_seconds=0.1")
        assert refused.exit_code == 1
        assert "Another memsift process is writing" in refused.stderr
        assert state(store) == nights[2]
        holder.kill()
        holder.wait()

    disturbed(disturb)


@pytest.mark.slow
def test_writers_that_wait_take_turns(disturbed, spawn):
    def disturb(command, store):
        runs = [spawn(*command, "--set", "run.lock_wait_seconds=300") for _ in range(3)]
        outputs = [run.communicate(timeout=300) for run in runs]
        assert [stderr for _, stderr in outputs] == [""] * 3
        assert sum("(2 unchanged)" in stdout for stdout, _ in outputs) == 2

    disturbed(disturb, new_store=True)


@pytest.mark.slow
def test_a_reader_sees_the_state_before_a_run_or_after_it(disturbed, spawn, nights):
    def disturb(command, store):
        run, handle, seen = spawn(*command), open_store(store), set()
        while run.poll() is None:
            seen.add(len(handle.recall("Who plays an instrument?", mode="cheap", k=50, min_score=0).memories))
            time.sleep(0.02)
        assert run.returncode == 0
        return seen

    assert disturbed(disturb) == {len(found) for _, found in nights[2:]}


@pytest.mark.slow
def test_a_handle_in_another_process_follows_commits_compaction_and_forget(
    cli, spawn, write_chat, decoded, tmp_path, monkeypatch
):
    exports, store = tmp_path / "exports", tmp_path / "store"
    write_chat(exports / "first.jsonl", range(20, 24))
    assert cli("run", exports, "--direct", "--store", store).exit_code == 0
    assistant, tables = spawn(store, prelude=ASSISTANT), set()

    def recalled(query):
        print(query, file=assistant.stdin, flush=True)
        return " ".join(json.loads(assistant.stdout.readline()))

    monkeypatch.setattr(index, "MAX_UPDATES", 2)
    monkeypatch.setattr(transaction, "MAX_SMALL_FILES", 2)
    for night in range(7, 12):
        assert f" for {night + 2} years" not in recalled("an instrument")
        write_chat(exports / f"{night}.jsonl", [night])
        assert cli("run", exports, "--direct", "--store", store).exit_code == 0
        assert f" for {night + 2} years" in recalled("an instrument")
        tables |= {path.name for path in (store / "lance").glob("*.lance")}
    assert len(tables) > len(list((store / "lance").glob("*.lance")))
    assert len(list(store.glob("tables/messages/*"))) < 5

    assert "bassoon for 12" in recalled("bassoon")
    open_store(store).forget(conversation="chat-10")
    assert "bassoon for 12" not in recalled("bassoon") + decoded(store)
    assert "bassoon for 24" in recalled("bassoon")


def test_a_run_that_would_remove_many_memories_is_refused(cli, write_chat, memories, tmp_path):
    chat, store = write_chat(tmp_path / "chat.jsonl", range(60)), tmp_path / "store"
    command = ["run", chat, "--direct", "--store", store]
    assert cli(*command, "--set", "gate.enabled=false", "--set", "extraction.min_confidence=0").exit_code == 0
    before = memories(store)
    strict = [*command, "--set", "extraction.min_confidence=1"]

    assert "would be refused" in cli(*strict, "--dry-run").stderr
    refused = cli(*strict)
    assert refused.exit_code == 1
    assert "gate.enabled (was false, now true)" in refused.stderr
    assert "--allow-removal" in refused.stderr
    assert memories(store) == before
    assert cli(*strict, "--allow-removal").exit_code == 0
    assert len(memories(store)) < len(before) * 0.8
