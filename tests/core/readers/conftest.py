import io
import json
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from memsift.readers import ReadLog, ReadOptions, discover, read
from memsift.transforms.schemas import RECORDS


@dataclass
class Result:
    rows: list
    log: ReadLog

    def column(self, name):
        return [row[name] for row in self.rows if not row["deleted"]]

    @property
    def texts(self):
        return self.column("text")

    @property
    def times(self):
        return [time and time.replace(tzinfo=None).isoformat() for time in self.column("sent_at")]

    @property
    def faults(self):
        return [skip for skip in self.log.skips if not skip.expected]

    @property
    def causes(self):
        return [skip.cause for skip in self.faults]

    @property
    def left_out(self):
        skips = [skip for skip in self.log.skips if skip.expected]
        return {skip.cause: sum(other.count for other in skips if other.cause == skip.cause) for skip in skips}

    @property
    def surviving(self):
        """The texts that remain once the latest record of each id has won."""
        latest = {}
        for row in sorted(self.rows, key=lambda r: (r["revised_at"] is not None, r["revised_at"], r["deleted"])):
            latest[row["conversation_id"], row["source_id"]] = row
        return sorted(row["text"] for row in latest.values() if not row["deleted"])


def as_bytes(name, content):
    """Bytes and text stand for themselves; other values are written in the form that the name asks for."""
    if isinstance(content, bytes):
        return content
    if isinstance(content, str):
        return content.encode()
    if name.endswith(".zip"):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for entry, inner in content.items():
                archive.writestr(zipfile.ZipInfo(entry), as_bytes(entry, inner), zipfile.ZIP_DEFLATED)
        return buffer.getvalue()
    if name.endswith(".jsonl"):
        return "".join(json.dumps(row) + "\n" for row in content).encode()
    return json.dumps(content, indent=1).encode()


@pytest.fixture(scope="session")
def encode():
    return as_bytes


@pytest.fixture(scope="session")
def load():
    """Writes files into a new folder, and reads the folder."""

    def load(files, timezone="UTC", **settings):
        options, log = ReadOptions(**settings), ReadLog()
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(as_bytes(name, content))
            sources = discover([Path(folder)], options)
            frames = [
                frame for source in sources for frame in read(source, options, log, scope="team", timezone=timezone)
            ]
        assert all(frame.schema == pl.Schema(RECORDS) for frame in frames)
        return Result([row for frame in frames for row in frame.to_dicts()], log)

    return load
