"""A manifest for a store that has lost both copies of its own, from whatever its files hold."""

import uuid
from pathlib import Path

import polars as pl

from memsift.store.checksums import checksum, decodes
from memsift.store.manifest import Manifest, written_whole
from memsift.store.run_files import read_record, record_files
from memsift.store.tables import DERIVED, TABLES

# These only make sense with the state that they were written for. Without `sources`, the next run reads every file.
_OF_ONE_STATE = {"revisions", "diffs", "sources", "skips"}
_KEYS = {"messages": "message_id", "history": "run"}


def salvage(root: Path) -> Manifest:
    """Gather what cannot be derived into new files. No run before this point can be undone."""
    files = sorted((file for file in root.glob("[st]*/*/*.parquet") if file.parts[-3] in ("tables", "spare")), key=_age)
    newest = max((_age(file)[0] for file in files), default=0)
    manifest = Manifest(2 if newest else 1, uuid.uuid4().hex, newest and newest + 1, history_from=newest + 1)
    for table in TABLES.keys() - DERIVED - _OF_ONE_STATE:
        own = [file for file in files if file.parent.name == table and decodes(file)]
        # The files of format 1 are still there for one commit after an upgrade.
        own = [file for file in own if table != "messages" or bool(_age(file)[0]) == bool(newest)]
        if not own:
            continue
        frames = (pl.read_parquet(file, glob=False).with_columns(age=age) for age, file in enumerate(own))
        rows = pl.concat(frames, how="diagonal_relaxed")
        if table == "messages":  # a file holds whole parts, so the newest file that has one has all of it
            rows = rows.filter(pl.col("age") == pl.col("age").max().over("part_id"))
        name = f"{table}/{uuid.uuid4().hex}.parquet"
        with written_whole(root / "tables" / name) as partial:
            rows.drop("age").unique(_KEYS.get(table), keep="last", maintain_order=True).write_parquet(partial)
        manifest.tables[table] = [name]
        manifest.checksums[f"tables/{name}"] = checksum(root / "tables" / name)
    for record in filter(None, map(read_record, record_files(root))):
        manifest.settings, manifest.judged_with = record["settings"], record["version"]
    return manifest


def _age(file: Path) -> tuple[int, int]:
    sequence, marked, _ = file.stem.partition("-")
    return int(sequence) if marked and sequence.isdecimal() else 0, file.stat().st_mtime_ns
