"""The files beside the tables that tell of runs: their records, the changes of a held run, and the report."""

import json
import shutil
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from memsift.errors import MemsiftError
from memsift.store.checksums import checksum, problem_with, sealed, unsealed
from memsift.store.manifest import written_whole

RUNS = "runs"
REPORT = "report.html"
# Where a repair puts the files that it cannot place.
SET_ASIDE = "set-aside"

Run = dict[str, Any]


def record_files(root: Path) -> list[Path]:
    """The file of each run's record, oldest first."""
    return sorted((root / RUNS).glob("[0-9]*.json"))


def new_record_file(root: Path, run_id: str) -> Path:
    """Where the record of a run that ends now belongs."""
    return root / RUNS / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{run_id}.json"


def write_record(file: Path, run: Run) -> None:
    """Write a record, with its checksum."""
    plain = orjson.loads(orjson.dumps(run, option=orjson.OPT_SERIALIZE_NUMPY))
    with written_whole(file) as partial:
        partial.write_text(json.dumps(sealed(plain)), encoding="utf-8")


def read_record(file: Path) -> Run | None:
    """A record, or None if it is damaged or has just been deleted."""
    try:
        # Release 0.1.0 had a run's id only in the name of its file.
        return {"run_id": file.stem.rpartition("-")[2]} | unsealed(file.read_bytes(), since="run_id")
    except (FileNotFoundError, ValueError):
        return None


def held_files(root: Path) -> list[Path]:
    """The file that has the changes of the last held run, if there is one."""
    return list((root / RUNS).glob("held-*.parquet"))


def held_problem(file: Path) -> str | None:
    """What is wrong with that file, if anything."""
    return problem_with(file, file.stem.split("-", 2)[2])


def write_held(root: Path, run_id: str, changes: pl.DataFrame) -> None:
    """Keep what a held run would have changed, in place of what an earlier one would have."""
    for file in held_files(root):
        file.unlink()
    with written_whole(unnamed := root / RUNS / f"{uuid.uuid4().hex}.partial") as partial:
        changes.write_parquet(partial)
    unnamed.replace(unnamed.with_name(f"held-{run_id}-{checksum(unnamed)}.parquet"))


def erase_quotes(root: Path) -> None:
    """Delete the files outside the tables that quote chat text."""
    for file in (root / REPORT, *held_files(root)):
        file.unlink(missing_ok=True)
    shutil.rmtree(root / SET_ASIDE, ignore_errors=True)


def find_run(given: str, run_ids: Iterable[str]) -> str:
    """The one id that starts with what was given."""
    found = [run_id for run_id in run_ids if given.strip() and run_id.startswith(given.strip().lower())]
    if len(found) != 1:
        problem = f"{len(found)} runs have" if found else "No run has"
        raise MemsiftError(f"{problem} that id. `memsift runs` lists them.")
    return found[0]
