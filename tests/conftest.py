import itertools
import json
import os
from functools import cache

import polars as pl
import pytest
from hypothesis import HealthCheck, settings
from typer.main import get_command
from typer.testing import CliRunner

import memsift
from memsift import data
from memsift.cli.main import app

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("MEMSIFT_", "PREFECT_"))]:
            patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def cli(no_personal_settings):
    """Runs a command in this process. Typer would build all commands again for each call."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("typer.testing._get_command", cache(get_command))
        yield lambda *args: CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def demo_store(cli, tmp_path_factory):
    """The demo's store. Copy it before changing it."""
    store = tmp_path_factory.mktemp("demo") / "store"
    demo = data.ROOT / "demo"
    done = cli("run", demo / "slack", demo / "chatgpt", "--direct", "--set", "input.user=ana", "--store", store)
    assert done.exit_code == 0, done.stderr
    return store


class Chat:
    """A store in a test's folder, fed with lines of `[DAY] speaker: text`."""

    def __init__(self, cli, folder):
        self.cli, self.folder, self.path = cli, folder, folder / "store"
        self._numbers = itertools.count()

    def rows(self, *lines, **fields):
        conversation, rows = fields.pop("conversation", f"chat{next(self._numbers)}"), []
        for turn, line in enumerate(lines):
            head, text = line.split(": ", 1)
            *day, speaker = head.split()
            role = speaker if speaker in ("assistant", "system") else "user"
            said = {"speaker": speaker, "speaker_name": speaker.title(), "role": role, "text": text}
            time = f"{day[0] if day else '2026-02-11'}T12:{turn:02}:00Z"
            rows.append(
                {"conversation": conversation, "id": f"{conversation}/{turn}", "timestamp": time} | said | fields
            )
        return rows

    def file(self, rows):
        path = self.folder / f"export{next(self._numbers)}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    def call(self, *args, exit_code=0):
        done = self.cli(*args, "--store", self.path)
        assert done.exit_code == exit_code, done.stderr
        return done

    def run(self, rows, *flags, command="run"):
        return self.call(command, self.file(rows) if isinstance(rows, list) else rows, "--direct", *flags)

    @property
    def api(self):
        return memsift.open_store(self.path)

    def texts(self, table="memories"):
        return self.api.table(table)["text"].to_list()

    def on_disk(self):
        """All text that can be read from any file of the store, with Parquet and every LanceDB version decoded."""
        import lancedb

        files = [file for file in self.path.rglob("*") if file.is_file()]
        found = [file.read_bytes().decode("latin-1") for file in files]
        found += [str(pl.read_parquet(file).rows()) for file in files if file.suffix == ".parquet"]
        for folder in self.path.glob("lance/*.lance"):
            table = lancedb.connect(folder.parent).open_table(folder.stem)
            for version in table.list_versions():
                table.checkout(version["version"])
                found.append(str(table.to_arrow().drop_columns("vector").to_pylist()))
        return "\n".join(found).lower()


@pytest.fixture(scope="session")
def new_chat(cli, tmp_path_factory):
    return lambda: Chat(cli, tmp_path_factory.mktemp("chat"))


@pytest.fixture
def chat(new_chat):
    return new_chat()
