import base64
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import polars as pl
import psutil
import pytest

from memsift import open_store

HOBBIES = ["cello", "banjo", "oboe", "harp", "tuba", "viola", "flute", "organ", "sitar", "piano", "bassoon", "lute"]
CITIES = ["Porto", "Leeds", "Osaka", "Quito", "Turin", "Ghent", "Perth", "Malmo", "Dakar", "Hanoi", "Basel"]


@pytest.fixture(scope="session")
def write_chat():
    """Writes a conversation of two facts and a greeting for each of the numbered people."""

    def write(path, people, *, start=datetime(2026, 2, 2, tzinfo=UTC), extra=()):
        rows = []
        for person in people:
            texts = [
                "hello!",
                f"I have played the {HOBBIES[person % len(HOBBIES)]} for {person + 2} years.",
                f"I live in {CITIES[person % len(CITIES)]} with my {person + 2} goldfish.",
                *extra,
            ]
            rows += [
                {
                    "id": f"{person}-{number}",
                    "conversation": f"chat-{person}",
                    "speaker": f"member{person}",
                    "timestamp": (start + timedelta(seconds=number)).isoformat(),
                    "text": text,
                }
                for number, text in enumerate(texts)
            ]
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture(scope="session")
def memories():
    return lambda store: open_store(store).table("memories").to_dicts()


@pytest.fixture
def spawn():
    """Starts the command in a process of its own, after the Python in `prelude`. Nothing outlives the test."""
    started = []

    def start(*args, prelude="", env=None, before=()):
        code = f"{prelude}\nfrom memsift.cli.main import main\nif __name__ == '__main__': main()"
        process = psutil.Popen(
            [*before, sys.executable, "-c", code, *map(str, args)],
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.wait()


@pytest.fixture
def memsift(spawn):
    """Runs the command in a process of its own, to its end."""

    def run(*args, **options):
        process = spawn(*args, **options)
        stdout, stderr = process.communicate(timeout=600)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    return run


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return result

    return wait


@pytest.fixture(scope="session")
def all_ended():
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda processes: all(map(ended, processes))


@pytest.fixture(scope="session")
def prefect_rows():
    def rows(query):
        with closing(sqlite3.connect(f"{os.environ['PREFECT_HOME']}/prefect.db", timeout=30)) as database:
            return database.execute(query).fetchall()

    return rows


@pytest.fixture(scope="session")
def decoded():
    """All that a folder holds, as text: each file's bytes, and the rows or pickle of those that are encoded."""

    def contents(path):
        if path.suffix == ".parquet":
            yield pl.read_parquet(path, glob=False).rows()
        elif path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                    yield database.execute(f'SELECT * FROM "{table}"').fetchall()
        elif path.parent.name == "storage":  # a pickle in base64
            yield base64.b64decode(path.read_bytes())
        elif path.suffix == ".lance" and path.is_dir():
            import lancedb

            table = lancedb.connect(path.parent).open_table(path.stem)
            for version in table.list_versions():
                table.checkout(version["version"])
                yield table.to_arrow().drop_columns("vector").to_pylist()
        if path.is_file():
            yield path.read_bytes().decode("latin-1")

    return lambda folder: "\n".join(str(found) for path in sorted(folder.rglob("*")) for found in contents(path))
